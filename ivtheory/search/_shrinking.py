"""Making a counterexample as small and as plain as it will go."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

from ivtheory._support import IVTheoryError
from ivtheory.claims import Case, Claim
from ivtheory.search._budget import Budget
from ivtheory.search._climbing import race
from ivtheory.search._hypothesis import isolated
from ivtheory.search._moves import Mover
from ivtheory.search._results import Counterexample
from ivtheory.search._simpler import Site, complexity, plainer_sites, smaller_sites
from ivtheory.search._steering import tape_for
from ivtheory.search._tape import Draw, replaced, size, walk
from ivtheory.search._trials import NoVerdict, Trial, Trials

_MOST_CASES, _MOST_SECONDS = 4000, 300
_REPAIRED_AT_ONCE = 6
_PLAIN_BITS = 1


class _Stop(Exception):
    pass


class _RaceOver(Exception):
    pass


def shrink(claim: Claim, case: Case) -> Counterexample:
    """The simplest counterexample that this one leads to, within the claim's strategy."""
    trials = Trials(claim)
    with isolated():
        trial = trials.attempt(tape_for(trials, case, Random(0))[0], 0)
        if trial is None or trial.failure is None:
            raise IVTheoryError(f"the case is no counterexample that {claim.id} can draw")
        trial, _ = shrunk(trials, trial, Budget(None, None))
        assert trial.failure is not None
        return Counterexample(claim, trials.case_of(trial), trial.failure)


def shrunk(trials: Trials, trial: Trial, search: Budget) -> tuple[Trial, int]:
    """A simpler failing trial, and the count of cases tried. Effort follows that of the search.

    A timed search is overrun by at most a fifth, or by two seconds if that is more.
    """
    seconds: float = _MOST_SECONDS
    if search.seconds is not None:
        seconds = max(search.seconds - search.elapsed, search.seconds / 5, 2)
    shrinker = _Shrinker(trials, trial, Budget(_MOST_CASES, seconds))
    with suppress(_Stop):
        shrinker.run(patience=min(max(2 * search.count, 150), 600))
    with suppress(_Stop):
        shrinker.finish()
    return shrinker.best, shrinker.budget.count


class _Shrinker:
    def __init__(self, trials: Trials, trial: Trial, budget: Budget) -> None:
        self.best, self.budget = trial, budget
        self._trials = trials
        self._random = Random(0)
        self._mover = Mover(self._random)

    def run(self, patience: int) -> None:
        self._descend(self.best, smaller_sites)
        while self._repair(patience):
            self._descend(self.best, smaller_sites)
        self._descend(self.best, _all_sites)
        numbers, bits = complexity(self.best.tape)
        if bits > _PLAIN_BITS * numbers:
            # A case that only just fails has no room to be rounded in.
            self._descend(self._with_room(patience // 2), _all_sites)
            if self._repair(patience):
                self.run(patience)

    def finish(self) -> None:
        """Hypothesis's shrinker also moves amounts between numbers, and sorts them."""
        if any(isinstance(part, Draw) and part.tables for _, part in walk(self.best.tape)):
            return
        allowance = Budget(_MOST_CASES // 2, max((self.budget.seconds or 0) / 5, 1))

        def spend() -> None:
            if allowance.is_spent:
                raise _Stop
            allowance.spend(1)
            self.budget.spend(1)

        self._trials.shrink_plainly(self.best, spend, partial(setattr, self, "best"))

    def _attempt(self, guide: Draw) -> Trial | None:
        if self.budget.is_spent:
            raise _Stop
        try:
            trial = self._trials.attempt(guide, None)
        except NoVerdict:  # An error on some simpler case takes nothing from the counterexample.
            return None
        self.budget.spend(trial is not None)
        if _is_simpler_failure(trial, self.best):
            assert trial is not None
            self.best = trial
        return trial

    def _descend(self, trial: Trial, sites_of: Callable[[Draw], list[Site]]) -> None:
        """Go round the sites, taking each step that still fails, until a whole round has none."""
        self._trials.forget()
        sites, index, quiet = sites_of(trial.tape), 0, 0
        while quiet < len(sites):
            path, options = sites[index % len(sites)]
            attempts = (self._attempt(replaced(trial.tape, path, new)) for new in options())
            if simpler := next((t for t in attempts if _is_simpler_failure(t, trial)), None):
                trial, sites, quiet = simpler, sites_of(simpler.tape), 0
            else:
                index, quiet = index + 1, quiet + 1

    def _repair(self, patience: int) -> bool:
        """Climb from cases that are a size smaller, until one of them fails too."""
        self._trials.forget()
        tape, aim = self.best.tape, self._aim()
        guides = (
            replaced(tape, path, new) for path, options in smaller_sites(tape) for new in options()
        )
        starts = [t for t in map(self._attempt, guides) if t and size(t.tape) < size(tape)]
        self._random.shuffle(starts)
        starts.sort(key=lambda trial: -trial.height(aim))
        # The highest of each shape, as several that drop a unit of one layer would fare alike.
        varied = {_outline(trial): trial for trial in reversed(starts)}
        self._race(list(varied.values())[-_REPAIRED_AT_ONCE:], size(tape) - 1, patience)
        return size(self.best.tape) < size(tape)

    def _with_room(self, patience: int) -> Trial:
        reached = self._race([self.best], size(self.best.tape), patience)
        return max([self.best, *reached], key=lambda trial: trial.height(self._aim()))

    def _aim(self) -> int:
        return [comparison.holds for comparison in self.best.comparisons].index(False)

    def _race(self, starts: list[Trial], most: int, patience: int) -> list[Trial]:
        """The failures met in climbing among cases of at most this size. A smaller one ends it."""
        failures: list[Trial] = []
        before, steps = size(self.best.tape), iter(range(patience))

        def attempt(guide: Draw) -> Trial | None:
            if size(self.best.tape) < before or next(steps, None) is None:
                raise _RaceOver
            trial = self._attempt(guide) if size(guide) <= most else None
            if trial is None or size(trial.tape) > most:
                return None
            if trial.failure is not None:
                failures.append(trial)
            return trial

        with suppress(_RaceOver):
            while starts:
                race(starts, self._aim(), self._mover, attempt)
        return failures


def _all_sites(tape: Draw) -> list[Site]:
    return smaller_sites(tape) + plainer_sites(tape)


def _outline(trial: Trial) -> tuple[object, ...]:
    draws = (part for _, part in walk(trial.tape) if isinstance(part, Draw))
    return size(trial.tape), *(table.shape for draw in draws for table in draw.tables)


def _is_simpler_failure(trial: Trial | None, than: Trial) -> bool:
    return (
        trial is not None
        and trial.failure is not None
        and complexity(trial.tape) < complexity(than.tape)
    )
