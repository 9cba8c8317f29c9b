"""Distances between samples in a p-norm: float estimates with a proved error, and exact values."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Extended, Floats, from_fmpq, to_float, to_fmpq, to_fraction
from ivtheory.linalg import Indices
from ivtheory.separation._points import Array, Points

MAX_P = 10**6
MAX_EXACT_POWER = 64

_BITS = 256
_ENTRIES_AT_ONCE = 2**17


class Distance(NamedTuple):
    """A sample, and an enclosure of the distance to it. The ends are equal for p = 1 and inf."""

    row: int
    below: Fraction
    above: Fraction


def require_p(p: Any) -> Extended:
    if isinstance(p, float | np.floating | str) and str(p) == "inf":
        return math.inf
    try:
        exact = to_fraction(p, "p")
    except IVTheoryError:
        exact = Fraction(0)
    if not 1 <= exact <= MAX_P:
        raise IVTheoryError(f"p={show(p)} must be a number from 1 to {MAX_P:,}, or inf")
    return exact


def float_norms(sizes: Array, p: float) -> Floats:
    """The p-norm along the last axis of nonnegative entries. No power overflows."""
    if p == 1:
        return np.asarray(sizes.sum(axis=-1, dtype=np.float64))
    largest: Floats = sizes.max(axis=-1).astype(np.float64)
    if p == math.inf:
        return largest
    with np.errstate(under="ignore"):
        shares = sizes / np.where(largest > 0, largest, 1)[..., None]
        return np.asarray(largest * (shares**p).sum(axis=-1) ** (1 / p))


class Metric:
    def __init__(self, points: Points, p: Extended) -> None:
        self.points = points
        self.p = float(p)
        self._exact_p = p
        width = points.values.shape[1]
        self.orders_exactly = points.is_whole and p in (1, 2, math.inf)
        self._relative: float = (width + 64) * 2.0**-50
        self._absolute: float = 2 * width * points.slop + 2.0**-500

    def widened(self, distance: float) -> float:
        """From an estimate, a bound on the true distance, and the other way round too."""
        return (distance + self._absolute) * (1 + self._relative)

    def estimates(self, row: int, others: Indices) -> Floats:
        values = self.points.values
        step = max(1, _ENTRIES_AT_ONCE // values.shape[1])
        starts = range(0, len(others), step)
        blocks = (values[others[start : start + step]] for start in starts)
        return np.concatenate([self._estimates(values[row], block) for block in blocks])

    def _estimates(self, point: Array, block: Array) -> Floats:
        if block.dtype == np.uint8:
            sizes = np.maximum(block, point)
            sizes -= np.minimum(block, point, out=block)
            if self.p == 1 and len(point) < 2**24:
                return np.asarray(sizes.sum(axis=1, dtype=np.uint32), dtype=np.float64)
        else:
            sizes = np.abs(np.subtract(block, point, out=block), out=block)
        if self.p == 2:
            return np.asarray(np.sqrt(np.einsum("ij,ij->i", sizes, sizes, dtype=np.float64)))
        return float_norms(sizes, self.p)

    def nearest(self, row: int, others: Indices) -> Distance:
        """The nearest of the other samples, decided exactly."""
        step = max(1, _ENTRIES_AT_ONCE // self.points.values.shape[1])
        with ctx.workprec(_BITS):
            best: Any = None
            for start in range(0, len(others), step):
                block = others[start : start + step]
                for other, power in zip(block.tolist(), self._powers(row, block), strict=True):
                    if best is None or power < best:
                        winner, best = other, power
                if best == 0:
                    break
            below, above = self._root(best)
        return Distance(winner, below * self.points.unit, above * self.points.unit)

    def _powers(self, row: int, others: Indices) -> list[Any]:
        """The pth power of each distance, or for p = inf the distance; a ball if irrational."""
        points = self.points
        sizes = np.abs(np.subtract(points.values[others], points.values[row], dtype=np.float64))
        if self.orders_exactly:
            whole = sizes.max(axis=1) if self.p == math.inf else (sizes ** int(self.p)).sum(axis=1)
            return [int(power) for power in whole]
        if self.p == math.inf:
            matters = sizes >= sizes.max(axis=1, keepdims=True) - 8 * points.slop
        else:
            matters = (sizes > 0) | (points.slop > 0)
            matters[:, 0] = True
        pairs, columns = np.nonzero(matters)
        own = points.exact(np.full_like(columns, row), columns)
        terms = np.abs(points.exact(others[pairs], columns) - own)
        starts = np.searchsorted(pairs, np.arange(len(others)))
        p = self._exact_p
        if not isinstance(p, Fraction):
            return list(np.maximum.reduceat(terms, starts))
        if p.denominator > 1 or p > MAX_EXACT_POWER:
            exponent = arb(to_fmpq(p))
            terms[:] = [arb(term) ** exponent if term else arb(0) for term in terms]
        elif p > 1:
            terms = terms ** int(p)
        return list(np.add.reduceat(terms, starts))

    def _root(self, power: Any) -> tuple[Fraction, Fraction]:
        p = self._exact_p
        if not isinstance(p, Fraction) or p == 1:
            return (from_fmpq(fmpq(power)),) * 2
        if power == 0:
            return Fraction(0), Fraction(0)
        if not isinstance(power, arb):
            top, bottom = (part.root(int(p)) for part in (fmpq(power).p, fmpq(power).q))
            if fmpq(top, bottom) ** int(p) == power:
                return (from_fmpq(fmpq(top, bottom)),) * 2
        root = arb(power) ** arb(to_fmpq(1 / p))
        return from_fmpq(root.lower().fmpq()), from_fmpq(root.upper().fmpq())


def nearest_float(distance: Distance) -> float:
    return to_float((distance.below + distance.above) / 2)
