"""The limits on exact arrays and on maps that are written out."""

from ivtheory._support import LimitError

MAX_WEIGHTS = 2**27
"""Entries in a matrix that is written out, and in all of a network's maps."""
MAX_FRACTIONS = 2**22
"""Distinct results of one operation, where float64 cannot hold them."""
MAX_NUMBER_BITS = 2**18
"""Bits in one computed number."""
MAX_ARRAY_BITS = 2**31
"""Bits in one array of computed numbers."""


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        amount = f"{count:,}" if count < 10**24 else "over 10^24"
        raise LimitError(f"it needs {amount} {what}, over the limit of {limit:,}")
