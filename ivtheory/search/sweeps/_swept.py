"""What a sweep tests: a conjecture, or else three built-in claims."""

import inspect
from functools import cache
from typing import NamedTuple

from ivtheory.claims import CLAIMS, Case, Claim, Comparison, compare
from ivtheory.formulas import Formula, parse_formula


class Swept(NamedTuple):
    """`formula` screens the cases in floats, and the claim's own check judges them."""

    claim: Claim
    formula: Formula
    ratio_name: str = "ratio of the sides"

    def case(self, drawn: Case) -> Case:
        """A claim about lines gets the line t."""
        is_on_a_line = "direction" in inspect.signature(self.claim.check).parameters
        return drawn | {"point": [0], "direction": [1]} if is_on_a_line else drawn

    def comparison(self, drawn: Case) -> Comparison | None:
        """None if the case is outside the hypotheses, or the formula is undefined on it."""
        return next(iter(compare(self.claim, self.case(drawn))), None)


@cache
def built_in() -> dict[str, Swept]:
    return {
        name: Swept(CLAIMS[name], parse_formula(formula), ratio_name)
        for name, formula, ratio_name in [
            ("theorem-4.9", "I <= 2*kinf", "I / 2 k_inf"),
            ("path-ceiling", "I <= 2*path", "I / path ceiling"),
            ("spectral-limit", "I <= 2*k2", "I / 2 k_2"),
        ]
    }
