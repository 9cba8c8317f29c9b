"""A bar for each of a few numbers."""

from collections.abc import Mapping, Sequence

from ivtheory.algebra import Extended, to_float
from ivtheory.scenes._numbers import number
from ivtheory.scenes._sketch import SMALL, Boxes, Sketch

_BOLD_DIGIT = 7


def sketch_bars(sketch: Sketch, values: Mapping[str, Extended], colors: Sequence[str]) -> None:
    """Each bar lies under its name. Limits are the unit square, and no value is negative."""
    longest, row = max(map(to_float, values.values()), default=0) or 1, 1 / max(len(values), 1)
    letters = max((len(number(value)) for value in values.values()), default=0)
    reach = min(max(0.98 - _BOLD_DIGIT * letters / sketch.size[0], 0.3), 0.8)
    boxes = []
    for index, (name, value) in enumerate(values.items()):
        top, end = 1 - (index + 0.45) * row, reach * to_float(value) / longest
        boxes.append((0.0, top - 0.4 * row, end, 0.4 * row))
        style = {"ha": "left", "size": SMALL + 1}
        sketch.label(0, top + 0.02 * row, name, va="bottom", **style)
        sketch.label(end + 0.02, top - 0.2 * row, number(value), weight="bold", **style)
    sketch.marks.append(Boxes(boxes, colors))
