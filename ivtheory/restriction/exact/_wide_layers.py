"""The end of a network, from a wide layer with one weight in each row, as learned indexes have.

Along a line, such a layer repeats every kink of a unit for each of that unit's readers. So its
units are kept as functions of the units that they read, and meet the line only when they must.

After a wide layer with one weight in each row, as a learned index has, the limit on pieces applies
to each unit alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle
from typing import NoReturn

from ivtheory._support import Progress
from ivtheory.algebra import IDENTITY, PiecewiseLinear, affine
from ivtheory.networks import Activation, Affine, Input, Network, Node, walk_to_output
from ivtheory.restriction._job import Functions, Job
from ivtheory.restriction._limits import check_size
from ivtheory.restriction.exact._engine import Line
from ivtheory.restriction.exact._general import General

_LINE = -1

_Unit = dict[int, PiecewiseLinear]
"""The sum of these functions of the sources, where the source `_LINE` is t itself."""


@dataclass
class WideEnd(General):
    start: int = 1
    """The wide layer. The nodes before it go through the general engine."""

    def takes(self, job: Job) -> bool:
        nodes = job.network(0).nodes
        is_chain = all(
            isinstance(node, Affine | Activation) and node.parents == (index - 1,)
            for index, node in enumerate(nodes[self.start :], self.start)
        )
        return is_chain and self.start < len(nodes) and not job.per_node

    def follow(self, net: Network, line: Line, job: Job) -> Sequence[Functions]:
        (sources,) = self._through(net.nodes[: self.start], net, line, job, lambda *_: None)
        end = [Input(len(sources)), *map(_reading, net.nodes[self.start :], count())]
        rules = _SourceRules(sources, job.max_pieces, job.progress)
        outputs = walk_to_output(end, rules, [{index: IDENTITY} for index in range(len(sources))])
        return [tuple(map(rules.along_line, outputs))]


def _reading(node: Node, parent: int) -> Node:
    assert isinstance(node, Affine | Activation)
    return (
        replace(node, parents=(parent,))
        if isinstance(node, Affine)
        else replace(node, parent=parent)
    )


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
