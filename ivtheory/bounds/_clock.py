"""The time that a search may take, and who hears how it goes."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from ivtheory._support import IVTheoryError, Progress, show
from ivtheory.algebra import to_float, to_fraction

_GRACE_SECONDS = 2
_FEW_PRODUCTS, _TRIAL_SIDE = 10**9, 512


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

    def interrupting(self) -> "Clock":
        """A clock whose reports, from a method that counts steps, end it when time is up."""
        return replace(self, start=self.end, progress=lambda done, total: self._check(done < total))

    def _check(self, has_work: bool) -> None:
        if has_work:
            self.check()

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

    def allows(self, products: float) -> bool:
        """Whether a step that cannot be interrupted would end soon after the whole job's time."""
        rate = math.inf if products < _FEW_PRODUCTS or self.end == math.inf else _product_rate()
        return time.monotonic() + products / rate <= self.end + _GRACE_SECONDS

    def require(self, products: float) -> None:
        """Before such a step. Its cost is counted in products of a dense matrix."""
        if self.is_up() or not self.allows(products):
            raise OutOfTime

    def report(self, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(done, total)


def _product_rate() -> float:
    matrix, start = np.ones((_TRIAL_SIDE, _TRIAL_SIDE)), time.perf_counter()
    np.matmul(matrix, matrix, out=np.empty_like(matrix))
    return _TRIAL_SIDE**3 / (time.perf_counter() - start)
