"""What a formula may say of a net's layers, exactly for one net and in float64 for many."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import numpy as np

from ivtheory.algebra import Floats, PiecewiseLinear
from ivtheory.bounds import lipschitz_bound
from ivtheory.formulas._terms import Norm, Quantity
from ivtheory.linalg import Enclosure, LinearMap, Matrix, absolute_norm, squared_spectral_norm
from ivtheory.networks import Affine, Network, Nonlinearity
from ivtheory.restriction import restrict

COUNTS: dict[str, Callable[[Sequence[int]], int]] = {"width": max, "depth": len, "units": sum}
_PRODUCTS_OF_NORMS = {"k1": 1, "k2": 2, "kinf": math.inf}
QUANTITIES = (*_PRODUCTS_OF_NORMS, "path", "paired", *COUNTS)

_SIGNS_AT_ONCE = 32
# On larger matrices LAPACK is quicker.
_MOST_COMPILED_SIZE = 12


class ExactNet:
    """A chain with one output, and its layers. It has one input, unless `h` is set."""

    def __init__(self, net: Network, layers: Sequence[Affine]) -> None:
        self.net, self.weights = net, [layer.weights[0] for layer in layers]
        self.biases = [layer.bias for layer in layers]
        self.widths = [len(bias) for bias in self.biases[:-1]]

    @cached_property
    def h(self) -> PiecewiseLinear:
        return restrict(self.net, [0], [1])[0]

    def value(self, leaf: Quantity | Norm) -> Enclosure:
        if isinstance(leaf, Norm):
            return _exact_norms([self._product(leaf.factors)], leaf.p)
        if leaf.name in _PRODUCTS_OF_NORMS:
            return _exact_norms(self.weights, _PRODUCTS_OF_NORMS[leaf.name])
        if leaf.name in ("path", "paired"):
            return Enclosure.of(lipschitz_bound(self.net, leaf.name))
        return Enclosure.of(_count(leaf.name, self.widths))

    def _product(self, names: Sequence[str]) -> LinearMap:
        factors = [
            self.weights[_index(name)].fractions()
            if name[0] == "W"
            else self.biases[_index(name)].fractions()[:, None]
            for name in names
        ]
        return Matrix.of(reduce(np.dot, factors))


class FloatNets:
    """Many such chains of one shape, from layers (n, out, in + 1) with the biases last."""

    def __init__(self, layers: Sequence[Floats], activation: Nonlinearity, *, skip: bool) -> None:
        self.weights, self.biases = [x[..., :-1] for x in layers], [x[..., -1] for x in layers]
        self.layers, self.activation, self.skip = layers, activation, skip
        self.widths = [bias.shape[1] for bias in self.biases[:-1]]

    def __len__(self) -> int:
        return len(self.weights[0])

    @cached_property
    def slopes(self) -> tuple[float, float]:
        """The activation's least and greatest slope."""
        slopes = self.activation.slopes if isinstance(self.activation, PiecewiseLinear) else (0, 1)
        return float(min(slopes)), float(max(slopes))

    @property
    def steepest(self) -> float:
        return max(map(abs, self.slopes))

    def value(self, leaf: Quantity | Norm, *, compiled: bool = False) -> Floats:
        if isinstance(leaf, Norm):
            factors = [
                self.weights[_index(name)]
                if name[0] == "W"
                else self.biases[_index(name)][..., None]
                for name in leaf.factors
            ]
            return _norms(reduce(np.matmul, factors), leaf.p)
        if leaf.name in _PRODUCTS_OF_NORMS:
            return reduce(
                np.multiply,
                [_norms(w, _PRODUCTS_OF_NORMS[leaf.name], compiled) for w in self.weights],
            )
        if leaf.name in ("path", "paired"):
            return _path(self) if leaf.name == "path" else _paired(self)
        return np.full(len(self), float(_count(leaf.name, self.widths)))


def _index(name: str) -> int:
    return int(name[1:]) - 1


def _count(name: str, widths: Sequence[int]) -> int:
    return COUNTS[name](widths) if name in COUNTS else widths[_index(name)]


def _exact_norms(matrices: Sequence[LinearMap], p: float) -> Enclosure:
    """The product of their p-norms. One root is taken last, so a rational product is exact."""
    if p == 2:
        return Enclosure.of(reduce(operator.mul, map(squared_spectral_norm, matrices))).sqrt()
    return Enclosure.of(math.prod(absolute_norm(matrix, int(p != 1)) for matrix in matrices))


def _norms(weights: Floats, p: float, compiled: bool = False) -> Floats:
    if p != 2:
        return np.asarray(np.abs(weights).sum(axis=1 if p == 1 else 2).max(axis=1))
    if 1 in weights.shape[1:]:
        return np.asarray(np.sqrt(np.einsum("nij,nij->n", weights, weights)))
    if compiled and min(weights.shape[1:]) <= _MOST_COMPILED_SIZE:
        from ivtheory.formulas._compiled_norms import largest_eigenvalues

        rows = weights.T if weights.shape[2] <= weights.shape[1] else weights.transpose(1, 2, 0)
        squares = np.empty(len(weights))
        largest_eigenvalues(np.ascontiguousarray(np.einsum("ikn,jkn->ijn", rows, rows)), squares)
        return np.asarray(np.sqrt(squares))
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
