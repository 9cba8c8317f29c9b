"""A network along a line: exactly, and in float64 for many lines at once.

A public function makes a `Job`, which says what is wanted of which lines. An `Engine` settles the
lines that it can, and leaves the rest open. `_choice` alone decides which engines are tried, and
in what order.
"""

from ivtheory.restriction._batch import BatchResult, batch_variability
from ivtheory.restriction._estimates import estimate_chains, is_compiled
from ivtheory.restriction._functions import TooMuchWork, restrict, restrict_within, trace
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._outline import FloatLine, restrict_floats
from ivtheory.restriction._stacks import StackMeasures, stack_measures

__all__ = [
    "MAX_PIECES",
    "BatchResult",
    "FloatLine",
    "StackMeasures",
    "TooMuchWork",
    "batch_variability",
    "estimate_chains",
    "is_compiled",
    "restrict",
    "restrict_floats",
    "restrict_within",
    "stack_measures",
    "trace",
]
