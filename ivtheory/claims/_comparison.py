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
from ivtheory.linalg import Enclosure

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

    A side is an exact number or an infinity. An irrational side is a `Bound`, or a pair (low, high)
    that encloses it. `left` and `right` then hold the ends that most favour the claim, so `holds`
    is false only if the claim is surely broken. Sides that are too close to tell apart leave
    `is_decided` false. `exact` says which sides were single numbers.

    `labels` names the sides, and `functions` the functions that a plot should show.
    """

    left: Extended
    relation: str
    right: Extended
    exact: tuple[bool, bool]
    is_decided: bool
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
        order = None
        if isinstance(left, Enclosure) or isinstance(right, Enclosure):
            order = _order(_as_enclosure(left, first), _as_enclosure(right, second))
        left_end, right_end = _ends(first, relation, second, order)
        least, most = _ends(first, ">", second, order), _ends(first, "<", second, order)
        verdicts = {_RELATIONS[relation](*ends) for ends in (least, most, (left_end, right_end))}
        vars(self).update(
            left=left_end,
            relation=relation,
            right=right_end,
            exact=(first[0] == first[1], second[0] == second[1]),
            is_decided=len(verdicts) == 1,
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
        """The side said to be smaller, over the other, once negative terms are moved across.

        It is 1 at a tie. It is None if a side is infinite, or if nothing is left to divide by.
        """
        smaller, larger = self._balanced
        if isinstance(smaller, Fraction) and isinstance(larger, Fraction) and larger:
            return smaller / larger
        return None

    @property
    def closeness(self) -> tuple[bool, Extended, Extended]:
        """A key that sorts the tightest last: by verdict, then by ratio, then by the gap."""
        smaller, larger = self._balanced
        ratio = (math.inf if smaller > larger else Fraction()) if self.ratio is None else self.ratio
        if smaller == larger:
            return not self.holds, ratio, Fraction()
        is_finite = isinstance(smaller, Fraction) and isinstance(larger, Fraction)
        return (
            not self.holds,
            ratio,
            smaller - larger if is_finite else math.inf if smaller > larger else -math.inf,
        )

    @cached_property
    def _balanced(self) -> "_Ends":
        flipped = self.relation.startswith(">")
        smaller, larger = (self.right, self.left) if flipped else (self.left, self.right)
        if isinstance(smaller, float) or isinstance(larger, float):
            return smaller, larger
        zero = Fraction()
        return max(smaller, zero) - min(larger, zero), max(larger, zero) - min(smaller, zero)

    def __str__(self) -> str:
        left, right = (
            f"{label} = {brief(value)}" if exact else f"{label} = ~{brief(value).lstrip('~')}"
            for label, value, exact in zip(
                self.labels, (self.left, self.right), self.exact, strict=True
            )
        )
        if not self.is_decided:
            return f"{left} is too close to {right} to decide {self.relation}"
        return f"{left} is {'' if self.holds else 'not '}{self.relation} {right}"

    def __repr__(self) -> str:
        return f"<Comparison: {self}>"


_Ends = tuple[Extended, Extended]


def _ends(left: _Ends, relation: str, right: _Ends, order: int | None) -> _Ends:
    """Those that most favour the relation, of the ends that agree with the sides' known order."""
    if order is not None and left[0] <= right[1] and right[0] <= left[1]:
        relation = {-1: "<", 0: "==", 1: ">"}[order]
    if relation.startswith("<") or (relation == "==" and left[0] > right[1]):
        return left[0], right[1]
    if relation.startswith(">") or left[1] < right[0]:
        return left[1], right[0]
    shared = max(left[0], right[0])
    return shared, shared


def _as_enclosure(side: object, ends: _Ends) -> Enclosure | None:
    low, high = ends
    if isinstance(side, Enclosure):
        return side
    return (
        Enclosure(low, high) if isinstance(low, Fraction) and isinstance(high, Fraction) else None
    )


def _order(left: Enclosure | None, right: Enclosure | None) -> int | None:
    return None if left is None or right is None else left.compare(right)


def _enclosure(side: object, name: str) -> _Ends:
    if isinstance(side, Enclosure):
        return side.low, side.high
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


def with_balance(comparison: Comparison, smaller: Enclosure, larger: Enclosure) -> Comparison:
    """For a formula, whose negative terms can be moved across one by one, and not just as sides."""
    relation = comparison.relation.replace(">", "<")
    ends = _ends(
        (smaller.low, smaller.high), relation, (larger.low, larger.high), smaller.compare(larger)
    )
    vars(comparison)["_balanced"] = ends
    return comparison
