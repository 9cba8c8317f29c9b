"""One line in float64, piece by piece, for plots and for networks too large to trace exactly."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import Progress, require_integer
from ivtheory.algebra import Floats, Interval, IntervalLike, PiecewiseLinear, to_float, to_interval
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network
from ivtheory.restriction._job import default_threads
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction.exact._restrict import checked_line, restrict
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._tally import Tally
from ivtheory.restriction.floats._walk import Pass, careful_systems, quick_systems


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
    line, ends = checked_line(net, point, direction), to_interval(interval)
    require_integer(max_pieces, "max_pieces", least=1)
    program = Program(net)
    # Only residues can tell every faint kink from none, but they treble the time.
    for systems in [*quick_systems(program)[-1:] * program.is_large, None]:
        with np.errstate(all="ignore"):
            systems = systems or careful_systems(program, slice(None), [line], ends)
            found = _by_one_pass(Pass(program, systems), line, ends, max_pieces, progress)
        if found is not None:
            return found
    return _rounded(restrict(net, point, direction, interval=ends, max_pieces=max_pieces), ends)


def _by_one_pass(
    ready: Pass,
    line: RationalArray,
    interval: Interval,
    max_pieces: int,
    progress: Progress | None,
) -> FloatLine | None:
    guard = ready.guard(1, max_pieces)
    tally = Tally(guard, ready.program.sizes[ready.program.output])
    knots, rows, bends = [], [], []
    threads = 0 if ready.systems.primes else default_threads()
    lines = line[:1], line[1:]
    for seen in ready.walk(lines, interval, guard, sums_only=False, threads=threads):
        slopes, times = tally.add(seen), seen.segments.times[0, :, 0]
        if seen.segments.ends[0]:
            anchor, start = times[0], seen.units.table[0, 0, 0]
            rows.append(slopes.rows[:1, 0])
        knots.append(times[1:-1])
        rows.append(slopes.rows[1:, 0])
        bends.append(slopes.bends(seen, guard)[:, 0])
        if progress is not None:
            progress(_percent_along(times[-2], interval), 100)
    tally.check_outputs()
    if guard.doubtful[0]:
        return None
    places, jumps = np.concatenate(knots), np.concatenate(rows)
    offsets = start - np.cumsum(jumps * np.append(anchor, places)[:, None], axis=0)
    return FloatLine(places, np.cumsum(jumps, axis=0), offsets, np.concatenate(bends))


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
