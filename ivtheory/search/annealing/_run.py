"""One run: a population of nets of one shape, cooled from hot to cold."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas import FloatNets
from ivtheory.linalg import Indices
from ivtheory.networks import Network, Nonlinearity, chain_network, random_layers
from ivtheory.search.annealing._moves import STYLES, Change
from ivtheory.search.annealing._sketch import SketchedNets

LARGEST_WEIGHT = 2.0**30

# A run cools slowly while its nets choose their shape, and ends with a quench that tunes them.
# A temperature is a share of how far the best net has risen above a typical random one.
_STAGES, _TEMPERATURES = (0, 0.85, 1), (0.015, 0.001, 0.00002)
_STEPS_BETWEEN_SELECTIONS = 10
_MOST_NETS, _FEWEST_NETS, _WORK_PER_STEP = 256, 4, 2**22
_GRIDS = 2.0 ** np.array([*range(13), 14, 16, 20, 24, 32, 48])
_LOSS_IN_ROUNDING = 1e-6


class Objective(NamedTuple):
    """What to climb. Rounding may lower a score freely as long as it stays over `enough`."""

    names: frozenset[str]
    score: Callable[[Mapping[str, Floats]], Floats]
    activation: Nonlinearity
    enough: float = math.inf

    def scores(self, layers: Sequence[Floats], kind: type[FloatNets]) -> Floats:
        """A net with no score gets -inf."""
        nets = kind(*_split(layers), self.activation, self.names)
        found = np.broadcast_to(self.score(nets.quantities()), len(nets))
        return np.where(np.isfinite(found), found, -np.inf)


class Start(NamedTuple):
    """Where runs begin: at random nets of these widths, or at the one net with these layers."""

    widths: tuple[int, ...]
    style: str
    layers: Sequence[Floats] = ()

    @property
    def population(self) -> int:
        work = sum(self.widths) * sum(a * b for a, b in pairwise(self.widths))
        size = min(_MOST_NETS, _WORK_PER_STEP // work)
        return max(_FEWEST_NETS, size // 2 if STYLES[self.style].has_ties else size)


class Run:
    """It cools over `length` nets, which may be changed between calls of `advance`."""

    def __init__(
        self, objective: Objective, start: Start, length: int, random: np.random.Generator
    ) -> None:
        self.objective, self.start, self.length, self._random = objective, start, length, random
        self._style = STYLES[start.style]
        self._kind = FloatNets if self._style.has_ties else SketchedNets
        self.tried = self._steps = 0
        self.first_score = self.best_score = -math.inf
        self._best: list[Floats] = []
        self._layers: list[Floats] = []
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
                    self._best = [layer[leader].copy() for layer in self._layers]
                if time.monotonic() > deadline:
                    return

    def rounded_best(self) -> list[Floats]:
        """The best net on the coarsest grid that keeps its score, rescaled if that helps.

        A grid's step is a power of 2, so the floats that are scored are the very net.
        """
        best, grids = self._best, _GRIDS[:, None, None, None]
        with np.errstate(all="ignore"):
            scalings = _rescaled(best), [*best[:-1], *_rescaled(best[-1:])], best
            candidates = [
                (np.round(np.array(forms) * grids) / grids).reshape(-1, *forms[0].shape)
                for forms in zip(*scalings, strict=True)
            ]
            scores = self.objective.scores(candidates, FloatNets)
        needed = self.best_score - _LOSS_IN_ROUNDING * abs(self.best_score)
        keeps = scores > self.objective.enough
        if self.best_score <= self.objective.enough:
            keeps |= scores >= needed
        return [layer[keeps.argmax()] for layer in candidates] if keeps.any() else best

    @property
    def _temperature(self) -> float:
        logarithm = np.interp(self.tried / self.length, _STAGES, np.log(_TEMPERATURES))
        return self._style.heat * math.exp(logarithm)

    def _draw(self) -> None:
        start = self.start
        count = min(start.population, self.length)
        weights, biases = random_layers(self._random, self._style.law, start.widths, count)
        biases[-1][:] = 0
        self._layers = [np.dstack(layer) for layer in zip(weights, biases, strict=True)]
        for layer, given in zip(self._layers, start.layers, strict=False):
            layer[: (count + 1) // 2] = given
        self._scores = self.objective.scores(self._layers, self._kind)
        scored = self._scores[np.isfinite(self._scores)]
        self._typical = float(np.quantile(scored, 0.25)) if len(scored) else 0.0
        self.first_score, self._selected_at = float(self._scores.max()), self._temperature

    def _step(self) -> None:
        if self.length - self.tried < len(self._scores):
            self._keep(np.argsort(-self._scores)[: self.length - self.tried])
        temperature, random = self._temperature, self._random
        height = abs(self.best_score - self._typical) if self._best else 0.0
        choices = self._style.choices(len(self._layers))
        move, index = choices[random.integers(len(choices))]
        finest = math.sqrt(temperature)
        change = Change(random, self._layers, index, self.objective.activation, finest)
        move(change)

        old, new = self._layers[index], change.new
        sizes = np.abs(new).max(axis=(1, 2))
        out_of_range = ~(sizes <= LARGEST_WEIGHT) | ((sizes > 0) & (sizes < 1 / LARGEST_WEIGHT))
        new[out_of_range] = old[out_of_range]
        changed = [*self._layers[:index], new, *self._layers[index + 1 :]]
        scores = self.objective.scores(changed, self._kind)
        slack = temperature * height * random.standard_exponential(len(scores))
        accepted = scores >= self._scores - slack
        old[accepted], self._scores[accepted] = new[accepted], scores[accepted]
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
        self._layers, self._scores = [layer[nets] for layer in self._layers], self._scores[nets]


def network_of(layers: Sequence[Floats], activation: Nonlinearity) -> Network:
    return chain_network(*_split(layers), activation)


def _split(layers: Sequence[Floats]) -> tuple[list[Floats], list[Floats]]:
    return [layer[..., :-1] for layer in layers], [layer[..., -1] for layer in layers]


def _rescaled(layers: Sequence[Floats]) -> list[Floats]:
    """Each layer's largest weight becomes 1. With a homogeneous activation, that only scales h."""
    scaled, factor = [], 1.0
    for layer in layers:
        largest = np.abs(layer[:, :-1]).max() or 1.0
        factor *= largest
        entries = np.column_stack([layer[:, :-1] / largest, layer[:, -1] / factor])
        scaled.append(np.nan_to_num(entries).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT))
    return scaled
