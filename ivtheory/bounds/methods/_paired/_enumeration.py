"""The exact paired bound of one pair of layers, by enumeration of signs.

Write each slope as its midpoint plus or minus half its range. The largest 1-norm of w diag(s) W is
then the largest y^T B t over signs y and t, where B has a row for the midpoints and a row for each
unit. For given signs on one side the best on the other are plain, so the smaller side is listed.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import LimitError
from ivtheory.bounds.methods._paired._pairing import Slopes
from ivtheory.linalg import (
    Bound,
    Indices,
    LinearMap,
    Objects,
    RationalArray,
    Scaled,
    exactly,
    normalized_integers,
    slack,
)

MAX_SIGNS = 20
MAX_INNER_TERMS = 2**31

_PLAIN_TERMS = 2**9
_BLOCK_ENTRIES = 2**17


class Enumeration:
    def __init__(self, first: LinearMap, slopes: Slopes) -> None:
        self._first, self._slopes = first, slopes

    @cached_property
    def _triplets(self) -> tuple[Indices, Indices, RationalArray]:
        return self._first.triplets()

    def check_row(self, weights: Objects) -> None:
        if min(self._first.shape) > MAX_SIGNS:
            self._checked_shape(weights)

    def check_size(self, second: LinearMap) -> None:
        narrow, wide = sorted(self._first.shape)
        if narrow <= MAX_SIGNS and second.shape[0] * 2**narrow * (wide + 1) <= MAX_INNER_TERMS:
            return
        terms = 0
        for row in range(second.shape[0]):
            shape = self._checked_shape(second.rows([row]).integers[0])
            terms += 2 ** max(min(shape) - 1, 0) * max(shape)
            if terms > MAX_INNER_TERMS:
                raise LimitError(
                    f"the {second.shape[0]:,} rows of an inner pair need more than the limit of "
                    f"{MAX_INNER_TERMS:,} terms for the exact paired bound; paired-sdp scales"
                )

    def row(self, weights: Scaled) -> Bound:
        least, greatest, slope_denominator = self._slopes
        units = np.flatnonzero(weights.integers)
        first, denominator = self._first.rows(units.tolist())
        midpoints = (weights.integers * (greatest + least))[units]
        ranges = (weights.integers * (greatest - least))[units]
        game = np.vstack([midpoints.dot(first), ranges[:, np.newaxis] * first])
        denominator *= 2 * slope_denominator * weights.denominator
        return exactly(Fraction(_best_signs(game), denominator))

    def inner_rows(self, second: LinearMap) -> Iterator[Bound]:
        for index in range(second.shape[0]):
            rows, denominator = second.rows([index])
            yield self.row(Scaled(rows[0], denominator))

    def _checked_shape(self, weights: Objects) -> tuple[int, int]:
        """The rows and columns of B that may be nonzero."""
        live = weights != 0
        rows, columns, _ = self._triplets
        units = live & (np.bincount(rows, minlength=len(live)) > 0)
        inputs = int(np.count_nonzero(np.bincount(columns[live[rows]])))
        hidden = int((units & (self._slopes.least != self._slopes.greatest)).sum())
        if min(hidden, inputs) > MAX_SIGNS:
            raise LimitError(
                f"a pair has {hidden:,} hidden units and {inputs:,} inputs, but the exact paired "
                f"bound needs one of them to be at most {MAX_SIGNS}; paired-sdp scales"
            )
        return hidden + 1, inputs


def _best_signs(game: Objects) -> int:
    """The largest y^T B t over vectors of signs."""
    nonzero = game != 0
    game = game[nonzero.any(axis=1)][:, nonzero.any(axis=0)]
    if not game.size:
        return 0
    if game.shape[0] > game.shape[1]:
        game = game.T
    if 2 ** (len(game) - 1) * game.shape[1] <= _PLAIN_TERMS:
        return int(np.abs(game[0] + _signed_sums(game[1:])).sum(axis=1).max())
    return _screened_best(game)


def _signed_sums(rows: NDArray[Any]) -> NDArray[Any]:
    """Every sum of the rows with signs. Bit i of a sum's index is set where row i is subtracted."""
    sums = np.zeros((1, rows.shape[1]), dtype=rows.dtype)
    for row in rows:
        sums = np.concatenate([sums + row, sums - row])
    return sums


def _screened_best(game: Objects) -> int:
    """Score all signs in floats, and then exactly those that rounding could have made the best."""
    floats, _ = normalized_integers(game, 1)
    inner = min(len(game) - 1, max((_BLOCK_ENTRIES // game.shape[1]).bit_length() - 1, 0))
    split = len(game) - inner
    tails = _signed_sums(floats[split:])

    def head(rows: NDArray[Any], index: int) -> NDArray[Any]:
        signs = 1 - 2 * (2 * index >> np.arange(split) & 1)
        return np.asarray(signs.astype(rows.dtype).dot(rows[:split]))

    heads = range(2 ** (split - 1))
    scores = np.array([np.abs(tails + head(floats, index)).sum(axis=1) for index in heads])
    magnitude = np.abs(game).sum()
    if magnitude < 2**53:
        # Every partial sum was an integer that floats hold, times a power of two.
        contenders = np.arange(scores.size).reshape(scores.shape) == scores.argmax()
    else:
        error = float(slack(sum(game.shape) + 2)) * np.abs(floats).sum()
        contenders = scores >= scores.max() - 4 * error
    exact_tails = _signed_sums(game[split:])
    return max(
        int(np.abs(exact_tails[contenders[index]] + head(game, index)).sum(axis=1).max())
        for index in np.flatnonzero(contenders.any(axis=1)).tolist()
    )
