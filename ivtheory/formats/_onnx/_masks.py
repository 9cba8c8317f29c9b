"""Activations that are written with comparisons, signs and Where, such as x * (x > 0).

A comparison gives a `Mask`, a function of a tensor that jumps. Arithmetic on masks gives masks,
until the result is continuous, and so an activation.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.formats._lowering import (
    SAME,
    Entrywise,
    Jumpy,
    Units,
    bent,
    joined,
    on_one_base,
    pointwise,
)
from ivtheory.formats._onnx._call import Call, Operator, Result
from ivtheory.formats._onnx._selection import SELECTIONS
from ivtheory.formats._onnx._tensors import element_type
from ivtheory.formats._onnx._values import Constant, Mask, Signal, is_real

REARRANGING = {"Expand", "Flatten", "Gather", "Reshape", "Slice", "Split", "Squeeze", "Tile"}
REARRANGING |= {"Transpose", "Unsqueeze"}

_BOOLEAN = np.dtype(np.bool_)
_TESTS = {
    "Equal": operator.eq,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
}
_LOGIC: dict[str, Callable[..., Fraction]] = {
    "And": min,
    "Not": lambda a: 1 - a,
    "Or": max,
    "Xor": lambda a, b: abs(a - b),
}
_ARITHMETIC: dict[str, Callable[..., Fraction]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Sub": operator.sub,
    "Where": lambda test, first, second: first if test else second,
}


def _compare(call: Call) -> Mask:
    test = _TESTS[call.operator]
    step = Jumpy.of(lambda t: Fraction(test(t, 0)), [Fraction()])
    if (found := _on_one_base(call)) is None:
        # Two tensors that are no functions of one: the mask is a function of their difference.
        rivals = call.units(0), call.units(1)
        gap = call.tape.total(rivals[0], call.tape.negate(rivals[1]))
        return Mask(gap, Entrywise.of(step), _BOOLEAN, call.label, rivals)
    base, sides = found
    entrywise = joined(lambda *pair: step.after(pointwise(operator.sub, *pair)), *sides)
    return Mask(base, entrywise, _BOOLEAN, call.label)


def _sign(call: Call) -> Mask:
    sign = Jumpy.of(lambda t: Fraction((t > 0) - (t < 0)), [Fraction()])
    return Mask(call.units(0), Entrywise.of(sign), call.tensor(0).dtype, call.label)


def _where(call: Call) -> Result:
    mask, branches = call.constant(0).array, (call.tensor(1), call.tensor(2))
    call.require_room(np.broadcast_shapes(mask.shape, *(tensor.shape for tensor in branches)))
    return call.select(lambda first, second: np.where(mask, first, second), *branches)


def follow_mask(call: Call) -> Result | None:
    """The result of a node that reads a mask, or None if that is no function of one tensor."""
    name, mask = call.operator, next(value for value in call.inputs if isinstance(value, Mask))
    last = call.inputs[-1]
    dtype = last.dtype if isinstance(last, Constant | Signal | Mask) else None
    if name in ("Cast", "CastLike", "Identity") and call.inputs[0] is mask and dtype is not None:
        call.ignore("saturate", "round_mode")
        dtype = element_type(call.attribute("to")) if name == "Cast" else dtype
        keeps_values = mask.dtype == _BOOLEAN or (is_real(dtype) and dtype.itemsize > 1)
        return replace(mask, dtype=dtype) if keeps_values or dtype == mask.dtype else None
    if dtype is None or name not in (_ARITHMETIC if is_real(dtype) else _LOGIC):
        return None
    if name == "Where" and (extreme := _extreme(call, mask)) is not None:
        return Signal(extreme, dtype)
    if (found := _on_one_base(call)) is None:
        return None
    base, parts = found
    if name == "Mul" and not any(
        all(f.is_flat for f in entrywise.functions) for entrywise in parts
    ):
        raise IVTheoryError("both of its factors have a slope, so it is not piecewise linear")
    entrywise = joined(partial(pointwise, (_ARITHMETIC | _LOGIC)[name]), *parts)
    units = bent(call.tape, base, entrywise) if is_real(dtype) else None
    return Mask(base, entrywise, dtype, mask.origin) if units is None else Signal(units, dtype)


def rearranged_mask(call: Call, mask: Mask) -> Result | list[Result]:
    """The result of a node that moves, copies and drops the entries of one mask."""
    base, choices = np.broadcast_arrays(mask.base, mask.entrywise.choices)
    call.inputs[0] = Signal(np.arange(base.size).reshape(base.shape), mask.dtype)
    results = SELECTIONS[call.operator](call)

    def moved(places: Result) -> Mask:
        assert isinstance(places, Signal)
        entrywise = mask.entrywise._replace(choices=choices.take(places.units))
        rivals = tuple(np.broadcast_to(x, base.shape).take(places.units) for x in mask.rivals)
        return replace(mask, base=base.take(places.units), entrywise=entrywise, rivals=rivals)

    return [*map(moved, results)] if isinstance(results, list) else moved(results)


def _extreme(call: Call, mask: Mask) -> Units | None:
    """Where(a > b, a, b) and its mirror images, as a maximum or a minimum."""
    test, *branches = call.inputs
    units = [branch.units for branch in branches if isinstance(branch, Signal)]
    if test is not mask or not mask.rivals or len(units) < 2:
        return None
    below, above = (mask.entrywise.functions[0](Fraction(t)) for t in (-1, 1))
    for order, takes_first in (units, above), (units[::-1], below):
        if above != below and all(map(np.array_equal, order, mask.rivals)):
            return (call.tape.largest if takes_first else call.tape.smallest)(
                call.tape.stack(units)
            )
    return None


def _on_one_base(call: Call) -> tuple[Units, list[Entrywise]] | None:
    """The node's inputs as functions of one tensor, if they are such."""
    sources = {
        index: value.base if isinstance(value, Mask) else call.units(index)
        for index, value in enumerate(call.inputs)
        if not isinstance(value, Constant)
    }
    if (found := on_one_base(call.tape, list(sources.values()))) is None:
        return None
    base, inner = found[0], dict(zip(sources, found[1], strict=True))
    parts = []
    for index, value in enumerate(call.inputs):
        if isinstance(value, Constant):
            parts.append(Entrywise.of_constants(value.exact()))
        else:
            parts.append(joined(Jumpy.after, getattr(value, "entrywise", SAME), inner[index]))
    shape = call.tape.broadcast(*(units.shape for units in sources.values()))
    call.tape.broadcast(shape, *(entrywise.choices.shape for entrywise in parts))
    return np.broadcast_to(base, shape), parts


MASKS: dict[str, Operator] = {**dict.fromkeys(_TESTS, _compare), "Sign": _sign, "Where": _where}
