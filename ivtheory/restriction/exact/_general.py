"""The exact engine for any network: each node in turn, as the changes of its units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory._support import Progress
from ivtheory.algebra import Interval, clamp
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, Node, product_count, walk
from ivtheory.restriction._job import Functions, Job
from ivtheory.restriction.exact._engine import ExactEngine, Line
from ivtheory.restriction.exact._kinks import START, Changes, KnotTable, Layer, without_empty_kinks
from ivtheory.restriction.exact._rules import LineRules


@dataclass
class General(ExactEngine):
    max_work: float = math.inf

    def takes(self, job: Job) -> bool:
        return True

    def follow(self, net: Network, line: Line, job: Job) -> Sequence[Functions]:
        return self._through(net.nodes, net, line, job, job.progress)

    def _through(
        self, nodes: Sequence[Node], net: Network, line: Line, job: Job, progress: Progress
    ) -> list[Functions]:
        """`nodes` are the first of the net's."""
        table, found = KnotTable(), []
        rules = LineRules(table, job.max_pieces, self.max_work, product_count(net.nodes))
        for done, layer in enumerate(walk(nodes, rules, input_layer(line, job.interval, table))):
            progress(done, len(nodes))
            if job.per_node or done == len(nodes) - 1:
                found.append(layer.functions(table))
        return found


def input_layer(line: Line, interval: Interval, table: KnotTable) -> Layer:
    """The inputs as point + clamp(t) * direction, which continues every unit by constants."""
    clock = clamp(interval)._pieces
    knots = np.append(START, table.add(clock.knots))
    clock_steps = np.diff(np.array([clock.slopes, clock.offsets], dtype=object), prepend=0)
    ticks, clock_denominator = RationalArray.of(clock_steps).integers
    ((point,), below_point), ((direction,), below_direction) = (row.integers for row in line)
    denominator = math.lcm(below_point, below_direction)
    steps = ticks[:, None, :] * (direction * (denominator // below_direction))[None, :, None]
    steps[1, :, 0] += point * (clock_denominator * denominator // below_point)
    size = len(point)
    changes = Changes(
        np.repeat(np.arange(size), len(knots)), np.tile(knots, size), steps.reshape(2, -1)
    )
    return Layer(size, without_empty_kinks(changes), denominator * clock_denominator)
