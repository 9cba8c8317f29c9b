"""Running a strategy from a tape. All use of Hypothesis's internals is here."""

import inspect
import math
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random, seed
from typing import Any, NoReturn

import numpy as np
from hypothesis import configuration
from hypothesis.control import BuildContext
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.entropy import deterministic_PRNG

from ivtheory.claims.strategies import Tables, Tabular, Vectors
from ivtheory.search._choices import Booleans, Integers, Kind, Reals
from ivtheory.search._tape import Choice, Draw, Part

_MAX_DEPTH = 100
_CONTEXT = (
    {"wrapped_test": None} if "wrapped_test" in inspect.signature(BuildContext).parameters else {}
)

_lock = threading.RLock()


class _Rejected(BaseException):
    """Not an Exception, which a user's strategy might catch."""


class Player(ConjectureData):
    """What a strategy draws from. It follows a tape where that fits, and records a new one.

    Every choice is one that the strategy allows, so whatever comes out, it could have drawn. Past
    the tape, choices are random or, with no `random`, the simplest.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.random: Random | None = None
        self.ahead: Iterator[Part] = iter(())
        self.recorded: list[Part] = []
        self._spans: list[int] = []
        self._discarded: list[Part] = []
        super().__init__(*arguments, **options)

    def draw(self, strategy: Any, *_: Any, **__: Any) -> Any:
        strategy.validate()
        if strategy.is_empty or self.depth >= _MAX_DEPTH:
            raise _Rejected
        guide = next(self.ahead, None)
        guide = guide if isinstance(guide, Draw) else Draw(None, None, ())
        outside = self.ahead, self.recorded, self._spans, self.depth
        self.ahead, self.recorded, self._spans = iter(guide.parts), [], []
        self.depth += 1
        value, tables = None, ()  # type: Any, Tables
        try:
            if isinstance(strategy, Tabular):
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

    def _tables(self, strategy: Tabular[Any], guide: Draw) -> Tables:
        if type(guide.strategy) is type(strategy) and guide.tables:
            tables = guide.tables
            if isinstance(strategy, Vectors):
                tables = (np.resize(tables[0], (strategy.length, 1)),)
            if strategy.allows(tables):
                return tables
        outside = self.ahead, self.recorded
        self.ahead, self.recorded = iter(()), []
        try:
            return strategy.sketch(self.draw)
        finally:
            self.ahead, self.recorded = outside

    def _choose(self, kind: Kind, forced: Any = None) -> Any:
        guide = next(self.ahead, None)
        if forced is not None:
            value = forced
        elif isinstance(guide, Choice) and type(guide.kind) is type(kind):
            value = kind.nearest(guide.value)
        else:
            value = kind.nearest(None) if self.random is None else kind.fresh(self.random)
        self.recorded.append(Choice(kind, value))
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
        places = self._sequence(len(intervals), min_size, max_size)
        return "".join(map(intervals.char_in_shrink_order, places))

    def draw_bytes(self, min_size: int = 0, max_size: Any = None, **_: Any) -> bytes:
        # Older releases give one size.
        return bytes(self._sequence(256, min_size, min_size if max_size is None else max_size))

    def _sequence(self, letters: int, least: int, most: int | None) -> list[int]:
        found: list[int] = []
        while self.draw_boolean(
            1 if len(found) < least else 0.8 if letters and len(found) != most else 0
        ):
            found.append(self.draw_integer(0, letters - 1))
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
    # Their names in older releases.
    start_example, stop_example = start_span, stop_span


def play(
    guide: Sequence[Part], random: Random | None, run: Callable[[Player], object]
) -> tuple[Part, ...]:
    """Call `run`, which draws from the player, until it ends or is rejected. Returns its draws."""
    blank: Any = getattr(Player, "for_choices", None) or Player.for_buffer  # type: ignore[attr-defined]
    player: Player = blank(b"")
    player.ahead, player.random = iter(guide), random
    # As under Hypothesis, a check that uses the global generators gives one result for one case.
    seed(0)
    np.random.seed(0)
    try:
        with BuildContext(player, **_CONTEXT):  # type: ignore[arg-type]
            run(player)
    except (_Rejected, UnsatisfiedAssumption):
        pass
    return tuple(player.recorded)


@contextmanager
def isolated() -> Iterator[None]:
    """Around every `play`: puts the global generators back, and keeps ./.hypothesis away."""
    with _lock, deterministic_PRNG(), tempfile.TemporaryDirectory(prefix="ivtheory-") as folder:
        home: Any = configuration.storage_directory(intent_to_write=False)
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            # Older releases give the path itself.
            configuration.set_hypothesis_home_dir(getattr(home, "path", None) or str(home))
