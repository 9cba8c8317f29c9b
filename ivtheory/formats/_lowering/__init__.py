"""From tensor operations to a network, exactly: record the steps first, then assemble."""

from ivtheory.formats._lowering._assembly import assemble
from ivtheory.formats._lowering._batch import is_batched
from ivtheory.formats._lowering._entrywise import (
    SAME,
    Entrywise,
    bent,
    joined,
    on_one_base,
    summed_units,
)
from ivtheory.formats._lowering._jumps import Jumpy, pointwise
from ivtheory.formats._lowering._proportion import proportion
from ivtheory.formats._lowering._tape import Tape, Units, by_step

__all__ = [
    "SAME",
    "Entrywise",
    "Jumpy",
    "Tape",
    "Units",
    "assemble",
    "bent",
    "by_step",
    "is_batched",
    "joined",
    "on_one_base",
    "pointwise",
    "proportion",
    "summed_units",
]
