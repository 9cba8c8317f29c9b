"""A network along a line: exactly, and in float64 for many lines at once."""

from ivtheory.restriction._batch import BatchResult, batch_variability
from ivtheory.restriction._float_line import FloatLine, restrict_floats
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._stacks import StackMeasures, stack_measures
from ivtheory.restriction.exact._restrict import (
    restrict,
    restrict_within,
    trace,
)
from ivtheory.restriction.exact._rules import TooMuchWork

__all__ = [
    "MAX_PIECES",
    "BatchResult",
    "FloatLine",
    "StackMeasures",
    "TooMuchWork",
    "batch_variability",
    "restrict",
    "restrict_floats",
    "restrict_within",
    "stack_measures",
    "trace",
]
