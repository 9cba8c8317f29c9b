"""Arrays of exact rationals that cost no more than floats when they are floats."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats, to_float, to_fraction

Objects = NDArray[np.object_]
Indices = NDArray[np.intp]

_EXACT_FLOAT_INTEGERS = 2**53


class RationalArray:
    """An immutable array of rationals. Build it with `of`.

    `floats` holds the nearest float64 of each entry, which is infinite where that overflows.
    """

    def __init__(self, floats: Floats, fractions: Objects | None = None) -> None:
        self.floats = floats
        self._fractions = fractions
        for array in (floats, fractions):
            if array is not None:
                array.flags.writeable = False

    @classmethod
    def of(cls, values: object, name: str = "values", *, copy: bool = True) -> "RationalArray":
        """The exact values of an array or of nested lists. `name` is for error messages.

        With `copy=False` the result may share memory with `values`, so must not outlive the call.
        """
        if isinstance(values, RationalArray):
            return values
        array = as_array(values, name)
        if _fits_float64(array):
            floats = array.astype(np.float64, copy=copy).view()
            # Minimum and maximum propagate NaN, and need no array of flags.
            if floats.size and not (np.isfinite(floats.min()) and np.isfinite(floats.max())):
                index = np.unravel_index(np.isfinite(floats).argmin(), floats.shape)
                raise IVTheoryError(f"{_entry(name, index)} is {floats[index]}, but must be finite")
            return cls(floats)
        try:
            entries = [to_fraction(entry) for entry in array.flat]
        except IVTheoryError:
            # Naming each entry is slow, so it waits until one is known to be bad.
            for index, entry in np.ndenumerate(array):
                if isinstance(entry, list | tuple | np.ndarray):
                    raise IVTheoryError(f"{name} has rows of different lengths") from None
                to_fraction(entry, _entry(name, index))
            raise
        nearest = [to_float(entry) for entry in entries]
        floats = np.array(nearest, dtype=np.float64).reshape(array.shape)
        if all(map(_is_exactly, entries, nearest)):
            return cls(floats)
        return cls(floats, np.array(entries, dtype=object).reshape(array.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.floats.shape

    @property
    def is_float(self) -> bool:
        """True only if `floats` holds every entry exactly."""
        return self._fractions is None

    def fractions(self) -> Objects:
        """The entries, as an object array of Fraction."""
        if self._fractions is not None:
            return self._fractions
        entries = [Fraction(entry) for entry in self.floats.ravel().tolist()]
        return np.array(entries, dtype=object).reshape(self.shape)

    @cached_property
    def integers(self) -> tuple[Objects, int]:
        """An object array of int, and the least denominator that all entries share."""
        if self._fractions is None and self.floats.size > 64:
            return _scaled_floats(self.floats)
        entries = (self.floats if self._fractions is None else self._fractions).ravel().tolist()
        ratios = [entry.as_integer_ratio() for entry in entries]
        denominator = math.lcm(*{bottom for _, bottom in ratios})
        scaled = [top * (denominator // bottom) for top, bottom in ratios]
        return np.array(scaled, dtype=object).reshape(self.shape), denominator

    @cached_property
    def denominator(self) -> int:
        """That of `integers`. For floats, it is found without making them."""
        if self._fractions is None and self.floats.size > 64:
            return 1 << max(0, -int(_odd_parts(self.floats)[1].min()))
        return self.integers[1]

    def nonzero(self) -> NDArray[np.bool_]:
        return np.asarray((self.floats if self._fractions is None else self._fractions) != 0)

    def reshape(self, *shape: int) -> "RationalArray":
        return self._map(lambda array: array.reshape(shape))

    def __getitem__(self, index: Any) -> "RationalArray":
        return self._map(lambda array: array[index])

    def __abs__(self) -> "RationalArray":
        return self._map(np.abs)

    def __neg__(self) -> "RationalArray":
        return self._map(np.negative)

    def _map(self, function: Any) -> "RationalArray":
        floats = np.asarray(function(self.floats))
        if self._fractions is None:
            return RationalArray(floats)
        return RationalArray(floats, np.asarray(function(self._fractions), dtype=object))

    def __repr__(self) -> str:
        return f"<RationalArray of shape {self.shape}: about {self.floats}>"

    def __len__(self) -> int:
        return len(self.floats)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalArray):
            return NotImplemented
        return np.array_equal(self.floats, other.floats) and (
            (self.is_float and other.is_float)
            or np.array_equal(self.fractions(), other.fractions())
        )

    def __hash__(self) -> int:
        return hash((self.shape, (self.floats + 0.0).tobytes()))


def as_array(values: object, name: str) -> NDArray[Any]:
    """NumPy's view of nested lists, an array or a torch tensor, with nothing rounded."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        values = tensor.double() if tensor.is_floating_point() else tensor
    if np.ma.is_masked(values):
        raise IVTheoryError(f"{name} has masked entries, which have no value")
    try:
        # Lists go through objects, as NumPy would round a large int that stands beside a float.
        return np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    except ValueError:
        raise IVTheoryError(f"{name} has rows of different lengths") from None
    except (TypeError, RuntimeError) as error:
        raise IVTheoryError(f"{name} cannot be read as an array: {error}") from error


def _fits_float64(array: NDArray[Any]) -> bool:
    limit = _EXACT_FLOAT_INTEGERS
    if array.dtype.kind in "iu":
        return array.size == 0 or (-limit <= int(array.min()) and int(array.max()) <= limit)
    if array.dtype.kind == "O":
        return all(
            isinstance(entry, float) or (type(entry) is int and -limit <= entry <= limit)
            for entry in array.flat
        )
    return array.dtype.name.startswith(("float", "bfloat", "bool")) and array.dtype.itemsize <= 8


def _is_exactly(value: Fraction, nearest: float) -> bool:
    return math.isfinite(nearest) and nearest.as_integer_ratio() == value.as_integer_ratio()


def _entry(name: str, index: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _odd_parts(floats: Floats) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Each float as an odd integer, or 0, and a power of two."""
    significands, exponents = np.frexp(floats)
    whole = np.ldexp(significands, 53).astype(np.int64)
    trailing_zeros = np.maximum(np.frexp((whole & -whole).astype(np.float64))[1] - 1, 0)
    return whole >> trailing_zeros, np.where(whole == 0, 0, exponents - 53 + trailing_zeros)


def _scaled_floats(floats: Floats) -> tuple[Objects, int]:
    odd, powers = _odd_parts(floats)
    shift = max(0, -int(powers.min()))
    if math.frexp(np.abs(floats).max())[1] + shift < 63:
        return np.ldexp(floats, shift).astype(np.int64).astype(object), 1 << shift
    return odd.astype(object) << (powers + shift).astype(object), 1 << shift
