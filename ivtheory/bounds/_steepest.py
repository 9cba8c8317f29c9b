"""The steepest chord that can be found, which bounds a Lipschitz constant from below."""

import math
from collections.abc import Iterable

from ivtheory._support import Progress, require_integer
from ivtheory.algebra import Number
from ivtheory.bounds._chord import Chord
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._problem import Output, Problem
from ivtheory.bounds._slope import steepest_chord
from ivtheory.bounds.methods import steepened
from ivtheory.networks import Network

_MOST_SEARCHED_UNITS = 256


def steepest_slope(
    net: Network,
    *,
    p: float = math.inf,
    output: Output | None = None,
    box: object = None,
    seed: int = 0,
    seconds: Number | None = None,
) -> Chord:
    """The steepest chord found, in the box or anywhere. No Lipschitz constant is below its slope.

    The search has a fixed length, so a seed fixes its result. With `seconds` it goes on that long,
    and on a small network it turns to the search of `exact`, which ends if it finds the steepest.
    """
    problem, clock = Problem.of(net, p, [output], box), _clock(seconds, None)
    require_integer(seed, "seed", least=0)
    if clock.end == math.inf:
        return steepest_chord(problem, seed, clock, effort=1)
    if sum(net.sizes) > _MOST_SEARCHED_UNITS or not problem.frame[1].any():
        return steepest_chord(problem, seed, clock, effort=math.inf)
    return steepened(problem, steepest_chord(problem, seed, clock.share(4), effort=math.inf), clock)


def steepest_slopes(
    net: Network,
    outputs: Iterable[Output | None],
    *,
    p: float = math.inf,
    box: object = None,
    seed: int = 0,
    seconds: Number | None = None,
    progress: Progress | None = None,
) -> tuple[Chord, ...]:
    """`steepest_slope` for each output. They share the effort. `seconds` only limits it."""
    problem, chords = Problem.of(net, p, outputs, box), []
    require_integer(seed, "seed", least=0)
    clock, count = _clock(seconds, progress), len(problem.outputs)
    for index, single in enumerate(problem.singles()):
        chords.append(steepest_chord(single, seed, clock.share(count - index), effort=1 / count))
        if seconds is None:
            clock.report(index + 1, count)
    return tuple(chords)


def _clock(seconds: Number | None, progress: Progress | None) -> Clock:
    return Clock.of(math.inf if seconds is None else seconds, progress)
