"""Lines along which a trained network's intrinsic variability is large, beside its bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import PiecewiseLinear, intrinsic_variability
from ivtheory.bounds import lipschitz_bound, lipschitz_bounds
from ivtheory.networks import Network
from ivtheory.restriction import batch_variability, restrict
from ivtheory.training import Array, Labelled, pair_differences

DATA_LINES = 100
_STARTS, _ASCENT_STEPS = 20, 30


@dataclass(frozen=True, eq=False)
class Line:
    """h(t) = (f_i - f_j)(point + t direction), exactly, with a proved bound k on f_i - f_j."""

    point: Array
    direction: Array
    pair: tuple[int, int]
    function: PiecewiseLinear
    bound: Fraction

    @property
    def intrinsic(self) -> Fraction:
        return Fraction(intrinsic_variability(self.function.derivative()))

    @property
    def ratio(self) -> Fraction:
        """I(h') / (2 k |d|). Above 1, no ReLU network with atomic bound k computes h."""
        ceiling = 2 * self.bound * Fraction(float(np.abs(self.direction).max()))
        return self.intrinsic / ceiling if ceiling else Fraction()


def exact_line(
    net: Network, method: str, point: Array, direction: Array, pair: tuple[int, int]
) -> Line:
    outputs = restrict(net, point, direction)
    bound = lipschitz_bound(net, method, output=pair).value
    return Line(point, direction, pair, outputs[pair[0]] - outputs[pair[1]], bound)


def best_data_line(
    net: Network,
    weights: Sequence[Array],
    biases: Sequence[Array],
    method: str,
    samples: Labelled,
    seed: int,
) -> Line:
    """Of lines through two samples of classes i and j, the one where I / 2k is largest."""
    first, second = _unlike_pairs(samples, seed)
    points, directions = samples.inputs[first], samples.inputs[second] - samples.inputs[first]
    pairs, bounds = _pair_bounds(net, method)
    differences = pair_differences(net.output_size)
    margins = Network.from_weights(
        [*weights[:-1], differences @ weights[-1]], [*biases[:-1], differences @ biases[-1]]
    )
    classes = np.sort([samples.labels[first], samples.labels[second]], axis=0).T.tolist()
    columns = [pairs.index((i, j)) for i, j in classes]
    found = batch_variability(margins, points, directions, workers=1).intrinsic
    ceilings = bounds[columns] * np.abs(directions).max(axis=1)
    best = int(np.argmax(found[np.arange(len(columns)), columns] / ceilings))
    return exact_line(net, method, points[best], directions[best], pairs[columns[best]])


def searched_line(
    net: Network, weights: Sequence[Array], method: str, point: Array, seed: int
) -> Line:
    """For one hidden layer, the line through `point` with the largest I / 2k that ascent finds.

    With z = W_1 d and v = W_2[i] - W_2[j], and no two knots together, I on R does not depend on the
    point: it is |v| . |z| + |v . relu(z)| + |v . relu(-z)|. Each step moves d to the corner of the
    cube that the gradient points at. Floats only choose the line; its I is computed exactly.
    """
    pairs, bounds = _pair_bounds(net, method)
    lower = weights[0].astype(np.float64)
    rows = np.repeat(pair_differences(net.output_size) @ weights[1], _STARTS, axis=0)
    ceilings = np.repeat(bounds, _STARTS)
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


def _pair_bounds(net: Network, method: str) -> tuple[list[tuple[int, int]], Array]:
    """A bound of 0, where h is constant, is given as infinity, so that its ratio is 0."""
    pairs = list(combinations(range(net.output_size), 2))
    bounds = lipschitz_bounds(net, method, pairs)
    return pairs, np.array([float(bound.value) or np.inf for bound in bounds])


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
