"""What a sweep tests: a conjecture, or else three built-in claims."""

from collections.abc import Mapping
from typing import NamedTuple

from ivtheory.claims import CLAIMS, Case, Claim, Comparison, Conjecture, compare
from ivtheory.formulas import Formula, parse_formula
from ivtheory.networks import Network


class Swept(NamedTuple):
    """`formula` screens the nets in floats, and the claim's own check judges them."""

    claim: Claim
    formula: Formula
    ratio_name: str

    def case(self, net: Network) -> Case:
        line = {} if isinstance(self.claim, Conjecture) else {"point": [0], "direction": [1]}
        return {"net": net, **line}

    def comparison(self, net: Network) -> Comparison | None:
        """None if the formula is undefined on this net."""
        return next(iter(compare(self.claim, self.case(net))), None)


_BUILT_IN = {
    name: Swept(CLAIMS[name], parse_formula(formula), ratio_name)
    for name, formula, ratio_name in [
        ("theorem-4.9", "I <= 2*kinf", "I / 2 k_inf"),
        ("path-ceiling", "I <= 2*path", "I / path ceiling"),
        ("spectral-limit", "I <= 2*k2", "I / 2 k_2"),
    ]
}


def swept_claims(claim: Conjecture | None) -> Mapping[str, Swept]:
    if claim is None:
        return _BUILT_IN
    return {claim.id: Swept(claim, claim.formula, "ratio of the sides")}
