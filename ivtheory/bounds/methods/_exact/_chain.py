"""A chain of layers, and what it does on a cell: in floats for many cells, or in integers for one.

Halving an activation's pieces again and again gives a tree of *spans*. A *cell* gives each unit a
span, and stands for the inputs at which every unit lies within its own. A unit is *open* while its
span has several pieces. Units are split a layer at a time, so that the walls of a cell are flat.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats, PiecewiseLinear, float_above, to_float
from ivtheory.bounds._unfolding import LINEAR, Stage
from ivtheory.linalg import (
    Indices,
    LinearMap,
    Objects,
    Scaled,
    add,
    composed,
    image,
    slack,
)
from ivtheory.networks import piece_offsets

TINY = 2.0**-400
"""Added to every size, so that a rounding of it is far above any underflow."""

_MOST_FUSED_PRODUCTS = 2**18
_INTEGER_COST = 100

Numbers = NDArray[Any]


class _Span(NamedTuple):
    """Slopes within `radius` of `middle`, where sign * (y - knot) > 0 for each of the `walls`."""

    layer: int
    middle: Fraction
    radius: Fraction
    offset: Fraction
    walls: dict[int, Fraction]
    halves: tuple[int, int]


class Chain:
    """The last stage gives the outputs. Inputs are offsets from `centre`, of the `free` ones."""

    def __init__(self, stages: Sequence[Stage], centre: Objects, free: Indices) -> None:
        self.stages, self.centre, self.free = _fused(stages), centre, free
        self.spans: list[_Span] = []
        ends = np.cumsum([len(stage.bias) for stage in self.stages]).tolist()
        self.layers = [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]
        self.root = np.empty(ends[-1], np.intp)
        for layer, stage in enumerate(self.stages):
            for function, units in stage.activation.groups:
                whole = self._add(
                    layer, function, piece_offsets(function), 0, len(function.knots), {}
                )
                self.root[self.layers[layer]][units] = whole
        self.halves = np.array([span.halves for span in self.spans])
        self.is_open = self.halves[:, 0] >= 0
        self.bending = np.flatnonzero(self.is_open[self.root])
        self.signs = self.by_wall([list(span.walls) for span in self.spans]).astype(np.int8)
        self.layer_of = np.repeat(np.arange(len(ends)), np.diff([0, *ends]))
        products = sum(stage.weight.cost for stage in self.stages)
        self.exact_cost = products * (len(free) + len(self.stages[-1].bias) + 50) * _INTEGER_COST
        """About how long one cell takes in integers, in products of a dense matrix."""

    def by_wall(self, lists: list[list[Any]]) -> Objects:
        """A table with a row for each span, filled up with zeros."""
        width = max(1, *map(len, lists))
        return np.array([row + [0] * (width - len(row)) for row in lists], dtype=object)

    @cached_property
    def floats(self) -> "FloatChain":
        return FloatChain(self)

    @cached_property
    def integers(self) -> "IntegerChain":
        return IntegerChain(self)

    def _add(
        self,
        layer: int,
        function: PiecewiseLinear,
        offsets: Sequence[Fraction],
        first: int,
        last: int,
        walls: dict[int, Fraction],
    ) -> int:
        halves = -1, -1
        if first < last:
            piece = (first + last) // 2
            knot = function.knots[piece]
            halves = (
                self._add(layer, function, offsets, first, piece, walls | {-1: knot}),
                self._add(layer, function, offsets, piece + 1, last, walls | {1: knot}),
            )
        least, most = (end(function.slopes[first : last + 1]) for end in (min, max))
        slopes = (most + least) / 2, (most - least) / 2
        self.spans.append(_Span(layer, *slopes, offsets[first], walls, halves))
        return len(self.spans) - 1


class _Arithmetic:
    """What is computed on a stack of cells, in either kind of number."""

    chain: Chain
    start: Numbers
    biases: list[Numbers]
    middles: Numbers
    radii: Numbers
    offsets: Numbers
    knots: Numbers
    _halved: Callable[[Numbers], Numbers]

    def _images(self, layer: int, weight: LinearMap, rows: Numbers) -> Numbers:
        raise NotImplementedError

    def _apply(self, layer: int, weight: LinearMap, rows: Numbers) -> Numbers:
        images = self._images(layer, weight, rows.reshape(-1, rows.shape[-1]))
        return images.reshape(*rows.shape[:-1], weight.shape[0])

    def forms(self, cells: Indices) -> list[Numbers]:
        """For each layer, (cells, free inputs + 1, units): its units' inputs, constants last.

        They are true up to the first open layer. After it, each open unit has its middle slope.
        """
        rows, forms = self.start[np.newaxis], []
        for layer, (stage, units) in enumerate(
            zip(self.chain.stages, self.chain.layers, strict=True)
        ):
            rows = self._apply(layer, stage.weight, rows)
            rows[:, -1] += self.biases[layer]
            forms.append(np.broadcast_to(rows, (len(cells), *rows.shape[1:])))
            rows = rows * self.middles[cells[:, np.newaxis, units]]
            rows[:, -1] += self.offsets[cells[:, units]]
        return forms

    def walls(self, cells: Indices, forms: list[Numbers]) -> Numbers:
        """(cells, walls, free inputs + 1). Each is positive on the cell, or is zero if unused."""
        spans = cells[:, self.chain.bending]
        signs = self.chain.signs[spans][..., np.newaxis]
        rows = np.concatenate(forms, axis=2).mT[:, self.chain.bending]
        walls = np.repeat(rows[:, :, np.newaxis], signs.shape[2], axis=2)
        walls[..., -1] -= self.knots[spans]
        return np.asarray(walls * signs.astype(walls.dtype)).reshape(len(cells), -1, rows.shape[2])

    def jacobians(self, cells: Indices, forms: list[Numbers]) -> tuple[Numbers, Numbers, Numbers]:
        """Middles and radii, as (cells, outputs, free inputs), and each unit's share of the radii.

        A Jacobian differs from the middle one by a sum over the layers of A S B. There B is the
        layer's form, S holds its slopes less their middles, and intervals hold the rest, A.
        """
        middle = forms[-1][:, :-1].mT
        radius, shares = np.zeros_like(middle), np.zeros(cells.shape, middle.dtype)
        low = high = np.eye(middle.shape[1], dtype=int).astype(middle.dtype)[np.newaxis]
        opened = self.chain.layer_of[self.chain.is_open[cells].any(axis=0)]
        for layer in reversed(range(opened.min(initial=len(forms)), len(forms) - 1)):
            back, units = self.chain.stages[layer + 1].weight.transpose(), self.chain.layers[layer]
            sums = self._apply(layer + 1, back, high + low)
            gaps = self._apply(layer + 1, abs(back), high - low)
            low, high = self._halved(sums - gaps), self._halved(sums + gaps)
            spans = cells[:, np.newaxis, units]
            pulls, sizes = np.maximum(-low, high) * self.radii[spans], np.abs(forms[layer][:, :-1])
            radius = radius + pulls @ sizes.mT
            shares[:, units] = pulls.sum(axis=1) * sizes.sum(axis=1)
            slopes = (
                self.middles[spans] - self.radii[spans],
                self.middles[spans] + self.radii[spans],
            )
            corners = np.array([end * slope for end in (low, high) for slope in slopes])
            low, high = corners.min(axis=0), corners.max(axis=0)
        return middle, radius, shares


class FloatChain(_Arithmetic):
    """Every number is a sum of products, so the chain of absolute values bounds its rounding."""

    def __init__(self, chain: Chain) -> None:
        self.chain, spans = chain, chain.spans
        self.start = _start(chain, 1.0, np.array([*map(to_float, chain.centre)]))
        self.biases = [stage.bias.floats for stage in chain.stages]
        self.middles = np.array([to_float(span.middle) for span in spans])
        self.radii = np.array([*map(_radius_above, spans, self.middles.tolist())])
        self.offsets = np.array([to_float(span.offset) for span in spans])
        knots = chain.by_wall([[*map(to_float, span.walls.values())] for span in spans])
        self.knots = knots.astype(float)
        self._halved = lambda values: values / 2
        self.form_errors, self.jacobian_error = self._errors()

    def _images(self, layer: int, weight: LinearMap, rows: Numbers) -> Numbers:
        return weight.apply(rows)

    def _errors(self) -> tuple[Floats, float]:
        """Of each entry of a wall, as (units, inputs + 1); and of the norm of a Jacobian."""
        rows, sizes, steps = np.abs(self.start) + TINY, [], sum(self.start.shape)
        owners = np.array([span.layer for span in self.chain.spans])
        for layer, (weight, bias, _) in enumerate(self.chain.stages):
            steepest, offset, knot = (
                np.abs(table[owners == layer]).max() + TINY
                for table in (np.abs(self.middles) + self.radii, self.offsets, self.knots)
            )
            rows = abs(weight).apply(rows) + TINY * (1 + rows.sum(axis=1, keepdims=True))
            rows[-1] += np.abs(bias.floats) + knot
            sizes.append(rows)
            rows = rows * steepest + TINY
            rows[-1] += offset
            steps += sum(weight.shape) + 16
        rounding = 2 * float(slack(steps))
        underflow = TINY * sum(part[:-1].sum() for part in sizes)
        total = 4 * len(sizes) * rounding * sizes[-1][:-1].sum() + underflow
        return rounding * np.hstack(sizes).T, float(total)


class IntegerChain(_Arithmetic):
    """Each layer is multiplied up to whole numbers. Outputs are `scale` times too large."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.biases, self._factors = chain, [], []
        centre, self.scale = Scaled.of(chain.centre.tolist())
        self.start = _start(chain, self.scale, centre)
        scales = []
        for layer, (weight, bias, _) in enumerate(chain.stages):
            own = [span for span in chain.spans if span.layer == layer]
            constants = (x.denominator for span in own for x in (span.offset, *span.walls.values()))
            needed = math.lcm(bias.denominator, *constants)
            self._factors.append(needed // math.gcd(needed, self.scale * weight.denominator))
            self.scale *= weight.denominator * self._factors[-1]
            self.biases.append(Scaled(*bias.integers).over(self.scale))
            slopes = math.lcm(*(x.denominator for span in own for x in (span.middle, span.radius)))
            scales.append((self.scale, slopes))
            self.scale *= slopes
        rows, knots = [], []
        for span in chain.spans:
            scale, slopes = scales[span.layer]
            rows.append([int(x * slopes) for x in (span.middle, span.radius, span.offset * scale)])
            knots.append([int(knot * scale) for knot in span.walls.values()])
        self.middles, self.radii, self.offsets = np.array(rows, dtype=object).T
        self.knots = chain.by_wall(knots)
        self._halved = lambda values: values // 2

    def _images(self, layer: int, weight: LinearMap, rows: Numbers) -> Numbers:
        return np.asarray(weight.apply_exactly(Scaled(rows, 1)).integers * self._factors[layer])


def _start(chain: Chain, one: float, centre: Numbers) -> Numbers:
    rows = np.zeros((len(chain.free) + 1, len(centre)), centre.dtype)
    rows[np.arange(len(chain.free)), chain.free], rows[-1] = one, centre
    return rows


def _radius_above(span: _Span, middle: float) -> float:
    if not math.isfinite(middle):
        return math.inf
    return float_above(span.radius + abs(span.middle - Fraction(middle)))


def _fused(stages: Sequence[Stage]) -> list[Stage]:
    """With small linear layers multiplied into the next, as intervals would lose much at each."""
    fused = [stages[0]]
    for stage in stages[1:]:
        weight, bias, activation = fused[-1]
        if (
            activation is LINEAR
            and len(stage.bias) * math.prod(weight.shape) <= _MOST_FUSED_PRODUCTS
        ):
            shifted = add(image(stage.weight, bias), stage.bias)
            fused[-1] = Stage(composed(stage.weight, weight), shifted, stage.activation)
        else:
            fused.append(stage)
    return fused
