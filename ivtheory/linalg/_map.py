"""What every linear map can do, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg._arithmetic import scattered
from ivtheory.linalg._digits import Digits
from ivtheory.linalg._limits import MAX_WEIGHTS, require_at_most
from ivtheory.linalg._pixels import Pixels
from ivtheory.linalg._rational_array import Indices, Objects, RationalArray
from ivtheory.linalg._scaled import Scaled

_DIGITS = Digits(16)
_LEAST_PLANE_PRODUCTS = 2**15
# Cutting an integer into digits, or joining them, costs about this many products of integers.
_PLANE_COST = 8
_SPARSE_PRODUCT_COST = 16


class LinearMap(ABC):
    """An immutable rational map of shape (out, in).

    A map is a pattern that places `coefficients`: each entry is one of them, or zero. How they
    are laid out is the map's own business, so use them only as a bag of numbers.
    """

    shape: tuple[int, int]
    coefficients: RationalArray
    is_sparse = True
    """Whether applying it skips the zeros. This is for `linalg` alone."""
    pixel_areas: tuple[int, int] | None = None
    """If it has `apply_to_pixels`, how many pixels its outputs and its inputs have."""

    @property
    @abstractmethod
    def products(self) -> int:
        """The multiplications in one image."""

    @property
    @abstractmethod
    def fan_in(self) -> int:
        """The most terms that one output adds up."""

    @property
    def is_full(self) -> bool:
        """Whether each output reads every input, so that nothing is gained by following entries."""
        return self.products == self.shape[0] * self.shape[1]

    @property
    def cost(self) -> float:
        """The time of one image, counted in products of a dense matrix."""
        return self.products * (_SPARSE_PRODUCT_COST if self.is_sparse else 1)

    @property
    def stored_count(self) -> int:
        """How many numbers it holds."""
        return int(self.coefficients.floats.size)

    @cached_property
    def by_input(self) -> Floats:
        """The nearest floats, written out as a contiguous array (in, out)."""
        return np.ascontiguousarray(self.to_array().floats.T)

    def apply_to_pixels(self, pixels: Pixels, live: Indices | None = None) -> Pixels:
        """As `apply`, for images that are mostly zero. Only for a map with `pixel_areas`."""
        raise TypeError(f"{self!r} does not act on pixels")

    @abstractmethod
    def apply(self, inputs: Floats) -> Floats:
        """The float image of each row: (n, in) -> (n, out). It shares no memory with `inputs`."""

    @abstractmethod
    def _row_entries(self, rows: Indices) -> tuple[Indices, Indices, Indices]:
        """For each entry of these rows, in order: its place in `rows`, column and coefficient."""

    @abstractmethod
    def _with(self, coefficients: RationalArray) -> Self:
        """The same pattern, with other coefficients."""

    @property
    @abstractmethod
    def _transposed(self) -> "LinearMap": ...

    def transpose(self) -> "LinearMap":
        return self._transposed

    def apply_transposed(self, outputs: Floats) -> Floats:
        """(n, out) -> (n, in)."""
        return self._transposed.apply(outputs)

    def apply_exactly(self, vectors: Scaled) -> Scaled:
        """The exact image of one vector, or of each row."""
        inputs = np.atleast_2d(vectors.integers)
        least = max(_LEAST_PLANE_PRODUCTS / max(len(inputs), 1), _PLANE_COST * sum(self.shape))
        if inputs.size and self.products >= least and self.fan_in <= _DIGITS.most_terms:
            total = _DIGITS.product(
                _DIGITS.of(inputs),
                _DIGITS.planes(self.coefficients),
                lambda plane, rows: self._with(RationalArray(plane)).apply(rows),
                self.fan_in,
            )
            images = _DIGITS.integers(_DIGITS.carried(total))
        else:
            images = self._apply_integers(inputs)
        shape = *vectors.integers.shape[:-1], self.shape[0]
        return Scaled(images.reshape(shape), self.denominator * vectors.denominator)

    def _apply_integers(self, inputs: Objects) -> Objects:
        """As `apply`, with the numerators of the coefficients, one product at a time."""
        rows, columns, places = self._row_entries(np.arange(self.shape[0]))
        numerators = self.coefficients.integers[0].flat[places]
        images = np.zeros((len(inputs), self.shape[0]), dtype=object)
        for image, vector in zip(images, inputs, strict=True):
            np.add.at(image, rows, numerators * vector[columns])
        return images

    def recoded(self, code: Callable[[RationalArray], Floats]) -> Self:
        """The map of `code(coefficients)`, where the code acts entry by entry and keeps zeros."""
        return self._with(RationalArray(code(self.coefficients).view()))

    @property
    def denominator(self) -> int:
        """The least that all entries share."""
        return self.coefficients.denominator

    @property
    def fan_out(self) -> int:
        """The most outputs that one input feeds."""
        return self._transposed.fan_in

    def absolute_sums(self, axis: int) -> Scaled:
        """The exact sum of the sizes of the entries in each column (axis 0) or row (axis 1)."""
        sizes = abs(self if axis else self._transposed)
        return sizes.apply_exactly(Scaled(np.ones(sizes.shape[1], dtype=object), 1))

    def rows(self, rows: ArrayLike) -> Scaled:
        """These rows, written out."""
        chosen = np.asarray(rows, dtype=np.intp)
        owners, columns, places = self._row_entries(chosen)
        written = np.zeros((len(chosen), self.shape[1]), dtype=object)
        written[owners, columns] = self.coefficients.integers[0].flat[places]
        return Scaled(written, self.denominator)

    def columns(self, columns: Indices) -> Scaled:
        """These columns, written out as rows."""
        return self._transposed.rows(columns)

    def column_entries(self, columns: Indices) -> tuple[Indices, Indices, Objects]:
        """For each entry of these columns: its place in `columns`, its row, and its numerator."""
        owners, rows, places = self._transposed._row_entries(columns)
        return owners, rows, self._transposed.coefficients.integers[0].flat[places]

    def triplets(self) -> tuple[Indices, Indices, RationalArray]:
        """The rows, columns and values of the nonzero entries, in row-major order."""
        require_at_most(self.products, MAX_WEIGHTS, "weights to write a layer out as a matrix")
        return self.entries_in(np.arange(self.shape[0]))

    def entries_in(self, chosen: Indices) -> tuple[Indices, Indices, RationalArray]:
        """As `triplets`, for these rows alone, each named by its place among them."""
        rows, columns, places = self._row_entries(chosen)
        values = self.coefficients.reshape(-1)
        if not (is_nonzero := values.nonzero()).all():
            kept = is_nonzero[places]
            rows, columns, places = rows[kept], columns[kept], places[kept]
        return rows, columns, values[places]

    def picks(self) -> tuple[Indices, RationalArray] | None:
        """If output i is factors[i] times input columns[i], and no factor is 0, those two."""
        if self.nonzero_count != self.shape[0]:
            return None
        rows, columns, factors = self.triplets()
        return (columns, factors) if np.diff(rows).all() else None

    @property
    def nonzero_count(self) -> int:
        return int(np.count_nonzero(self.coefficients.nonzero()))

    def to_array(self) -> RationalArray:
        """Every entry, as an array (out, in)."""
        require_at_most(self.shape[0] * self.shape[1], MAX_WEIGHTS, "weights in a dense matrix")
        rows, columns, values = self.triplets()
        return scattered(values, (rows, columns), self.shape)

    def fractions(self) -> NDArray[Any]:
        """Every entry, as an object array of Fraction."""
        require_at_most(self.shape[0] * self.shape[1], MAX_WEIGHTS, "weights in a dense matrix")
        rows, columns, values = self.triplets()
        written = np.full(self.shape, Fraction(0), dtype=object)
        written[rows, columns] = values.fractions()
        return written

    @property
    @abstractmethod
    def floats(self) -> Any:
        """The nearest float matrix: a NumPy array, or a SciPy `csr_array` if it is sparse."""

    @cached_property
    def _absolute(self) -> Self:
        return self._with(abs(self.coefficients))

    def __abs__(self) -> Self:
        return self._absolute

    def __neg__(self) -> Self:
        return self._with(-self.coefficients)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LinearMap):
            return NotImplemented
        if self.shape != other.shape or self.nonzero_count != other.nonzero_count:
            return False
        (*places, values), (*other_places, other_values) = self.triplets(), other.triplets()
        return np.array_equal(places, other_places) and values == other_values

    def __hash__(self) -> int:
        return hash((self.shape, self.nonzero_count))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.shape[0]} x {self.shape[1]}>"
