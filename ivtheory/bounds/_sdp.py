"""The semidefinite bound at any depth: LipSDP (Fazlyab et al.), proved a layer at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats, float_above, to_float
from ivtheory.bounds._atomic import atomic
from ivtheory.bounds._binary import binary_parts
from ivtheory.bounds._clock import Clock, OutOfTime
from ivtheory.bounds._ellipsoid import Layer, bent, input_ellipsoid, longest_axis, mapped
from ivtheory.bounds._multipliers import Ascent
from ivtheory.bounds._outputs import cut
from ivtheory.bounds._problem import ALL, MAX_WIDTH, Output, Problem
from ivtheory.bounds._unfolding import Stage
from ivtheory.linalg import Bound, Indices, LinearMap, Matrix, exactly, square_root
from ivtheory.networks import Activation

_ROUNDS = (20, 20, 40, 40, 80, 80, 160, 160, 320, 320, 640, 640, 1280)
_GAP, _SMALL_GAP = 1e-3, 1e-5
_SMALL_UNITS = 100
_WIDE_GAP = Fraction(101, 100)
_WIDE_GAP_NOTICE = "sdp stopped over 1% above its primal value; more seconds may lower it"
_SPARSE_COST = 24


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
    ceilings = list(atomic(problem, clock))
    program = _Program(stages, problem.net.input_size, problem.p)
    is_shared = len(problem.outputs) > 1 or problem.outputs == (ALL,)
    is_shared &= last.shape[0] <= MAX_WIDTH
    shared = program.solve(last, clock, len(problem.outputs)) if is_shared else None

    def bound(output: Output, parts: int) -> Bound | None:
        if isinstance(output, str):
            if problem.p == 2:
                return shared and shared.bound
            count = last.shape[0]
            rows = [bound(row, parts * (count - row)) for row in range(count)]
            known = [row for row in rows if row]
            if len(known) < count:
                return None
            return Bound(max(row.value for row in known), max(row.lower for row in known))
        own = None
        if not clock.is_up():
            own = program.solve(Matrix.of([cut(last, [output]).fractions()]), clock, parts)
        return _best(own and own.bound, shared and _reach(shared, output))

    for index, (output, ceiling) in enumerate(zip(problem.outputs, ceilings, strict=True)):
        found = bound(output, len(ceilings) - index) or Bound(ceiling.value, Fraction())
        value, lower = min(found.value, ceiling.value), min(found.lower, ceiling.lower)
        yield Bound(value, lower, (_WIDE_GAP_NOTICE,) if value > lower * _WIDE_GAP else ())


def _best(*candidates: Bound | None) -> Bound | None:
    known = [bound for bound in candidates if bound]
    if not known:
        return None
    return Bound(min(bound.value for bound in known), max(bound.lower for bound in known))


def _reach(proof: _Proof, output: int | tuple[int, int]) -> Bound:
    signs = list(zip(output, (1, -1), strict=True)) if isinstance(output, tuple) else [(output, 1)]
    square = sum(a * b * Fraction(proof.ellipsoid[i, j]) for i, a in signs for j, b in signs)
    return Bound(square_root(exactly(Fraction(square))).value * proof.scale, Fraction())


class _Program:
    """The chain in floats, each unit scaled by its own power of two, so that any weights fit."""

    def __init__(self, stages: Sequence[Stage], input_size: int, p: float) -> None:
        self._p = p
        self._layers: list[Layer] = []
        scales = _Scales(np.arange(input_size), np.zeros(input_size, np.intp), np.zeros(input_size))
        for weight, _, activation in stages:
            middle, radius, shifts, steepest = _slopes(activation, weight.shape[0])
            matrix, (units, exponents, logs) = _scaled(weight, scales, np.flatnonzero(steepest))
            self._layers.append(Layer(matrix, middle[units], radius[units]))
            logs = logs + shifts[units] + np.log2(steepest[units])
            scales = _Scales(units, exponents + shifts[units], logs)
        self._scales = scales

    def solve(self, last: LinearMap, clock: Clock, parts: int) -> _Proof | None:
        """The best proof for this last map. After the first, it takes one part of the time."""
        count = last.shape[0]
        matrix, (units, exponents, _) = _scaled(last, self._scales, np.arange(count))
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
        ascent = Ascent(self._layers, last, self._p)
        bends = [np.count_nonzero(layer.radius) for layer in self._layers]
        depth = sum(map(bool, bends)) + 1
        enough = _SMALL_GAP if sum(bends) <= _SMALL_UNITS else _GAP
        best, lower, margin = None, 0.0, _GAP / depth
        for steps in _ROUNDS:
            climbing = part.share(2)
            for _ in range(steps):
                ascent.step()
                if climbing.is_up():
                    margin = max(margin, 0.1 / depth)
                    break
            lower = max(lower, ascent.proved_value())
            with suppress(OverflowError):
                ellipsoid = self._ellipsoid(ascent, last, margin, part if best else clock)
                axis = longest_axis(ellipsoid)
                is_better = best is None or axis < best[0]
                best = (axis, ellipsoid) if best is None or is_better else best
                yield _Proof(best[1], scale, Bound(best[0] * scale, Fraction(lower) * scale))
                gap = float(best[0]) / lower - 1 if lower else math.inf
                if gap <= enough:
                    return
                # A margin costs about its own size at each layer, and too small a one far more.
                margin = min(gap / depth / 10 if is_better else 3 * margin, gap / depth, 0.1)
                margin = max(margin, enough / depth / 2)
            part.check()

    def _ellipsoid(self, ascent: Ascent, last: Any, margin: float, clock: Clock) -> Floats:
        ellipsoid, growth = input_ellipsoid(ascent.input_weights(margin), self._p), 1.0
        for index, layer in enumerate(self._layers):
            clock.check()
            ellipsoid = mapped(ellipsoid, layer.matrix)
            ellipsoid, factor = bent(ellipsoid, layer, growth * ascent.multipliers(index), margin)
            growth *= factor
        return mapped(ellipsoid, last)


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


def _scaled(weight: LinearMap, inputs: _Scales, wanted: Indices) -> tuple[Any, _Scales]:
    """The wanted rows that can vary, scaled so that independent inputs give each a size near 1."""
    rows, columns, values = weight.triplets()
    kept = np.isin(rows, wanted, kind="table") & np.isin(columns, inputs.units, kind="table")
    rows, columns, values = rows[kept], np.searchsorted(inputs.units, columns[kept]), values[kept]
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
