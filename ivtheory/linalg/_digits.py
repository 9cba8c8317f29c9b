"""Exact products at the speed of BLAS: long integers are cut into digits that floats hold.

The first axis of an array of digits runs over their places, lowest first. Every float here is a
whole number, and no operation on one rounds.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg._rational_array import Objects, RationalArray

Planes = Iterable[tuple[int, Floats]]
"""The digits of some coefficients, one place at a time, from the highest down."""


class Digits(NamedTuple):
    """Each lies in [-2^bits / 2, 2^bits / 2), so an integer has one spelling."""

    bits: int
    """At most 24. Longer digits need fewer products, but allow shorter sums."""

    @property
    def most_terms(self) -> int:
        """A sum of this many products of digits, and two digits more, stays under 2^52."""
        return int(2 ** (54 - 2 * self.bits) - 1)

    def of(self, integers: Objects) -> Floats:
        entries = list(map(int, integers.flat))
        count = max(map(int.bit_length, entries)) // self.bits + 1
        size = count * self.bits // 8 + 4
        packed = b"".join(entry.to_bytes(size, "little", signed=True) for entry in entries)
        digits = np.zeros((count + 1, len(entries)))
        for digit, (window, shift) in zip(digits, self._windows(packed, size, count), strict=False):
            digit[:] = (window >> shift) & (2**self.bits - 1)
        digits[-1] -= digits[-2] >= 2 ** (self.bits - 1)
        return self.carried(digits).reshape(-1, *integers.shape)

    def planes(self, values: RationalArray, factor: int = 1) -> Iterator[tuple[int, Floats]]:
        """Of the numerators times a factor. Those of floats are made one at a time."""
        if factor != 1 or not values.is_float:
            yield from reversed(list(enumerate(self.of(values.integers[0] * factor))))
            return
        rest, shift = values.floats.copy(), values.denominator.bit_length() - 1
        top = int(np.frexp(np.abs(rest).max())[1]) + shift
        for place in range(max(top, 0) // self.bits, -1, -1):
            with np.errstate(under="ignore"):
                scaled = np.ldexp(rest, shift - self.bits * place)
                plane = np.rint(scaled)
                np.ldexp(scaled - plane, self.bits * place - shift, out=rest, where=plane != 0)
            yield place, plane

    def product(
        self,
        digits: Floats,
        planes: Planes,
        apply: Callable[[Floats, Floats], Floats],
        terms: int,
        least_places: int = 0,
    ) -> Floats:
        """The image of each row, not yet carried.

        `apply(plane, rows)` is the float map with that plane in place of its coefficients. It adds
        up no more than `terms` products, which must be within `most_terms`.
        """
        rows, total, summed = digits.reshape(-1, digits.shape[-1]), None, 0
        for place, plane in planes:
            images = apply(plane, rows).reshape(*digits.shape[:-1], -1)
            if total is None:
                places = max(place + len(digits), least_places) + -(-54 // self.bits) - 1
                total = np.zeros((places, *images.shape[1:]))
            if (summed := summed + terms) > self.most_terms:
                summed = terms
                self.carried(total)
            total[place : place + len(digits)] += images
            del images  # So that the next product gets the same pages.
        assert total is not None
        return total

    def carried(self, digits: Floats) -> Floats:
        """Bring each digit into range, in place. The top ones must have room for the carry."""
        for digit, above in pairwise(digits):
            carry = digit * 0.5**self.bits
            carry += 0.5
            np.floor(carry, out=carry)
            above += carry
            carry *= 2**self.bits
            digit -= carry
        count = len(digits)
        while count > 1 and not digits[count - 1].any():
            count -= 1
        return digits[:count]

    def integers(self, digits: Floats) -> Objects:
        """Half the base is added to each digit, so that none is negative, and then taken off."""
        half, size = 2 ** (self.bits - 1), len(digits) * self.bits // 8 + 4
        if not (count := digits[0].size):
            return np.zeros(digits.shape[1:], dtype=object)
        packed = bytearray(count * size)
        for digit, (window, shift) in zip(
            digits, self._windows(packed, size, len(digits)), strict=True
        ):
            window |= (digit.ravel() + half).astype(np.uint32) << shift
        excess = sum(half << self.bits * place for place in range(len(digits)))
        written, starts = bytes(packed), range(0, len(packed), size)
        entries = (int.from_bytes(written[i : i + size], "little") - excess for i in starts)
        return np.fromiter(entries, object, count).reshape(digits.shape[1:])

    def floats(self, digits: Floats) -> Floats:
        """Each integer within 2^-45 of its own size, as lower digits cannot cancel the first."""
        return np.tensordot(2.0 ** (self.bits * np.arange(len(digits))), digits, axes=1)

    def _windows(
        self, packed: bytes | bytearray, size: int, count: int
    ) -> Iterator[tuple[NDArray[np.uint32], int]]:
        """For each place: four bytes of each packed integer, and where its digit starts in them."""
        for place in range(count):
            start, shift = divmod(place * self.bits, 8)
            yield np.ndarray(len(packed) // size, "<u4", packed, start, size), shift
