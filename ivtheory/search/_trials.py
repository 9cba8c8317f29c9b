"""Drawing one case of a claim and checking it. Every case that a search tries comes this way."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

from hypothesis.errors import UnsatisfiedAssumption

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import to_float
from ivtheory.claims import Case, Claim, Comparison, Conjecture, compare
from ivtheory.search._case_text import case_text
from ivtheory.search._hypothesis import Player, isolated, play, shrink_choices
from ivtheory.search._results import title_of
from ivtheory.search._tape import BLANK, Draw, fingerprint


class NoVerdict(IVTheoryError):
    pass


class DrawnCase(dict[str, Any]):
    """A case that remembers its tape, so that a later search can start from it through any map."""

    tape: Draw

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(frozen=True, eq=False)
class Trial:
    """A case with its comparisons. `guide` and `seed` draw it again."""

    tape: Draw
    comparisons: list[Comparison]
    guide: Draw
    seed: int | None

    @property
    def failure(self) -> Comparison | None:
        return next((found for found in self.comparisons if not found.holds), None)

    def height(self, aim: int) -> float:
        """How near comparison number `aim` is to failing."""
        return height(self.comparisons[aim]) if aim < len(self.comparisons) else -math.inf


def height(comparison: Comparison) -> float:
    """About the logarithm of the ratio, continued to sides of any sign. 0 is a tie."""
    small, large = comparison.left, comparison.right
    if comparison.relation.startswith(">") or (comparison.relation == "==" and small < large):
        small, large = large, small
    # Cases in which both sides vanish are everywhere, and lead nowhere.
    if small == large and (small == 0 or not isinstance(small, Fraction)):
        return -math.inf
    if not isinstance(small, Fraction) or not isinstance(large, Fraction):
        return math.inf if small > large else -math.inf
    ratio = to_float(1 + (small - large) / (abs(large) or 1))
    return math.asinh(100 * ratio) - math.asinh(100)


class Trials:
    """Tries cases of a claim, each once."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.repeats = 0
        self.too_large: list[LimitError] = []
        self.last = BLANK
        """The tape of the latest attempt, even if it was rejected."""
        self._seen: set[int] = set()

    def forget(self) -> None:
        self._seen.clear()

    def draw(self, guide: Draw, seed: int | None) -> Draw:
        """The tape that the strategy makes of a guide. Its value is the case, or None if refused.

        Where the guide is silent, choices are random or, with no seed, the simplest.
        """
        return self._run(guide, seed, checked=False)[0]

    def attempt(self, guide: Draw, seed: int | None) -> Trial | None:
        """Draw and check. None if the case is outside the hypotheses, or was tried before."""
        if guide.parts and fingerprint(guide) in self._seen:
            self.repeats += 1
            return None
        tape, comparisons = self._run(guide, seed, checked=True)
        self.last, mark = tape, fingerprint(tape)
        self.repeats = self.repeats + 1 if mark in self._seen else 0
        self._seen.add(mark)
        return Trial(tape, comparisons, guide, seed) if comparisons else None

    def directly(self, case: Case) -> list[Comparison]:
        """Check a case that no strategy drew."""
        return self._within_limits(comparisons_of, case)

    def _within_limits(
        self, judge: Callable[[Claim, Case], list[Comparison]], case: Case
    ) -> list[Comparison]:
        """One case on which a formula is too large to compute must not end the search."""
        try:
            return judge(self.claim, case)
        except NoVerdict as error:
            if not isinstance(self.claim, Conjecture) or not isinstance(
                error.__cause__, LimitError
            ):
                raise
            self.too_large.append(error.__cause__.with_traceback(None))
            return []

    def case_of(self, trial: Trial) -> Case:
        """The case drawn anew, as the check may have changed the one that it was given."""
        case = DrawnCase(self.draw(trial.guide, trial.seed).value)
        case.tape = trial.tape
        return case

    def confirm(self, trial: Trial) -> None:
        self.forget()
        again = self.attempt(trial.guide, trial.seed)
        if again is None or again.failure is None:
            raise NoVerdict(
                f"{title_of(self.claim)} has no verdict: its strategy or check gave two "
                "results for one case"
            )

    def shrink_plainly(
        self, trial: Trial, spend: Callable[[], None], improved: Callable[[Trial], None]
    ) -> None:
        """Hand a failure with no tables to Hypothesis's shrinker. `spend` stops it by raising."""

        def fails(data: Any) -> bool:
            spend()
            try:
                return not all(compare(self.claim, self._draw_case(data)))
            except Exception:  # An error on a simpler case takes nothing from the counterexample.
                return False

        def take(choices: Sequence[Any]) -> None:
            self.forget()
            tape, comparisons = self._run(BLANK, None, checked=True, script=choices)
            if not all(comparisons):
                improved(Trial(tape, comparisons, tape, None))

        player = play(
            trial.tape.parts, None, lambda data: _compared(self.claim, self._draw_case(data))
        )
        shrink_choices(player.played, fails, take)

    def _run(
        self, guide: Draw, seed: int | None, *, checked: bool, script: Sequence[Any] = ()
    ) -> tuple[Draw, list[Comparison]]:
        case: Case | None = None
        comparisons: list[Comparison] = []

        def run(player: Player) -> None:
            nonlocal case, comparisons
            case = self._draw_case(player)
            if checked and fingerprint(Draw(None, None, tuple(player.recorded))) not in self._seen:
                comparisons = self._within_limits(_compared, case)

        try:
            player = play(guide.parts, None if seed is None else Random(seed), run, script)
        except NoVerdict:
            raise
        except Exception as error:
            raise NoVerdict(
                f"{title_of(self.claim)} has no verdict: the search raised "
                f"{type(error).__name__}: {error}"
            ) from error
        return Draw(None, case, tuple(player.recorded)), comparisons

    def _draw_case(self, player: Player) -> Case:
        strategy = self.claim.strategy
        if isinstance(strategy, Mapping):
            return {name: player.draw(part) for name, part in strategy.items()}
        return as_case(self.claim, player.draw(strategy))


def as_case(claim: Claim, value: object) -> Case:
    """A value that is not a dict is the check's one argument."""
    if isinstance(value, dict):
        return value
    return {next(iter(inspect.signature(claim.check).parameters), "case"): value}


def comparisons_of(claim: Claim, case: Case) -> list[Comparison]:
    """Check a case that no strategy drew."""
    comparisons: list[Comparison] = []
    with isolated():
        play((), None, lambda _: comparisons.extend(_compared(claim, case)))
    return comparisons


def _compared(claim: Claim, case: Case) -> list[Comparison]:
    """The check's comparisons, which are none if it rejects the case. An error names the case."""
    try:
        return compare(claim, case)
    except UnsatisfiedAssumption:
        return []
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, IVTheoryError) else f"{type(error).__name__}: "
        raise NoVerdict(
            f"{title_of(claim)} has no verdict, as its check failed: {kind}{error}\n"
            f"The case:\n{case_text(case)}"
        ) from error
