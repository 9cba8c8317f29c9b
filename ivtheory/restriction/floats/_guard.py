"""The limits on rounding errors, and the record of lines on which they leave a call in doubt.

Every step bounds the errors of its units in the worst case. That is a proof, but the bounds grow
by |W| in each layer, where the errors themselves mostly cancel. So where a pass has shadows, each
affine step first lowers its parents' bounds to a multiple of how far the shadows have strayed.
They go through the true weights and gates, with their own roundings, and are nudged at random.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices, Pixels, RationalArray
from ivtheory.restriction._limits import check_size
from ivtheory.restriction._rounding import ROUNDOFF, SPARE_TERMS, TINY
from ivtheory.restriction.floats._stretch import (
    ERRORS,
    KINK_ERROR,
    SLOPE_ERROR,
    SLOPE_SIZE,
    VALUE_ERROR,
    VALUE_SIZE,
    Activated,
    Segments,
    Units,
)
from ivtheory.restriction.floats._systems import Flags, Systems

UNDERFLOW_LOSS = 2.0**-1000
"""More than a sum can lose to underflow."""
FAINT = UNDERFLOW_LOSS
"""Stands for a kink that came out as 0.0, but may not be zero. It is within any error."""
SCAN_ROWS = 8
# Only a unit that is all zero gets no margin, even at the anchor.
LEAST_REACH = 2.0**-60
_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True)
class Guard:
    systems: Systems
    safety: float
    result_safety: float
    """An error is taken to be under this many times the distance to the shadows: on the way, where
    it only widens the close calls, and in the results."""
    floor: float
    """The most that can come of an underflow, or 0 if no error can be lost to one."""
    max_pieces: int
    doubtful: Flags

    def doubt(self, segments: Segments, chosen: Indices | Flags) -> None:
        self.doubtful[segments.lines[chosen]] = True

    def check_pieces(self, lines: Indices, pieces: Indices) -> None:
        """Rounding may have added pieces to a line in doubt, so those do not count."""
        check_size(int(pieces[~self.doubtful[lines]].max(initial=0)), 0, self.max_pieces)

    def before_map(self, units: Units, segments: Segments, terms: Floats) -> Floats:
        """The scales to put through |W|, for sums of this many terms."""
        scales, gaps = np.empty(units.scales.shape), self._first_gaps(units)
        kinks = np.zeros(scales.shape[1:])
        np.abs(units.table[0, :2], out=scales[VALUE_SIZE:])
        for block in _blocks(units):
            sizes = np.abs(block.kinks[0])
            kinks += block.sums(sizes)
            if segments.tails[0]:
                back = np.maximum(-segments.distances[0, block.knots], 0)
                scales[VALUE_SIZE] += block.sums(sizes, back)
            if gaps is not None:
                self._add_gaps(gaps, block, sizes, segments)
        scales[ERRORS] = self._lowered(units, gaps, self.safety)
        scales[KINK_ERROR] += ROUNDOFF * (terms + SPARE_TERMS) * kinks
        scales[SLOPE_SIZE] += kinks
        if self.floor:
            scales[ERRORS] += (scales[ERRORS] != 0) * TINY
        return scales

    def after_map(self, scales: Floats, segments: Segments, terms: Floats) -> None:
        """Add the rounding of the map's own sums to the errors."""
        rounding = ROUNDOFF * (terms + SPARE_TERMS)
        scales[VALUE_ERROR] += rounding * segments.value_sizes(scales)
        scales[SLOPE_ERROR] += rounding * scales[SLOPE_SIZE]

    def nudge(self, units: Units, segments: Segments, terms: Floats, seed: int) -> None:
        """Shadows show most roundings by themselves, but not terms too small to change a sum."""
        if self.systems.shadows:
            sizes = np.array([segments.value_sizes(units.scales), units.scales[SLOPE_SIZE]])
            sizes *= ROUNDOFF * np.maximum(2, terms / self.result_safety)
            nudges = _nudges(seed, self.systems.shadows, sizes.shape[2])
            units.table[1 : self.systems.floats, :2] += nudges * sizes

    def after_cut(self, activated: Activated, old: Segments, new: Callable[[], Segments]) -> None:
        """Add the errors of the slopes and places that the new kinks were made from."""
        scales, switches = activated.units.scales, activated.switches
        values, slopes = scan_errors(scales, old, len(old.slack))
        if self.systems.primes:
            # At a tie, a kink takes the place of another that is only close in floats.
            values += 2 * self.value_limits(scales, scales[SLOPE_SIZE], new())
        scales[KINK_ERROR] += switches * (slopes + scales[SLOPE_ERROR])
        scales[VALUE_ERROR] += switches * values
        scales[SLOPE_ERROR] += switches * slopes
        scales[VALUE_SIZE if old.tails[0] else SLOPE_SIZE :] *= 1 + switches

    def value_limits(self, errors: Floats, slope_sizes: Floats, segments: Segments) -> Floats:
        """How far from zero a unit may seem at any of the times, though it is zero there."""
        limits: Floats = errors[SLOPE_ERROR] * np.maximum(segments.reach, LEAST_REACH)
        limits += errors[VALUE_ERROR]
        if self.systems.primes:
            limits += slope_sizes * segments.slack.max(axis=0)[:, None]
        return limits

    def result_errors(self, units: Units, segments: Segments) -> Floats:
        if (gaps := self._first_gaps(units)) is not None:
            for block in _blocks(units):
                self._add_gaps(gaps, block, np.abs(block.kinks[0]), segments)
        return self._lowered(units, gaps, self.result_safety)

    def slope_errors(self, units: Units, errors: Floats) -> Floats:
        """These errors, or less where the shadows' slopes stay close on every piece."""
        if not self.systems.shadows:
            return errors
        gaps = (self._unscaled(units.table[:, 1:]) - units.table[0, 1:]).cumsum(axis=1)
        measured = self.result_safety * np.abs(gaps).max(axis=(0, 1)) + self.floor
        return np.asarray(np.minimum(errors, measured))

    def _first_gaps(self, units: Units) -> Floats | None:
        """(shadows, 2, segments, units): how far they have strayed, in value and in slope."""
        if not self.systems.shadows:
            return None
        return np.asarray(np.abs(self._unscaled(units.table[:, :2]) - units.table[0, :2]))

    def _add_gaps(self, gaps: Floats, block: "_Block", sizes: Floats, segments: Segments) -> None:
        own, theirs = block.kinks[0], self._unscaled(block.kinks)
        distances = segments.distances[: self.systems.floats, block.knots]
        here, there = distances[0], distances[1:]
        if any(segments.tails):
            # A far knot is far from its shadow, but their pieces pass close at the anchor.
            jumps = theirs * there[..., None]
            jumps -= own * here[..., None]
            gaps[:, 0] += np.abs(jumps, out=jumps).sum(axis=1)
        else:
            gaps[:, 0] += block.sums(sizes, np.abs(there - here).max(axis=0))
        theirs -= own
        for slopes, strays in zip(gaps[:, 1], np.abs(theirs, out=theirs), strict=True):
            slopes += block.sums(strays)

    def _unscaled(self, table: Floats) -> Floats:
        shadows = slice(1, self.systems.floats)
        return table[shadows] * (1 / self.systems.factors[shadows, None, None, None])

    def _lowered(self, units: Units, gaps: Floats | None, safety: float) -> Floats:
        """The errors, or less where the shadows show it."""
        if gaps is None:
            return units.scales[ERRORS]
        measured = safety * gaps.max(axis=0)[[0, 1, 1]] + self.floor
        return np.asarray(np.minimum(units.scales[ERRORS], measured))


def block_rows(cells_per_row: int) -> int:
    """How many rows stay in the cache."""
    return max(_CELLS_PER_BLOCK // cells_per_row, 1)


class _Block(NamedTuple):
    """Some rows of a node's kinks, or all of its pixels."""

    kinks: Floats
    """(systems, rows or pixels, segments, units or channels)."""
    knots: slice | Indices
    """The rows of their times."""
    pixels: Pixels | None = None

    def sums(self, terms: Floats, weights: Floats | None = None) -> Floats:
        """(segments, units), of a term for each kink, with a weight for each knot."""
        if self.pixels is not None:
            return self.pixels.sums(terms[:, 0], None if weights is None else weights[:, 0])[None]
        if weights is None:
            return np.asarray(terms.sum(axis=0))
        return np.asarray(np.einsum("ks,ksu->su", weights, terms))


def _blocks(units: Units) -> Iterator[_Block]:
    if (pixels := units.kinks) is not None:
        yield _Block(pixels.values[:, :-1, None], pixels.images + 1, pixels)
    table = units.table
    step, end = max(block_rows(table[:, 0].size), 4), table.shape[1]
    for start in range(2, end, step):
        yield _Block(table[:, start : start + step], slice(start - 1, min(start + step, end) - 1))


def scan_errors(scales: Floats, segments: Segments, rows: int) -> tuple[Floats, Floats]:
    """What adding up this many rows, and finding a zero, add to the errors of value and slope."""
    terms = 1 + rows // block_rows(scales[0].size)
    while rows > 2 * SCAN_ROWS:
        terms, rows = terms + SCAN_ROWS, rows // SCAN_ROWS
    rounding = ROUNDOFF * (terms + rows)
    values, slopes = 3 * rounding * segments.value_sizes(scales), rounding * scales[SLOPE_SIZE]
    if any(segments.tails):
        return values, 3 * slopes
    values += slopes * (2 * segments.reach)
    return values, slopes


def sizes_of(values: RationalArray) -> Floats:
    """Absolute values, with all but true zeros raised clear of underflow."""
    sizes = np.abs(values.floats)
    if sizes.min(initial=1) < TINY:
        sizes += TINY * values.nonzero()
    return sizes


@lru_cache(maxsize=64)
def _nudges(seed: int, shadows: int, units: int) -> Floats:
    """(shadows, 2, 1, units): between 1 and 2 in size, so that a lone error is never missed."""
    draws = np.random.default_rng(seed).uniform(-1, 1, (shadows, 2, 1, units))
    return np.asarray(draws + np.sign(draws), dtype=np.float32)
