"""The two sides of a claim on one case, compared exactly."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Extended, PiecewiseLinear, brief, require_function, to_fraction

_RELATIONS = {
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


@dataclass(frozen=True, init=False, repr=False)
class Comparison:
    """What a claim asserts of one case: `left`, `relation`, `right`.

    A side is an exact number or an infinity. An irrational side is given as a rational enclosure
    (low, high); `left` and `right` then hold the ends that most favour the claim, so `holds` is
    false only if the enclosures are apart. `exact` says which sides were single numbers.

    `labels` names the sides, and `functions` the functions that a plot should show.
    """

    left: Extended
    relation: str
    right: Extended
    exact: tuple[bool, bool]
    labels: tuple[str, str]
    functions: Mapping[str, PiecewiseLinear]

    def __init__(
        self,
        left: object,
        relation: str,
        right: object,
        *,
        labels: tuple[str, str] = ("left", "right"),
        functions: Mapping[str, PiecewiseLinear] | None = None,
    ) -> None:
        if not isinstance(relation, str) or relation not in _RELATIONS:
            raise IVTheoryError(f"relation={show(relation)} must be one of {', '.join(_RELATIONS)}")
        first, second = _enclosure(left, "left"), _enclosure(right, "right")
        left_end, right_end = _kindest_ends(first, relation, second)
        vars(self).update(
            left=left_end,
            relation=relation,
            right=right_end,
            exact=(first[0] == first[1], second[0] == second[1]),
            labels=_checked_labels(labels),
            functions=_checked_functions(functions),
        )

    @property
    def holds(self) -> bool:
        return bool(_RELATIONS[self.relation](self.left, self.right))

    def __bool__(self) -> bool:
        return self.holds

    @cached_property
    def ratio(self) -> Fraction | None:
        """The side said to be smaller, over the other; None unless that is finite and positive."""
        flipped = self.relation.startswith(">")
        top, bottom = (self.right, self.left) if flipped else (self.left, self.right)
        if isinstance(top, Fraction) and isinstance(bottom, Fraction) and bottom > 0:
            return top / bottom
        return None

    def __str__(self) -> str:
        left, right = (
            f"{label} = {brief(value)}" if exact else f"{label} = ~{brief(value).lstrip('~')}"
            for label, value, exact in zip(
                self.labels, (self.left, self.right), self.exact, strict=True
            )
        )
        return f"{left} is {'' if self.holds else 'not '}{self.relation} {right}"

    def __repr__(self) -> str:
        return f"<Comparison: {self}>"


_Ends = tuple[Extended, Extended]


def _kindest_ends(left: _Ends, relation: str, right: _Ends) -> _Ends:
    if relation.startswith("<") or (relation == "==" and left[0] > right[1]):
        return left[0], right[1]
    if relation.startswith(">") or left[1] < right[0]:
        return left[1], right[0]
    shared = max(left[0], right[0])
    return shared, shared


def _enclosure(side: object, name: str) -> _Ends:
    if not isinstance(side, tuple):
        value = _exact(side, name)
        return value, value
    if len(side) == 2:
        low, high = (_exact(end, name) for end in side)
        if low <= high:
            return low, high
    raise IVTheoryError(f"the {name} side is {show(side)}, but an enclosure must be (low, high)")


def _exact(value: object, name: str) -> Extended:
    if not isinstance(value, float | np.floating):
        return to_fraction(value, f"the {name} side")
    if math.isinf(value):
        return float(value)
    raise IVTheoryError(
        f"the {name} side is the float {value}, and rounding could decide the verdict. Compute it "
        'with int and Fraction: write Fraction("1.99") * k, not 1.99 * k'
    )


def _checked_labels(labels: object) -> tuple[str, str]:
    match labels:
        case [str(left), str(right)]:
            return left, right
    raise IVTheoryError(f"labels={show(labels)} must be a pair of strings")


def _checked_functions(functions: object) -> dict[str, PiecewiseLinear]:
    if functions is None:
        return {}
    if not isinstance(functions, Mapping):
        raise IVTheoryError(f"functions={show(functions)} must be a dict from names to functions")
    return {str(name): require_function(f, f"functions[{name!r}]") for name, f in functions.items()}
