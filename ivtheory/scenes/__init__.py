"""Functions and networks laid out as plain marks, for matplotlib and the lessons' page alike."""

from ivtheory.scenes._bars import sketch_bars
from ivtheory.scenes._curve import Curve, Estimate, curve_of, shared_window
from ivtheory.scenes._function import sketch_curve, sketch_slope
from ivtheory.scenes._network import Traced, sketch_network, sketch_wiring, traced
from ivtheory.scenes._numbers import equals, number, tick_text
from ivtheory.scenes._sketch import (
    COLORS,
    EDGE_WIDTH,
    LARGE,
    NORMAL,
    SMALL,
    Boxes,
    Label,
    Line,
    Pair,
    Sketch,
    spelt_out,
)

__all__ = [
    "COLORS",
    "EDGE_WIDTH",
    "LARGE",
    "NORMAL",
    "SMALL",
    "Boxes",
    "Curve",
    "Estimate",
    "Label",
    "Line",
    "Pair",
    "Sketch",
    "Traced",
    "curve_of",
    "equals",
    "number",
    "shared_window",
    "sketch_bars",
    "sketch_curve",
    "sketch_network",
    "sketch_slope",
    "sketch_wiring",
    "spelt_out",
    "tick_text",
    "traced",
]
