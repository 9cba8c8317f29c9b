"""A quicker exact path for tiny chains, such as a search checks by the thousand.

It keeps a function for each unit. The general engine's arrays cost more to set up than that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from typing import NoReturn

import numpy as np

from ivtheory.algebra import PiecewiseLinear, affine, clamp, weighted_sum
from ivtheory.networks import Activation, Affine, Network, Sort, walk_to_output
from ivtheory.restriction._job import Functions, Job
from ivtheory.restriction.exact._engine import Declined, ExactEngine, Line

_Units = list[PiecewiseLinear]


@dataclass
class Tiny(ExactEngine):
    """It is its own table of rules for `walk`."""

    most_pieces: int

    def takes(self, job: Job) -> bool:
        return not job.per_node

    def follow(self, net: Network, line: Line, job: Job) -> Sequence[Functions]:
        (point,), (direction,) = (row.fractions() for row in line)
        inputs = list(map(affine, direction, point))
        if job.interval != (-math.inf, math.inf):
            clock = clamp(job.interval)
            inputs = [each.compose(clock) for each in inputs]
        return [tuple(walk_to_output(net.nodes, self, inputs))]

    def affine(self, node: Affine, operands: Sequence[_Units]) -> _Units:
        blocks = [weight.rows(range(len(node.bias))) for weight in node.weights]
        units, common = list(chain(*operands)), math.lcm(*(x.denominator for x in blocks))
        rows = np.hstack([x.integers * (common // x.denominator) for x in blocks]).tolist()
        return [
            weighted_sum(zip(row, units, strict=True), common, bias)
            for row, bias in zip(rows, node.bias.fractions(), strict=True)
        ]

    def activation(self, node: Activation, operand: _Units) -> _Units:
        return [g.compose(self._few(f)) for f, g in zip(operand, cycle(node.functions))]

    def sort(self, node: Sort, operand: _Units) -> _Units:
        if node.groups.shape[1] != 2:
            raise Declined
        units = operand.copy()
        for first, second in node.groups:
            excess = self._few(units[second] - units[first]).relu()
            units[first], units[second] = units[first] + excess, units[second] - excess
        return units

    def maximum(self, *_: object) -> NoReturn:
        raise Declined

    pool = maximum

    def _few(self, f: PiecewiseLinear) -> PiecewiseLinear:
        if len(f._pieces.slopes) > self.most_pieces:
            raise Declined
        return f
