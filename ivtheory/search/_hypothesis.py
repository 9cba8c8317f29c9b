"""Running a strategy from a tape, and Hypothesis's shrinker. All use of its internals is here.

Its documented interface for back ends, `PrimitiveProvider`, cannot serve. A provider is told of
choices and of spans, but never which strategy is drawing, or what value it gave. The search needs
both: to hand edited tables to a `TableStrategy`, and to steer a strategy to a given case.
"""

import math
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from random import Random, seed
from typing import Any, NoReturn

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import UnsatisfiedAssumption

from ivtheory._support import IVTheoryError
from ivtheory.claims.strategies import Tables, TableStrategy, Vectors
from ivtheory.search._choices import Booleans, Integers, Kind, Reals
from ivtheory.search._tape import BLANK, Choice, Draw, Part

_MAX_DEPTH = 100
_TESTED_WITH = "6.179"

_lock = threading.RLock()


def _changed(error: Exception) -> IVTheoryError:
    return IVTheoryError(
        f"the search uses parts of Hypothesis that differ in its release {hypothesis.__version__} "
        f'({type(error).__name__}: {error}). Run: pip install "hypothesis=={_TESTED_WITH}.*"'
    )


try:
    from hypothesis import configuration
    from hypothesis.control import BuildContext
    from hypothesis.internal.conjecture.data import ConjectureData
    from hypothesis.internal.conjecture.engine import ConjectureRunner
    from hypothesis.internal.entropy import deterministic_PRNG
except ImportError as missing:
    raise _changed(missing) from missing


class _Rejected(BaseException):
    """Not an Exception, which a user's strategy might catch."""


class Player(ConjectureData):
    """What a strategy draws from. It follows a tape where that fits, and records a new one.

    Every choice is one that the strategy allows, so whatever comes out, it could have drawn. Past
    the tape, choices come from the `script`, and then from `random`, or are the simplest.
    `script` and `played` are flat lists of choices, as Hypothesis's shrinker keeps them.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.random: Random | None = None
        self.ahead: Iterator[Part] = iter(())
        self.script: deque[Any] = deque()
        self.played: list[Any] = []
        self.recorded: list[Part] = []
        self._spans: list[int] = []
        self._discarded: list[Part] = []
        self._is_filling_tables = False
        super().__init__(*arguments, **options)

    def draw(self, strategy: Any, *_: Any, **__: Any) -> Any:
        if self._is_filling_tables:
            # These strategies are our own, and the tape keeps only the tables that come of them.
            return strategy.do_draw(self)
        strategy.validate()
        if strategy.is_empty or self.depth >= _MAX_DEPTH:
            raise _Rejected
        guide = next(self.ahead, None)
        guide = guide if isinstance(guide, Draw) else BLANK
        outside = self.ahead, self.recorded, self._spans, self.depth
        self.ahead, self.recorded, self._spans = iter(guide.parts), [], []
        self.depth += 1
        value, tables = None, ()  # type: Any, Tables
        try:
            if isinstance(strategy, TableStrategy):
                tables = strategy.filled(self._tables(strategy, guide), self.draw)
                value = strategy.build(tables)
            else:
                value = strategy.do_draw(self)
            return value
        except (_Rejected, UnsatisfiedAssumption):
            # What a filter refused is still a pattern for steering.
            self.recorded = self.recorded or self._discarded
            raise
        finally:
            drawn = Draw(strategy, value, tuple(self.recorded), tables)
            self.ahead, self.recorded, self._spans, self.depth = outside
            self.recorded.append(drawn)

    def _tables(self, strategy: TableStrategy[Any], guide: Draw) -> Tables:
        if type(guide.strategy) is type(strategy) and guide.tables:
            tables = guide.tables
            if isinstance(strategy, Vectors):
                tables = (np.resize(tables[0], (strategy.length, 1)),)
            if strategy.allows(tables):
                return tables
        outside = self.ahead, self.recorded
        self.ahead, self.recorded, self._is_filling_tables = iter(()), [], True
        try:
            return strategy.random_tables(self.draw)
        finally:
            (self.ahead, self.recorded), self._is_filling_tables = outside, False

    def _choose(self, kind: Kind, forced: Any = None) -> Any:
        guide = Choice(kind, self.script.popleft()) if self.script else next(self.ahead, None)
        if forced is not None:
            value = forced
        elif isinstance(guide, Choice) and type(guide.kind) is type(kind):
            value = kind.nearest(guide.value)
        else:
            value = kind.nearest(None) if self.random is None else kind.fresh(self.random)
        self.recorded.append(Choice(kind, value))
        self.played.append(value)
        return value

    def draw_boolean(self, p: float = 0.5, *, forced: Any = None, **_: Any) -> Any:
        return self._choose(Booleans(p), forced)

    def draw_integer(
        self, min_value: Any = None, max_value: Any = None, *, forced: Any = None, **_: Any
    ) -> Any:
        return self._choose(Integers(min_value, max_value), forced)

    def draw_float(
        self,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        *,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float = math.ulp(0),
        forced: Any = None,
        **_: Any,
    ) -> Any:
        kind = Reals(min_value, max_value, allow_nan, smallest_nonzero_magnitude)
        return self._choose(kind, forced)

    def draw_string(
        self, intervals: Any, *, min_size: int = 0, max_size: Any = None, **_: Any
    ) -> str:
        places = self._sequence(
            len(intervals), min_size, max_size, intervals.index_from_char_in_shrink_order
        )
        self.played.append(text := "".join(map(intervals.char_in_shrink_order, places)))
        return text

    def draw_bytes(self, min_size: int = 0, max_size: Any = None, **_: Any) -> bytes:
        self.played.append(data := bytes(self._sequence(256, min_size, max_size, int)))
        return data

    def _sequence(
        self, letters: int, least: int, most: int | None, place_of: Callable[[Any], int]
    ) -> list[int]:
        """Hypothesis has one choice for the whole, but a tape has some for each letter."""
        if self.script:
            spelt = [part for x in self.script.popleft() for part in (True, place_of(x))]
            self.script.extendleft(reversed([*spelt, False]))
        found: list[int] = []
        start = len(self.played)
        while self.draw_boolean(
            1 if len(found) < least else 0.8 if letters and len(found) != most else 0
        ):
            found.append(self.draw_integer(0, letters - 1))
        del self.played[start:]
        return found

    def start_span(self, label: int) -> None:
        self.depth += 1
        self._spans.append(len(self.recorded))

    def stop_span(self, *, discard: bool = False) -> None:
        self.depth -= 1
        start = self._spans.pop()
        if discard:
            self._discarded = self.recorded[start:]
            del self.recorded[start:]

    def mark_invalid(self, *_: Any, **__: Any) -> NoReturn:
        raise _Rejected

    mark_overrun = mark_invalid


def play(
    guide: Sequence[Part],
    random: Random | None,
    run: Callable[[Player], object],
    script: Sequence[Any] = (),
) -> Player:
    """Call `run`, which draws from the player, until it ends or is rejected."""
    player: Any = Player.for_choices(())
    player.ahead, player.random, player.script = iter(guide), random, deque(script)
    with _as_in_a_test(player), suppress(_Rejected, UnsatisfiedAssumption):
        run(player)
    return player  # type: ignore[no-any-return]


def shrink_choices(
    choices: Sequence[Any], fails: Callable[[Any], bool], improved: Callable[[Sequence[Any]], None]
) -> None:
    """Run Hypothesis's shrinker. `fails` draws from its argument, and may end the work by raising.

    `improved` is given the simplest choices that failed, however the work ends.
    """

    def test(data: ConjectureData) -> None:
        with _as_in_a_test(data), suppress(UnsatisfiedAssumption):
            if fails(data):
                data.mark_interesting("fails")  # type: ignore[arg-type]
        data.mark_invalid()

    options = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        database=None,
        phases=[hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
    )
    runner = ConjectureRunner(test, settings=options, random=Random(0), ignore_limits=True)
    start: Any = runner.cached_test_function(tuple(choices))
    if start.status.name != "INTERESTING":
        return
    shrinker = runner.new_shrinker(start, lambda data: data.status.name == "INTERESTING")
    try:
        shrinker.shrink()
    finally:
        improved(shrinker.shrink_target.choices)


@contextmanager
def _as_in_a_test(data: ConjectureData) -> Iterator[None]:
    # As under Hypothesis, a check that uses the global generators gives one result for one case.
    seed(0)
    np.random.seed(0)
    with BuildContext(data, wrapped_test=None):  # type: ignore[arg-type]
        yield


@contextmanager
def isolated() -> Iterator[None]:
    """Around every `play`: puts the global generators back, and keeps ./.hypothesis away."""
    with _lock, deterministic_PRNG(), tempfile.TemporaryDirectory(prefix="ivtheory-") as folder:
        _require_known_internals()
        home = configuration.storage_directory(intent_to_write=False).path
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(home)


@cache
def _require_known_internals() -> None:
    """Record a draw and repeat it, so that a change in Hypothesis is not blamed on a claim."""
    lists = st.lists(st.tuples(st.integers(0, 9).filter(bool), st.floats(0, 1)), min_size=2)
    try:
        _ = configuration.storage_directory(intent_to_write=False).path
        first = play((), Random(0), lambda player: player.draw(lists))
        again = play(first.recorded, None, lambda player: player.draw(lists))
        values = [part.value for player in (first, again) for part in player.recorded if part]
        if not first.played or values[0] != values[1]:
            raise ValueError("a recorded draw was not repeated")
    except Exception as error:
        raise _changed(error) from error
