"""Networks that are built to make float64 go wrong, and their exact measures along many lines.

A network's lines all run through the origin in one direction, from different points and at
different speeds, so one exact restriction checks them all.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse
from numpy.random import Generator

import ivtheory as iv
from ivtheory.algebra import Floats, IntervalLike, to_float, to_interval
from ivtheory.linalg import Axis, Convolution, LinearMap, Matrix, RationalArray, identity
from ivtheory.networks import Activation, Affine, Input, Node, Pool, Sort

Law = Callable[[Generator, tuple[int, ...]], Floats]

LAWS: dict[str, Law] = {
    "gaussian": lambda r, s: r.normal(size=s),
    "integers": lambda r, s: r.integers(-3, 4, s).astype(float),
    "signs": lambda r, s: r.integers(-1, 2, s).astype(float),
    "tenths": lambda r, s: r.integers(-3, 4, s).astype(float) * 0.1,
    "sparse": lambda r, s: r.normal(size=s) * (r.random(s) < 0.4),
    "near ties": lambda r, s: (
        r.integers(-2, 3, s) * (1 + r.integers(-1, 2, s) * 10.0 ** r.integers(-16, -5, s))
    ).astype(float),
    "mixed scales": lambda r, s: (r.integers(-2, 3, s) * 10.0 ** r.integers(-12, 12, s)).astype(
        float
    ),
    "overflowing": lambda r, s: (r.integers(-2, 3, s) * 1e100 ** r.integers(-2, 3, s)).astype(
        float
    ),
}
INTERVALS = None, (0, 1), (-1, 2), (Fraction(1, 3), math.inf), (-math.inf, 1)


def _law(random: Generator) -> Law:
    return list(LAWS.values())[random.choice(len(LAWS), p=[0.14] * 6 + [0.12, 0.04])]


def repeated_units(random: Generator) -> iv.Network:
    """Copies of a few units, half of which round differently. Each layer widens that gap."""
    depth, kinds, doublings = random.integers([2, 1, 0], [41, 3, 3]).tolist()
    copies = 2**doublings
    width, gain = 2 * kinds * copies, random.choice([0, 1, 1.25, 1.5, 2, 4])
    signs = np.repeat([1.0, -1.0], copies)
    first = random.integers(-3, 4, (kinds, 1, 1)) * np.repeat(
        [[0.1, 0.2], [0.3, 0]], copies, axis=0
    )
    weights, biases = [first.reshape(width, 2)], [random.integers(4, size=kinds).astype(float)]
    for _ in range(depth - 1):
        bends = random.random() < 4 / depth
        mixing = random.integers(-1, 3, (kinds, kinds)) if bends else np.eye(kinds)
        gap = gain * np.kron(np.eye(kinds), np.outer(signs, signs))
        weights.append((np.kron(mixing, np.ones((2 * copies,) * 2)) + gap) / (2 * copies))
        biases.append(random.integers(-2, 4, kinds) * 0.3 * bends)
    last = np.eye(width)[:1] + random.integers(-1, 2) * np.eye(width)[-1:]
    return iv.Network.from_weights(
        [*weights, last], [*(b.repeat(2 * copies) for b in biases), None]
    )


def cancelling_units(random: Generator) -> iv.Network:
    """A chain to which large terms and large offsets are added, and then taken away again."""
    depth, law = random.integers(1, 21), LAWS[random.choice(["gaussian", "tenths", "integers"])]
    weights, biases = [law(random, (2, 1))], [law(random, (2,))]
    for _ in range(depth):
        size, offset = 10.0 ** random.integers(15, size=2) * (random.random(2) < 1.5 / depth)
        extra, shift = law(random, (1, 2)), law(random, (1,))
        weights.append(np.vstack([np.eye(2), 3 * extra, extra]))
        biases.append(np.concatenate([np.full(2, offset), 3 * shift, shift]))
        mixing = law(random, (2, 2)) * (random.random() < 3 / depth) + np.eye(2)
        weights.append(np.hstack([mixing, np.outer(law(random, (2,)), [size, -3 * size])]))
        biases.append(law(random, (2,)) - mixing.sum(axis=1) * offset)
    return iv.Network.from_weights(weights, biases)


def long_rows(random: Generator) -> iv.Network:
    """Many equal terms, which round one way or vanish beside a large one, and nearly cancel."""
    length, term = int(10 ** random.uniform(1, 3.7)), random.choice([0.1, 0.7, 1 / 3, 1e-3])
    rows = np.full((2, length), term)
    rows[:, 0] = 10.0 ** random.integers(14) * random.integers(2)
    rows[:, -1] = 10.0 ** random.integers(-6, 3, 2) - rows[:, :-1].sum(axis=1)
    store = scipy.sparse.csr_array if random.random() < 0.7 else np.asarray
    later = [np.eye(2)] * random.choice([0, 0, 80]) + [random.normal(size=(1, 2))]
    biases = [random.normal(size=2), *[None] * len(later)]
    return iv.Network.from_weights([store(rows), *later], biases)


def small_chains(random: Generator) -> iv.Network:
    law, widths = _law(random), [2, *2 * random.integers(1, 4, random.integers(1, 4)), 2]
    weights = [law(random, (1, after, before)) for before, after in pairwise(widths)]
    biases = [law(random, (1, width)) for width in widths[1:]]
    activation = random.choice(["relu", "relu", "maxmin", "abs", "hardtanh", "leaky_relu:0.1"])
    return iv.NetworkStack.from_weights(weights, biases, activation=activation)[0]


def sorts_and_pools(random: Generator, law: Law | None = None) -> iv.Network:
    """Sorts of several sizes, and ragged pools that overlap, some of them after a ReLU."""
    law, width = law or _law(random), 2
    nodes: list[Node] = [Input(width)]
    for _ in range(2):
        weight, bias = Matrix.of(law(random, (8, width))), RationalArray.of(law(random, (8,)))
        nodes.append(Affine((len(nodes) - 1,), (weight,), bias))
        if random.random() < 0.4:
            nodes.append(Activation(len(nodes) - 1))
        width = random.choice([4, 8])
        if width == 8:
            shape = [(1, 8), (2, 3), (2, 4)][random.integers(3)]
            groups = random.permutation(8)[: math.prod(shape)].reshape(shape)
            nodes.append(Sort(len(nodes) - 1, groups))
        else:
            starts = np.append(0, random.integers(1, 8, size=4).cumsum())
            nodes.append(Pool(len(nodes) - 1, random.integers(8, size=starts[-1]), starts))
    return iv.Network(tuple(nodes))


def deep_gaussian(random: Generator) -> iv.Network:
    """Each unit has a copy, and the next layer shares its weight between the two."""
    depth, weights, biases = random.integers(10, 41), [random.normal(size=(4, 1))], []
    for _ in range(depth):
        inner = np.round(64 * random.normal(size=(4, 4))) / 100
        share = random.choice([0.5, 0.3, 1.7]) * inner
        weights[-1] = np.vstack([weights[-1]] * 2)
        weights.append(np.hstack([share, inner - share]))
        biases.append(np.tile(np.round(8 * random.random(4)) / 16, 2))
    return iv.Network.from_weights(weights, [*biases, None])


def convolutions(random: Generator, law: Law | None = None) -> iv.Network:
    """Strided, dilated and transposed ones, with skip connections and pools between them."""
    law, channels, lengths = law or _law(random), 2, random.integers(3, 7, 2).tolist()
    nodes: list[Node] = [Input(2)]

    def add_layer(*terms: tuple[int, LinearMap]) -> None:
        parents, weights = zip(*terms, strict=True)
        nodes.append(Affine(parents, weights, RationalArray.of(law(random, weights[0].shape[:1]))))
        nodes.append(Activation(len(nodes) - 1))

    def convolution(axes: list[Axis]) -> Convolution:
        kernel = law(random, (channels, channels, *(axis.kernel for axis in axes)))
        return Convolution(RationalArray.of(kernel), axes, 1)

    add_layer((0, Matrix.of(law(random, (channels * math.prod(lengths), 2)))))
    for kind in random.integers(5, size=random.integers(1, 4)):
        last, size = len(nodes) - 1, channels * math.prod(lengths)
        same = [Axis(length, 2, 1, int(random.integers(1, 3)), 1, length) for length in lengths]
        add_layer((last, convolution(same)))
        if kind == 0:
            add_layer((last + 2, convolution(same)), (last, identity(size)))
        elif kind == 1:
            halves = [Axis(length, 2, 2, 1, 1, length // 2 + 1) for length in lengths]
            corners = [axis._replace(kernel=1, before=0) for axis in halves]
            add_layer((last, convolution(corners)), (last + 2, convolution(halves)))
            lengths = [axis.windows for axis in halves]
        elif kind == 2:
            add_layer((last + 2, convolution(same).transpose()))
        elif kind == 3:
            nodes.append(Pool.of_table(last + 2, np.add.outer(range(size), [0, 1]) % size))
    size = channels * math.prod(lengths)
    add_layer((len(nodes) - 1, Matrix.of(law(random, (2, size)))))
    return iv.Network(tuple(nodes[: random.choice([-1, -3])]))


FAMILIES: list[Callable[[Generator], iv.Network]] = [
    *[repeated_units, cancelling_units, small_chains, sorts_and_pools] * 2,
    *[repeated_units, long_rows, small_chains, deep_gaussian, convolutions],
]


class Trial(NamedTuple):
    family: str
    net: iv.Network
    lines: tuple[Floats, Floats]
    interval: IntervalLike
    exact: Floats
    """(4, lines, outputs): I, V, the pieces and the steepest slope."""

    def errors(self, found: Floats) -> Floats:
        """For each line, the greatest relative error of any measure."""
        with np.errstate(all="ignore"):
            errors = np.where(found == self.exact, 0, np.abs(found - self.exact) / self.exact)
        return np.asarray(errors.max(axis=(0, 2)))


def trial(seed: int, lines: int) -> Trial:
    random, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    net, interval = family(random), INTERVALS[random.integers(len(INTERVALS))]
    direction, names = np.ones(net.input_size), ["gaussian", "tenths", "integers"]
    starts, speeds = np.array([LAWS[random.choice(names)](random, (2,)) for _ in range(lines)]).T
    speeds[speeds == 0] = 1
    outputs = iv.restrict(net, 0 * direction, direction)
    exact = np.array([_exactly(h, starts, speeds, interval) for h in outputs]).transpose(2, 1, 0)
    rows = np.outer(starts, direction), np.outer(speeds, direction)
    return Trial(family.__name__, net, rows, interval, exact)


def _exactly(
    h: iv.PiecewiseLinear, starts: Floats, speeds: Floats, interval: IntervalLike
) -> list[tuple[float, ...]]:
    """The measures of t -> h(start + t * speed) on the interval."""
    knots, slopes = h.knots, h.slopes
    found: list[tuple[float, ...]] = []
    totals = [Fraction(), *accumulate(abs(after - before) for before, after in pairwise(slopes))]
    sizes = list(map(abs, slopes))
    for start, speed in zip(map(Fraction, starts), map(Fraction, speeds), strict=True):
        low, high = sorted(start + speed * t for t in to_interval(interval))
        first, last = bisect_right(knots, low), bisect_left(knots, high)
        total, lip = totals[last] - totals[first], max(sizes[first : last + 1])
        scaled = (
            to_float(abs(speed) * x) for x in (total + sizes[first] + sizes[last], total, lip)
        )
        intrinsic, variation, steepest = scaled
        found.append((intrinsic, variation, last - first + 1.0, steepest))
    return found
