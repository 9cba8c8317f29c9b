"""A forward pass for batches, in floats with a proved error."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, float_above, to_float
from ivtheory.bounds._memory import per_network
from ivtheory.linalg import Indices, slack
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Pool,
    Sort,
    piece_offsets,
    walk_to_output,
)

# Far above any underflow, and large enough that its products with weights do not underflow.
TINY = 2.0**-500

_BLOCK_ENTRIES = 2**19
_LEAST_FUSED_GROUP = 32
_FUSED_ROWS = 128


class Ball(NamedTuple):
    """Exact values lie within `errors` of `values`. An error of NaN or inf says nothing."""

    values: Floats
    errors: Floats


class _MaxPlus(NamedTuple):
    """A pool of shifted, signed copies. Member i is (x, -x)[sources[i]] + shifts[i]."""

    sources: Indices
    shifts: Floats


def ball_around(nearest: Floats) -> Ball:
    return Ball(nearest, float(slack(1)) * np.abs(nearest) + TINY)


def enclosed_outputs(net: Network, inputs: Floats) -> Ball:
    """The outputs at any points whose nearest floats are these."""
    fused = _fused_pools(net)
    rows = max(1, _BLOCK_ENTRIES // max(s for i, s in enumerate(net.sizes) if i not in fused))
    rules = _FusingRules(net, fused)
    with np.errstate(all="ignore"):
        blocks = (
            ball_around(inputs[start : start + rows]) for start in range(0, len(inputs), rows)
        )
        outputs = [walk_to_output(net.nodes, rules, block) for block in blocks]
    return Ball(*map(np.concatenate, zip(*outputs, strict=True)))


class EnclosedRules:
    def affine(self, node: Affine, operands: Sequence[Ball]) -> Ball:
        rounding = float(slack(sum(weight.fan_in for weight in node.weights) + 9))
        values: Any = node.bias.floats
        errors: Any = rounding * np.abs(values) + TINY
        for weight, operand in zip(node.weights, operands, strict=True):
            sizes = np.abs(operand.values)
            values = values + weight.apply(operand.values)
            spread = abs(weight).apply(operand.errors + rounding * sizes + TINY)
            errors = errors + spread + TINY * (sizes + operand.errors).sum(axis=1, keepdims=True)
        return _checked(values, errors * (1 + 4 * rounding))

    def activation(self, node: Activation, operand: Ball) -> Ball:
        if node.is_relu:
            values, errors = operand
            return Ball(np.maximum(values, 0), np.where(values < -errors, 0, errors))
        values, errors = map(np.empty_like, operand)
        for function, units in node.groups:
            part = Ball(*(array[:, units] for array in operand))
            values[:, units], errors[:, units] = enclosed_activation(function, part)
        return Ball(values, errors)

    def maximum(self, node: Maximum, operands: Sequence[Ball]) -> Ball:
        return Ball(*(reduce(np.maximum, arrays) for arrays in zip(*operands, strict=True)))

    def pool(self, node: Pool, operand: Ball) -> Ball:
        return Ball(*(node.reduce(np.maximum, array) for array in operand))

    def sort(self, node: Sort, operand: Ball) -> Ball:
        return Ball(node.apply(operand.values), node.spread(np.maximum, operand.errors))


def enclosed_activation(function: PiecewiseLinear, operand: Ball) -> Ball:
    # A float is at least a knot exactly when it is at least the knot rounded up.
    piece = np.searchsorted([float_above(t) for t in function.knots], operand.values, side="right")
    rises = np.array([to_float(slope) for slope in function.slopes])[piece] * operand.values
    offsets = np.array([to_float(offset) for offset in piece_offsets(function)])[piece]
    rounding = float(slack(8))
    errors = (
        float_above(function.lipschitz_constant()) * operand.errors
        + rounding * (np.abs(rises) + np.abs(offsets))
        + TINY * (np.abs(operand.values) + operand.errors + 1)
    )
    return _checked(rises + offsets, errors * (1 + rounding))


def _checked(values: Floats, errors: Floats) -> Ball:
    return Ball(values, np.where(np.isfinite(values), errors, np.nan))


class _FusingRules(EnclosedRules):
    """The first layer of a min-max network is far wider than the rest, so it is never held."""

    def __init__(self, net: Network, fused: dict[int, _MaxPlus]) -> None:
        self._fused, self._skipped = fused, {id(net.nodes[index]) for index in fused}

    def affine(self, node: Affine, operands: Sequence[Ball]) -> Ball:
        return operands[0] if id(node) in self._skipped else super().affine(node, operands)

    def pool(self, node: Pool, operand: Ball) -> Ball:
        if node.parent not in self._fused:
            return super().pool(node, operand)
        blocks = np.split(operand.values, range(_FUSED_ROWS, len(operand.values), _FUSED_ROWS))
        values = np.vstack([_max_plus(node, self._fused[node.parent], block) for block in blocks])
        largest, worst = (np.abs(array).max(axis=1, keepdims=True) for array in operand)
        rounding = float(slack(8))
        errors = (worst + rounding * (largest + np.abs(values)) + TINY) * (1 + rounding)
        return _checked(values, errors)


@per_network
def _fused_pools(net: Network) -> dict[int, _MaxPlus]:
    """The affine nodes that only copy, negate and shift units for one pool of long groups."""
    readers = Counter(id(net.nodes[parent]) for node in net.nodes for parent in node.parents)
    readers[id(net.nodes[-1])] += 1
    fused = {}
    for pool in net.nodes:
        if not isinstance(pool, Pool) or pool.lengths.mean() < _LEAST_FUSED_GROUP:
            continue
        node = net.nodes[pool.parent]
        if not isinstance(node, Affine) or len(node.parents) > 1 or readers[id(node)] > 1:
            continue
        if (picks := node.weights[0].picks()) is not None and np.isfinite(node.bias.floats).all():
            columns, factors = picks
            if factors.is_float and (np.abs(factors.floats) == 1).all():
                sources = columns + node.weights[0].shape[1] * (factors.floats < 0)
                fused[pool.parent] = _MaxPlus(sources[pool.members], node.bias.floats[pool.members])
    return fused


def _max_plus(pool: Pool, members: _MaxPlus, values: Floats) -> Floats:
    """A member is left out if its greatest value in these rows is below another's least."""
    signed = np.ascontiguousarray(np.hstack([values, -values]).T)
    least, greatest = (
        end(axis=1)[members.sources] + members.shifts for end in (signed.min, signed.max)
    )
    floors = np.maximum.reduceat(least, pool.starts[:-1]).repeat(pool.lengths)
    kept = np.flatnonzero(~(greatest < floors))
    sources, shifts = members.sources[kept], members.shifts[kept, np.newaxis]
    maxima = np.empty((len(pool.lengths), len(values)))
    groups = pairwise(np.searchsorted(kept, pool.starts).tolist())
    for maximum, (start, stop) in zip(maxima, groups, strict=True):
        terms = signed.take(sources[start:stop], axis=0)
        terms += shifts[start:stop]
        terms.max(axis=0, out=maximum)
    return maxima.T
