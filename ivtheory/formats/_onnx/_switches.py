"""Continuous functions of several units that are written with a mask, as Householder layers are.

Where a mask meets tensors other than the one it tests, the result is a `Switch`: what the node
gives on each side of the boundary, and on it. That is continuous if the sides differ by a multiple
of what is tested, and it is then their maximum or their minimum.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.formats._lowering import Jumpy, Units, proportion
from ivtheory.formats._onnx._call import Call, Result
from ivtheory.formats._onnx._values import (
    Constant,
    Mask,
    Signal,
    Switch,
    Tensor,
    Value,
    computed,
    is_real,
)
from ivtheory.linalg import RationalArray

ENTRYWISE = {"Add", "And", "Cast", "CastLike", "Div", "Identity", "Mul", "Neg", "Not", "Or", "Sub"}
ENTRYWISE |= {"Sum", "Where", "Xor"}

_ROUNDINGS = 16
_ROUNDED = (
    "The two sides of a mask meet only to within the rounding of the model's weights, so the "
    "boundary between them is moved to where they meet."
)


def follow_switch(call: Call, run: Callable[[Call], Value]) -> Result:
    """The result of an entrywise node that reads masks or switches. `run` computes one side."""
    switches = {
        index: value if isinstance(value, Switch) else _as_switch(call, value)
        for index, value in enumerate(call.inputs)
        if isinstance(value, Mask | Switch)
    }
    first = next(iter(switches.values()))
    sides = {index: _aligned(call, switch, first) for index, switch in switches.items()}
    results = []
    for side in range(3):
        inputs = [sides[i][side] if i in sides else value for i, value in enumerate(call.inputs)]
        result = run(one_side := replace(call, inputs=inputs))
        if not isinstance(result, Constant | Signal):
            raise IVTheoryError(f"it is not piecewise linear on one side of {first.origin}")
        results.append(result)
        call.unread &= one_side.unread
    switch = Switch(first.test, tuple(results), first.origin)
    units = _continuous(call, switch) if is_real(switch.dtype) else None
    return switch if units is None else Signal(units, switch.dtype)


def _as_switch(call: Call, mask: Mask) -> Switch:
    functions, choices = mask.entrywise
    if any(len(function.breaks) > 1 for function in functions):
        raise IVTheoryError(
            f"{mask.origin} has several boundaries, so each operand must be an entrywise function "
            "of what it tests"
        )
    knots = [(function.breaks or (Fraction(),))[0] for function in functions]

    def spread(measure: Callable[[Jumpy, Fraction], Fraction]) -> RationalArray:
        values = RationalArray.of(list(map(measure, functions, knots)))
        return values[choices.ravel()].reshape(*choices.shape)

    test = call.tape.shift(mask.base, spread(lambda _, knot: -knot))

    def side(way: int) -> Tensor:
        slopes = spread(lambda f, knot: way * (f(knot + 2 * way) - f(knot + way)))
        levels = spread(lambda f, knot: 2 * f(knot + way) - f(knot + 2 * way))
        if not slopes.nonzero().any():
            return computed(levels, mask.dtype)
        return Signal(call.tape.shift(call.tape.scale(test, slopes), levels), mask.dtype)

    return Switch(test, (side(-1), side(0), side(1)), mask.origin)


def _aligned(call: Call, switch: Switch, model: Switch) -> tuple[Tensor, ...]:
    """The sides of `switch` by the sign of `model`'s test, of which its own is a multiple."""
    if switch is model:
        return switch.sides
    test, other, zero = np.broadcast_arrays(
        model.test, switch.test, call.tape.fixed(RationalArray.of(0))
    )
    found = proportion(call.tape, other, zero, test, 2**-50)
    if found is None:
        raise IVTheoryError(
            f"it joins {model.origin} and {switch.origin}, which test different things, before "
            "either has become continuous"
        )

    def side(way: int) -> Tensor:
        places = (1 + way * found.signs).astype(np.intp)
        return call.select(lambda *sides: np.choose(places, sides), *switch.sides)

    return side(-1), side(0), side(1)


def _continuous(call: Call, switch: Switch) -> Units | None:
    tape = call.tape
    test, below, at, above = np.broadcast_arrays(switch.test, *map(call.as_units, switch.sides))
    tape.require_room(test.shape)
    precision = np.finfo(np.float64 if switch.dtype == np.float64 else np.float32).eps
    across = proportion(tape, above, below, test, _ROUNDINGS * float(precision))
    if across is None or not proportion(tape, at, below, test, _ROUNDINGS * float(precision)):
        return None
    if across.is_rounded:
        call.notice(_ROUNDED)
    # One maximum serves for both, since min(a, b) = -max(-a, -b).
    signs = RationalArray(np.where(across.signs < 0, -1.0, 1.0))
    sides = [tape.scale(units, signs) for units in (below, above)]
    return tape.scale(tape.largest(tape.stack(sides)), signs)
