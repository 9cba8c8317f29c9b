"""The end of a network, from a wide layer with one weight in each row, as learned indexes have.

Along a line, such a layer repeats every kink of a unit for each of that unit's readers. So its
units are kept as functions of the units that they read, and meet the line only when they must.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import NoReturn

from ivtheory._support import Progress
from ivtheory.algebra import IDENTITY, PiecewiseLinear, affine
from ivtheory.networks import Activation, Affine, Input, Node, walk_to_output
from ivtheory.restriction._limits import check_size

_LEAST_WIDTH = 4096
_LEAST_WIDENING = 8
_MOST_PRODUCTS_PER_UNIT = 3
_LINE = -1

_Unit = dict[int, PiecewiseLinear]
"""The sum of these functions of the sources, where the source `_LINE` is t itself."""


def split_at_wide_layer(nodes: Sequence[Node]) -> tuple[Sequence[Node], list[Node]]:
    """The nodes before such an end, and the end as a chain of its own, which may be empty."""
    products = 0
    for index in range(len(nodes) - 1, 1, -1):
        node = nodes[index]
        if not isinstance(node, Affine | Activation) or node.parents != (index - 1,):
            break
        if isinstance(node, Affine):
            (height, width), products = node.weights[0].shape, products + node.weights[0].products
            is_wide = height >= max(_LEAST_WIDTH, _LEAST_WIDENING * width)
            if (
                is_wide
                and node.weights[0].fan_in == 1
                and products <= _MOST_PRODUCTS_PER_UNIT * height
            ):
                return nodes[:index], [
                    Input(width),
                    *map(_reading, nodes[index:], range(len(nodes))),
                ]
    return nodes, []


def _reading(node: Node, parent: int) -> Node:
    assert isinstance(node, Affine | Activation)
    return (
        replace(node, parents=(parent,))
        if isinstance(node, Affine)
        else replace(node, parent=parent)
    )


def restrict_end(
    nodes: Sequence[Node], sources: Sequence[PiecewiseLinear], max_pieces: int, progress: Progress
) -> tuple[PiecewiseLinear, ...]:
    rules = _SourceRules(sources, max_pieces, progress)
    outputs = walk_to_output(nodes, rules, [{index: IDENTITY} for index in range(len(sources))])
    return tuple(map(rules.along_line, outputs))


class _SourceRules:
    def __init__(
        self, sources: Sequence[PiecewiseLinear], max_pieces: int, progress: Progress
    ) -> None:
        self._sources, self._max_pieces, self._progress = [*sources, IDENTITY], max_pieces, progress
        self._met: set[int] = set()

    def affine(self, node: Affine, operands: Sequence[list[_Unit]]) -> list[_Unit]:
        units: list[_Unit] = [defaultdict(lambda: affine(0, 0)) for _ in range(len(node.bias))]
        rows, columns, weights = node.weights[0].triplets()
        for row, column, weight in zip(rows, columns, weights.fractions(), strict=True):
            for source, function in operands[0][column].items():
                units[row][source] += function * weight
        for unit, bias in zip(units, node.bias.fractions(), strict=True):
            unit[next(iter(unit), _LINE)] += bias
        return units

    def activation(self, node: Activation, operand: list[_Unit]) -> list[_Unit]:
        units = (unit if len(unit) == 1 else {_LINE: self.along_line(unit)} for unit in operand)
        return [
            {source: self._checked(outer.compose(inner)) for source, inner in unit.items()}
            for outer, unit in zip(cycle(node.functions), units)
        ]

    def along_line(self, unit: _Unit) -> PiecewiseLinear:
        self._met.update(unit)
        self._progress(len(self._met), len(self._sources))
        terms = (function.compose(self._sources[source]) for source, function in unit.items())
        return self._checked(sum(map(self._checked, terms), affine(0, 0)))

    def _checked(self, function: PiecewiseLinear) -> PiecewiseLinear:
        check_size(len(function._pieces.slopes), 0, self._max_pieces)
        return function

    def maximum(self, *_: object) -> NoReturn:
        raise AssertionError("the end is a chain of affine maps and activations")

    pool = sort = maximum
