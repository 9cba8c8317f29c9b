"""One run: a population of nets of one shape, cooled from hot to cold."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas import Batch, Family, Population, Start
from ivtheory.linalg import Indices

# A run cools slowly while its nets choose their shape, and ends with a quench that tunes them.
# A temperature is a share of how far the best net has risen above a typical random one.
_STAGES, _TEMPERATURES = (0, 0.85, 1), (0.015, 0.001, 0.00002)
_STEPS_BETWEEN_SELECTIONS = 10
_LOSS_IN_ROUNDING = 1e-6


class Objective(NamedTuple):
    """What to climb. Rounding may lower a score freely as long as it stays over `enough`."""

    family: Family
    score: Callable[[Batch], Floats]
    enough: float = math.inf

    def scores(self, population: Population, *, quick: bool) -> Floats:
        """A case with no score gets -inf."""
        found = self.score(self.family.batch(population, quick=quick))
        return np.where(np.isfinite(found), found, -np.inf)


class Run:
    """It cools over `length` nets, which may be changed between calls of `advance`."""

    def __init__(
        self, objective: Objective, start: Start, length: int, random: np.random.Generator
    ) -> None:
        self.objective, self.start, self.length, self._random = objective, start, length, random
        self._family, self._quick = objective.family, not start.has_ties
        self.tried = self._steps = 0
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
                    self.best_score = float(self._scores[leader])
                    self._best = [array[leader].copy() for array in self._cases]
                if time.monotonic() > deadline:
                    return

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
        logarithm = np.interp(self.tried / self.length, _STAGES, np.log(_TEMPERATURES))
        return self.start.heat * math.exp(logarithm)

    def _draw(self) -> None:
        start = self.start
        count = min(start.population, self.length)
        self._cases = self._family.draw(start, self._random, count)
        self._scores = self.objective.scores(self._cases, quick=self._quick)
        scored = self._scores[np.isfinite(self._scores)]
        self._typical = float(np.quantile(scored, 0.25)) if len(scored) else 0.0
        self.first_score, self._selected_at = float(self._scores.max()), self._temperature

    def _step(self) -> None:
        if self.length - self.tried < len(self._scores):
            self._keep(np.argsort(-self._scores)[: self.length - self.tried])
        temperature, random = self._temperature, self._random
        height = abs(self.best_score - self._typical) if self._best else 0.0
        changed = self._family.moved(self.start, self._cases, random, math.sqrt(temperature))
        scores = self.objective.scores(changed, quick=self._quick)
        slack = temperature * height * random.standard_exponential(len(scores))
        accepted = scores >= self._scores - slack
        self._scores[accepted] = scores[accepted]
        for old, new in zip(self._cases, changed, strict=True):
            if new is not old:
                old[accepted] = new[accepted]
        if height and self._steps % _STEPS_BETWEEN_SELECTIONS == 0:
            self._select(max(1 / temperature - 1 / self._selected_at, 1) / height)
            self._selected_at = temperature

    def _select(self, pressure: float) -> None:
        """Copy and drop nets, so that the population is as it would be after cooling slowly."""
        shares = np.cumsum(np.exp(pressure * (self._scores - self._scores.max())))
        if shares[-1] > 0:
            marks = (np.arange(len(shares)) + self._random.random()) / len(shares)
            self._keep(np.searchsorted(shares / shares[-1], marks))

    def _keep(self, nets: Indices) -> None:
        self._cases, self._scores = [array[nets] for array in self._cases], self._scores[nets]
