"""The largest value that annealing finds for an expression, with a case that reaches it."""

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ivtheory._support import IVTheoryError, PathLike, Progress, require_integer, show
from ivtheory.algebra import Extended, Number, to_fraction
from ivtheory.claims import Case
from ivtheory.formulas import Expression, Family, family_for, parse_expression
from ivtheory.networks import Network
from ivtheory.proving import Proof, approach, proved_bound
from ivtheory.search._budget import Budget
from ivtheory.search.annealing._best import Best, reached
from ivtheory.search.annealing._records import Record
from ivtheory.search.annealing._run import Objective
from ivtheory.search.annealing._schedule import anneal

_SECONDS, _SECONDS_TO_PROVE = 60, 10
# Functions often only approach their supremum, with ever more knots.
_GAP_FOR_NETS, _GAP_FOR_FUNCTIONS = Fraction(1, 10**6), Fraction(1, 1000)
_WIDTH, _DEPTH = 4, 2


def maximize(
    expression: str,
    *,
    width: int | None = None,
    depth: int | None = None,
    seconds: float | None = None,
    examples: int | None = None,
    target: Number | None = None,
    seed: int = 0,
    start: Iterable[Any] = (),
    out: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Best:
    """Search for an expression's largest value, over the functions and the chains that it names.

    A chain has `depth` hidden layers of `width` units, by default 2 of 4. The other `options` are
    those of `conjecture`, but `widths` and `depths`. The search ends after `seconds`, after
    `examples` cases, on reaching `target`, or on meeting the upper bound that it proves.
    With neither budget it takes 60 seconds. An interrupt
    ends it too, and returns the best so far. `start` lists cases to go on from. The folder `out`
    gets each improvement as it comes, and a later search goes on from there.
    """
    parsed = parse_expression(expression)
    family = _family(parsed, width, depth, options)
    budget = Budget(
        examples, _SECONDS if examples is None and seconds is None else seconds, progress
    )
    goal = None if target is None else to_fraction(target, "target")
    seed = require_integer(seed, "seed", least=0)
    cases = _start_cases(start)
    record = None if out is None else Record(out, parsed, family)
    if record is not None:
        cases += record.cases()
    search = _Search(parsed, family, goal, record)
    # A count of nets is always spent, so that it is what the caller asked for.
    search.stops_at_bound = examples is None or family.chains is None
    interrupted = False
    try:
        search.offer(cases)
        search.prove(_SECONDS_TO_PROVE if budget.seconds is None else budget.seconds / 2)
        search.anneal(cases, budget, seed)
    except KeyboardInterrupt:
        if search.best is None:
            raise
        interrupted = True
    if search.best is None:
        raise IVTheoryError(
            f"{parsed.text} has no value on any {'net' if family.chains else 'case'} that was "
            "tried: each fails a hypothesis, divides by zero, takes the root of a negative number, "
            "or overflows"
        )
    return replace(
        search.best,
        examples=budget.count,
        interrupted=interrupted,
        upper=search.upper,
        proof=search.proof,
        file=None if record is None else record.path,
    )


class _Search:
    """It closes in on the supremum from both sides, and is done once they meet."""

    def __init__(
        self, expression: Expression, family: Family, goal: Fraction | None, record: Record | None
    ) -> None:
        self._expression, self._family, self._goal, self._record = expression, family, goal, record
        self.best: Best | None = None
        self.proof: Proof | None = None
        self.stops_at_bound = True

    @property
    def upper(self) -> Extended:
        return math.inf if self.proof is None else proved_bound(self.proof)

    @property
    def _is_done(self) -> bool:
        if self.best is None:
            return False
        value, upper = self.best.value, self.upper
        if value > upper:
            raise RuntimeError(f"{self._expression.text} reaches {value}, over its proved {upper}")
        if self._goal is not None and self._goal <= upper:
            return value >= self._goal
        gap = _GAP_FOR_NETS if self._family.chains else _GAP_FOR_FUNCTIONS
        return self.stops_at_bound and self.proof is not None and upper - value <= gap * abs(value)

    def offer(self, cases: Iterable[Case]) -> None:
        for case in cases:
            new = reached(self._expression, self._family, case)
            if new is not None and (self.best is None or new.value > self.best.value):
                self.best = new if self._record is None else self._record.offer(new)

    def prove(self, seconds: float) -> None:
        """The prover also suggests functions that come near its bound."""
        for found in approach(self._expression, self._family, time.monotonic() + seconds):
            if isinstance(found, Proof):
                self.proof = found
            elif self._family.chains is None:
                self.offer([found])
            if self.proof is not None and (self._is_done or self._family.chains is not None):
                return

    def anneal(self, start: list[Case], budget: Budget, seed: int) -> None:
        if self._is_done:
            return
        expression, family = self._expression, self._family
        left = None if budget.seconds is None else max(budget.seconds - budget.elapsed, 0.01)
        found = anneal(
            Objective(family, expression.floats, hypotheses=expression.hypotheses),
            family.starts(start),
            nets=budget.examples,
            seconds=left,
            seed=seed,
            workers=None,
        )
        with closing(found):
            for news in found:
                self.offer(news.cases)
                budget.spend(news.tried)
                if self._is_done:
                    return


def _family(parsed: Expression, width: int | None, depth: int | None, options: Any) -> Family:
    for name in options.keys() & {"widths", "depths"}:
        raise IVTheoryError(
            f"maximize searches one size of net, so it takes {name[:-1]}, not {name}"
        )
    if "net" in parsed.variables and options.get("shape") is None:
        width, depth = _WIDTH if width is None else width, _DEPTH if depth is None else depth
    sizes: dict[str, Any] = {
        name: [x] for name, x in (("widths", width), ("depths", depth)) if x is not None
    }
    return family_for(parsed, **sizes, **options)


def _start_cases(start: object) -> list[Case]:
    if not isinstance(start, Iterable) or isinstance(start, Mapping | str):
        raise IVTheoryError(f"start={show(start)} must be a list of cases, as in start=[best]")
    cases: list[Any] = [
        {"net": x} if isinstance(x, Network) else getattr(x, "case", x) for x in start
    ]
    for case in cases:
        if not isinstance(case, Mapping):
            raise IVTheoryError(f"start has {show(case)}, where a net or a dict of values belongs")
    return cases
