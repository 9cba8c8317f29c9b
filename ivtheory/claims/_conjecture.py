"""A claim that is stated in one line."""

import re
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from ivtheory._support import IVTheoryError, show
from ivtheory.claims._claim import Claim
from ivtheory.claims._comparison import Comparison
from ivtheory.formulas import DEPTHS, WIDTHS, Chains, Formula, Undefined, exact_value, parse_formula
from ivtheory.networks import Network

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_NETS = 500_000
_RELATION_NAMES = {"<=": "le", "<": "lt", ">=": "ge", ">": "gt", "==": "eq"}


def conjecture(
    formula: str,
    *,
    widths: Iterable[int] = WIDTHS,
    depths: Iterable[int] = DEPTHS,
    activation: str = "relu",
) -> "Conjecture":
    """The claim that a formula such as "I <= 3*k2" holds for a family of chains, for `check`.

    A chain has one input and one output. Its number of hidden layers is one of `depths`, and the
    width of each is one of `widths`. docs/formulas.md lists the names that a formula may use.
    """
    return Conjecture(parse_formula(formula), Chains.of(widths, depths, activation))


class Conjecture(Claim):
    """Its case is {"net": net}. It needs Hypothesis only once its strategy is used."""

    formula: Formula
    family: Chains

    def __init__(self, formula: Formula, family: Chains) -> None:
        family.require_measurable(formula.names)
        text = f"{formula.left.text} {_RELATION_NAMES[formula.relation]} {formula.right.text}"
        words = "-".join(re.findall("[A-Za-z0-9.]+", text)).lstrip(".-")[:48]
        digest = zlib.crc32(f"{formula.text} on {family}".encode())
        vars(self).update(
            id=f"{words}-{digest:08x}",
            statement=formula.text,
            source=f"a conjecture on {family}",
            check=self._check,
            examples=_NETS,
            formula=formula,
            family=family,
        )

    @cached_property
    def strategy(self) -> dict[str, "SearchStrategy[Network]"]:
        from ivtheory.claims.strategies import networks

        family = self.family
        nets = networks(
            max_inputs=1,
            min_width=family.widths[0],
            max_width=family.widths[-1],
            min_hidden_layers=family.depths[0],
            max_hidden_layers=family.depths[-1],
            activation=family.activation,
        )
        return {"net": nets.filter(lambda net: net in family)}

    def _check(self, net: Network) -> Comparison | list[Comparison]:
        """It asserts nothing of a net on which the formula is undefined."""
        member, left, right = self.family.member(net), self.formula.left, self.formula.right
        quantities = member.quantities(self.formula.names)
        try:
            first, second = (exact_value(side.term, quantities) for side in (left, right))
        except Undefined:
            return []
        labels, relation = (left.text, right.text), self.formula.relation
        found = Comparison(first, relation, second, labels=labels, functions={"h": member.h})
        if self.formula.balanced is not None:
            first, second = (exact_value(term, quantities) for term in self.formula.balanced)
            vars(found).update(ratio=Comparison(first, relation, second).ratio)
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.formula.text,
            "widths": list(self.family.widths),
            "depths": list(self.family.depths),
            "activation": self.family.activation,
        }

    @staticmethod
    def from_json(saved: object) -> "Conjecture":
        match saved:
            case {"text": text, "widths": widths, "depths": depths, "activation": activation}:
                return conjecture(text, widths=widths, depths=depths, activation=activation)
        raise IVTheoryError(
            f'the formula is {show(saved)}, but needs "text", "widths", "depths" and "activation"'
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Conjecture.from_json, (self.to_json(),)

    def __bool__(self) -> NoReturn:
        raise IVTheoryError("a conjecture is neither true nor false until ivtheory.check tries it")
