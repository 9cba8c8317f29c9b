"""Published statements as formulas, for `ivtheory verify --literature` and docs/literature.md.

The wording is ours, from abstracts and second-hand accounts.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from ivtheory.claims._conjecture import Conjecture
from ivtheory.formulas import family_for, parse_formula

_CASES = 50_000
_N_ACTIVATION = "t + 1 - 2*relu(t + 1/2) + 2*relu(t - 1/2)"


class Published(Conjecture):
    """A formula with a name, a source, and the verdict that it should get."""

    def __init__(
        self, name: str, text: str, source: str, *, expected: str = "true", **options: Any
    ) -> None:
        formula = parse_formula(text)
        super().__init__(formula, family_for(formula, **options))
        vars(self).update(id=name, source=source, expected=expected, examples=_CASES)

    def __reduce__(self) -> tuple[Any, ...]:
        return _published, (self.id,)


def _published(name: str) -> Published:
    return LITERATURE[name]


_STATEMENTS = (
    Published(
        "serra-pieces",
        "pieces <= prod(n + 1)",
        "Serra, Tjandraatmadja and Ramalingam, arXiv 1711.02114; K. K. Chen, arXiv 1611.09448",
    ),
    Published(
        "pieces-by-units", "pieces <= (1 + units/depth)**depth", "a corollary of serra-pieces"
    ),
    Published(
        "pieces-by-width",
        "pieces <= width**depth",
        "a tempting guess, from the construction of Montufar et al.",
        expected="false",
    ),
    Published("telgarsky", "pieces(g(f)) <= pieces(g)*pieces(f)", "Telgarsky, arXiv 1509.08101"),
    Published(
        "goujon-maxmin",
        "pieces <= (width/2 + 1)**depth",
        "a special case of Goujon, Etemadi and Unser, arXiv 2206.08615",
        activation="maxmin",
    ),
    Published(
        "savarese",
        "max(V, abs(left + right)) <= path",
        "Savarese, Evron, Soudry and Srebro, arXiv 1902.05040",
        depths=1,
    ),
    Published("neumayer", "V <= 2*kinf", "Neumayer, Goujon, Bohra and Unser, arXiv 2204.06233"),
    Published(
        "neumayer-abs",
        "V <= 2*kinf",
        "a tempting guess, that neumayer holds for abs",
        expected="false",
        activation="abs",
    ),
    Published(
        "prach-lampert",
        "I <= 2*3**depth*kinf",
        "a consequence of composition for the N-activation of Prach and Lampert, arXiv 2311.06103",
        activation=_N_ACTIVATION,
    ),
)
LITERATURE: Mapping[str, Published] = MappingProxyType({claim.id: claim for claim in _STATEMENTS})
