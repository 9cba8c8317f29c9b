"""A quicker exact path for tiny chains, such as a search checks by the thousand.

It keeps a function for each unit. The general engine's arrays cost more to set up than that.
"""

from collections.abc import Sequence
from itertools import chain, cycle
from typing import NoReturn

from ivtheory.algebra import Interval, PiecewiseLinear, affine, clamp
from ivtheory.linalg import RationalArray
from ivtheory.networks import (
    Activation,
    Affine,
    Network,
    Sort,
    product_count,
    walk_to_output,
)
from ivtheory.restriction.exact._dense_chain import Declined

_MOST_UNITS, _MOST_WEIGHTS, _MOST_PIECES = 100, 80, 64

_Units = list[PiecewiseLinear]


def restrict_tiny(
    net: Network, line: RationalArray, interval: Interval
) -> tuple[PiecewiseLinear, ...]:
    """`line` is the point above the direction."""
    if sum(net.sizes) > _MOST_UNITS:
        raise Declined
    nodes = net.nodes
    if product_count(nodes) > _MOST_WEIGHTS:
        raise Declined
    clock = clamp(interval)
    inputs = [affine(step, start).compose(clock) for start, step in line.fractions().T]
    return tuple(walk_to_output(nodes, _TinyRules(), inputs))


class _TinyRules:
    def affine(self, node: Affine, operands: Sequence[_Units]) -> _Units:
        units, blocks = list(chain(*operands)), [weight.fractions() for weight in node.weights]
        return [
            sum((f * w for w, f in zip(chain(*rows), units, strict=True) if w), affine(0, bias))
            for bias, *rows in zip(node.bias.fractions(), *blocks, strict=True)
        ]

    def activation(self, node: Activation, operand: _Units) -> _Units:
        return [g.compose(_few(f)) for f, g in zip(operand, cycle(node.functions))]

    def sort(self, node: Sort, operand: _Units) -> _Units:
        if node.groups.shape[1] != 2:
            raise Declined
        units = operand.copy()
        for first, second in node.groups:
            excess = _few(units[second] - units[first]).relu()
            units[first], units[second] = units[first] + excess, units[second] - excess
        return units

    def maximum(self, *_: object) -> NoReturn:
        raise Declined

    pool = maximum


def _few(f: PiecewiseLinear) -> PiecewiseLinear:
    if len(f._pieces.slopes) > _MOST_PIECES:
        raise Declined
    return f
