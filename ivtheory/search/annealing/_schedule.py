"""Many runs on every core. They grow longer, and most go to the starts that have done best."""

import math
import time
from collections.abc import Generator, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ivtheory._support import IVTheoryError, core_count, process_pool
from ivtheory.algebra import Floats
from ivtheory.claims import Case
from ivtheory.formulas import Start
from ivtheory.search.annealing._compiling import Compiling
from ivtheory.search.annealing._run import Objective, Run

_FIRST_STEPS, _GROWTH = 16, 4
# Ties are slow to settle, and lead at once on a sharp claim, so their runs are charged more.
_COST_OF_TIES = 1000
_STEPS_PER_TASK, _SECONDS_PER_TASK = 40, 0.25
# A count of nets is cut into lanes by its size alone, so that the cores do not change the result.
# No run is longer than its lane, and records need long runs.
_NETS_PER_LANE, _MOST_LANES = 20_000_000, 64
# Less than this is done before worker processes could start.
_QUICK_NETS, _QUICK_SECONDS = 50_000, 2


class News(NamedTuple):
    """The cases `tried` since the last news, one `like` them, and any worth an exact check."""

    tried: int
    met: int
    like: Case
    cases: list[Case]


@dataclass
class _Record:
    """What the runs from one start have cost, in steps, and what they have reached."""

    start: Start
    spent: float = 0
    longest: int = 0
    score: float = -math.inf
    gain: float = 0
    like: Case | None = None

    @property
    def promise(self) -> float:
        """Nets that are still gaining may yet pass those that tied at once."""
        return round(self.score + self.gain, 9)

    def charge(self, steps: float) -> None:
        self.spent += steps * (_COST_OF_TIES if self.start.has_ties else 1)

    def finish(self, run: Run) -> None:
        before = max(self.score, run.first_score)
        self.gain = max(run.best_score - before if before > -1e250 else 0, self.gain / 2)
        self.score, self.longest = max(self.score, run.best_score), max(self.longest, run.tried)


@dataclass
class _Lane:
    """One run after another, until its nets or the time are used up."""

    nets_left: float
    record: _Record
    began: float = 0.0
    tried: int = 0
    met: int = 0


def anneal(
    objective: Objective,
    starts: Sequence[Start],
    *,
    nets: int | None,
    seconds: float | None,
    seed: int,
    workers: int | None,
) -> Generator[News]:
    """Give `nets`, `seconds` or both."""
    if workers is None:
        is_short = (nets or math.inf) < _QUICK_NETS or (seconds or math.inf) < _QUICK_SECONDS
        workers = 1 if is_short else core_count()
    schedule = _Schedule(objective, starts, nets, seconds, seed, workers)
    compiling = Compiling(objective.family, nets, seconds)
    workers = min(workers, len(schedule.lanes))
    with process_pool(workers + (compiling.needs_a_process and workers > 1)) as pool:
        if workers > 1:
            compiling.start(pool)
        flying: dict[futures.Future[tuple[Run, list[Floats]]], _Lane] = {}

        def submit(lane: _Lane, run: Run | None) -> None:
            if run := schedule.next_run(lane, run):
                run.compiled = compiling.is_compiled(schedule.tried)
                flying[pool.submit(_advanced, run, *schedule.task_size, schedule.bar)] = lane

        for lane in schedule.lanes:
            submit(lane, None)
        while flying:
            if nets is None:
                future = futures.wait(flying, return_when=futures.FIRST_COMPLETED).done.pop()
            else:
                future = next(iter(flying))
            lane, (run, rounded) = flying.pop(future), _result(future)
            met, lane.met = run.met - lane.met, run.met
            record = lane.record
            record.like = record.like or objective.family.case(run.example)
            cases = [objective.family.case(rounded)] if rounded else []
            yield News(schedule.note(lane, run), met, record.like, cases)
            submit(lane, run)


class _Schedule:
    def __init__(
        self,
        objective: Objective,
        starts: Sequence[Start],
        nets: int | None,
        seconds: float | None,
        seed: int,
        workers: int,
    ) -> None:
        self._objective, self._seeds = objective, np.random.default_rng(seed)
        self._records = [_Record(start) for start in starts]
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._longest_first_run = math.inf if nets is None else max(nets // len(starts) // 2, 1)
        self._best, self.tried = -math.inf, 0
        shares: list[float] = [math.inf] * workers
        if nets is not None:
            count = min(max(nets // _NETS_PER_LANE, 2), _MOST_LANES)
            shares = [(nets + lane) // count for lane in range(count)]
        self.lanes = [_Lane(share, self._records[0]) for share in shares]

    @property
    def task_size(self) -> tuple[float, float]:
        """The most steps and seconds that a task may take."""
        if self._deadline == math.inf:
            return _STEPS_PER_TASK, math.inf
        return math.inf, min(_SECONDS_PER_TASK, self._deadline - time.monotonic())

    @property
    def bar(self) -> float:
        """A score that is enough is always worth a check, as floats may have misjudged the best."""
        return min(self._best, self._objective.enough)

    def note(self, lane: _Lane, run: Run) -> int:
        tried, lane.tried = run.tried - lane.tried, run.tried
        lane.nets_left -= tried
        self.tried += tried
        lane.record.charge(tried / run.start.population)
        self._best = max(self._best, run.best_score)
        if run.tried >= run.length:
            lane.record.finish(run)
        return tried

    def next_run(self, lane: _Lane, run: Run | None) -> Run | None:
        """The lane's run or its next one, of a length that lets it cool within the budget."""
        now = time.monotonic()
        if not lane.nets_left or (run and now >= self._deadline):
            return None
        if run is None or run.tried >= run.length:
            lane.record, lane.began, lane.tried, lane.met = self._most_deserving(), now, 0, 0
            run = self._begun(lane.record, lane.nets_left)
        elif self._deadline < math.inf:
            affordable = run.tried * (self._deadline - lane.began) / max(now - lane.began, 1e-3)
            if affordable < (2 if lane.record.longest else 1) * run.length:
                run.length = int(min(max(affordable, run.tried + 1), run.tried + lane.nets_left))
        return run

    def _most_deserving(self) -> _Record:
        """Every start has one run. After that the best has most, but none is ever given up."""
        if untried := [record for record in self._records if not record.spent]:
            return untried[0]
        # Of starts that tie, the larger nets have more room to do better.
        ranked = sorted(self._records, key=lambda record: record.promise)[::-1]
        return min(enumerate(ranked, start=1), key=lambda pair: pair[1].spent * pair[0] ** 4)[1]

    def _begun(self, record: _Record, nets_left: float) -> Run:
        first = min(_FIRST_STEPS * record.start.population, self._longest_first_run)
        length = _GROWTH * record.longest or first
        length = int(nets_left if nets_left < 2 * length else length)
        record.charge(1)
        return Run(self._objective, record.start, length, self._seeds.spawn(1)[0])


def _advanced(run: Run, steps: float, seconds: float, bar: float) -> tuple[Run, list[Floats]]:
    bar = max(bar, run.best_score)
    run.advance(steps, seconds)
    if run.best_score > max(bar, run.objective.enough):
        # A wider margin survives coarser rounding.
        run.advance(steps, 3 * seconds)
    return run, run.rounded_best() if run.best_score > bar and run.has_value else []


def _result(future: futures.Future[tuple[Run, list[Floats]]]) -> tuple[Run, list[Floats]]:
    try:
        return future.result()
    except futures.BrokenExecutor as error:
        raise IVTheoryError(
            "the search lost a worker process; did it run out of memory?"
        ) from error
