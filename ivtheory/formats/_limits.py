"""The limits on model files. docs/formats.md lists them."""

from ivtheory._support import LimitError
from ivtheory.data import MAX_DATA_BYTES

MAX_FILE_BYTES = MAX_DATA_BYTES
"""For a file, for what it unpacks to, and for all of a model's external data."""
MAX_UNITS = 2**24
"""Entries in one tensor that depends on the input, and so in one node."""
MAX_CONNECTIONS = 2**26
"""Entries that all operators read and write, where those depend on the input."""
MAX_WEIGHTS = 2**27
"""Entries in all of a network's matrices, once lowered."""
MAX_COMPUTED = 2**26
"""Entries in the constants that a model computes, beyond what it stores."""
MAX_FRACTIONS = 2**22
"""Distinct results of one operation, where float64 cannot hold them."""
MAX_NUMBER_BITS = 2**18
MAX_ARRAY_BITS = 2**31
MAX_NODES = 100_000
MAX_NESTING = 32
"""ONNX functions and branches inside one another."""


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        amount = f"{count:,}" if count < 10**24 else "over 10^24"
        raise LimitError(f"it needs {amount} {what}, over the limit of {limit:,}")
