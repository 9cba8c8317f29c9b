"""How long a search may go on, in cases or in seconds."""

import math
import time
from numbers import Real

from ivtheory._support import IVTheoryError, Progress, require_integer, show


def require_seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise IVTheoryError(f"seconds={show(value)} must be a positive, finite number")
    return float(value)


class Budget:
    """It runs out at `examples` cases or after `seconds`, whichever is given and comes first."""

    def __init__(
        self, examples: int | None, seconds: float | None, progress: Progress | None = None
    ) -> None:
        self.examples = None if examples is None else require_integer(examples, "examples", least=1)
        self.seconds = None if seconds is None else require_seconds(seconds)
        self.count = 0
        self.progress = progress
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def is_spent(self) -> bool:
        return self.count >= (self.examples or math.inf) or self.elapsed >= (
            self.seconds or math.inf
        )

    def portion(self, examples: int | None, share: float) -> "Budget":
        """A budget on the same clock, for these cases and this share of the time that is left."""
        part = Budget(examples, self.seconds, self.progress)
        part._start = self._start
        if self.seconds is not None and share < 1:
            part.seconds = self.elapsed + share * max(self.seconds - self.elapsed, 0)
        return part

    def spend(self, cases: int) -> None:
        self.count += cases
        if self.progress is not None and self.examples is not None:
            self.progress(self.count, self.examples)
        elif self.progress is not None and self.seconds is not None:
            total = math.ceil(self.seconds)
            self.progress(total if self.is_spent else int(self.elapsed), total)
