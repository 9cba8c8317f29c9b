"""The semidefinite bound on one pair of layers (Raghunathan, Steinhardt and Liang, 2018)."""

import hashlib
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ivtheory._support import LimitError
from ivtheory.algebra import Floats, float_above, float_below
from ivtheory.bounds.methods._paired._pairing import Slopes
from ivtheory.linalg import (
    UNDERFLOW_SLACK,
    Bound,
    Indices,
    LinearMap,
    Objects,
    Scaled,
    exactly,
    normalized_integers,
    slack,
)

MAX_ENTRIES = 2**25
MAX_INNER_ENTRIES = 2**32

_REMEMBERED_ENTRIES = 2**19
_SOLVED_GAP = Fraction(1001, 1000)


class Semidefinite:
    """Relaxes the game y^T B t of `_enumeration`, with B held in floats.

    Each row of the first layer is scaled by its own power of two, which moves into the unit's
    outgoing weight, so B is accurate however the weights are scaled.
    """

    def __init__(self, first: LinearMap, slopes: Slopes) -> None:
        self._first, self._slopes = first, slopes
        self._row_sums = first.absolute_sums(1)
        sums = self._row_sums.integers
        self._powers = np.array([1 << size.bit_length() for size in sums], dtype=object)
        steepest = np.maximum(np.abs(slopes.least), np.abs(slopes.greatest))
        self._path_weights = self._row_sums.times(Scaled(steepest, slopes.denominator))
        self._solved: dict[bytes, Bound] = {}

    @cached_property
    def _floats(self) -> Any:
        if self._first.is_full:
            integers = self._first.to_array().integers[0]
            return (integers / self._powers[:, np.newaxis]).astype(np.float64)
        from scipy.sparse import csr_array

        rows, columns, values = self._first.triplets()
        integers = Scaled(*values.integers).over(self._first.denominator)
        entries = (integers / self._powers[rows]).astype(np.float64)
        return csr_array((entries, (rows, columns)), shape=self._first.shape)

    def check_row(self, weights: Objects) -> None:
        self._checked_inputs(np.flatnonzero(weights))

    def check_size(self, second: LinearMap) -> None:
        rows, units, _ = second.triplets()
        entries = 0
        for group in np.split(units, np.flatnonzero(np.diff(rows)) + 1):
            entries += len(group) * self._checked_inputs(group).size
            if entries > MAX_INNER_ENTRIES:
                raise LimitError(
                    f"the {second.shape[0]:,} rows of an inner pair make programs with more than "
                    f"the limit of {MAX_INNER_ENTRIES:,} entries in all for paired-sdp"
                )

    def row(self, weights: Scaled, enough: Fraction | None = None) -> Bound:
        """The sum of abs(B), which is the path bound, is the value of a dual point too."""
        paths = abs(weights).times(self._path_weights)
        path = Fraction(paths.integers.sum(), paths.denominator)
        if not path:
            return exactly(path)
        units = np.flatnonzero(paths.integers)
        game, scale = self._game(weights, units)
        # The optimum moves by no more than the sum of the errors in the entries.
        error = slack(len(units) + 4) * path + UNDERFLOW_SLACK * scale
        found = self._relaxed(game, None if enough is None else (enough - error) / scale)
        upper = min(Fraction(float_above(found.value + error / scale)) * scale, path)
        lower = max(Fraction(float_below(found.lower - error / scale)) * scale, Fraction())
        return Bound(upper, lower)

    def inner_rows(self, second: LinearMap) -> Iterator[Bound]:
        """A row is refined only while it could be the largest, so likely ones go first."""
        weights = Scaled(self._path_weights.integers[np.newaxis], self._path_weights.denominator)
        paths = abs(second).apply_exactly(weights).fractions()
        best = Fraction()
        for index in sorted(range(len(paths)), key=paths.__getitem__, reverse=True):
            if paths[index] <= best:
                yield Bound(paths[index], Fraction())
                continue
            rows, denominator = second.rows([index])
            bound = self.row(Scaled(rows[0], denominator), best)
            best = max(best, bound.lower)
            yield bound

    def _checked_inputs(self, units: Indices) -> Indices:
        if not self._first.is_full:
            inputs = np.flatnonzero(np.bincount(self._floats[units].indices))
        else:
            inputs = np.arange(self._first.shape[1])
        if len(units) * len(inputs) > MAX_ENTRIES:
            raise LimitError(
                f"a pair has {len(units):,} hidden units and {len(inputs):,} inputs, but "
                f"paired-sdp needs their product to be at most {MAX_ENTRIES:,}"
            )
        return inputs

    def _game(self, weights: Scaled, units: Indices) -> tuple[Floats, Fraction]:
        """B, as a matrix of floats and a scale."""
        least, greatest, slope_denominator = self._slopes
        factors = np.array([greatest[units] + least[units], greatest[units] - least[units]])
        (midpoints, ranges), scale = normalized_integers(
            factors * (weights.integers[units] * self._powers[units]),
            2 * slope_denominator * weights.denominator * self._row_sums.denominator,
        )
        inputs = self._checked_inputs(units)
        first = self._floats[units]
        if not self._first.is_full:
            first = first[:, inputs].toarray()
        with np.errstate(under="ignore"):
            return np.vstack([midpoints @ first, ranges[:, np.newaxis] * first]), scale

    def _relaxed(self, game: Floats, enough: Fraction | None) -> Bound:
        from ivtheory.bounds.methods._paired._low_rank import relaxation

        largest = float(np.abs(game).max())
        if largest < UNDERFLOW_SLACK:
            return Bound(UNDERFLOW_SLACK * game.size, Fraction())
        # A convolution repeats a few programs at every position.
        key = b""
        if enough is not None and not self._first.is_full and game.size <= _REMEMBERED_ENTRIES:
            key = (
                repr(game.shape).encode() + hashlib.sha256(np.ascontiguousarray(game).data).digest()
            )
            known = self._solved.get(key)
            if known and (known.value <= enough or known.value <= known.lower * _SOLVED_GAP):
                return known
        exponent = math.frexp(largest)[1]
        scale = Fraction(2) ** exponent
        with np.errstate(under="ignore"):
            found = relaxation(np.ldexp(game, -exponent), enough=enough and enough / scale)
        bound = Bound(
            (found.value + UNDERFLOW_SLACK) * scale, (found.lower - UNDERFLOW_SLACK) * scale
        )
        if key:
            self._solved[key] = bound
        return bound
