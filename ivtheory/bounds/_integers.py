"""The last map of a network, cut to the rows that the outputs need."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ivtheory.bounds._problem import Output
from ivtheory.linalg import LinearMap, Matrix, Objects, RationalArray, Scaled
from ivtheory.networks import Activation, Affine, Network, Node


def cut(matrix: LinearMap, outputs: Sequence[Output]) -> Scaled:
    """A row for each output: row i of the matrix, or row i minus row j."""
    rows = matrix.rows([i[0] if isinstance(i, tuple) else i for i in outputs])
    for row, output in zip(rows.integers, outputs, strict=True):
        if isinstance(output, tuple):
            row -= matrix.rows(output[1:]).integers[0]
    return rows


def split_last_map(net: Network) -> tuple[tuple[Node, ...], Affine]:
    """The nodes before the last affine map, and that map: the identity if the net ends in none."""
    last, size = net.nodes[-1], net.output_size
    if isinstance(last, Affine):
        return net.nodes[:-1], last
    identity = Matrix.from_selection(np.arange(size), size)
    return net.nodes, Affine((len(net.nodes) - 1,), (identity,), RationalArray.of(np.zeros(size)))


def steepest(node: Activation) -> Fraction:
    if node.is_relu:
        return Fraction(1)
    return max(function.lipschitz_constant() for function, _ in node.groups)


def dual_norm_power(row: Objects, denominator: int, p: float) -> Fraction:
    """The norm of a row as a map from the p-norm; for p = 2, its square."""
    if p == 2:
        return Fraction(row.dot(row), denominator**2)
    return Fraction((max if p == 1 else sum)(map(abs, row)), denominator)
