"""The search for a counterexample: random cases, and races that climb from the best of them."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import count, pairwise
from random import Random

from ivtheory._support import IVTheoryError
from ivtheory.claims import Case, Claim, Comparison, Conjecture
from ivtheory.search._budget import Budget
from ivtheory.search._climbing import FIRST_LAP, race
from ivtheory.search._coverage import Census
from ivtheory.search._hypothesis import isolated
from ivtheory.search._moves import Mover
from ivtheory.search._results import Result, checked_case, title_of
from ivtheory.search._shrinking import shrunk
from ivtheory.search._steering import tape_for
from ivtheory.search._tape import BLANK, Draw, size
from ivtheory.search._trials import NoVerdict, Trial, Trials, comparisons_of
from ivtheory.search.annealing import proposals

_PHASES = ("given", "random", "climbed", "annealed", "rejected", "shrinking")
_DRAWS_PER_RACE = 100
_CLIMBERS = 8


class _Over(Exception):
    pass


def search(claim: Claim, budget: Budget, seed: int, start: Sequence[Case]) -> Result:
    state = _Search(claim, budget, Random(seed))
    with isolated():
        with suppress(_Over):
            if isinstance(claim, Conjecture):
                state.anneal(claim, seed, start)
            else:
                state.explore(state.take(start))
        if budget.examples is None:
            # The time may have run out since the last case was counted.
            budget.spend(0)
        return state.result()


class _Search:
    """What it tries does not depend on the budget, so a longer search repeats a shorter one."""

    def __init__(self, claim: Claim, budget: Budget, random: Random) -> None:
        self._claim, self._budget, self._random = claim, budget, random
        self._trials, self._mover, self._census = Trials(claim), Mover(random), Census()
        self._spent = dict.fromkeys(_PHASES, 0)
        self._notices: list[str] = []
        self._tightest: Trial | Case | None = None
        """A case that no strategy drew has no trial."""
        self._comparisons: list[Comparison] = []
        self._tightness: tuple[object, ...] = ()
        self._fresh: list[Trial] = []
        self._barren = 0
        self._has_seen_all = False

    def take(self, start: Sequence[Case]) -> list[Trial]:
        """The user's cases, as far as the strategy can be steered to them."""
        tapes = [self._tape_for(case, f"start[{index}]") for index, case in enumerate(start)]
        return [trial for tape in tapes if (trial := self._attempt("given", tape))]

    def _tape_for(self, case: Case, name: str) -> Draw:
        tape, is_exact = tape_for(self._trials, case, self._random)
        if not is_exact:
            doubt = f"the strategy of {self._claim.id} could not be made to draw {name}"
            if not all(comparisons_of(self._claim, case)):
                raise IVTheoryError(
                    f"{doubt}. That case breaks the claim, but may be outside its hypotheses, so "
                    "there is no verdict. If it is inside them, widen the strategy"
                )
            self._notices.append(f"Note: {doubt}, so that case was not tried as given.")
        return tape

    def explore(self, given: list[Trial]) -> None:
        race(given, 0, self._mover, self._climb)
        winners: list[Trial] = []
        for number in count():
            for _ in range(_DRAWS_PER_RACE - len(self._fresh)):
                self._draw()
            comparisons = max((len(trial.comparisons) for trial in self._fresh), default=1)
            aim = self._random.randrange(comparisons) if number else 0
            starts = _best_of_each_size(self._fresh, aim)
            starts += self._random.sample(given, min(len(given), 2))
            starts += winners[:1] + self._random.sample(winners[1:], min(len(winners) // 2, 1))
            self._fresh = []
            # No one length of lap suits all claims, so it goes as 1, 1, 2, 1, 3, 1, 2, 1, 4, ...
            steps = FIRST_LAP * max((number & -number).bit_length(), 1)
            if winner := race(starts, aim, self._mover, self._climb, steps):
                winners = sorted([winner, *winners], key=lambda t: -t.height(aim))[:_CLIMBERS]

    def anneal(self, claim: Conjecture, seed: int, start: Sequence[Case]) -> None:
        """A formula has a batch form. A few exact cases come first, for ties and coincidences.

        Its check knows its family, so a case needs no strategy to vouch for it.
        """
        budget = self._budget
        for case in start:
            comparisons = comparisons_of(claim, case)
            self._census.add(case, tried=1, met=bool(comparisons), fair=False)
            self._spent["given" if comparisons else "rejected"] += 1
            budget.spend(bool(comparisons))
            if self._keep(case, comparisons) or budget.is_spent:
                return
        for _ in range(_DRAWS_PER_RACE):
            self._draw()
            if budget.elapsed > (budget.seconds or math.inf) / 5:
                break
        nets = None if budget.examples is None else budget.examples - budget.count
        seconds = None if budget.seconds is None else budget.seconds - budget.elapsed
        with closing(proposals(claim, nets=nets, seconds=seconds, seed=seed, start=start)) as found:
            for tried, met, like, cases in found:
                self._spent["annealed"] += tried
                self._census.add(like, tried=tried, met=met, fair=True)
                budget.spend(tried)
                for case in cases:
                    if comparisons := self._trials.directly(case):
                        self._census.note_checked(case, comparisons)
                        self._census.add(case, tried=not met, met=not met, fair=False)
                    if self._keep(case, comparisons):
                        return

    def _draw(self) -> None:
        if trial := self._attempt("random", BLANK):
            self._fresh.append(trial)

    def _climb(self, guide: Draw) -> Trial | None:
        # Random cases go on, ever more thinly, as some faults have no slope that leads to them.
        done = self._budget.count
        if self._spent["random"] < min(done / 3, 10 * math.sqrt(done)):
            self._draw()
        return self._attempt("climbed", guide)

    def _attempt(self, phase: str, guide: Draw) -> Trial | None:
        trial = self._trials.attempt(guide, self._random.getrandbits(32))
        fair, has_fallen = phase == "random", False
        if not self._trials.repeats:
            self._census.note_draw(size(self._trials.last), met=trial is not None, fair=fair)
        if trial is None:
            self._barren += 1
            self._spent["rejected"] += not self._trials.repeats
        else:
            self._barren = 0
            self._spent[phase] += 1
            self._census.accept(trial.tape.value, trial.comparisons, fair=fair)
            has_fallen = self._keep(trial, trial.comparisons)
            self._budget.spend(1)
        # A strategy may have few cases, or reject nearly all. Under a clock, the latter can wait.
        fruitless = self._trials.repeats if self._budget.seconds else self._barren
        if has_fallen or self._budget.is_spent or fruitless > 1000 + 20 * self._budget.count:
            self._has_seen_all = self._trials.repeats > _DRAWS_PER_RACE
            raise _Over
        return trial

    def _keep(self, found: Trial | Case, comparisons: list[Comparison]) -> bool:
        """Note the case if it is the tightest yet, and say whether it breaks the claim."""
        if not comparisons:
            return False
        fails = not all(comparisons)
        numbers = size(found.tape) if isinstance(found, Trial) else math.inf
        if (tightness := (fails, comparisons[0].closeness, -numbers)) > self._tightness:
            self._tightest, self._comparisons, self._tightness = found, comparisons, tightness
        return fails

    def result(self) -> Result:
        claim, budget, found, comparisons = (
            self._claim,
            self._budget,
            self._tightest,
            self._comparisons,
        )
        if limits := self._trials.too_large:
            if found is None:
                raise limits[0]
            self._notices.append(f"Note: {len(limits):,} cases were left out, as {limits[0]}.")
        if found is None:
            raise NoVerdict(
                f"{title_of(claim)} has no verdict: no valid case ran, as its strategy or check "
                "rejected all"
            )
        if all(comparisons):
            if not self._has_seen_all and (why := self._census.shortfall()):
                raise NoVerdict(f"{title_of(claim)} has no verdict: {why}")
        elif trial := self._as_trial(found):
            self._trials.confirm(trial)
            found, self._spent["shrinking"] = shrunk(self._trials, trial, budget)
            comparisons = found.comparisons
        case = self._trials.case_of(found) if isinstance(found, Trial) else found
        return Result(
            claim,
            budget.count,
            checked_case(claim, case, comparisons),
            self._spent,
            budget.elapsed,
            (*self._notices,),
            self._census.coverage(),
        )

    def _as_trial(self, failure: Trial | Case) -> Trial | None:
        """Only shrinking needs a tape. A failure that the strategy cannot draw stands as it is."""
        if isinstance(failure, Trial):
            return failure
        self._trials.forget()
        trial = self._trials.attempt(tape_for(self._trials, failure, self._random)[0], 0)
        return trial if trial is not None and trial.failure is not None else None


def _best_of_each_size(trials: list[Trial], aim: int) -> list[Trial]:
    """The best of all are often small, and go no further."""
    # On level ground, as for an equality, a climb is a random walk, and a few of those will do.
    groups = _CLIMBERS if len({trial.height(aim) for trial in trials} - {-math.inf}) > 1 else 2
    trials = sorted(trials, key=lambda trial: size(trial.tape))
    ends = {len(trials) * index // groups for index in range(groups + 1)}
    return [
        max(trials[low:high], key=lambda trial: trial.height(aim))
        for low, high in pairwise(sorted(ends))
    ]
