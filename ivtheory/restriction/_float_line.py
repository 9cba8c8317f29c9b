"""One line in float64, piece by piece, for plots and for networks too large to trace exactly."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import require_integer
from ivtheory.algebra import Floats, Interval, IntervalLike, PiecewiseLinear, to_float, to_interval
from ivtheory.networks import Network
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction.exact._restrict import checked_line, restrict
from ivtheory.restriction.floats._plan import network_plan
from ivtheory.restriction.floats._tally import Tally
from ivtheory.restriction.floats._walk import walk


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
    progress: Callable[[int, int], None] | None = None,
) -> FloatLine:
    """As `restrict`, by the careful pass of `batch_variability`, and behind the same guard."""
    line, ends = checked_line(net, point, direction), to_interval(interval)
    with np.errstate(all="ignore"):
        plan = network_plan(net, careful=True)
        guard = plan.guard(1)
        tally = Tally(guard, net.output_size, require_integer(max_pieces, "max_pieces", least=1))
        parts = []
        for outputs in walk(plan, line[:1], line[1:], ends, guard):
            tally.add(outputs)
            parts.append(outputs)
            if progress is not None:
                progress(_percent_along(outputs.rows.lefts[0, 0, -1], ends), 100)
        tally.results()
    if guard.doubtful[0]:
        return _rounded(restrict(net, point, direction, interval=ends, max_pieces=max_pieces), ends)
    slopes = np.concatenate([part.entering for part in parts], axis=1)
    bends = tally.is_nonzero(np.diff(slopes, axis=1), tally.scales)
    return FloatLine(
        np.concatenate([part.rows.lefts[0, 0] for part in parts])[1:],
        np.where(tally.is_nonzero(slopes, tally.scales), slopes[0], 0.0),
        np.concatenate([part.offsets for part in parts if part.offsets is not None]),
        bends,
    )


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
