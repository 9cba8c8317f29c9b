"""The built-in claims, which `verify`, the tests, the plots and the docs' table all read."""

from collections.abc import Mapping
from types import MappingProxyType

from ivtheory._support import IVTheoryError, did_you_mean, show
from ivtheory.claims.catalogue import (
    _bounds,
    _ceilings,
    _certificates,
    _facts,
    _false,
    _functions,
    _spectral,
    _synthesis,
    _universal,
)
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, TEMPTING, BuiltIn

__all__ = ["CLAIMS", "BuiltIn", "find_claim"]

_TOPICS = (
    _functions,
    _ceilings,
    _bounds,
    _certificates,
    _synthesis,
    _spectral,
    _universal,
    _facts,
    _false,
)
_ALL = [claim for topic in _TOPICS for claim in topic.CLAIMS]


def _section(claim: BuiltIn) -> tuple[bool, bool]:
    """The paper's claims come first, and in each half the true ones."""
    return claim.source in (NOT_IN_PAPER, TEMPTING), claim.expected == "false"


CLAIMS: Mapping[str, BuiltIn] = MappingProxyType(
    {claim.id: claim for claim in sorted(_ALL, key=_section)}
)


def find_claim(name: str) -> BuiltIn:
    if name in CLAIMS:
        return CLAIMS[name]
    hint = did_you_mean(name, CLAIMS, "Did you mean {}?") or f"The claims are {', '.join(CLAIMS)}"
    raise IVTheoryError(f"there is no claim {show(name)}. {hint}")
