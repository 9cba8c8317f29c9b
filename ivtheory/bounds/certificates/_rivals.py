"""Radii from margins, with as little work as may be on each pair of classes.

A radius is the least margin over constant among the other classes. With many classes, all pairs
first get a rough upper bound. A pair's own bound is then found only if the pair sets some radius.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from ivtheory.algebra import Floats, float_below
from ivtheory.bounds._binary import binary_parts
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._directions import dual
from ivtheory.bounds._outputs import Seminorm
from ivtheory.bounds._problem import Problem
from ivtheory.bounds.certificates._margins import Margins
from ivtheory.bounds.methods import Method
from ivtheory.linalg import UNDERFLOW_SLACK, Indices, normalized, normalized_integers, slack

_FEW_CLASSES = 12
_SEMINORM_ENTRIES = 2**24
_BLOCK_ENTRIES = 2**18
_TRUSTED_ERROR = 2.0**-12
_ROUND_DOWN = 1 - 2.0**-48


class Constants:
    """Upper bounds on f_i - f_j, for each class i that is present and every j.

    Each is a mantissa and an exponent, as it may be too large for a float. A mantissa may be two
    roundings too low.
    """

    def __init__(self, problem: Problem, method: Method, clock: Clock, present: Indices) -> None:
        self._problem, self._method, self._clock = problem, method, clock
        self._present, self._count = present, max(problem.net.output_size, 2)
        self._places = {own: place for place, own in enumerate(present.tolist())}
        self._exact: dict[tuple[int, int], Fraction] = {}
        self._mantissas = np.zeros((len(present), self._count))
        self._exponents = np.zeros(self._mantissas.shape, dtype=np.intc)
        self._is_final = present[:, np.newaxis] == np.arange(self._count)
        self.notices: dict[str, None] = {}

    def radii(self, margins: Margins, classes: Indices, rows: Indices) -> Floats:
        """For these correct samples."""
        is_exact = np.isin(rows, list(margins.exact))
        own, floats = classes[rows[~is_exact]], rows[~is_exact]
        if self._count > _FEW_CLASSES and not self._method.is_timed:
            self._estimate()
            self._find(
                (i, j) for i in set(classes[rows[is_exact]].tolist()) for j in range(self._count)
            )
        else:
            # Time may run out, so the pairs that are closest for most samples go first.
            closest = Counter(
                zip(own.tolist(), margins.floats[floats].argmin(axis=1).tolist(), strict=True)
            )
            pairs = ((i, j) for i in self._places for j in range(self._count))
            self._find(sorted(pairs, key=lambda pair: -closest[pair]))
        radii = np.empty(len(rows))
        radii[~is_exact] = self._float_radii(margins.floats, own, floats)
        for place in np.flatnonzero(is_exact).tolist():
            i, gaps = int(classes[rows[place]]), margins.exact[rows[place]]
            reaches = (
                gap / k for j, gap in gaps.items() if (k := self._exact[min(i, j), max(i, j)])
            )
            radii[place] = float_below(min(reaches, default=math.inf))
        return radii

    def _float_radii(self, margins: Floats, own: Indices, rows: Indices) -> Floats:
        places = np.searchsorted(self._present, own)
        radii, rivals = np.empty(len(rows)), np.empty(len(rows), dtype=np.intp)
        waiting = np.arange(len(rows))
        while len(waiting):
            for block in _blocks(waiting, self._count):
                tops, shifts = np.frexp(margins[rows[block]])
                mantissas, exponents = (
                    self._mantissas[places[block]],
                    self._exponents[places[block]],
                )
                with np.errstate(all="ignore"):
                    reaches = np.ldexp(tops / mantissas * _ROUND_DOWN, shifts - exponents)
                reaches = np.where(
                    (mantissas == 0) | np.isinf(tops), np.inf, np.nextafter(reaches, 0)
                )
                radii[block], rivals[block] = reaches.min(axis=1), reaches.argmin(axis=1)
            waiting = waiting[~self._is_final[places[waiting], rivals[waiting]]]
            self._find(zip(own[waiting].tolist(), rivals[waiting].tolist(), strict=True))
        return radii

    def _find(self, pairs: Iterable[tuple[int, int]]) -> None:
        ordered = dict.fromkeys((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1])
        new = [pair for pair in ordered if pair not in self._exact]
        outputs = [0 if self._problem.net.output_size == 1 else pair for pair in new]
        for pair, value in zip(new, self._solve(self._problem.about(outputs)), strict=True):
            self._exact[pair] = value
            for i, j in (pair, pair[::-1]):
                if i in self._places:
                    entry = self._places[i], j
                    self._mantissas[entry], self._exponents[entry] = binary_parts(value)
                    self._is_final[entry] = True

    def _solve(self, problem: Problem) -> list[Fraction]:
        bounds = self._method.solve(problem, self._clock) if problem.outputs else ()
        self.notices |= dict.fromkeys(notice for bound in bounds for notice in bound.notices)
        return [bound.value for bound in bounds]

    def _estimate(self) -> None:
        seminorm = self._method.seminorm(self._problem)
        if seminorm is not None and math.prod(seminorm.last.shape) <= _SEMINORM_ENTRIES:
            self._evaluate(seminorm)
            return
        # The constant of a difference is at most the sum of the two constants.
        singles = self._solve(self._problem.about(range(self._count)))
        mantissa, self._exponents[:] = binary_parts(max(singles))
        floats = (
            np.array([float(k / max(singles)) for k in singles])
            if mantissa
            else np.zeros(self._count)
        )
        sums = floats[self._present, np.newaxis] + floats + float(UNDERFLOW_SLACK)
        self._mantissas[:] = mantissa * sums * (1 + float(slack(4)))

    def _evaluate(self, seminorm: Seminorm) -> None:
        """The method's own formula, in floats. It is final where its error is small."""
        weights, scale = normalized(seminorm.last.to_array())
        spread, spread_scale = (
            (None, 1) if seminorm.spread is None else normalized_integers(*seminorm.spread)
        )
        mantissa, self._exponents[:] = binary_parts(scale * spread_scale * seminorm.factor)

        def sizes(rows: Floats) -> Floats:
            images = np.abs(rows, out=rows) if spread is None else np.abs(rows, out=rows) @ spread
            return np.asarray(np.linalg.norm(images, dual(self._problem.p), axis=1))

        rounding = float(slack(weights.shape[1] + self._problem.net.input_size + 16))
        with np.errstate(under="ignore"):
            singles = sizes(weights.copy())
            for place, own in enumerate(self._present.tolist()):
                found = sizes(weights - weights[own])
                errors = rounding * (found + singles + singles[own]) + float(UNDERFLOW_SLACK)
                self._mantissas[place] = mantissa * (found + errors)
                self._is_final[place] |= errors < _TRUSTED_ERROR * found


def _blocks(rows: Indices, width: int) -> Iterator[Indices]:
    size = max(1, _BLOCK_ENTRIES // width)
    return (rows[start : start + size] for start in range(0, len(rows), size))
