"""The job of finding a few numbers for each output on each line."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate

import numpy as np

from ivtheory.algebra import (
    Floats,
    Interval,
    PiecewiseLinear,
    intrinsic_variability,
    to_float,
    to_fmpq,
    total_variation,
)
from ivtheory.networks import Activation, Network, Sort
from ivtheory.restriction._job import Chunk, Functions
from ivtheory.restriction.floats._engine import FloatJob
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._stretch import Watched
from ivtheory.restriction.floats._tally import Tally


class MeasuresJob(FloatJob):
    def __post_init__(self) -> None:
        super().__post_init__()
        count, net = len(self.points), self.net
        self.measures = np.zeros((6, count, net.output_size))
        """I, V, the pieces, and the steepest, the first and the last slope."""
        if isinstance(net, Network):
            widths = [net.sizes[index] for index in _layer_nodes(net)]
        else:
            widths = [bias.shape[1] for bias in net._biases[:-1]]
        self.layers = tuple(np.zeros((count, width)) for width in widths * self.per_node)
        """I of the units of each activation or sort."""

    def record_functions(self, line: int, nodes: Sequence[Functions]) -> None:
        self.measures[:, line] = np.transpose([_measures(h, self.interval) for h in nodes[-1]])
        if self.layers:
            for found, index in zip(self.layers, _layer_nodes(self.network(line)), strict=True):
                found[line] = list(map(_intrinsic, nodes[index]))

    def record_stretches(self, lines: Chunk, stretches: Iterator[Watched], guard: Guard) -> None:
        output = Tally(guard, self.net.output_size, is_output=True)
        tallies = [*(Tally(guard, found.shape[1]) for found in self.layers), output]
        for watched in stretches:
            tallies[watched.layer].add(watched)
        self.measures[:, lines] = output.checked_measures()
        for found, tally in zip(self.layers, tallies, strict=False):
            found[lines] = tally.checked_layer()

    def record_measures(self, lines: Chunk, measures: Floats, hidden: Floats) -> None:
        """From the compiled engine: (lines, outputs, 6), and I of (lines, hidden units)."""
        self.measures[:, lines] = np.moveaxis(measures, 2, 0)
        starts = accumulate((found.shape[1] for found in self.layers), initial=0)
        for found, start in zip(self.layers, starts, strict=False):
            found[lines] = hidden[:, start : start + found.shape[1]]


def _layer_nodes(net: Network) -> list[int]:
    return [index for index, node in enumerate(net.nodes) if isinstance(node, Activation | Sort)]


def _intrinsic(h: PiecewiseLinear) -> float:
    return to_float(intrinsic_variability(h.derivative()))


def _measures(h: PiecewiseLinear, interval: Interval) -> list[float]:
    """Outside the interval h is constant, and those pieces do not count."""
    knots, slopes, _ = h._pieces
    low, high = (to_fmpq(end) if isinstance(end, Fraction) else None for end in interval)
    inside = slopes[knots[:1] == (low,) : len(slopes) - (knots[-1:] == (high,))]
    total = total_variation(h.derivative(), interval=interval)
    ends = map(to_float, (max(map(abs, inside)), inside[0], inside[-1]))
    return [_intrinsic(h), to_float(total), len(inside), *ends]
