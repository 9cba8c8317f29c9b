"""Images that are zero outside a few pixels each, as the effect of one kink is."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ivtheory._support import require_memory
from ivtheory.algebra import Floats
from ivtheory.linalg._rational_array import Indices


@dataclass(eq=False)
class Pixels:
    """Stands for an array (copies, count, channels * area), whose copies share their zeros."""

    count: int
    area: int
    images: Indices
    spots: Indices
    """The image of each pixel that is held, and its place there. No pixel is held twice."""
    values: Floats
    """(copies, pixels + 1, channels). The last is all zeros, and stands for every other."""

    @classmethod
    def of(cls, array: Floats, area: int) -> Self:
        copies, count, size = array.shape
        planes = array.reshape(copies, count, size // area, area)
        images, spots = np.nonzero(planes.any(axis=(0, 2)))
        pixels = cls.empty((copies, count, size // area, area), images, spots, array.dtype.type)
        pixels.values[:, :-1] = planes.swapaxes(2, 3)[:, images, spots]
        return pixels

    @classmethod
    def empty(
        cls, shape: tuple[int, ...], images: Indices, spots: Indices, kind: type = np.float64
    ) -> Self:
        """Of shape (copies, count, channels, area), with these pixels yet to be filled in."""
        copies, count, channels, area = shape
        require_memory(8 * (copies * len(spots) * channels + count * area), "a layer's pixels")
        values: Floats = np.empty((copies, len(spots) + 1, channels), kind)
        values[:, -1] = 0
        return cls(count, area, images, spots, values)

    @property
    def channels(self) -> int:
        return int(self.values.shape[2])

    @cached_property
    def numbers(self) -> Indices:
        """(count, area + 1): where each pixel is in `values`. The spot -1 is always zero."""
        numbers = np.full((self.count, self.area + 1), len(self.spots))
        numbers.ravel()[self.images * (self.area + 1) + self.spots] = np.arange(len(self.spots))
        return numbers

    def write_into(self, zeros: Floats) -> Floats:
        """Fill in an array of the shape that this stands for."""
        planes = zeros.reshape(*zeros.shape[:2], self.channels, self.area)
        planes.swapaxes(2, 3)[:, self.images, self.spots] = self.values[:, :-1]
        return zeros

    def cells(self, units: Indices) -> Indices:
        """(count, units): where these entries of every image are, in a copy's flat values."""
        channels, spots = np.divmod(units, self.area)
        cells: Indices = self.numbers.take(spots, axis=1)
        cells *= self.channels
        cells += channels
        return cells

    def at(self, cells: Indices) -> Floats:
        return self.values.reshape(len(self.values), -1).take(cells, axis=1)

    def put(self, cells: Indices, entries: Floats) -> None:
        """In place. An entry of a pixel that is not held must be zero."""
        self.values = np.ascontiguousarray(self.values)
        for values, own in zip(self.values, entries, strict=True):
            values.ravel()[cells] = own

    @cached_property
    def _adder(self) -> Any:
        from scipy.sparse import csc_array

        held = len(self.spots)
        return csc_array((np.ones(held), self.spots, np.arange(held + 1)), shape=(self.area, held))

    def sums(self, terms: Floats, weights: Floats | None = None) -> Floats:
        """The sum of the images that have `terms` in these pixels, each pixel with its weight."""
        adder = self._adder
        if weights is not None:
            adder = copy(adder)
            adder.data = weights
        return np.asarray(adder @ terms).T.ravel()

    def with_values(self, values: Floats) -> Self:
        made = copy(self)
        made.values = values
        return made

    def times(self, factors: Floats, *, in_place: bool) -> Self:
        """With each entry of every image times its factor."""
        by_spot = np.ascontiguousarray(factors.reshape(-1, self.area).T)
        own = by_spot.take(np.append(self.spots, 0), axis=0)
        return self.with_values(np.multiply(self.values, own, self.values if in_place else None))

    def moved(self, places: Indices, count: int, images: Indices, units: Indices) -> Self:
        """Image i goes to places[i] among `count`, or is dropped if that is negative.

        Pixels are held for these units of these images, to which none may go.
        """
        moves = places.take(self.images)
        kept = np.flatnonzero(moves >= 0)
        if len(kept) == len(moves) and not len(units):
            return type(self)(count, self.area, moves, self.spots, self.values)
        images, spots = np.divmod(np.unique(images * self.area + units % self.area), self.area)
        values = self.values.take(np.append(kept, np.full(len(spots) + 1, -1)), axis=1)
        images, spots = np.append(moves.take(kept), images), np.append(self.spots.take(kept), spots)
        return type(self)(count, self.area, images, spots, values)

    def with_entries(self, images: Indices, units: Indices, entries: Floats) -> Self:
        """With these entries set, as (copies, entries). It may write to this one's values."""
        channels, spots = np.divmod(units, self.area)
        made, numbers = self._holding(images, spots)
        made.put(numbers * self.channels + channels, entries)
        return made

    def plus(self, other: Self) -> Self:
        """It may write to this one's values."""
        made, numbers = self._holding(other.images, other.spots)
        for values, added in zip(made.values, other.values, strict=True):
            values[numbers] += added[:-1]
        return made

    def _holding(self, images: Indices, spots: Indices) -> tuple[Self, Indices]:
        """The same array with at least these pixels held, and where each of them is."""
        held, numbers = len(self.spots), self.numbers.take(images * (self.area + 1) + spots)
        if not (is_missing := numbers == held).any():
            return self, numbers
        added, order = np.unique((images * self.area + spots)[is_missing], return_inverse=True)
        numbers[is_missing] += order
        blanks = np.zeros((len(self.values), len(added), self.channels))
        made = replace(
            self,
            images=np.append(self.images, added // self.area),
            spots=np.append(self.spots, added % self.area),
            values=np.concatenate([self.values, blanks], axis=1),
        )
        return made, numbers
