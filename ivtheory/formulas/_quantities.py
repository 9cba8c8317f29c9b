"""What a formula may say of a net, each measured exactly on one net and in float64 on many."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear, slope_variability, total_variation
from ivtheory.bounds import lipschitz_bound
from ivtheory.formulas._enclosure import Enclosure, point
from ivtheory.linalg import (
    Bound,
    LinearMap,
    absolute_norm,
    squared_spectral_norm,
)
from ivtheory.networks import Network, NetworkStack, Nonlinearity, chain_network
from ivtheory.restriction import StackMeasures, restrict, stack_measures

_SIGNS_AT_ONCE = 32


class ExactNet:
    """A chain with one input and one output, and the weights of its layers."""

    def __init__(self, net: Network, weights: Sequence[LinearMap]) -> None:
        self.net, self.weights = net, weights
        self.widths = [weight.shape[0] for weight in weights[:-1]]

    @cached_property
    def h(self) -> PiecewiseLinear:
        return restrict(self.net, [0], [1])[0]

    def quantities(self, names: Iterable[str]) -> dict[str, Enclosure]:
        return {name: QUANTITIES[name].exact(self) for name in names}


class FloatNets:
    """Many such chains of one shape: weights are (n, out, in), and biases (n, out)."""

    def __init__(
        self,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        activation: Nonlinearity,
        names: Collection[str],
    ) -> None:
        self.weights, self.biases, self.activation = weights, biases, activation
        self.widths = [bias.shape[1] for bias in biases[:-1]]
        self._names = names

    def __len__(self) -> int:
        return len(self.weights[0])

    def __getitem__(self, index: int) -> Network:
        weights, biases = ([part[index] for part in parts] for parts in (self.weights, self.biases))
        return chain_network(weights, biases, self.activation)

    @cached_property
    def h(self) -> StackMeasures:
        shapes = "pieces" in self._names or "lip" in self._names
        stack = NetworkStack.from_weights(self.weights, self.biases, activation=self.activation)
        return stack_measures(stack, shapes=shapes)

    @cached_property
    def slopes(self) -> tuple[float, float]:
        """The activation's least and greatest slope."""
        slopes = self.activation.slopes if isinstance(self.activation, PiecewiseLinear) else (0, 1)
        return float(min(slopes)), float(max(slopes))

    @property
    def steepest(self) -> float:
        return max(map(abs, self.slopes))

    def quantities(self) -> dict[str, Floats]:
        return {name: QUANTITIES[name].floats(self) for name in self._names}


class Quantity(NamedTuple):
    exact: Callable[[ExactNet], Enclosure]
    floats: Callable[[FloatNets], Floats]


def _enclosure(bound: Bound) -> Enclosure:
    return Enclosure(bound.lower, bound.value)


def _bound(method: str, floats: Callable[[FloatNets], Floats]) -> Quantity:
    return Quantity(lambda one: _enclosure(lipschitz_bound(one.net, method)), floats)


def _product_of_norms(p: float) -> Quantity:
    def exact(one: ExactNet) -> Enclosure:
        if p == 2:
            return _enclosure(reduce(Bound.__mul__, map(squared_spectral_norm, one.weights)).sqrt())
        return point(math.prod(absolute_norm(weight, int(p != 1)) for weight in one.weights))

    return Quantity(exact, lambda many: np.prod([_norms(w, p) for w in many.weights], axis=0))


def _count(of_widths: Callable[[Sequence[int]], int]) -> Quantity:
    return Quantity(
        lambda one: point(of_widths(one.widths)),
        lambda many: np.full(len(many), float(of_widths(many.widths))),
    )


def _norms(weights: Floats, p: float) -> Floats:
    if p != 2:
        return np.asarray(np.abs(weights).sum(axis=1 if p == 1 else 2).max(axis=1))
    if 1 in weights.shape[1:]:
        return np.asarray(np.sqrt(np.einsum("nij,nij->n", weights, weights)))
    # The top eigenvalue lies between the largest diagonal entry and the largest absolute row sum.
    # Those agree for orthogonal layers, which the annealer tries by the million.
    grams = weights.transpose(0, 2, 1) @ weights
    squares = np.einsum("nii->in", grams).max(axis=0)
    apart = np.einsum("nij->in", np.abs(grams)).max(axis=0) > squares * (1 + 1e-12)
    squares[apart] = np.linalg.eigvalsh(grams[apart])[:, -1]
    return np.asarray(np.sqrt(squares))


def _path(many: FloatNets) -> Floats:
    paths = np.abs(many.weights[0])
    for weight in many.weights[1:]:
        if many.activation == "maxmin":
            paths = paths + paths[:, np.arange(paths.shape[1]) ^ 1]
        paths = many.steepest * np.abs(weight) @ paths
    return np.asarray(paths[:, 0, 0])


def _paired(many: FloatNets) -> Floats:
    """Layers pair up from the output end, with an activation between one pair and the next."""
    layers = list(many.weights)
    bound = np.full(len(many), many.steepest ** (len(many.widths) // 2))
    while len(layers) > 1:
        bound *= _pair(layers.pop(), layers.pop(), *many.slopes)
    return bound * _norms(layers[0], math.inf) if layers else bound


def _pair(second: Floats, first: Floats, least: float, greatest: float) -> Floats:
    """The largest 1-norm of a row of second diag(s) first, for slopes s between the two.

    A 1-norm is the largest product with a vector of signs, and given those each s is at an end.
    """
    signs = np.array(
        [(1, *rest) for rest in itertools.product((1, -1), repeat=first.shape[2] - 1)]
    ).T
    middle, radius = abs(greatest + least) / 2, (greatest - least) / 2
    largest = np.zeros(len(first))
    for start in range(0, signs.shape[1], _SIGNS_AT_ONCE):
        units = first @ signs[:, start : start + _SIGNS_AT_ONCE]
        rows = middle * np.abs(second @ units) + radius * (np.abs(second) @ np.abs(units))
        largest = np.maximum(largest, rows.max(axis=(1, 2)))
    return largest


QUANTITIES = {
    "I": Quantity(lambda one: point(slope_variability(one.h)), lambda many: many.h.intrinsic),
    "V": Quantity(
        lambda one: point(Fraction(total_variation(one.h.derivative()))), lambda many: many.h.total
    ),
    "pieces": Quantity(
        lambda one: point(len(one.h.slopes)), lambda many: np.asarray(many.h.pieces, float)
    ),
    "lip": Quantity(
        lambda one: point(one.h.lipschitz_constant()), lambda many: np.asarray(many.h.lip)
    ),
    "k1": _product_of_norms(1),
    "k2": _product_of_norms(2),
    "kinf": _product_of_norms(math.inf),
    "path": _bound("path", _path),
    "paired": _bound("paired", _paired),
    "width": _count(max),
    "depth": _count(len),
    "units": _count(sum),
}
