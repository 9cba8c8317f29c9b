"""A quicker exact path for chains of dense layers, with all units on the same pieces.

It makes no Python object for a unit on a piece, which is what the general engine spends its time
on. It declines a job that does not suit it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from ivtheory.algebra import Floats, Pieces, PiecewiseLinear, to_float
from ivtheory.linalg import Digits, Indices
from ivtheory.networks import Affine, Network, relu_layers
from ivtheory.restriction._job import Functions, Job
from ivtheory.restriction.exact._engine import Declined, ExactEngine, Line
from ivtheory.restriction.exact._general import input_layer
from ivtheory.restriction.exact._kinks import START, KnotTable, Layer, common_denominator

_DIGITS = Digits(20)
_MOST_BITS = 960
_MOST_DIGITS_IN_A_TABLE = 2**25
_SIGN_MARGIN = 2.0**-40


class _InDigits(NamedTuple):
    knots: Indices
    """The left knot of each piece, from START."""
    digits: Floats
    """(digits, 2, pieces, units): slopes and offsets, over the denominator."""
    denominator: int


@dataclass
class DenseChain(ExactEngine):
    max_work: float = math.inf

    def takes(self, job: Job) -> bool:
        layers = None if job.per_node else relu_layers(job.network(0))
        return layers is not None and all(layer.weights[0].is_full for layer in layers)

    def follow(self, net: Network, line: Line, job: Job) -> Sequence[Functions]:
        layers, knots, work = relu_layers(net) or (), KnotTable(), 0.0
        table = _first_table(input_layer(line, job.interval, knots), knots)
        for index, layer in enumerate(layers):
            if index:
                table = _relu(table, knots, job.max_pieces)
            work += table.digits.size * (1 + len(layer.bias) / 300)
            if work > self.max_work:
                raise Declined
            table = _affine(table, layer)
            job.progress(index + 1, len(layers) + 1)
        return [_functions(table, knots)]


def _first_table(inputs: Layer, knots: KnotTable) -> _InDigits:
    units, places, steps = inputs.changes
    names = _in_order(places, knots)
    changes = np.zeros((2, len(names), inputs.size), dtype=object)
    changes[:, np.searchsorted(knots.ranks[names], knots.ranks[places]), units] = steps
    _require_room(max(inputs.denominator, abs(changes).max()).bit_length(), changes.size)
    return _InDigits(names, _DIGITS.of(changes.cumsum(axis=1)), inputs.denominator)


def _affine(table: _InDigits, layer: Affine) -> _InDigits:
    entries = layer.weights[0].to_array()
    weight_denominator, (bias, bias_denominator) = entries.denominator, layer.bias.integers
    denominator, (factor, bias_factor) = common_denominator(
        [table.denominator * weight_denominator, bias_denominator]
    )
    bias = bias * bias_factor
    whole_bits = int(np.frexp(np.nan_to_num(np.abs(entries.floats).max()))[1])
    weight_bits = max(whole_bits, 0) + weight_denominator.bit_length() + factor.bit_length()
    bits = max(_DIGITS.bits * (len(table.digits) + 1) + weight_bits, abs(bias).max().bit_length())
    _require_room(bits, 2 * len(table.knots) * len(bias))

    if (terms := entries.shape[1]) > _DIGITS.most_terms:
        raise Declined
    constants, planes = _DIGITS.of(bias), _DIGITS.planes(entries, factor)
    total = _DIGITS.product(table.digits, planes, lambda w, rows: rows @ w.T, terms, len(constants))
    total[: len(constants), 1] += constants[:, None]
    return _InDigits(table.knots, _DIGITS.carried(total), denominator)


def _relu(table: _InDigits, knots: KnotTable, max_pieces: int) -> _InDigits:
    left, right = _signs_at_ends(table, knots)
    pieces, units = np.nonzero(left * right < 0)
    slopes, offsets = _DIGITS.integers(table.digits[:, :, pieces, units]).tolist()
    roots = knots.add(-fmpq(c, s) for s, c in zip(slopes, offsets, strict=True))
    names = _in_order(np.append(table.knots, roots), knots)
    if len(names) > max_pieces:
        raise Declined
    _require_room(_DIGITS.bits * len(table.digits), 2 * len(names) * left.shape[1])

    ranks = knots.ranks[names]
    sources = np.searchsorted(knots.ranks[table.knots], ranks, side="right") - 1
    switch_ranks = np.full(left.shape, len(knots.ranks))
    switch_ranks[pieces, units] = knots.ranks[roots]
    is_on = (2 * left + right > 0)[sources] ^ (ranks[:, None] >= switch_ranks[sources])
    digits = table.digits.take(sources, axis=2)
    digits *= is_on.astype(np.float64)
    return _InDigits(names, digits, table.denominator)


def _signs_at_ends(table: _InDigits, knots: KnotTable) -> tuple[Floats, Floats]:
    """Floats decide a sign where their error cannot change it, and integers decide the rest."""
    slopes, offsets = _DIGITS.floats(table.digits)
    inner = table.knots[1:]
    with np.errstate(all="ignore"):
        rises = slopes[1:] * np.array([to_float(knots.knots[name]) for name in inner])[:, None]
        values = rises + offsets[1:]
        is_clear = np.abs(values) > _SIGN_MARGIN * (np.abs(rises) + np.abs(offsets[1:]))
    signs = np.where(is_clear, np.sign(values), 0)
    pieces, units = np.nonzero(~is_clear & ((slopes[1:] != 0) | (offsets[1:] != 0)))
    slope, offset = _DIGITS.integers(table.digits[:, :, pieces + 1, units])
    exact = slope * knots.numerators[inner[pieces]] + offset * knots.denominators[inner[pieces]]
    signs[pieces, units] = np.subtract(exact > 0, exact < 0, dtype=np.float64)
    first, last = (
        np.sign(np.where(slopes[end] != 0, side * slopes[end], offsets[end]))
        for end, side in ((0, -1), (-1, 1))
    )
    return np.vstack([first, signs]), np.vstack([signs, last])


def _functions(table: _InDigits, knots: KnotTable) -> tuple[PiecewiseLinear, ...]:
    functions = []
    for digits in np.moveaxis(table.digits, 3, 0):
        bends: NDArray[np.bool_] = np.asarray(np.diff(digits[:, 0], axis=1).any(axis=0))
        integers = _DIGITS.integers(digits[:, :, np.append(True, bends)]).tolist()
        scale = fmpq(1, table.denominator)
        slopes, offsets = (tuple(scale * value for value in row) for row in integers)
        places = tuple(knots.knots[name] for name in table.knots[1:][bends].tolist())
        functions.append(PiecewiseLinear._unchecked(Pieces(places, slopes, offsets)))
    return tuple(functions)


def _in_order(names: Indices, knots: KnotTable) -> Indices:
    distinct = np.unique(np.append(names, START))
    return distinct[np.argsort(knots.ranks[distinct])]


def _require_room(bits: int, count: int) -> None:
    """Integers must stay within the range of floats, and tables within memory."""
    if bits > _MOST_BITS or count * bits > _MOST_DIGITS_IN_A_TABLE * _DIGITS.bits:
        raise Declined
