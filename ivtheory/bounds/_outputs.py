"""The last map of a network, cut to the rows that the outputs need."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ivtheory.bounds._problem import Output
from ivtheory.linalg import LinearMap, Objects, Scaled, identity, zeros
from ivtheory.networks import Affine, Network, Node


class Seminorm(NamedTuple):
    """A method's bound for any row w cut from `last`: `factor` times a norm of abs(w) @ `spread`.

    The norm is dual to the p-norm. No `spread` stands for the identity.
    """

    last: LinearMap
    spread: Scaled | None
    factor: Fraction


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
    return net.nodes, Affine((len(net.nodes) - 1,), (identity(size),), zeros(size))


def dual_norm_power(row: Objects, denominator: int, p: float) -> Fraction:
    """The norm of a row as a map from the p-norm; for p = 2, its square."""
    if p == 2:
        return Fraction(row.dot(row), denominator**2)
    return Fraction((max if p == 1 else sum)(map(abs, row)), denominator)
