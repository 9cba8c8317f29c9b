"""What a name in an ONNX graph can stand for."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ivtheory.formats._lowering import Entrywise, Units
from ivtheory.linalg import RationalArray


@dataclass(frozen=True)
class Constant:
    """A tensor that does not depend on the input.

    `array` is what a runtime would compute, and decides shapes, indices and comparisons. Weights
    come from `unrounded`, where arithmetic has made that differ. `square` is set on a square root.
    """

    array: NDArray[Any]
    unrounded: RationalArray | None = None
    name: str = "a constant"
    square: RationalArray | None = None
    is_rounded: bool = False
    """Whether it comes from rounded arithmetic, after which exactness would gain nothing."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.array.dtype

    def exact(self) -> RationalArray:
        if self.unrounded is not None:
            return self.unrounded
        return RationalArray.of(self.array, self.name)


@dataclass(frozen=True)
class Signal:
    """A piecewise-linear function of the input."""

    units: Units
    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.units.shape


@dataclass(frozen=True)
class Head:
    """Probabilities or labels, which may be left off if nothing but the output is made of them."""

    logits: Signal
    origin: str
    kind: Literal["softmax", "sigmoid", "complement", "sum", "scores", "label"]
    is_logarithm: bool = False
    is_split: bool = False
    """True if a sample has several softmaxes, whose scores are not in the order of the logits."""
    classes: tuple[str, ...] = ()
    """The label of each class, where the model lists them."""


@dataclass(frozen=True)
class Mask:
    """Functions of the units `base` that jump, as a comparison does."""

    base: Units
    entrywise: Entrywise
    dtype: np.dtype[Any]
    origin: str
    rivals: tuple[Units, ...] = ()
    """If it compares two unrelated tensors, those; `base` is then their difference."""


@dataclass(frozen=True)
class Switch:
    """One of three tensors, entry by entry, as the units `test` are negative, zero or positive."""

    test: Units
    sides: tuple[Constant | Signal, ...]
    origin: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.sides[0].dtype


@dataclass(frozen=True)
class Unusable:
    """An output that is refused only if something reads it."""

    reason: str


Tensor: TypeAlias = Constant | Signal
Value: TypeAlias = Tensor | Head | Mask | Switch | Unusable | tuple[Tensor, ...]


def is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.name.startswith(("float", "bfloat"))


def computed(values: RationalArray, dtype: np.dtype[Any]) -> Constant:
    return Constant(values.floats.astype(dtype), values)
