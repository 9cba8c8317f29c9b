"""The limits on model files. docs/formats.md lists them."""

from ivtheory._errors import LimitError

MAX_FILE_BYTES = 2**29
"""For a file, for what it unpacks to, and for all of a model's external data."""
MAX_UNITS = 2**22
"""Entries in one tensor that depends on the input, and so in one node."""
MAX_WEIGHTS = 2**26
"""Entries in one stored or lowered matrix or constant, and in all of a network's matrices."""
MAX_FRACTIONS = 2**23
"""Lowered weights in one matrix that float64 cannot hold exactly."""
MAX_NODES = 100_000
MAX_NESTING = 32
"""ONNX functions and branches inside one another."""


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        amount = f"{count:,}" if count < 10**24 else "over 10^24"
        raise LimitError(f"it needs {amount} {what}, over the limit of {limit:,}")
