"""The time that a search may take, and who hears how it goes."""

import math
import time
from dataclasses import dataclass, replace

from ivtheory._support import IVTheoryError, Progress, show
from ivtheory.algebra import to_float, to_fraction


class OutOfTime(Exception):
    """Ends a step that is of no use unless it is finished."""


@dataclass(frozen=True)
class Clock:
    """`end` is the whole job's, and `deadline` that of this part of it."""

    start: float
    end: float
    deadline: float
    progress: Progress | None

    @classmethod
    def of(cls, seconds: object, progress: Progress | None = None) -> "Clock":
        is_endless = isinstance(seconds, float) and seconds == math.inf
        allowed = math.inf if is_endless else to_float(to_fraction(seconds, "seconds"))
        if allowed < 0:
            raise IVTheoryError(f"seconds={show(seconds)} must not be negative")
        now = time.monotonic()
        return cls(now, now + allowed, now + allowed, progress)

    def share(self, parts: int) -> "Clock":
        """A clock for one of so many equal parts of the time that is left."""
        now = time.monotonic()
        return replace(self, deadline=now + (self.deadline - now) / parts)

    def is_up(self) -> bool:
        """Asking also reports the seconds that have passed."""
        now = time.monotonic()
        if self.start < self.end < math.inf:
            allowed = max(round(self.end - self.start), 1)
            self.report(min(int(now - self.start), allowed - 1), allowed)
        return now >= self.deadline

    def check(self) -> None:
        if self.is_up():
            raise OutOfTime

    def report(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)
