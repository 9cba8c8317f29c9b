"""Exact linear algebra on arrays of integers that share a denominator."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from ivtheory.algebra import PiecewiseLinear
from ivtheory.bounds._problem import Output
from ivtheory.linalg import Indices, Matrix, Objects, RationalArray
from ivtheory.networks import Activation, Affine, Network, Node

# Below this many vectors, converting a matrix for FLINT costs more than its product saves.
_FLINT_VECTORS = 8


class Scaled(NamedTuple):
    """The rationals `integers / denominator`."""

    integers: Objects
    denominator: int

    @classmethod
    def of(cls, values: Sequence[Fraction]) -> "Scaled":
        denominator = math.lcm(*{value.denominator for value in values})
        integers = [value.numerator * (denominator // value.denominator) for value in values]
        return cls(np.array(integers, dtype=object), denominator)

    def fractions(self) -> tuple[Fraction, ...]:
        return tuple(
            Fraction(integer, self.denominator) for integer in self.integers.ravel().tolist()
        )

    def times(self, other: "Scaled") -> "Scaled":
        return Scaled(self.integers * other.integers, self.denominator * other.denominator)

    def over(self, denominator: int) -> Objects:
        """The numerators for a multiple of the denominator."""
        factor = denominator // self.denominator
        return self.integers if factor == 1 else self.integers * factor

    def __abs__(self) -> "Scaled":
        return Scaled(np.abs(self.integers), self.denominator)


def combine(operation: np.ufunc, terms: Sequence[Scaled]) -> Scaled:
    """The entrywise sum (`np.add`) or maximum (`np.maximum`) of the terms."""
    denominator = math.lcm(*(term.denominator for term in terms))
    result = terms[0].over(denominator)
    for term in terms[1:]:
        result = operation(result, term.over(denominator))
    return Scaled(result, denominator)


def group_sums(values: Objects, groups: Indices, count: int) -> Objects:
    sums = np.zeros(count, dtype=object)
    np.add.at(sums, groups, values)
    return sums


def line_sums(matrix: Matrix, values: Objects, axis: int) -> Objects:
    """Sums along an axis, of values that are laid out as the matrix's entries are."""
    if matrix.positions is None:
        return np.asarray(values.sum(axis=axis))
    return group_sums(values, matrix.positions[1 - axis], matrix.shape[1 - axis])


def absolute_sums(matrix: Matrix, axis: int) -> Scaled:
    integers, denominator = matrix.entries.integers
    return Scaled(line_sums(matrix, np.abs(integers), axis), denominator)


def apply(
    matrix: Matrix, vectors: Scaled, *, absolute: bool = False, transposed: bool = False
) -> Scaled:
    """The image of each row of `vectors` under the matrix, its abs, or the transpose of either."""
    entries, denominator = matrix.entries.integers
    if absolute:
        entries = np.abs(entries)
    if matrix.positions is not None:
        targets, sources = matrix.positions[::-1] if transposed else matrix.positions
        size = matrix.shape[transposed]
        images = np.array(
            [group_sums(entries * vector[sources], targets, size) for vector in vectors.integers]
        )
    else:
        images = _dense_product(vectors.integers, entries if transposed else entries.T)
    return Scaled(images, denominator * vectors.denominator)


def _dense_product(left: Objects, right: Objects) -> Objects:
    if len(left) < _FLINT_VECTORS or min(right.shape) < _FLINT_VECTORS:
        return np.asarray(left.dot(right))
    entries = (fmpz_mat(left.tolist()) * fmpz_mat(right.tolist())).entries()
    return np.array(list(map(int, entries)), dtype=object).reshape(len(left), -1)


def dense_rows(matrix: Matrix, rows: Sequence[int]) -> Scaled:
    entries, denominator = matrix.entries.integers
    if matrix.positions is None:
        return Scaled(entries[list(rows)], denominator)
    dense = np.zeros((len(rows), matrix.shape[1]), dtype=object)
    for target, row in zip(dense, rows, strict=True):
        start, stop = np.searchsorted(matrix.positions[0], [row, row + 1])
        target[matrix.positions[1][start:stop]] = entries[start:stop]
    return Scaled(dense, denominator)


def cut(matrix: Matrix, outputs: Sequence[Output]) -> Scaled:
    """A row for each output: row i of the matrix, or row i minus row j."""
    rows = dense_rows(matrix, [i[0] if isinstance(i, tuple) else i for i in outputs])
    for row, output in zip(rows.integers, outputs, strict=True):
        if isinstance(output, tuple):
            row -= dense_rows(matrix, output[1:]).integers[0]
    return rows


def split_last_map(net: Network) -> tuple[tuple[Node, ...], Affine]:
    """The nodes before the last affine map, and that map: the identity if the net ends in none."""
    last, size = net.nodes[-1], net.output_size
    if isinstance(last, Affine):
        return net.nodes[:-1], last
    identity = Matrix.from_selection(np.arange(size), size)
    return net.nodes, Affine((len(net.nodes) - 1,), (identity,), RationalArray.of(np.zeros(size)))


def per_unit(node: Activation, measure: Callable[[PiecewiseLinear], Fraction]) -> Scaled:
    """The measure of each unit's function, or one entry if the units share a function."""
    values, denominator = Scaled.of([measure(function) for function, _ in node.groups])
    if len(values) == 1:
        return Scaled(values, denominator)
    spread = np.empty(len(node.functions), dtype=object)
    for value, (_, units) in zip(values, node.groups, strict=True):
        spread[units] = value
    return Scaled(spread, denominator)


def steepest(node: Activation) -> Fraction:
    if node.is_relu:
        return Fraction(1)
    return max(function.lipschitz_constant() for function, _ in node.groups)


def dual_norm_power(row: Objects, denominator: int, p: float) -> Fraction:
    """The norm of a row as a map from the p-norm; for p = 2, its square."""
    if p == 2:
        return Fraction(row.dot(row), denominator**2)
    return Fraction((max if p == 1 else sum)(map(abs, row)), denominator)
