"""A torch module as a network. Only `from_torch` loads torch."""

from typing import Any

from ivtheory._support import IVTheoryError
from ivtheory.networks import Network

__all__ = ["from_torch"]


def from_torch(module: Any, example: Any) -> Network:
    """The function that the module computes in eval mode, on inputs shaped like `example`.

    Whatever the module works out from its parameters alone, as `orthogonal`, `spectral_norm` and
    Cayley layers do, torch computes once. The module is left as it was. One whose Python code reads
    values that depend on its input, as an `if` or `.item()` does, is refused.
    """
    try:
        import torch  # noqa: F401
    except ImportError:
        raise IVTheoryError("from_torch needs torch: pip install torch") from None
    from ivtheory.formats._torch._module import read_module

    return read_module(module, example)
