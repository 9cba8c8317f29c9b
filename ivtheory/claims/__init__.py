"""Claims as data. `strategies` draws their cases, and `catalogue` holds the built-in ones."""

from importlib import import_module
from typing import TYPE_CHECKING

from ivtheory.claims._claim import Claim, compare
from ivtheory.claims._comparison import Comparison
from ivtheory.claims._conjecture import Conjecture, conjecture
from ivtheory.claims._literature import LITERATURE
from ivtheory.claims._names import claim_named, is_formula
from ivtheory.claims._python_files import claims_in
from ivtheory.formulas import Case

__all__ = [
    "CLAIMS",
    "LITERATURE",
    "BuiltIn",
    "Case",
    "Claim",
    "Comparison",
    "Conjecture",
    "claim_named",
    "claims_in",
    "compare",
    "conjecture",
    "find_claim",
    "is_formula",
]

if TYPE_CHECKING:
    from ivtheory.claims.catalogue import CLAIMS, BuiltIn, find_claim
else:
    # The catalogue needs Hypothesis, which lessons in a browser do not have.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("ivtheory.claims.catalogue"), name)
