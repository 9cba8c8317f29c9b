"""A network along a line, as exact functions."""

import math
from collections.abc import Sequence

from ivtheory._support import Progress, require_integer
from ivtheory.algebra import IntervalLike, PiecewiseLinear, to_interval
from ivtheory.networks import Network
from ivtheory.restriction._choice import settle
from ivtheory.restriction._job import Functions, Job
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._lines import one_line


class TooMuchWork(Exception):
    """Exact arithmetic would take longer than the caller cares to wait."""


class FunctionsJob(Job):
    """Of one line."""

    def record_functions(self, line: int, nodes: Sequence[Functions]) -> None:
        self.nodes = tuple(nodes)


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
    job = _job(net, point, direction, interval, max_pieces)
    job.max_work, job.progress = max_work, progress
    settle(job)
    if job.is_open[0]:
        raise TooMuchWork
    return job.nodes[-1]


def trace(
    net: Network,
    point: object,
    direction: object,
    *,
    interval: IntervalLike = None,
    max_pieces: int = MAX_PIECES,
) -> tuple[tuple[PiecewiseLinear, ...], ...]:
    """As `restrict`, for every unit of every node: `trace(...)[node][unit]`."""
    job = _job(net, point, direction, interval, max_pieces)
    job.per_node = True
    settle(job)
    return job.nodes


def _job(
    net: Network, point: object, direction: object, interval: IntervalLike, max_pieces: int
) -> FunctionsJob:
    line, ends = one_line(net, point, direction), to_interval(interval)
    return FunctionsJob(net, *line, ends, require_integer(max_pieces, "max_pieces", least=1))
