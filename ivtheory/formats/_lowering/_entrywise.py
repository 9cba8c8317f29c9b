"""Tensors that are, entry by entry, functions of one other tensor of a tape."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from ivtheory._support import LimitError
from ivtheory.algebra import IDENTITY
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering._jumps import Jumpy, constant, pointwise
from ivtheory.formats._lowering._tape import Bend, Fixed, Scale, Step, Tape, Total, Units
from ivtheory.linalg import Indices, RationalArray, distinct, require_at_most

_MOST_STEPS = 5
_MOST_KNOTS = 64


class Entrywise(NamedTuple):
    """A function for each entry: functions[choices], where `choices` broadcasts."""

    functions: Sequence[Jumpy]
    choices: Indices

    @classmethod
    def of(cls, function: Jumpy) -> "Entrywise":
        return cls([function], np.zeros((), np.intp))

    @classmethod
    def of_constants(cls, values: RationalArray) -> "Entrywise":
        numbers, codes = distinct(values)
        require_at_most(len(numbers), MAX_NODES, "distinct activations")
        return cls(list(map(constant, numbers)), codes)


SAME = Entrywise.of(Jumpy.of(IDENTITY, ()))


def joined(make: Callable[..., Jumpy], *parts: Entrywise) -> Entrywise:
    """`make` of each entry's functions, worked out once for each distinct case."""
    codes = np.broadcast_arrays(*(part.choices for part in parts))
    sizes = [len(part.functions) for part in parts]
    cases, choices = np.unique(np.ravel_multi_index(codes, sizes), return_inverse=True)
    require_at_most(len(cases), MAX_NODES, "distinct activations")
    functions = [
        make(*(part.functions[code] for part, code in zip(parts, case, strict=True)))
        for case in zip(*np.unravel_index(cases, sizes), strict=True)
    ]
    most_knots = max(len(function.knots) for function in functions)
    require_at_most(most_knots, _MOST_KNOTS, "knots in a masked activation")
    return Entrywise(functions, choices.reshape(codes[0].shape))


def on_one_base(tape: Tape, operands: Sequence[Units]) -> tuple[Units, list[Entrywise]] | None:
    """The nearest tensor that the first operand comes from, and of which all are functions."""
    base: Units | None = operands[0]
    for _ in range(_MOST_STEPS):
        if base is None:
            break
        parts = [_function_of(tape, units, base, _MOST_STEPS) for units in operands]
        if len(found := [part for part in parts if part is not None]) == len(parts):
            return base, found
        base = _source(tape, base)
    return None


def bent(tape: Tape, base: Units, entrywise: Entrywise) -> Units | None:
    """The functions as an activation, or None if one of them jumps."""
    functions = [found for function in entrywise.functions if (found := function.continuous())]
    if len(functions) < len(entrywise.functions):
        return None
    if all(function == IDENTITY for function in functions):
        return np.broadcast_to(base, tape.broadcast(base.shape, entrywise.choices.shape))
    return tape.bend(base, functions, entrywise.choices)


def summed_units(tape: Tape, terms: Sequence[Units]) -> Units:
    """The sum. Activations of one tensor become one, as the two halves of Softshrink must."""
    are_alike = len(terms) > 1 and len({term.shape for term in terms}) == 1
    if are_alike and terms[0].size and all(_is_bent(tape, term) for term in terms):
        with suppress(LimitError):
            if found := on_one_base(tape, terms):
                total = joined(partial(pointwise, lambda *parts: sum(parts, Fraction())), *found[1])
                if (units := bent(tape, found[0], total)) is not None:
                    return units
    return tape.total(*terms)


def _is_bent(tape: Tape, units: Units) -> bool:
    """Whether an activation made the units, perhaps with a factor or two after it."""
    for _ in range(3):
        if (made := _maker(tape, units)) is None or not isinstance(made[0].rule, Scale):
            break
        units = made[0].operands[made[1], 0]
    return made is not None and isinstance(made[0].rule, Bend)


def _maker(tape: Tape, units: Units) -> tuple[Step, Indices] | None:
    """The entrywise step that made all of these units, and their places in it."""
    index = bisect_right(tape.starts, units.min()) - 1
    step, blocks = tape.steps[index], units - tape.starts[index]
    is_entrywise = isinstance(step.rule, Fixed | Scale | Total | Bend)
    if not is_entrywise or step.operands.shape[1] > 2 or blocks.max() >= step.size:
        return None
    return step, blocks


def _source(tape: Tape, units: Units) -> Units | None:
    """The first operand of the entrywise step that made the units, constants apart."""
    if (made := _maker(tape, units)) is None:
        return None
    step, blocks = made
    operands = (column[blocks] for column in step.operands.T)
    return next((x for x in operands if not (m := _maker(tape, x)) or m[0].operands.size), None)


def _function_of(tape: Tape, units: Units, base: Units, depth: int) -> Entrywise | None:
    if (units == base).all():
        return SAME
    if not depth or (made := _maker(tape, units)) is None:
        return None
    (step, blocks), terms = made, []
    for column in step.operands.T:
        if (term := _function_of(tape, column[blocks], base, depth - 1)) is None:
            return None
        terms.append(term)
    if isinstance(rule := step.rule, Bend):
        outer = Entrywise([Jumpy.of(g, g.knots) for g in rule.functions], rule.choices[blocks])
        return joined(Jumpy.after, outer, *terms)
    if isinstance(rule, Fixed | Scale):
        values = Entrywise.of_constants(rule.values[blocks])
        return joined(partial(pointwise, operator.mul), values, *terms) if terms else values
    return joined(partial(pointwise, lambda *values: sum(values, Fraction())), *terms)
