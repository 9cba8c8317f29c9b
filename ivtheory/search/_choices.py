"""The kinds of primitive choice from which Hypothesis strategies make their values."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from random import Random
from typing import Any, TypeAlias

from ivtheory.algebra import to_float

_BITS = (2, 2, 3, 3, 4, 4, 6, 8, 8, 16, 32, 64, 128)
_EDGES = (0.0, 5e-324, 2.0**-1022, 2.0**-52, 0.5, 1.0, 2.0**53, 1.7e308, math.inf, math.nan)


def toward_zero(number: int) -> Iterator[int]:
    """Steps of a half, a quarter and so on. Taking the first that works is a bisection."""
    size = abs(number)
    for shift in range(1, min(size.bit_length(), 64)):
        yield (size - (size >> shift)) * (1 if number > 0 else -1)


@dataclass(frozen=True, slots=True)
class Booleans:
    chance: float

    def nearest(self, value: object) -> bool:
        return self.chance >= 1 or (self.chance > 0 and value is True)

    def fresh(self, random: Random) -> bool:
        return random.random() < self.chance

    def nearby(self, value: bool, random: Random) -> bool:
        return not value

    def simpler(self, value: bool) -> Iterator[bool]:
        yield False


@dataclass(frozen=True, slots=True)
class Integers:
    low: int | None
    high: int | None

    def nearest(self, value: Any) -> int:
        """The allowed choice nearest to a number; for anything else, the simplest."""
        is_number = isinstance(value, Real)
        whole: int = round(value) if is_number and abs(value) < math.inf else 0
        whole = whole if self.low is None else max(whole, self.low)
        return whole if self.high is None else min(whole, self.high)

    def fresh(self, random: Random) -> int:
        low, high = self.low, self.high
        if low is not None and high is not None:
            if high - low < 256 or random.random() < 0.7:
                return random.randint(low, high)
            if random.random() < 0.3:
                return random.choice((low, high))
        size, origin = random.getrandbits(random.choice(_BITS)), self.nearest(0)
        sign = 1 if origin == low else -1 if origin == high else random.choice((1, -1))
        return self.nearest(origin + sign * size)

    def nearby(self, value: int, random: Random) -> int:
        if random.random() < 0.3:
            return self.fresh(random)
        bits = random.randint(0, (value - self.nearest(0)).bit_length())
        return self.nearest(value + random.choice((1, -1)) * random.randint(1, 1 << bits))

    def simpler(self, value: int) -> Iterator[int]:
        origin = self.nearest(0)
        size, sign = abs(value - origin), 1 if value > origin else -1
        yield from (origin + sign * step for step in range(min(size, 16)))
        yield -value
        yield from (origin + nearer for nearer in toward_zero(value - origin))
        yield value - 2 * sign


@dataclass(frozen=True, slots=True)
class Reals:
    low: float
    high: float
    allow_nan: bool
    least_size: float

    def nearest(self, value: Any) -> float:
        number = to_float(value) if isinstance(value, Real) else 0.0  # type: ignore[arg-type]
        if math.isnan(number) and self.allow_nan:
            return number
        number = self._clipped(number if abs(number) >= self.least_size else 0.0)
        if 0 < abs(number) < self.least_size:
            return self._clipped(math.copysign(self.least_size, number))
        return number

    def _clipped(self, number: float) -> float:
        # An end wins a tie, as it may be the zero of the other sign.
        return min(self.high, max(self.low, number))

    def fresh(self, random: Random) -> float:
        share, luck = random.random(), random.random()
        if luck < 0.5 and math.isfinite(self.high - self.low):
            return self.nearest(self.low + share * (self.high - self.low))
        if luck < 0.7:
            size = 2 ** random.gauss(0, 4)
        elif luck < 0.8:
            size = random.getrandbits(random.choice(_BITS))
        elif luck < 0.9:
            (size,) = struct.unpack("<d", random.randbytes(8))
        else:
            size = random.choice(_EDGES)
        return self.nearest(math.copysign(size, share - 0.5))

    def nearby(self, value: float, random: Random) -> float:
        if random.random() < 0.2:
            return self.fresh(random)
        return self.nearest(value + random.gauss(0, 1) * (value or 1) / 1000 ** random.random())

    def simpler(self, value: float) -> Iterator[float]:
        yield from (0.0, 1.0, -1.0, -value)
        if math.isfinite(value):
            yield from (round(value, digits) for digits in range(16))
            yield from (value / 2**2**shift for shift in reversed(range(9)))
            yield from toward_zero(int(value))


Kind: TypeAlias = Booleans | Integers | Reals
