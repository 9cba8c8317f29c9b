"""The limits on rounding errors, and the record of lines on which they leave a call in doubt.

Every step bounds the errors of its units in the worst case. That is a proof, but the bounds grow
by |W| in each layer, where the errors themselves mostly cancel. So where a pass has twins, each
affine step first lowers its parents' bounds to a multiple of how far the twins have strayed. Twins
go through the true weights and gates, with their own roundings, and are also nudged at random.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, RationalArray
from ivtheory.restriction._limits import check_size
from ivtheory.restriction.floats._stretch import (
    ERRORS,
    KINK_ERROR,
    SIZES,
    SLOPE_ERROR,
    SLOPE_SIZE,
    VALUE_ERROR,
    VALUE_SIZE,
    Bent,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags, Systems

ROUNDOFF = 2.0**-53
# Scales and weights are raised to this, so that no product of two of them underflows.
TINY = 2.0**-450
UNDERFLOW = 2.0**-1000
SCAN_ROWS = 16
# Roundings beside those of a sum: of its weights, its bias, and the bounds themselves.
_SPARE_TERMS = 6
_MOST_RESULT_SAFETY = 256


@dataclass(frozen=True)
class Guard:
    systems: Systems
    safety: float
    """An error is taken to be under this many times the distance to the twins."""
    floor: float
    """The most that can come of an underflow, which twins would share."""
    max_pieces: int
    doubtful: Flags

    def doubt(self, segments: Segments, chosen: Indices | Flags) -> None:
        self.doubtful[segments.lines[chosen]] = True

    def check_pieces(self, lines: Indices, pieces: Indices) -> None:
        """Rounding may have added pieces to a line in doubt, so those do not count."""
        check_size(int(pieces[~self.doubtful[lines]].max(initial=0)), 0, self.max_pieces)

    def before_map(self, units: Units, segments: Segments, terms: Floats) -> Floats:
        """The scales to put through |W|, for sums of this many terms on each segment."""
        sizes = np.abs(units.table[0])
        kinks = sizes[2:].sum(axis=0)
        scales = np.empty(units.scales.shape)
        scales[ERRORS] = self._lowered(units, segments, sizes, self.safety)
        scales[KINK_ERROR] += ROUNDOFF * (terms + _SPARE_TERMS) * kinks
        scales[VALUE_SIZE] = sizes[0]
        np.add(sizes[1], kinks, out=scales[SLOPE_SIZE])
        return raised(scales)

    def after_map(self, units: Units, segments: Segments, terms: Floats, seed: int) -> None:
        """Add the rounding of the map's own sums to the errors, and nudge the twins by as much."""
        sizes = _sizes(units.scales, segments)
        if self.systems.twins:
            # Twins show most roundings by themselves, but not terms too small to change a sum.
            nudges = _nudges(seed, self.systems.twins, sizes.shape[2])
            share = ROUNDOFF * np.maximum(2, terms / self._result_safety)
            units.table[1 : self.systems.floats, :2] += nudges * (sizes * share)
        sizes *= ROUNDOFF * (terms + _SPARE_TERMS)
        units.scales[:KINK_ERROR] += sizes

    def after_cut(self, bent: Bent, old: Segments, new: Segments) -> None:
        """Add the errors of the slopes and places that the new kinks were made from."""
        scales, switches = bent.units.scales, bent.switches
        added = scan_errors(scales, new, len(old.slack))
        scales[KINK_ERROR] += switches * (scales[SLOPE_ERROR] + added[SLOPE_ERROR])
        if self.systems.primes:
            # At a tie, a kink takes the place of another that is only close in floats.
            added[VALUE_ERROR] += 2 * self.value_limits(scales, new)
        added *= switches
        scales[:KINK_ERROR] += added
        scales[SLOPE_SIZE] *= 1 + switches

    def value_limits(self, scales: Floats, segments: Segments) -> Floats:
        """How far from zero a unit may seem at any of the times, though it is zero there."""
        limits: Floats = scales[VALUE_ERROR] + scales[SLOPE_ERROR] * segments.reach
        limits += np.minimum(scales[SLOPE_ERROR], TINY)  # Only a unit that is all zero has none.
        if self.systems.primes:
            limits += scales[SLOPE_SIZE] * segments.slack.max(axis=0)[:, None]
        return limits

    def result_errors(self, units: Units, segments: Segments, sizes: Floats) -> Floats:
        return self._lowered(units, segments, sizes, self._result_safety)

    @property
    def _result_safety(self) -> float:
        return min(4 * self.safety, _MOST_RESULT_SAFETY)

    def _lowered(self, units: Units, segments: Segments, sizes: Floats, safety: float) -> Floats:
        """The errors, or less where the twins show it. `sizes` are those of the float table."""
        if not self.systems.twins:
            return units.scales[ERRORS]
        twins = slice(1, self.systems.floats)
        gaps = units.table[twins] * (1 / self.systems.factors[twins, None, None, None])
        gaps -= units.table[0]
        np.abs(gaps, out=gaps)
        slopes = gaps[:, 1:].sum(axis=1)
        shifts = np.abs(segments.times[twins, 1:-1] - segments.times[0, 1:-1])
        values = np.matmul(shifts.transpose(2, 0, 1), sizes[2:].swapaxes(0, 1)).swapaxes(0, 1)
        values += gaps[:, 0] + slopes * segments.back[:, None]
        measured = safety * np.array([values, slopes, slopes]).max(axis=1) + self.floor
        return np.asarray(np.minimum(units.scales[ERRORS], measured))


def scan_errors(scales: Floats, segments: Segments, rows: int) -> Floats:
    """(2, segments, units): what adding up this many rows adds to the errors of value and slope."""
    terms = 4
    while rows > 1:
        terms, rows = terms + min(rows, SCAN_ROWS), rows // SCAN_ROWS
    sizes = _sizes(scales, segments)
    sizes *= 2 * ROUNDOFF * terms
    return sizes


def sizes_of(values: RationalArray) -> Floats:
    """Absolute values, with all but true zeros raised clear of underflow."""
    sizes = np.abs(values.floats)
    if sizes.min(initial=1) < TINY:
        sizes += TINY * values.nonzero()
    return sizes


def raised(scales: Floats) -> Floats:
    """Raise all but zeros clear of underflow, in place."""
    scales += (scales != 0) * TINY
    return scales


def _sizes(scales: Floats, segments: Segments) -> Floats:
    """(2, segments, units): what the roundings of values and slopes are relative to."""
    sizes = scales[SIZES].copy()
    if segments.lever.any():
        sizes[0] += sizes[1] * segments.lever
    return sizes


@lru_cache(maxsize=64)
def _nudges(seed: int, twins: int, units: int) -> Floats:
    """(twins, 2, 1, units): between 1 and 2 in size, so that a lone error is never missed."""
    draws = np.random.default_rng(seed).uniform(-1, 1, (twins, 2, 1, units))
    return np.asarray(draws + np.sign(draws), dtype=np.float32)
