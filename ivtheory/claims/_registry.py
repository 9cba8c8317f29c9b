"""The built-in claims, which `verify`, the tests, the plots and the docs' table all read."""

import difflib
from collections.abc import Mapping
from types import MappingProxyType

from ivtheory._support import IVTheoryError, show
from ivtheory.claims import (
    _about_bounds,
    _about_ceilings,
    _about_certificates,
    _about_functions,
    _about_synthesis,
)
from ivtheory.claims._claim import Claim
from ivtheory.claims._sources import NOT_IN_PAPER, TEMPTING

_ALL = (
    *_about_functions.CLAIMS,
    *_about_ceilings.CLAIMS,
    *_about_bounds.CLAIMS,
    *_about_certificates.CLAIMS,
    *_about_synthesis.CLAIMS,
)


def _section(claim: Claim) -> tuple[bool, bool]:
    """The paper's claims come first, and in each half the true ones."""
    return claim.source in (NOT_IN_PAPER, TEMPTING), claim.expected == "false"


CLAIMS: Mapping[str, Claim] = MappingProxyType(
    {claim.id: claim for claim in sorted(_ALL, key=_section)}
)


def find_claim(name: str) -> Claim:
    if name in CLAIMS:
        return CLAIMS[name]
    typed = name.strip().lower()[:100]
    partial = [known for known in CLAIMS if len(typed) >= 3 and typed in known]
    nearest = partial or difflib.get_close_matches(typed, CLAIMS, n=1, cutoff=0.5)
    if nearest:
        hint = f"Did you mean {' or '.join(nearest)}?"
    else:
        hint = f"The claims are {', '.join(CLAIMS)}"
    raise IVTheoryError(f"there is no claim {show(name)}. {hint}")
