"""Strategies for exact numbers, intervals, vectors and matrices."""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ivtheory._support import require_integer
from ivtheory.algebra import Extended, to_interval
from ivtheory.claims.strategies._tabular import (
    DrawFn,
    Numbers,
    Tables,
    TableStrategy,
    checked_numbers,
    table_of,
)

Row = list[Fraction]

# In the order of shrinking. Few values, often repeated, are what make knots coincide and sides tie.
_COMMON = [
    *[Fraction(0)] * 2,
    *[Fraction(1)] * 6,
    *[Fraction(-1)] * 6,
    *map(Fraction, [2, 2, -2, -2, 3, -3]),
    *map(Fraction, ["1/2", "-1/2", "3/2", "-3/2", "1/3", "-2/3", "1/10"]),
]
_PICKS = st.sampled_from([*_COMMON, None])
_TOPS, _BOTTOMS = st.integers(-99, 99), st.integers(1, 99)
_SCALES = st.sampled_from([Fraction(1000) ** power for power in (0, 0, 0, 0, 1, -1, 3, -3)])


def draw_number(draw: DrawFn) -> Fraction:
    """For random tables: the law of `rationals()`."""
    number: Fraction | None = draw(_PICKS)
    return Fraction(draw(_TOPS) * draw(_SCALES), draw(_BOTTOMS)) if number is None else number


@lru_cache
@st.composite
def random_rows(draw: st.DrawFn, length: int) -> Row:
    return [draw_number(draw) for _ in range(length)]


class _Rationals(TableStrategy[Fraction]):
    def random_tables(self, draw: DrawFn) -> Tables:
        return (np.array([[draw_number(draw)]]),)

    def allows(self, tables: Tables) -> bool:
        return tables[0].shape == (1, 1)

    def build(self, tables: Tables) -> Fraction:
        number: Fraction = tables[0][0, 0]
        return number

    def tables_of(self, value: Any) -> Tables:
        return (table_of([[value]]),)

    def __repr__(self) -> str:
        return "rationals()"


class Vectors(TableStrategy[Row]):
    """The table is one column."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.length = length

    def random_tables(self, draw: DrawFn) -> Tables:
        return (np.array([[draw_number(draw)] for _ in range(self.length)]),)

    def allows(self, tables: Tables) -> bool:
        return tables[0].shape == (self.length, 1)

    def build(self, tables: Tables) -> Row:
        return list(tables[0][:, 0])

    def tables_of(self, value: Any) -> Tables:
        return (table_of([value]).T,)

    def __repr__(self) -> str:
        return f"rows({self.length})"


class Matrices(TableStrategy[list[Row]]):
    def __init__(self, max_size: int, numbers: Numbers | None) -> None:
        super().__init__()
        self._max_size, self._numbers = max_size, numbers

    def random_tables(self, draw: DrawFn) -> Tables:
        most = self._max_size
        width = draw(st.integers(1, most))
        full_rows = draw(st.lists(random_rows(most), min_size=1, max_size=most))
        return (np.array(full_rows)[:, :width],)

    def allows(self, tables: Tables) -> bool:
        return all(1 <= side <= self._max_size for side in tables[0].shape)

    def build(self, tables: Tables) -> list[Row]:
        return [list(row) for row in tables[0]]

    def tables_of(self, value: Any) -> Tables:
        return (table_of(value),)

    def numbers(self, *, last_column: bool) -> Numbers | None:
        return self._numbers

    def __repr__(self) -> str:
        return f"matrices(max_size={self._max_size})"


@cache
def rationals() -> st.SearchStrategy[Fraction]:
    """Any Fraction. Most are 0, ±1 and other small ones; a few are very large or very small."""
    return _Rationals()


def positive_rationals() -> st.SearchStrategy[Fraction]:
    return rationals().map(lambda number: abs(number) or Fraction(1))


@lru_cache
def rows(length: int) -> st.SearchStrategy[Row]:
    return Vectors(length)


def matrices(*, max_size: int = 4, numbers: Numbers | None = None) -> st.SearchStrategy[list[Row]]:
    """Matrices, as lists of rows, with up to `max_size` rows and columns."""
    most = require_integer(max_size, "max_size", least=1)
    return Matrices(most, checked_numbers(numbers, "numbers"))


def intervals() -> st.SearchStrategy[tuple[Extended, Extended]]:
    """Pairs (a, b) with a < b: the whole line, bounded intervals and half-lines."""
    return _Intervals()


class _Intervals(TableStrategy[tuple[Extended, Extended]]):
    """The rows are the start and the length, each beside a number that is 0 for an infinite end."""

    def random_tables(self, draw: DrawFn) -> Tables:
        finite = draw(st.sampled_from([(0, 0), (0, 0), (1, 1), (1, 1), (1, 0), (0, 1)]))
        return (table_of([[flag, draw_number(draw)] for flag in finite]),)

    def allows(self, tables: Tables) -> bool:
        return tables[0].shape == (2, 2)

    def build(self, tables: Tables) -> tuple[Extended, Extended]:
        (has_start, start), (has_end, length) = tables[0]
        return start if has_start else -math.inf, start + (
            abs(length) or 1
        ) if has_end else math.inf

    def tables_of(self, value: Any) -> Tables:
        low, high = to_interval(value)
        has_start, has_end = int(low != -math.inf), int(high != math.inf)
        start = low if has_start else high - 1 if has_end else 0
        return (table_of([[has_start, start], [has_end, high - start if has_end else 1]]),)

    def __repr__(self) -> str:
        return "intervals()"
