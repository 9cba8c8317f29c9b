"""The guard against the exact engine: `python -m benchmarks.hostile [LINES [FIRST_SEED]]`.

Each network is built to make float64 go wrong. Its lines all run through the origin in one
direction, from different points and at different speeds, so one exact restriction checks them all.
"""

import math
import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict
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
from ivtheory.restriction import MAX_PIECES
from ivtheory.restriction._batch import Variability
from ivtheory.restriction._job import Lines
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._stretch import Tuning

_LINES_PER_NET, _HANDED_OVER = 80, -1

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
    errors: Floats
    """For each line, the greatest relative error of any V or I."""
    result: iv.BatchResult


def trial(seed: int, lines: int, evaluate: Callable[..., iv.BatchResult]) -> Trial:
    random, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    net, interval = family(random), INTERVALS[random.integers(len(INTERVALS))]
    direction = np.ones(net.input_size)
    laws = (LAWS[random.choice(["gaussian", "tenths", "integers"])] for _ in range(lines))
    starts, speeds = np.array([law(random, (2,)) for law in laws]).T
    speeds[speeds == 0] = 1
    points, directions = np.outer(starts, direction), np.outer(speeds, direction)
    result = evaluate(net, points, directions, interval=interval)
    outputs = iv.restrict(net, 0 * direction, direction)
    exact = np.array([_exactly(h, starts, speeds, interval) for h in outputs]).transpose(2, 1, 0)
    found = np.array([result.intrinsic, result.total])
    with np.errstate(all="ignore"):
        errors = np.where(found == exact, 0, np.abs(found - exact) / exact)
    return Trial(family.__name__, errors.max(axis=(0, 2)), result)


def _exactly(
    h: iv.PiecewiseLinear, starts: Floats, speeds: Floats, interval: IntervalLike
) -> list[tuple[float, float]]:
    """I and V of t -> h(start + t * speed) on the interval."""
    knots, slopes, found = h.knots, h.slopes, []
    totals = [Fraction(), *accumulate(abs(after - before) for before, after in pairwise(slopes))]
    for start, speed in zip(map(Fraction, starts), map(Fraction, speeds), strict=True):
        low, high = sorted(start + speed * t for t in to_interval(interval))
        first, last = bisect_right(knots, low), bisect_left(knots, high)
        total = abs(speed) * (totals[last] - totals[first])
        ends = abs(speed) * (abs(slopes[first]) + abs(slopes[last]))
        found.append((to_float(total + ends), to_float(total)))
    return found


class _NeverExactly(Variability):
    """A line that the guard hands to the exact engine needs no check, so it is only marked."""

    def record_exactly(self, line: int, *_: object) -> None:
        self.intrinsic[line] = _HANDED_OVER


def _in_floats(
    net: iv.Network, points: Floats, directions: Floats, interval: IntervalLike
) -> iv.BatchResult:
    lines = Lines(points, net.input_size, "points"), Lines(directions, net.input_size, "directions")
    program = Program(net, tuning=Tuning(few_lines=0, least_pixel_cells=0, most_pixel_rows=16))
    return _NeverExactly(program, lines, to_interval(interval), MAX_PIECES).run()


def main(lines: int = 200_000, first_seed: int = 0) -> None:
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(3))
    worst: dict[str, float] = defaultdict(float)
    for seed in range(first_seed, first_seed + math.ceil(lines / _LINES_PER_NET)):
        family, errors, result = trial(seed, _LINES_PER_NET, _in_floats)
        is_exact = result.intrinsic[:, 0] == _HANDED_OVER
        if not (error := errors[~is_exact].max(initial=0)) <= 1e-9:
            print(f"seed {seed} ({family}) is off by {error:.2g}", flush=True)
        counts[family] += np.bincount(result.rechecked + 1 * is_exact, minlength=3)
        worst[family] = np.maximum(worst[family], error)
    print("| networks | floats alone | with residues | exact engine | greatest error |")
    print("| --- | --- | --- | --- | --- |")
    for family, stages in counts.items():
        cells = family.replace("_", " "), *(f"{count:,.0f}" for count in stages)
        print(f"| {' | '.join(cells)} | {worst[family]:.1g} |")
    sys.exit(not all(error <= 1e-9 for error in worst.values()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
