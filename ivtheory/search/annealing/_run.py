"""One run: a population of nets of one shape, cooled from hot to cold."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas import Batch, Condition, Family, Population, Start, is_outside
from ivtheory.linalg import Indices

# A run cools slowly while its nets choose their shape, and ends with a quench that tunes them.
# A temperature is a share of how far the best net has risen above a typical random one.
_STAGES, _LOG_TEMPERATURES = np.array([0, 0.85, 1]), np.log([0.015, 0.001, 0.00002])
_STEPS_BETWEEN_SELECTIONS = 10
_STEPS_PER_GROWTH, _CASES_PER_GROWTH = 1000, 64
_LOSS_IN_ROUNDING = 1e-6
_ORDINARY, _LEAST_GAIN = 2.0**30, 1e-6
_UNMET = -1e290
"""Times a case's shortfall, it ranks those outside the hypotheses, under all that have a value."""


class Objective(NamedTuple):
    """What to climb. Rounding may lower a score freely as long as it stays over `enough`."""

    family: Family
    score: Callable[[Batch], Floats]
    enough: float = math.inf
    hypotheses: tuple[Condition, ...] = ()

    def scores(self, population: Population, *, quick: bool, compiled: bool = False) -> Floats:
        """A case with no score gets -inf."""
        batch = self.family.batch(population, quick=quick, compiled=compiled)
        found = self.score(batch)
        if self.hypotheses:
            shortfall = batch.shortfall(self.hypotheses)
            found = np.where(shortfall > 0, _UNMET * shortfall, found)
        return np.where(np.isfinite(found), found, -np.inf)


def _is_unmet(scores: Floats | float) -> Any:
    return (scores < _UNMET * 1e-30) & (scores > -np.inf)


class Run:
    """It cools over `length` nets, which may be changed between calls of `advance`."""

    def __init__(
        self, objective: Objective, start: Start, length: int, random: np.random.Generator
    ) -> None:
        self.objective, self.start, self.length, self._random = objective, start, length, random
        self._family, self._quick = objective.family, not start.has_ties
        self.compiled = False
        self.tried = self.met = self._steps = 0
        self.first_score = self.best_score = -math.inf
        self._best: list[Floats] = []
        self._cases: list[Floats] = []
        self._scores = np.zeros(0)
        self._typical = self._selected_at = 0.0

    def advance(self, steps: float, seconds: float) -> None:
        deadline, last = time.monotonic() + seconds, self._steps + steps
        with np.errstate(all="ignore"):
            while self.tried < self.length and self._steps < last:
                self._step() if self.tried else self._draw()
                self.tried += len(self._scores)
                self._steps += 1
                leader = self._scores.argmax()
                if self._scores[leader] > self.best_score:
                    if _is_unmet(self._typical) and not _is_unmet(self._scores[leader]):
                        self._typical = float(self._scores[leader] - abs(self._scores[leader]))
                    self.best_score = float(self._scores[leader])
                    self._best = [array[leader].copy() for array in self._cases]
                if time.monotonic() > deadline:
                    return

    @property
    def example(self) -> list[Floats]:
        """A case of the size that it tries."""
        return self._best or [array[0] for array in self._cases]

    @property
    def has_value(self) -> bool:
        return bool(self._best) and not _is_unmet(self.best_score)

    def rounded_best(self) -> list[Floats]:
        """The simplest case near the best one that keeps its score."""
        best = self._best
        with np.errstate(all="ignore"):
            candidates = self._family.roundings(best)
            scores = self.objective.scores(candidates, quick=False)
        needed = self.best_score - _LOSS_IN_ROUNDING * abs(self.best_score)
        keeps = scores > self.objective.enough
        if self.best_score <= self.objective.enough:
            keeps |= scores >= needed
        return [array[keeps.argmax()] for array in candidates] if keeps.any() else best

    @property
    def _temperature(self) -> float:
        logarithm = np.interp(self.tried / self.length, _STAGES, _LOG_TEMPERATURES)
        return self.start.heat * math.exp(logarithm)

    def _draw(self) -> None:
        start = self.start
        # Much of a step's cost is the same for any population, so a long run has a larger one. It
        # still gets more steps than a short run, as more cases do not make up for too few of those.
        growth = math.isqrt(self.length // (start.population * _STEPS_PER_GROWTH))
        growth = min(growth, start.population // _CASES_PER_GROWTH)
        count = min(start.population * max(growth, 1), self.length)
        self._cases = self._family.draw(start, self._random, count)
        self._scores = self._scored(self._cases)
        scored = self._scores[np.isfinite(self._scores)]
        scored = scored if _is_unmet(scored).all() else scored[~_is_unmet(scored)]
        self._typical = float(np.quantile(scored, 0.25)) if len(scored) else 0.0
        self.first_score, self._selected_at = float(self._scores.max()), self._temperature

    def _step(self) -> None:
        if self.length - self.tried < len(self._scores):
            self._keep(np.argsort(-self._scores)[: self.length - self.tried])
        temperature, random = self._temperature, self._random
        height = abs(self.best_score - self._typical) if self._best else 0.0
        changed = self._family.moved(self.start, self._cases, random, math.sqrt(temperature))
        scores = self._scored(changed)
        slack = temperature * height * random.standard_exponential(len(scores))
        accepted = scores >= self._scores - slack
        pairs = [
            (old, new) for old, new in zip(self._cases, changed, strict=True) if new is not old
        ]
        # Many scores ignore scale, which would then drift until floats could tell nothing.
        for _, new in pairs:
            if (is_extreme := is_outside(new, _ORDINARY)).any():
                accepted &= ~is_extreme | (scores > self._scores + _LEAST_GAIN * np.abs(scores))
        np.copyto(self._scores, scores, where=accepted)
        for old, new in pairs:
            np.copyto(old.T, new.T, where=accepted)
        if height and self._steps % _STEPS_BETWEEN_SELECTIONS == 0:
            self._select(max(1 / temperature - 1 / self._selected_at, 1) / height)
            self._selected_at = temperature

    def _scored(self, cases: Population) -> Floats:
        scores = self.objective.scores(cases, quick=self._quick, compiled=self.compiled)
        unmet = np.count_nonzero(_is_unmet(scores)) if self.objective.hypotheses else 0
        self.met += len(scores) - int(unmet)
        return scores

    def _select(self, pressure: float) -> None:
        """Copy and drop nets, so that the population is as it would be after cooling slowly."""
        shares = np.cumsum(np.exp(pressure * (self._scores - self._scores.max())))
        if shares[-1] > 0:
            marks = (np.arange(len(shares)) + self._random.random()) / len(shares)
            self._keep(np.searchsorted(shares / shares[-1], marks))

    def _keep(self, nets: Indices) -> None:
        self._cases = [array.T.take(nets, axis=-1).T for array in self._cases]
        self._scores = self._scores[nets]
