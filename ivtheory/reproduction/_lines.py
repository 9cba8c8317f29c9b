"""Lines along which a trained network's intrinsic variability is large, beside its bound.

With one hidden layer, I on a whole line depends only on its direction, unless knots coincide. The
search for Figure 3b climbs over the corners of the cube [-1, 1]^n in floats, from 20 starts for
each pair of classes. The best line is then computed exactly, on all of R.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from ivtheory._support import Array, IVTheoryError
from ivtheory.algebra import IntervalLike, PiecewiseLinear, slope_variability
from ivtheory.analysis import only_output
from ivtheory.bounds import lipschitz_bound, lipschitz_bounds
from ivtheory.networks import Network
from ivtheory.restriction import batch_variability, restrict
from ivtheory.training import Labelled, pair_differences

DATA_LINES = 100
_STARTS, _ASCENT_STEPS = 20, 30


@dataclass(frozen=True, eq=False)
class Line:
    """h(t) = (f_i - f_j)(point + t direction), exactly, and a proved bound k on f_i - f_j."""

    point: Array
    direction: Array
    pair: tuple[int, int]
    function: PiecewiseLinear
    bound: Fraction
    p: float

    @property
    def intrinsic(self) -> Fraction:
        return slope_variability(self.function)

    @property
    def ratio(self) -> Fraction:
        """I(h') / (2 k |d|), in the p-norm. For p = 2, the length of d is rounded."""
        return self._spent(self.p) / self.bound if self.bound else Fraction()

    @property
    def least_relu_bound(self) -> Fraction:
        """By Theorem 4.9, no ReLU network with a smaller k_inf computes h."""
        return self._spent(math.inf)

    def _spent(self, p: float) -> Fraction:
        return self.intrinsic / (2 * Fraction(float(np.linalg.norm(self.direction, p))))


@dataclass(frozen=True, eq=False)
class DataLines:
    """The ratio I / 2k of each line in float64, and the line where it is largest, exactly."""

    ratios: Array
    best: Line


def exact_line(
    net: Network,
    method: str,
    point: Array,
    direction: Array,
    pair: tuple[int, int],
    *,
    p: float = math.inf,
    interval: IntervalLike = None,
) -> Line:
    (function,) = restrict(only_output(net, pair), point, direction, interval=interval)
    bound = lipschitz_bound(net, method, p=p, output=pair).value
    return Line(point, direction, pair, function, bound, p)


def across_classes(
    net: Network,
    method: str,
    samples: Labelled,
    seed: int,
    *,
    p: float = math.inf,
    interval: IntervalLike = None,
) -> DataLines:
    """f_i - f_j on lines that run from a sample of one of those classes to one of the other."""
    first, second = _unlike_pairs(samples, seed)
    points, directions = samples.inputs[first], samples.inputs[second] - samples.inputs[first]
    classes = np.sort([samples.labels[first], samples.labels[second]], axis=0).T
    pairs = sorted({(i, j) for i, j in classes.tolist()})
    ratios = 1 / (2 * np.linalg.norm(directions, p, axis=1))
    for pair, bound in zip(pairs, _pair_bounds(net, method, pairs, p), strict=True):
        lines = (classes == pair).all(axis=1)
        found = batch_variability(
            only_output(net, pair), points[lines], directions[lines], interval=interval, workers=1
        )
        ratios[lines] *= found.intrinsic[:, 0] / bound
    top = int(np.argmax(ratios))
    pair = int(classes[top, 0]), int(classes[top, 1])
    best = exact_line(net, method, points[top], directions[top], pair, p=p, interval=interval)
    return DataLines(ratios, best)


def searched_line(
    net: Network, weights: Sequence[Array], method: str, point: Array, seed: int
) -> Line:
    """For one hidden layer, the line through `point` with the largest I / 2k that ascent finds.

    With z = W_1 d and v = W_2[i] - W_2[j], and no two knots together, I on R does not depend on the
    point: it is |v| . |z| + |v . relu(z)| + |v . relu(-z)|. Each step moves d to the corner of the
    cube that the gradient points at. Floats only choose the line; its I is computed exactly.
    """
    pairs = list(combinations(range(net.output_size), 2))
    lower = weights[0].astype(np.float64)
    rows = np.repeat(pair_differences(net.output_size) @ weights[1], _STARTS, axis=0)
    ceilings = np.repeat(_pair_bounds(net, method, pairs, math.inf), _STARTS)
    directions = np.random.default_rng(seed).choice([-1.0, 1.0], (len(rows), lower.shape[1]))
    best_ratio, best_row, best_direction = -1.0, 0, directions[0]
    for _ in range(_ASCENT_STEPS):
        slopes = directions @ lower.T
        gradients = np.abs(rows) * np.sign(slopes)
        for side in (slopes > 0, slopes < 0):
            gradients += rows * side * np.sign((rows * side * slopes).sum(axis=1, keepdims=True))
        ratios = (gradients * slopes).sum(axis=1) / ceilings
        top = int(np.argmax(ratios))
        if ratios[top] > best_ratio:
            best_ratio, best_row, best_direction = ratios[top], top, directions[top]
        directions = np.where(gradients @ lower < 0, -1.0, 1.0)
    return exact_line(net, method, point, best_direction, pairs[best_row // _STARTS])


def _pair_bounds(net: Network, method: str, pairs: Sequence[tuple[int, int]], p: float) -> Array:
    """A bound of 0, where h is constant, is given as infinity, so that its ratio is 0."""
    bounds = lipschitz_bounds(net, method, pairs, p=p)
    return np.array([float(bound.value) or np.inf for bound in bounds])


def _unlike_pairs(samples: Labelled, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    first = random.integers(len(samples), size=DATA_LINES)
    second = np.array(
        [random.choice(np.flatnonzero(samples.labels != samples.labels[row])) for row in first]
    )
    apart = (samples.inputs[first] != samples.inputs[second]).any(axis=1)
    if not apart.any():
        raise IVTheoryError(
            "the test samples of different classes are equal, so no line joins them"
        )
    return first[apart], second[apart]
