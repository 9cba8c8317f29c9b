"""A network along a line, in exact arithmetic."""

import math
from contextlib import suppress

import numpy as np

from ivtheory._support import IVTheoryError, Progress, require_integer
from ivtheory.algebra import Interval, IntervalLike, PiecewiseLinear, clamp, to_interval
from ivtheory.linalg import RationalArray
from ivtheory.networks import (
    Network,
    as_vector,
    product_count,
    relu_layers,
    require_network,
    walk,
)
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction.exact._dense_chain import Declined, restrict_dense_chain
from ivtheory.restriction.exact._kinks import START, Changes, KnotTable, Layer, without_empty_kinks
from ivtheory.restriction.exact._rules import LineRules
from ivtheory.restriction.exact._tiny import restrict_tiny
from ivtheory.restriction.exact._wide_layers import restrict_end, split_at_wide_layer


def restrict(
    net: Network,
    point: object,
    direction: object,
    *,
    interval: IntervalLike = None,
    max_pieces: int = MAX_PIECES,
) -> tuple[PiecewiseLinear, ...]:
    """The exact function h(t) = net(point + t * direction), for each output.

    The direction is not normalised. Outside `interval`, h continues by constants: that keeps
    I(h'), but for V(h') pass the same interval to `total_variation`. A layer with more than
    `max_pieces` pieces raises `LimitError`.
    """
    return restrict_within(math.inf, net, point, direction, interval, max_pieces)


def restrict_within(
    max_work: float,
    net: Network,
    point: object,
    direction: object,
    interval: IntervalLike,
    max_pieces: int,
    progress: Progress = lambda done, total: None,
) -> tuple[PiecewiseLinear, ...]:
    """As `restrict`, but raises `TooMuchWork` once it expects to pass `max_work`."""
    if require_integer(max_pieces, "max_pieces", least=1) >= MAX_PIECES and max_work == math.inf:
        with suppress(Declined):
            return restrict_tiny(net, checked_line(net, point, direction), to_interval(interval))
    inputs, table = _start(net, point, direction, interval, max_pieces)
    if (chain := relu_layers(net)) is not None:
        with suppress(Declined):
            return restrict_dense_chain(chain, inputs, table, max_pieces, max_work, progress)
    rules = LineRules(table, max_pieces, max_work, product_count(net.nodes))
    nodes, end = split_at_wide_layer(net.nodes)
    for done, layer in enumerate(walk(nodes, rules, inputs)):
        # The end, if there is one, takes most of the time.
        progress(0 if end else done, len(nodes))
        output = layer
    functions = output.functions(table)
    return restrict_end(end, functions, max_pieces, progress) if end else functions


def trace(
    net: Network,
    point: object,
    direction: object,
    *,
    interval: IntervalLike = None,
    max_pieces: int = MAX_PIECES,
) -> tuple[tuple[PiecewiseLinear, ...], ...]:
    """As `restrict`, for every unit of every node: `trace(...)[node][unit]`."""
    inputs, table = _start(net, point, direction, interval, max_pieces)
    layers = walk(net.nodes, LineRules(table, max_pieces), inputs)
    return tuple(layer.functions(table) for layer in layers)


def checked_line(net: Network, point: object, direction: object) -> RationalArray:
    """The point above the direction."""
    size = require_network(net).input_size
    start, step = as_vector(point, size, "point"), as_vector(direction, size, "direction")
    if not step.nonzero().any():
        raise IVTheoryError("the direction is zero, so it gives no line")
    if start.is_float and step.is_float:
        return RationalArray(np.stack([start.floats, step.floats]))
    return RationalArray.of(np.stack([start.fractions(), step.fractions()]))


def _start(
    net: Network, point: object, direction: object, interval: IntervalLike, max_pieces: int
) -> tuple[Layer, KnotTable]:
    line, table = checked_line(net, point, direction), KnotTable()
    require_integer(max_pieces, "max_pieces", least=1)
    return _input_layer(line, to_interval(interval), table), table


def _input_layer(line: RationalArray, interval: Interval, table: KnotTable) -> Layer:
    """The inputs as point + clamp(t) * direction, which continues every unit by constants."""
    clock = clamp(interval)._pieces
    knots = np.append(START, table.add(clock.knots))
    clock_steps = np.diff(np.array([clock.slopes, clock.offsets], dtype=object), prepend=0)
    ticks, clock_denominator = RationalArray.of(clock_steps).integers
    (point, direction), denominator = line.integers
    steps = ticks[:, None, :] * direction[None, :, None]
    steps[1, :, 0] += point * clock_denominator
    size = len(point)
    changes = Changes(
        np.repeat(np.arange(size), len(knots)), np.tile(knots, size), steps.reshape(2, -1)
    )
    return Layer(size, without_empty_kinks(changes), denominator * clock_denominator)
