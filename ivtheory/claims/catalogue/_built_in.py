"""What a built-in claim has besides its statement: a source, a count of cases, and proofs."""

from dataclasses import dataclass
from typing import Any, SupportsIndex

from ivtheory.claims._claim import Claim
from ivtheory.claims._conjecture import Conjecture

NOT_IN_PAPER = "not in the paper"
TEMPTING = "a tempting guess"

HEADLINE_CASES = 2000
USUAL_CASES = 120
# A search ends at its first counterexample, so this costs nothing.
CASES_TO_REFUTE = 20_000


@dataclass(frozen=True, repr=False, kw_only=True)
class BuiltIn(Claim):
    """A claim that is proved, or refuted, in the repository's ``proofs`` folder.

    ``page`` names its page in ``proofs/written``, if that is not its id. ``symbolic`` names steps
    in ``proofs/symbolic/steps.py``, and ``lean`` names theorems in the namespace ``IVTheory``.
    ``lean_covers`` says which part of the claim they prove, if that is not all of it.
    ``formulas`` are what it asserts, if the language of formulas can say that.
    """

    page: str = ""
    symbolic: tuple[str, ...] = ()
    lean: tuple[str, ...] = ()
    lean_covers: str = ""
    formulas: tuple[Conjecture, ...] = ()

    @property
    def written(self) -> str:
        return f"proofs/written/{self.page or self.id}.md"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        from ivtheory.claims.catalogue import CLAIMS, find_claim

        # An altered copy keeps the id, and must not come back as the original.
        if CLAIMS.get(self.id) == self:
            return find_claim, (self.id,)
        return super().__reduce_ex__(protocol)
