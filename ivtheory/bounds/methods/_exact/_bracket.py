"""The search, between the steepest chord and the least of the other methods' bounds."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.bounds._chord import Bracket, Chord
from ivtheory.bounds._clock import Clock, OutOfTime
from ivtheory.bounds._problem import ALL, Problem, require_narrow
from ivtheory.bounds._slope import steepest_chord
from ivtheory.bounds.methods._atomic import timely_atomic
from ivtheory.bounds.methods._exact._search import Search
from ivtheory.linalg import Bound
from ivtheory.networks import product_count

MAX_INPUTS = 1024

_CELLS_BEFORE_HELP = 4000
# For each weight: bounds on the rounding of floats, and the exact check of a chord.
_SETUP_COST = 4000
_UNFINISHED = ("exact ran out of time, so it gives a bracket around the constant",)

_Method = Callable[[Problem, Clock], Sequence[Bound]]


def exact(problem: Problem, clock: Clock, *, others: Sequence[_Method]) -> Iterator[Bracket]:
    if problem.net.input_size > MAX_INPUTS:
        raise LimitError(
            f"the network has {problem.net.input_size:,} inputs, but exact takes at most "
            f"{MAX_INPUTS:,}"
        )
    _, last = problem.chain
    if ALL in problem.outputs:
        require_narrow(last.shape[0])
    ceilings = timely_atomic(problem, clock)
    for index, (single, ceiling) in enumerate(zip(problem.singles(), ceilings, strict=True)):
        yield _bracket(single, ceiling.value, clock.share(len(problem.outputs) - index), others)


def steepened(problem: Problem, chord: Chord, clock: Clock) -> Chord:
    """This chord or a steeper one, for a problem with one output and an input that can vary."""
    search = Search(problem)
    search.offer(chord)
    search.run(clock, math.inf)
    return search.chord


def _bracket(problem: Problem, value: Fraction, clock: Clock, others: Sequence[_Method]) -> Bracket:
    centre, halves = problem.frame
    flat = Chord(Fraction(), centre, centre.copy())
    if not value or not halves.any():
        return Bracket(Fraction(), Fraction(), chord=flat)
    if not clock.allows(_SETUP_COST * product_count(problem.net.nodes)):
        return Bracket(value, Fraction(), _UNFINISHED, chord=flat)
    search = Search(problem)
    search.run(clock.share(8), value, _CELLS_BEFORE_HELP)
    if not search.is_settled and search.chord.slope < value:
        part = clock.share(2)
        for method in others:
            with suppress(IVTheoryError, OutOfTime):
                part.check()
                value = min(value, method(problem, part.interrupting())[0].value)
        search.offer(steepest_chord(problem, 0, clock, effort=1))
        search.run(clock, value)
    if search.ceiling is not None:
        value = min(value, search.ceiling)
    is_open = not search.is_settled and value > search.chord.slope
    return Bracket(value, search.chord.slope, _UNFINISHED * is_open, chord=search.chord)
