"""The affine step of the float engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.restriction.floats._maps import LinearMap, peaks_of
from ivtheory.restriction.floats._residues import reduce_in_place
from ivtheory.restriction.floats._stretch import Guard, Rows, Units


@dataclass(frozen=True)
class AffineStep:
    parents: tuple[int, ...]
    maps: tuple[LinearMap, ...]
    bias: Floats
    """(systems, 1, units), or with a row for each line."""
    bias_sizes: Floats

    def apply(self, parents: Sequence[Units], rows: Rows, guard: Guard) -> Units:
        tables, scales = [], []
        for index, linear, units in zip(self.parents, self.maps, parents, strict=True):
            tables.append(linear.image(units.table, rows))
            if index == 0 and not guard.careful:
                scales.append(linear.input_scales(units.scales, rows))
            else:
                scales.append(image_scales(linear, units.table[0], units.scales, rows, guard))
        table = sum(tables[1:], tables[0])
        scale = scales[0] if len(scales) == 1 else np.abs(scales).sum(axis=0)
        bias, bias_sizes = self.bias, self.bias_sizes
        if len(bias_sizes) > 1:
            bias, bias_sizes = bias.take(rows.lines[rows.segments], axis=1), bias_sizes[rows.lines]
        table[:, 1] += bias
        reduce_in_place(table[1:])
        scale[1] += np.copysign(bias_sizes, scale[1])
        return Units(table, scale)

    def reading(self, units: Units, rows: Rows) -> "AffineStep":
        """This step for a parent whose columns may be a selection."""
        return self


def image_scales(
    linear: LinearMap, values: Floats, scales: Floats, rows: Rows, guard: Guard
) -> Floats:
    if guard.measured:
        return linear.measured_scales(scales, peaks_of(values, rows, careful=guard.careful), rows)
    return linear.worst_scales(scales, rows)
