"""The linear program for the cheapest fit, in floats, and the exact check of its dual.

On an interval, each family's cost is a norm of the chord slopes s. For any weights u, it is thus
at least u . s divided by the dual norm of u, and u . s is linear in the fitted values. So any u
proves a lower bound. The solver only proposes u, and nothing that it says is trusted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from flint import fmpq

from ivtheory._support import IVTheoryError
from ivtheory.algebra import to_float
from ivtheory.synthesis._tube import Tube

_ZERO = fmpq(0)
_TOLERANCE = 1e-9
_LARGEST_COEFFICIENT = 1e12
_SIMPLE_DENOMINATOR = 10**6
_NEGLIGIBLE_REST = 1e-4

_PRICES = {
    "atomic-shallow": ((1, 0), (0.5, 0.5)),
    "paired": ((0.5, 0.5),),
}
"""The cost is the largest of these combinations of V and S."""


@dataclass(frozen=True)
class Floor:
    """It is proved that each fit within any eps costs at least `height - eps * fall`."""

    height: fmpq = _ZERO
    fall: fmpq = _ZERO

    def at(self, eps: fmpq) -> fmpq:
        return self.height - eps * self.fall


@dataclass(frozen=True)
class Proposal:
    """Pairs of end values to try, which lie in the tube, and the best floor that was proved."""

    ends: list[tuple[fmpq, fmpq]]
    floor: Floor


def propose(tube: Tube, eps: fmpq, family: str) -> Proposal:
    gaps = [after - before for before, after in pairwise(tube.places)]
    middles = [(low + high) / 2 for low, high in zip(tube.lowest, tube.highest, strict=True)]
    chords = [(b - a) / gap for (a, b), gap in zip(pairwise(middles), gaps, strict=True)]
    span, spread = sum(gaps, _ZERO), (max(middles) - min(middles)) or fmpq(1)
    rooms = [min(eps - error, 4 * spread) for error in tube.least_errors()]
    shifts, weights = _solve(
        np.array([to_float(span / gap) for gap in gaps]),
        np.array([to_float(chord * span / spread) for chord in chords]),
        np.array([to_float(room / spread) for room in rooms]),
        family,
    )
    ends, floors = [], [Floor()]
    for rationalize in (_simple, _literal):
        first, last = (
            middles[i] + rooms[i] * rationalize(min(max(shifts[i], -1), 1)) for i in (0, -1)
        )
        ends.append((first, last))
        floors.append(_floor(tube, [rationalize(weight) for weight in weights], gaps, family))
    return Proposal(ends, max(floors, key=lambda floor: floor.at(eps)))


def _solve(steepness: Any, chords: Any, rooms: Any, family: str) -> tuple[list[float], list[float]]:
    """Each value's best shift, as a share of its room, and the dual weight of each slope.

    The variables are the shifts, the slopes, the two signed parts of each term, and the cost.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    count = len(chords)
    if not max(steepness.max(), np.abs(chords).max()) < _LARGEST_COEFFICIENT:
        raise IVTheoryError(
            "two points are over 10^12 times closer than the first and the last, which the linear "
            "program cannot resolve; merge them, or compute the points exactly, with no error"
        )
    terms, prices = _terms(count, family)
    size = terms.shape[0]
    rises = sparse.diags_array([-steepness, steepness], offsets=[0, 1], shape=(count, count + 1))
    parts, total = sparse.eye_array(size), sparse.csr_array(-np.ones((prices.shape[0], 1)))
    rows: Any = sparse.block_array(
        [
            [-rises, sparse.eye_array(count), None, None, None],
            [None, terms, -parts, parts, None],
            [None, None, prices, prices, total],
        ],
        format="csr",
    )
    ranges = [*zip(-rooms, rooms, strict=True), *[(None, None)] * count]
    result = linprog(
        np.append(np.zeros(rows.shape[1] - 1), 1),
        A_ub=rows[count + size :],
        b_ub=np.zeros(prices.shape[0]),
        A_eq=rows[: count + size],
        b_eq=np.append(chords, np.zeros(size)),
        bounds=[*ranges, *[(0, None)] * (2 * size + 1)],
        method="highs-ds",
        options={
            "primal_feasibility_tolerance": _TOLERANCE,
            "dual_feasibility_tolerance": _TOLERANCE,
        },
    )
    if result.x is None or result.status:
        raise IVTheoryError(f"the linear program for the fit was not solved: {result.message}")
    shifts = np.divide(result.x[: count + 1], rooms, out=np.zeros(count + 1), where=rooms > 0)
    return shifts.tolist(), result.eqlin.marginals[:count].tolist()


def _terms(count: int, family: str) -> tuple[Any, Any]:
    """Matrices T and P such that the cost of the slopes s is the largest entry of P abs(T s)."""
    from scipy import sparse

    if family == "maxmin":
        return sparse.eye_array(count), sparse.eye_array(count)
    jumps = sparse.csr_array(
        sparse.eye_array(count + 1, count) - sparse.eye_array(count + 1, count, k=-1)
    )
    if family == "atomic":
        return jumps, sparse.csr_array(np.full((1, count + 1), 0.5))
    prices = [[*[of_v] * (count - 1), of_s] for of_v, of_s in _PRICES[family]]
    return sparse.vstack([jumps[1:-1], jumps[:1] - jumps[-1:]]), sparse.csr_array(np.array(prices))


def _floor(tube: Tube, weights: Sequence[fmpq], gaps: Sequence[fmpq], family: str) -> Floor:
    size = _dual_norm(weights, family)
    if not size:
        return Floor()
    per_rise = [_ZERO, *(weight / gap for weight, gap in zip(weights, gaps, strict=True)), _ZERO]
    per_value = [before - after for before, after in pairwise(per_rise)]
    worst = zip(per_value, tube.lowest, tube.highest, strict=True)
    height = _sum([weight * (high if weight > 0 else low) for weight, low, high in worst])
    return Floor(height / size, _sum([abs(weight) for weight in per_value]) / size)


def _dual_norm(weights: Sequence[fmpq], family: str) -> fmpq:
    """The largest u . s over slopes s of cost 1, by summation by parts."""
    if family == "maxmin":
        return sum(map(abs, weights), _ZERO)
    partial = list(accumulate(weights, initial=_ZERO))
    if family == "atomic":
        return max(partial) - min(partial)
    on_tilt = abs(partial[-1]) / 2
    on_kinks = max((abs(partial[-1] / 2 - before) for before in partial[1:-1]), default=_ZERO)
    if family == "paired":
        return 2 * max(on_kinks, on_tilt)
    return max(on_kinks + on_tilt, 2 * on_tilt)


def _sum(terms: Sequence[fmpq]) -> fmpq:
    """Summing by halves keeps most denominators short."""
    if len(terms) <= 8:
        return sum(terms, _ZERO)
    return _sum(terms[: len(terms) // 2]) + _sum(terms[len(terms) // 2 :])


def _literal(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def _simple(value: float) -> fmpq:
    """A simple fraction, if the value looks like the rounding of one."""
    top, bottom, last_top, last_bottom, rest = math.floor(value), 1, 1, 0, value % 1
    # The continued fraction stops where its next term would be large.
    while rest > _NEGLIGIBLE_REST and bottom < _SIMPLE_DENOMINATOR:
        term, rest = int(1 / rest), 1 / rest % 1
        top, last_top = term * top + last_top, top
        bottom, last_bottom = term * bottom + last_bottom, bottom
    is_simple = bottom < _SIMPLE_DENOMINATOR and abs(top / bottom - value) < _TOLERANCE
    return fmpq(top, bottom) if is_simple else _literal(value)
