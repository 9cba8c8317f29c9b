"""Polynomials with rational coefficients, in named numbers such as I, kinf or sqrt(2)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from ivtheory._support import LimitError

Monomial: TypeAlias = tuple[str, ...]
"""Names in order, each as often as its power."""

_MAX_PRODUCTS, _MAX_DEGREE = 5_000, 40
_ROOT = re.compile(r"sqrt\(([0-9]{1,13})\)")


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Monomial, Fraction], ...] = ()

    @classmethod
    def of(cls, terms: Iterable[tuple[tuple[str, ...], Fraction | int]]) -> "Polynomial":
        totals: dict[Monomial, Fraction] = {}
        for names, factor in terms:
            monomial, square = _reduced(names)
            share = (
                factor
                if square == 1 and isinstance(factor, Fraction)
                else Fraction(factor * square)
            )
            totals[monomial] = totals[monomial] + share if monomial in totals else share
        return cls(tuple(sorted(item for item in totals.items() if item[1])))

    @classmethod
    def number(cls, value: Fraction | int) -> "Polynomial":
        return cls.of([((), value)])

    @classmethod
    def product(cls, *names: str) -> "Polynomial":
        return cls.of([(names, 1)])

    @property
    def names(self) -> set[str]:
        return {name for monomial, _ in self.terms for name in monomial}

    @property
    def constant(self) -> Fraction | None:
        """Its value, if it has no names."""
        return None if self.names else sum((factor for _, factor in self.terms), Fraction())

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of(self.terms + other.terms)

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial | Fraction | int") -> "Polynomial":
        if not isinstance(other, Polynomial):
            return self if other == 1 else Polynomial.of((m, a * other) for m, a in self.terms)
        if other.constant == 1:
            return self
        if len(self.terms) * len(other.terms) > _MAX_PRODUCTS:
            raise LimitError(f"multiplied out, it has more than {_MAX_PRODUCTS:,} terms")
        return Polynomial.of((m + n, a * b) for m, a in self.terms for n, b in other.terms)

    def __str__(self) -> str:
        return sum_text((factor, "*".join(monomial)) for monomial, factor in self.terms)


def sum_text(terms: Iterable[tuple[Fraction | int, str]]) -> str:
    """The sum of multiples of names, positive ones first. The name "" is the number 1."""
    text = ""
    for factor, name in sorted(terms, key=lambda term: (not term[1], term[0] < 0)):
        if factor:
            size = "*".join(
                [str(abs(factor))] * (abs(factor) != 1 or not name) + [name] * bool(name)
            )
            text += f" {'-' if factor < 0 else '+'} {size}" if text else "-" * (factor < 0) + size
    return text or "0"


@lru_cache(maxsize=4096)
def _reduced(names: tuple[str, ...]) -> tuple[Monomial, int]:
    """The monomial without its squares of roots, and their product."""
    kept: list[str] = []
    square = 1
    for name in sorted(names):
        if kept[-1:] == [name] and (root := _ROOT.fullmatch(name)):
            kept.pop()
            square *= int(root[1])
        else:
            kept.append(name)
    if len(kept) > _MAX_DEGREE:
        raise LimitError(f"multiplied out, it has a degree above {_MAX_DEGREE}")
    return tuple(kept), square
