"""The semidefinite bound at any depth: LipSDP (Fazlyab et al.), proved a layer at a time.

Each unit has one multiplier. Rounds of an ascent on the primal propose them, and each round ends in
a proof. It stops within `_GAP` of the primal, or `_SMALL_GAP` on a small network. A skip connection
rides along as linear units, and a maximum becomes b + relu(a - b).
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats, float_above, to_float
from ivtheory.bounds._binary import binary_parts
from ivtheory.bounds._clock import Clock, OutOfTime
from ivtheory.bounds._outputs import cut
from ivtheory.bounds._problem import ALL, MAX_WIDTH, Output, Problem, require_narrow
from ivtheory.bounds._unfolding import Stage
from ivtheory.bounds.methods._atomic import timely_atomic
from ivtheory.bounds.methods._sdp._ellipsoid import (
    Layer,
    longest_axis,
)
from ivtheory.bounds.methods._sdp._multipliers import Ascent, carried
from ivtheory.linalg import Bound, Indices, LinearMap, Matrix, exactly, square_root
from ivtheory.networks import Activation

_ROUNDS = (20, 20, 40, 40, 80, 80, 160, 160, 320, 320, 640, 640, 1280)
_GAP, _SMALL_GAP = 1e-3, 1e-5
_SMALL_WEIGHTS = 2000
_PATIENCE, _NOISE = 4, 1e-9
_WIDE_GAP = Fraction(101, 100)
_UNFINISHED = ("sdp is proved, but may be over 1% above its best; more seconds may lower it",)
_SPARSE_COST, _EIGENVALUE_COST = 24, 5
_BLOCK_ENTRIES = 2**20


class _Scales(NamedTuple):
    """The units that can vary. Each is held in multiples of 2^exponent, which is near 2^log."""

    units: Indices
    exponents: Indices
    logs: Floats


class _Proof(NamedTuple):
    """`ellipsoid`, times `scale` squared, holds the outputs' differences."""

    ellipsoid: Floats
    scale: Fraction
    bound: Bound


def sdp(problem: Problem, clock: Clock) -> Iterator[Bound]:
    """Multipliers that suit all outputs come first, so that each has a bound if time runs out."""
    if problem.p == 1:
        raise IVTheoryError("sdp is defined for p = 2 and inf only, but p=1")
    stages, last = problem.chain
    if ALL in problem.outputs:
        require_narrow(last.shape[0])
    if not problem.outputs:
        return
    singles = dict.fromkeys(output for output in problem.outputs if output != ALL)
    if ALL in problem.outputs and problem.p == math.inf:
        singles |= dict.fromkeys(range(last.shape[0]))
    wanted = list(dict.fromkeys([*singles, *problem.outputs]))
    ceilings = dict(zip(wanted, timely_atomic(problem.about(wanted), clock), strict=True))
    shared, own = None, dict.fromkeys(singles)
    with suppress(OutOfTime):
        program = _Program(stages, np.flatnonzero(problem.frame[1]), problem.p, clock)
        if (len(singles) > 1 or ALL in problem.outputs) and last.shape[0] <= MAX_WIDTH:
            shared = program.solve(last, clock, len(singles) + 1)
        for index, output in enumerate(singles):
            clock.check()
            row = Matrix.of([cut(last, [output]).fractions()])
            own[output] = program.solve(row, clock, len(singles) - index)
    found: dict[Output, Bound] = {
        output: _least(proof, ceilings[output], *([_reach(shared, output)] if shared else []))
        for output, proof in own.items()
    }
    if ALL in problem.outputs and problem.p == 2:
        found[ALL] = _least(shared, ceilings[ALL])
    elif ALL in problem.outputs:
        found[ALL] = Bound.maximum(*(found[row] for row in range(last.shape[0])))
    for bound in map(found.__getitem__, problem.outputs):
        yield Bound(bound.value, bound.lower, _UNFINISHED * (bound.value > bound.lower * _WIDE_GAP))


def _least(proof: _Proof | None, ceiling: Bound, *others: Fraction) -> Bound:
    own = proof.bound if proof else Bound(ceiling.value, Fraction())
    return Bound(min(own.value, ceiling.value, *others), min(own.lower, ceiling.lower))


def _reach(proof: _Proof, output: int | tuple[int, int]) -> Fraction:
    signs = list(zip(output, (1, -1), strict=True)) if isinstance(output, tuple) else [(output, 1)]
    square = sum(a * b * Fraction(proof.ellipsoid[i, j]) for i, a in signs for j, b in signs)
    return square_root(Fraction(square)).value * proof.scale


class _Program:
    """The chain in floats, each unit scaled by its own power of two, so that any weights fit."""

    def __init__(self, stages: Sequence[Stage], free: Indices, p: float, clock: Clock) -> None:
        self._p = p
        self._layers: list[Layer] = []
        scales = _Scales(free, np.zeros(len(free), np.intp), np.zeros(len(free)))
        for weight, _, activation in stages:
            middle, radius, shifts, steepest = _slopes(activation, weight.shape[0])
            matrix, (units, exponents, logs) = _scaled(
                weight, scales, np.flatnonzero(steepest), clock
            )
            self._layers.append(Layer(matrix, middle[units], radius[units]))
            logs = logs + shifts[units] + np.log2(steepest[units])
            scales = _Scales(units, exponents + shifts[units], logs)
        self._scales = scales

    def solve(self, last: LinearMap, clock: Clock, parts: int) -> _Proof | None:
        """The best proof for this last map. After the first, it takes one part of the time."""
        count = last.shape[0]
        matrix, (units, exponents, _) = _scaled(last, self._scales, np.arange(count), clock)
        if not len(units):
            return _Proof(np.zeros((count, count)), Fraction(1), exactly(Fraction()))
        top = int(exponents.max())
        factors = np.ldexp(1.0, exponents - top)
        matrix = _float_matrix((count, len(units)), units, np.arange(len(units)), factors) @ matrix
        best = None
        with np.errstate(all="ignore"), suppress(OutOfTime):
            for proof in self._proofs(matrix, Fraction(2) ** top, clock, clock.share(parts)):
                best = proof
        return best

    def _proofs(self, last: Any, scale: Fraction, clock: Clock, part: Clock) -> Iterator[_Proof]:
        """Ever better proofs."""
        ascent = Ascent(self._layers, last, self._p)
        depth = sum(bool(layer.radius.any()) for layer in self._layers) + 1
        weights = sum(math.prod(layer.matrix.shape) for layer in self._layers)
        enough = _SMALL_GAP if weights <= _SMALL_WEIGHTS else _GAP
        best, margin, failures = math.inf, _GAP / depth, 0
        for steps in _ROUNDS:
            climbing, before = part.share(2), ascent.value
            for _ in range(steps):
                ascent.step()
                if climbing.is_up():
                    margin = max(margin, 0.1 / depth)
                    break
            try:
                ellipsoid = carried(ascent, margin, (clock if best == math.inf else part).require)
            except OverflowError:
                return
            if not clock.allows(_EIGENVALUE_COST * len(ellipsoid) ** 3):
                return
            axis = longest_axis(ellipsoid)
            gap = min(best, float(axis)) / ascent.value - 1
            if axis < best:
                lower = Fraction(ascent.proved_value(float_above(axis)))
                yield _Proof(ellipsoid, scale, Bound(axis, lower) * scale)
            has_moved = axis < best * (1 - enough) or _NOISE < before < ascent.value * (1 - enough)
            failures = 0 if has_moved else failures + 1
            if gap <= enough or failures == _PATIENCE or part.is_up():
                return
            # A margin costs about its own size at each layer, and too small a one far more.
            margin = min(gap / depth / 10 if axis < best else 3 * margin, min(gap, 0.3) / depth)
            best, margin = min(best, float(axis)), max(margin, enough / depth / 2)


def _slopes(activation: Activation, size: int) -> tuple[Floats, Floats, Indices, Floats]:
    """Each unit's slopes as (middle +- radius) * 2^shift, and the steepest over 2^shift."""
    middle, radius, steepest = np.zeros((3, size))
    shifts = np.zeros(size, np.intp)
    for function, units in activation.groups:
        steepest[units], shift = binary_parts(function.lipschitz_constant())
        slopes = [slope / Fraction(2) ** shift for slope in function.slopes]
        middle[units] = centre = to_float((min(slopes) + max(slopes)) / 2)
        radius[units] = float_above(max(abs(slope - Fraction(centre)) for slope in slopes))
        shifts[units] = shift
    return middle, radius, shifts, steepest


def _scaled(
    weight: LinearMap, inputs: _Scales, wanted: Indices, clock: Clock
) -> tuple[Any, _Scales]:
    """The wanted rows that can vary, scaled so that independent inputs give each a size near 1."""
    from scipy.sparse import csr_array, vstack

    parts = []
    for block in np.array_split(wanted, weight.products // _BLOCK_ENTRIES + 1):
        clock.check()
        parts.append(_scaled_rows(weight, inputs, block))
    matrices, scales = zip(*parts, strict=True)
    is_full = all(isinstance(matrix, np.ndarray) for matrix in matrices)
    whole = np.vstack(matrices) if is_full else vstack([*map(csr_array, matrices)], format="csr")
    return whole, _Scales(*map(np.concatenate, zip(*scales, strict=True)))


def _scaled_rows(weight: LinearMap, inputs: _Scales, wanted: Indices) -> tuple[Any, _Scales]:
    rows, columns, values = weight.entries_in(wanted)
    kept = np.isin(columns, inputs.units, kind="table")
    rows, columns, values = (
        wanted[rows[kept]],
        np.searchsorted(inputs.units, columns[kept]),
        values[kept],
    )
    is_first = np.diff(rows, prepend=-1) > 0
    units, rows, starts = rows[is_first], is_first.cumsum() - 1, np.flatnonzero(is_first)
    if values.is_float:
        mantissas, powers = np.frexp(values.floats)
    else:
        parts = np.array([binary_parts(value) for value in values.fractions()]).reshape(-1, 2)
        mantissas, powers = parts[:, 0], parts[:, 1].astype(np.intc)
    terms = np.log2(np.abs(mantissas)) + powers + inputs.logs[columns]
    peaks = np.maximum.reduceat(terms, starts)
    with np.errstate(under="ignore"):
        logs = peaks + np.log2(np.add.reduceat(np.exp2(2 * (terms - peaks[rows])), starts)) / 2
        exponents = np.rint(logs).astype(np.intp)
        entries = np.ldexp(mantissas, powers + inputs.exponents[columns] - exponents[rows])
    matrix = _float_matrix((len(units), len(inputs.units)), rows, columns, entries)
    return matrix, _Scales(units, exponents, logs)


def _float_matrix(shape: tuple[int, int], rows: Indices, columns: Indices, entries: Floats) -> Any:
    from scipy.sparse import csr_array

    matrix = csr_array((entries, (rows, columns)), shape=shape)
    return matrix if _SPARSE_COST * (len(entries) + 1000) < math.prod(shape) else matrix.toarray()
