"""One node's inputs and attributes, checked against its operator's specification."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from onnx import AttributeProto, defs, helper

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._lowering import Tape, Units
from ivtheory.formats._onnx._tensors import Store
from ivtheory.formats._onnx._values import Constant, Signal, Tensor, Value, is_real
from ivtheory.linalg import RationalArray, rearranged

Result: TypeAlias = Value | Units
Operator: TypeAlias = Callable[["Call"], Result | list[Result]]


@dataclass
class Call:
    """Attributes are struck off as they are read, so that none is passed over in silence."""

    label: str
    schema: defs.OpSchema
    inputs: list[Value | None]
    attributes: Mapping[str, AttributeProto]
    outputs: Sequence[str]
    """Their names. One that is not wanted has none, but still counts."""
    tape: Tape
    store: Store
    notices: dict[str, None]
    unread: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.unread = set(self.attributes)
        schema = self.schema
        if not schema.min_input <= len(self.inputs) <= schema.max_input:
            raise IVTheoryError(f"it has {len(self.inputs)} inputs, which its operator forbids")
        for name, attribute in self.attributes.items():
            if name not in schema.attributes:
                raise IVTheoryError(f"it has the unknown attribute {show(name)}")
            needed: Any = schema.attributes[name].type
            if attribute.type != int(needed):
                raise IVTheoryError(f"its attribute {name} has the wrong type")
        for name, specified in schema.attributes.items():
            if specified.required and name not in self.attributes:
                raise IVTheoryError(f"it lacks the attribute {name}")

    @property
    def operator(self) -> str:
        return self.schema.name

    def attribute(self, name: str, default: Any = None) -> Any:
        """The node's value, else the specification's default, else `default`."""
        self.unread.discard(name)
        attribute = self.attributes.get(name)
        if attribute is None and name in self.schema.attributes:
            attribute = self.schema.attributes[name].default_value
        if attribute is None or not attribute.type:
            return default
        value = helper.get_attribute_value(attribute)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def choice(self, name: str, *known: Any) -> Any:
        """An attribute that must be one of these values. The first is its default."""
        value = self.attribute(name, known[0])
        if value not in known:
            listed = ", ".join(map(str, known))
            raise IVTheoryError(f"its {name} is {show(value)}, and only {listed} can be read")
        return value

    def flag(self, name: str) -> bool:
        return bool(self.choice(name, 0, 1))

    def number(self, name: str, default: Any = None) -> RationalArray:
        return RationalArray.of(self.attribute(name, default), f"its {name}")

    def ignore(self, *names: str) -> None:
        """Strike off attributes that have no effect on the result."""
        self.unread.difference_update(names)

    def notice(self, text: str) -> None:
        self.notices[text] = None

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def tensor(self, index: int) -> Tensor:
        value = self.inputs[index] if self.has(index) else None
        if not isinstance(value, Constant | Signal):
            raise IVTheoryError(f"its input {self._input_name(index)} must be a tensor")
        return value

    def tensors(self) -> list[Tensor]:
        return [self.tensor(index) for index in range(len(self.inputs))]

    def constant(self, index: int) -> Constant:
        value = self.tensor(index)
        if not isinstance(value, Constant):
            raise IVTheoryError(
                f"its input {self._input_name(index)} depends on the model's input, but must be "
                "constant for the model to be piecewise linear"
            )
        return value

    def indices(self, index: int) -> Units:
        array = self.constant(index).array
        if array.dtype.kind not in "iu":
            raise IVTheoryError(f"its input {self._input_name(index)} must hold integers")
        return array.astype(np.intp)

    def setting(self, name: str) -> Constant | None:
        """An operand that is an attribute in early opsets and a constant input in later ones."""
        if name in self.schema.attributes:
            value = self.attribute(name)
            return None if value is None else Constant(np.array(value), name=f"its {name}")
        for index, formal in enumerate(self.schema.inputs):
            if formal.name == name and self.has(index):
                return self.constant(index)
        return None

    def integers(self, name: str) -> list[int] | None:
        setting = self.setting(name)
        if setting is None:
            return None
        if setting.array.size and (setting.dtype.kind not in "iu" or setting.array.ndim > 1):
            raise IVTheoryError(f"its {name} must be a list of integers")
        return [int(value) for value in setting.array.ravel().tolist()]

    def required_integers(self, name: str) -> list[int]:
        values = self.integers(name)
        if values is None:
            raise IVTheoryError(f"it lacks its {name}")
        return values

    def units(self, index: int) -> Units:
        """An input that takes part in real arithmetic."""
        tensor = self.tensor(index)
        if isinstance(tensor, Signal) and not is_real(tensor.dtype):
            raise IVTheoryError(f"it computes in {tensor.dtype}, which is not piecewise linear")
        return self.as_units(tensor)

    def as_units(self, tensor: Tensor) -> Units:
        return tensor.units if isinstance(tensor, Signal) else self.tape.fixed(tensor.exact())

    def require_room(self, shape: Sequence[int]) -> None:
        """Refuse a result of this shape before it is made."""
        if min(shape, default=0) < 0:
            raise IVTheoryError(f"its result would have the shape {show(list(shape))}")
        if any(isinstance(value, Signal) for value in self.inputs):
            self.tape.require_room(shape)
        else:
            self.store.require_room(math.prod(max(length, 1) for length in shape))

    def select(self, function: Callable[..., Any], *tensors: Tensor) -> Tensor:
        """The result of a NumPy function that only moves, copies and drops entries."""
        for tensor in tensors:
            if isinstance(tensor, Signal):
                return Signal(np.asarray(function(*map(self.as_units, tensors))), tensor.dtype)
        constants = [tensor for tensor in tensors if isinstance(tensor, Constant)]
        array = np.asarray(function(*(constant.array for constant in constants)))
        if all(constant.unrounded is None for constant in constants):
            return Constant(array, name=constants[0].name)
        return Constant(array, rearranged(function, *(constant.exact() for constant in constants)))

    def _input_name(self, index: int) -> str:
        formals = self.schema.inputs
        return formals[min(index, len(formals) - 1)].name


def checked_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise IVTheoryError(f"it has the axis {axis}, but its tensor has {rank} axes")
    return axis % rank


def checked_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    checked = tuple(checked_axis(axis, rank) for axis in axes)
    if len(set(checked)) < len(checked):
        raise IVTheoryError(f"its axes {show(list(axes))} repeat")
    return checked


def require_broadcast(name: str, shape: tuple[int, ...], target: tuple[int, ...]) -> None:
    lengths = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(length not in (1, full) for length, full in lengths):
        raise IVTheoryError(f"its {name} has shape {shape}, which does not broadcast to {target}")
