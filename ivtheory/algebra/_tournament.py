"""Merging many functions two at a time."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ivtheory._support import IVTheoryError

_Entrant = TypeVar("_Entrant")


def tournament(entrants: Iterable[_Entrant], winner: Callable[..., _Entrant]) -> _Entrant:
    """Neighbours are merged in rounds, so no result is merged more than log n times."""
    left = list(entrants)
    if not left:
        raise IVTheoryError("a maximum or minimum needs at least one function")
    while len(left) > 1:
        left = [*map(winner, left[::2], left[1::2]), *left[len(left) & ~1 :]]
    return left[0]
