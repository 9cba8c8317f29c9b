"""From tensor operations to a network, exactly: record the steps first, then assemble."""

from ivtheory.formats._lowering._assembly import assemble
from ivtheory.formats._lowering._batch import is_batched
from ivtheory.formats._lowering._tape import Tape, Units

__all__ = ["Tape", "Units", "assemble", "is_batched"]
