"""One line in float64, piece by piece, for plots and for networks too large to trace exactly."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import Progress, require_integer
from ivtheory.algebra import Floats, Interval, IntervalLike, PiecewiseLinear, to_float, to_interval
from ivtheory.networks import Network
from ivtheory.restriction._choice import settle
from ivtheory.restriction._job import Chunk, Functions
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._lines import default_threads, one_line
from ivtheory.restriction.floats._engine import FloatJob
from ivtheory.restriction.floats._guard import Guard
from ivtheory.restriction.floats._stretch import Watched
from ivtheory.restriction.floats._tally import Tally


class FloatLine(NamedTuple):
    """The pieces inside the interval, which all outputs share. The numbers are estimates."""

    knots: Floats
    slopes: Floats
    offsets: Floats
    """Both are (knots + 1, outputs)."""
    bends: NDArray[np.bool_]
    """(knots, outputs): whether the output's slope changes at the knot."""

    def output(self, index: int) -> tuple[Floats, Floats, Floats]:
        """The knots, slopes and offsets of one output alone."""
        pieces = np.append(True, self.bends[:, index])
        return self.knots[pieces[1:]], self.slopes[pieces, index], self.offsets[pieces, index]


def restrict_floats(
    net: Network,
    point: object,
    direction: object,
    *,
    interval: IntervalLike = None,
    max_pieces: int = MAX_PIECES,
    progress: Progress | None = None,
) -> FloatLine:
    """As `restrict`, by the passes of `batch_variability`, and behind the same guard."""
    line, ends = one_line(net, point, direction), to_interval(interval)
    max_pieces = require_integer(max_pieces, "max_pieces", least=1)
    job = OutlineJob(net, *line, ends, max_pieces, threads=default_threads())
    job.progress = progress or job.progress
    settle(job)
    return job.outline


class OutlineJob(FloatJob):
    """Of one line."""

    def record_functions(self, line: int, nodes: Sequence[Functions]) -> None:
        self.outline = _rounded(nodes[-1], self.interval)

    def record_stretches(self, lines: Chunk, stretches: Iterator[Watched], guard: Guard) -> None:
        tally = Tally(guard, self.net.output_size, is_output=True)
        knots, rows, bends = [], [], []
        for watched in stretches:
            slopes, times = tally.add(watched), watched.segments.times[0, :, 0]
            if watched.segments.ends[0]:
                anchor, start = times[0], watched.units.table[0, 0, 0]
                rows.append(slopes.rows[:1, 0])
            knots.append(times[1:-1])
            rows.append(slopes.rows[1:, 0])
            bends.append(slopes.bends[:, 0])
            self.progress(_percent_along(times[-2], self.interval), 100)
        tally.checked_measures()
        if not guard.doubtful[0]:
            places, jumps = np.concatenate(knots), np.concatenate(rows)
            offsets = start - np.cumsum(jumps * np.append(anchor, places)[:, None], axis=0)
            self.outline = FloatLine(places, jumps.cumsum(axis=0), offsets, np.concatenate(bends))


def _percent_along(t: float, interval: Interval) -> int:
    """By angle, so that an infinite interval has a length too."""
    here, low, high = np.arctan([t, *map(to_float, interval)])
    return int(np.clip(np.nan_to_num(100 * (here - low) / (high - low)), 0, 100))


def _rounded(functions: tuple[PiecewiseLinear, ...], interval: Interval) -> FloatLine:
    low, high = interval
    knots = sorted({knot for function in functions for knot in function.knots if low < knot < high})
    place = {knot: index for index, knot in enumerate(knots)}
    bends = np.zeros((len(knots), len(functions)), dtype=np.bool_)
    slopes, offsets = np.empty((2, len(knots) + 1, len(functions)))
    for output, function in enumerate(functions):
        bends[[place[knot] for knot in function.knots if knot in place], output] = True
        skipped = isinstance(low, Fraction) and function.knots[:1] == (low,)
        pieces = np.cumsum(np.append(int(skipped), bends[:, output]))
        for table, numbers in zip((slopes, offsets), function._pieces[1:], strict=True):
            table[:, output] = np.array([to_float(number) for number in numbers])[pieces]
    return FloatLine(np.array([to_float(knot) for knot in knots]), slopes, offsets, bends)
