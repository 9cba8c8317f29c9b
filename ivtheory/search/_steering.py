"""Editing a tape so that a strategy draws a wanted value, if it can.

It can for our strategies but `graph_networks`, and for numbers, lists, tuples and dicts, through
any `filter` and through a `map` that scales, shifts or keeps its value.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from numbers import Rational, Real
from random import Random
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.claims import Case
from ivtheory.claims.strategies import Tables, TableStrategy
from ivtheory.search._choices import Booleans
from ivtheory.search._tape import BLANK, Choice, Draw, Part, elements
from ivtheory.search._trials import DrawnCase, Trials

_ROUNDS = 500
_SEQUENCES = (list, tuple, np.ndarray)


def tape_for(trials: Trials, case: Case, random: Random) -> tuple[Draw, bool]:
    """A tape that draws the case, or failing that one like it, and whether it is the case."""
    strategy = trials.claim.strategy
    guide = case.tape if isinstance(case, DrawnCase) else BLANK
    nearest = BLANK
    for _ in range(_ROUNDS):
        tape = trials.draw(guide, random.getrandbits(32))
        if tape.value is not None:
            if same(tape.value, case):
                return tape, True
            nearest = tape
        if isinstance(strategy, Mapping):
            wanted = [case.get(name) for name in strategy]
        else:
            bare = len(case) == 1 and not any(
                isinstance(part.value, dict) for part in tape.parts if part
            )
            wanted = list(case.values()) if bare else [case]
        parts = [_steered(*pair, random) for pair in zip(tape.parts, wanted, strict=False)]
        guide = replace(tape, parts=tuple(parts))
    return nearest, False


def with_tables(draw: Draw, tables: Tables, random: Random | None = None) -> Draw:
    """The draw of a `TableStrategy`, steered to other tables."""
    known: dict[int, dict[object, Part]] = {}
    for part in draw.parts:
        if isinstance(part, Draw):
            known.setdefault(id(part.strategy), {})[part.value] = part
    parts = []
    for numbers, table, place in draw.strategy.chosen(tables):
        drawn, wanted = known.get(id(numbers), {}), table[place]
        parts.append(
            drawn.get(wanted) or _steered(next(iter(drawn.values()), None), wanted, random)
        )
    return Draw(draw.strategy, draw.value, tuple(parts), tables)


def same(first: Any, second: Any) -> bool:
    """Equality, for which a list, a tuple and an array are alike."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    if isinstance(first, _SEQUENCES) and isinstance(second, _SEQUENCES):
        return len(first) == len(second) and all(map(same, first, second))
    equal = first == second
    return isinstance(equal, bool | np.bool_) and bool(equal)


def _steered(part: Part, wanted: Any, random: Random | None) -> Part:
    """Whatever cannot be traced to its draws is left to chance, in the hope of a later round."""
    if not isinstance(part, Draw):
        return None
    if same(part.value, wanted):
        return part
    if isinstance(part.strategy, TableStrategy):
        try:
            tables = part.strategy.tables_of(wanted)
        except IVTheoryError:
            return None
        return with_tables(part, tables, random)
    match part.parts:
        case [Choice(kind, value)] if type(value) is type(part.value) and value == part.value:
            return replace(part, parts=(Choice(kind, kind.nearest(wanted)),))
        case [Draw() as inner]:
            if (place := _place(inner.value, part.value, wanted)) is None:
                place = [_before_the_map(inner.value, part.value, wanted, random)]
            return replace(part, parts=(_steered(inner, place[0], random),))
    if isinstance(part.value, list) and isinstance(wanted, _SEQUENCES) and _is_list(part):
        return _steered_list(part, wanted, random)
    parts = []
    for each in part.parts:
        place = _place(each.value, part.value, wanted) if isinstance(each, Draw) else None
        if place is not None:
            parts.append(_steered(each, place[0], random))
        else:
            parts.append(each if random is not None and random.random() < 0.5 else None)
    return replace(part, parts=tuple(parts))


def _is_list(draw: Draw) -> bool:
    return any(isinstance(part, Choice) and isinstance(part.kind, Booleans) for part in draw.parts)


def _steered_list(draw: Draw, wanted: Any, random: Random | None) -> Draw:
    items = [draw.parts[element][-1] for element in elements(draw)]
    parts: list[Part] = []
    for index, value in enumerate(wanted):
        pattern = items[index] if index < len(items) else None
        parts += [Choice(Booleans(0.5), True), _steered(pattern, value, random)]
    return replace(draw, parts=(*parts, Choice(Booleans(0.5), False)))


def _place(inner: Any, outer: Any, wanted: Any) -> list[Any] | None:
    """If `inner` stands somewhere in `outer`, a list of what stands there in `wanted`."""
    if inner is outer:
        return [wanted]
    pairs: list[tuple[Any, Any]] = []
    if isinstance(outer, dict) and isinstance(wanted, dict):
        if isinstance(inner, dict) and inner.keys() <= outer.keys() & wanted.keys():
            return [{key: wanted[key] for key in inner}]
        pairs = [(value, wanted[key]) for key, value in outer.items() if key in wanted]
    elif isinstance(outer, list | tuple) and isinstance(wanted, _SEQUENCES):
        pairs = list(zip(outer, wanted, strict=False))
    places = [place for pair in pairs if (place := _place(inner, *pair)) is not None]
    # One small number can stand in two places, and is then drawn again until it does not.
    return places[0] if len(places) == 1 else None


def _before_the_map(inner: Any, outer: Any, wanted: Any, random: Random | None) -> Any:
    """A guess at what a map turns into `wanted`: the same, unless it scales or shifts numbers."""
    numbers = all(isinstance(x, Rational) for x in (inner, outer)) and isinstance(wanted, Real)
    if not numbers or not abs(wanted) < np.inf:
        return wanted
    guesses = [
        Fraction(wanted) * inner / outer if outer else wanted,
        wanted,
        wanted + inner - outer,
    ]
    return guesses[0] if random is None else random.choice(guesses)
