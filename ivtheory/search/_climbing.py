"""Climbing from cases toward one that breaks the claim."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

from ivtheory.search._moves import Mover
from ivtheory.search._tape import Draw
from ivtheory.search._trials import Trial

Attempt: TypeAlias = Callable[[Draw], Trial | None]
"""Tries a case. It ends the climb, by raising, when the caller has what it needs."""

# Heights are logarithms, so these are shares of the ratio.
_HEATS = (0.004, 0.01, 0.03)
_GOOD_STEP = 0.02
_LEAST_GAIN = 0.005
_PROMISE = 0.3

FIRST_LAP = 25


class _Climber:
    def __init__(self, start: Trial, aim: int) -> None:
        self.best, self.aim = start, aim
        self.gain = 0.0
        self._trial = start
        self._way = deque([start.tape], maxlen=12)

    def climb(self, steps: int, mover: Mover, attempt: Attempt) -> None:
        """Anneal: go up, level or a little down, and less far down as the steps run out."""
        before = record = self.best.height(self.aim)
        here, random = self._trial.height(self.aim), mover.random
        heat = random.choice(_HEATS)
        for step in range(steps):
            guide, kind = mover.move(self._trial.tape, random.choice(self._way))
            trial = attempt(guide)
            there = -math.inf if trial is None else trial.height(self.aim)
            rise = _rise(here, there)
            mover.reward(kind, min(max(rise, 0) / _GOOD_STEP, 1))
            if trial is not None and rise >= -heat * (1 - step / steps) * random.expovariate(1):
                self._way.append(self._trial.tape)
                self._trial, here = trial, there
                if here > record:
                    self.best, record = trial, here
        self.gain = _rise(before, record)


def _rise(start: float, end: float) -> float:
    return 0 if start == end else end - start


def race(
    starts: Iterable[Trial], aim: int, mover: Mover, attempt: Attempt, steps: int = FIRST_LAP
) -> Trial | None:
    """Climb on comparison number `aim` from each start. Returns the best of the last one left.

    After each lap the more promising half goes on, for twice as long. A climber that has stopped
    gaining drops out however high it is, as many claims are tight on trivial cases.
    """
    climbers, winner = [_Climber(start, aim) for start in starts], None
    while climbers:
        for climber in climbers:
            climber.climb(steps, mover, attempt)
        climbers.sort(key=lambda climber: -climber.best.height(aim) - min(climber.gain, _PROMISE))
        winner = climbers[0].best
        climbers = [climber for climber in climbers if climber.gain > _LEAST_GAIN]
        climbers, steps = climbers[: (len(climbers) + 1) // 2], 2 * steps
    return winner
