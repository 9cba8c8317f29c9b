"""The 2-norm of a convolution and its padding, as one operator.

Circular, reflected and repeated padding copy pixels, so the padding alone has a norm of 2 or more.
The whole operator seldom stretches much more than the kernel does.

A circular one is part of a circular convolution, whose norm is its Fourier symbol's. Any other is
written out and factored. If it is too large for that, the same is done on a smaller image. A *tile*
is a run of m windows along each axis. Every output lies in m^d tiles, every tile is part of the
smaller operator, and no pixel is read by more than c tiles. So |A|^2 <= |smaller|^2 c / m^d.

A convolution with zero or circular padding has a nearly tight 2-norm at any size. Past the limit on
tight norms, one with other padding is looser, by up to the padding's own norm.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ivtheory.linalg._bound import Bound, square_root
from ivtheory.linalg._convolution import Axis, Convolution
from ivtheory.linalg._float_norm import MAX_BLOCK_CUBES, MAX_GRAM_PRODUCTS, float_norm
from ivtheory.linalg._fourier import fourier_norm, stretch_below
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._matrix import sparse
from ivtheory.linalg._rational_array import Indices, RationalArray
from ivtheory.linalg._rounding import UNDERFLOW_SLACK, normalized, slack

_MOST_PRODUCTS = 2**24
_NEGLIGIBLE = 2.0**-50


class _Padded(NamedTuple):
    """An axis of the padded image. Entry i is a copy of pixel `pixels[i]`, or zero for -1."""

    axis: Axis
    pixels: Indices

    @property
    def reads(self) -> Indices:
        """(windows, kernel): the pixel under each tap, or -1."""
        places = self.axis.places()
        is_inside = (places >= 0) & (places < self.axis.length)
        return np.where(is_inside, self.pixels[places % self.axis.length], -1)

    @property
    def size(self) -> int:
        return int(self.pixels.max()) + 1

    @property
    def is_circular(self) -> bool:
        axis, period = self.axis, self.size
        wraps = np.array_equal(self.reads, axis.places() % period)
        return wraps and period % axis.stride == 0 and axis.windows <= period // axis.stride

    def shortened(self, windows: int) -> "_Padded":
        """With at most so many windows, by leaving out the middle."""
        cut = max(self.axis.windows - windows, 0)
        gone = min(cut * self.axis.stride, self.axis.length - 1)
        first = (self.axis.length - gone) // 2
        axis = self.axis._replace(length=self.axis.length - gone, windows=self.axis.windows - cut)
        return _Padded(axis, _renumbered(np.delete(self.pixels, slice(first, first + gone))))


def squared_padded_norm(convolution: Convolution, padding: LinearMap) -> Bound | None:
    """Of convolution @ padding. None if that is no padding that copies pixels, or is of no help."""
    if convolution.is_transposed or (found := _recognised(convolution, padding)) is None:
        return None
    axes, factors = found
    kernel, scale = normalized(convolution.scaled(factors, side=1).coefficients)
    convolution = convolution.recoded(lambda _: kernel)
    copies = [axis.size < int(np.sum(axis.pixels >= 0)) for axis in axes]
    if all(axis.is_circular or not has for axis, has in zip(axes, copies, strict=True)):
        periods = [axis.size * has for axis, has in zip(axes, copies, strict=True)]
        norm = Bound(fourier_norm(convolution, periods).value, Fraction())
    elif (tiled := _by_tiles(convolution, axes)) is None:
        return None
    else:
        norm = tiled
    lower = norm.lower or stretch_below(convolution, _copying(convolution, axes))
    return (Bound(norm.value, lower, norm.notices) * scale) ** 2


def _recognised(
    convolution: Convolution, padding: LinearMap
) -> tuple[list[_Padded], RationalArray] | None:
    """How each axis is padded, and each channel's greatest factor. Inputs may be in any order."""
    rows, columns, values = padding.triplets()
    if not np.diff(rows).all() or len(np.unique(columns)) == len(columns):
        return None
    sources = np.full(padding.shape[0], -1)
    sources[rows] = columns
    sources = sources.reshape(-1, *(axis.length for axis in convolution.axes))
    if not (sources.reshape(len(sources), -1) >= 0).any(axis=1).all():
        return None
    anchor = np.argwhere(sources >= 0)[0].tolist()
    axes = [
        _Padded(axis, _renumbered(sources[(*anchor[:place], slice(None), *anchor[place + 1 :])]))
        for place, axis in enumerate(convolution.axes, start=1)
    ]
    # The two must copy alike: the same places, from sources that match one to one, by one factor.
    own_rows, own_columns, _ = _copying(convolution, axes).triplets()
    if (
        not np.array_equal(rows, own_rows)
        or (_renumbered(columns) != _renumbered(own_columns)).any()
    ):
        return None
    _, firsts, owners = np.unique(columns, return_index=True, return_inverse=True)
    if values != values[firsts[owners]]:
        return None
    sizes = np.abs(values.floats if values.is_float else values.fractions())
    return axes, RationalArray.of(sizes.reshape(len(sources), -1).max(axis=1))


def _renumbered(pixels: Indices) -> Indices:
    """In order of first appearance, with -1 kept."""
    is_pixel, numbers = pixels >= 0, np.full(pixels.shape, -1)
    _, firsts, owners = np.unique(pixels[is_pixel], return_index=True, return_inverse=True)
    numbers[is_pixel] = np.argsort(np.argsort(firsts))[owners]
    return numbers


def _copying(convolution: Convolution, axes: Sequence[_Padded]) -> LinearMap:
    sources = np.arange(width := convolution.channels[1])
    for axis in axes:
        is_copy = (sources[:, None] >= 0) & (axis.pixels >= 0)
        sources = np.where(is_copy, sources[:, None] * axis.size + axis.pixels, -1).ravel()
        width *= axis.size
    rows = np.flatnonzero(sources >= 0)
    return sparse((len(sources), width), rows, sources[rows], RationalArray(np.ones(len(rows))))


def _by_tiles(convolution: Convolution, axes: list[_Padded]) -> Bound | None:
    if _share_of_limits(convolution, axes) <= 1:
        return _written_out(convolution, axes)
    windows = max(axis.axis.windows for axis in axes)
    while windows := windows * 7 // 8:
        smaller = [axis.shortened(windows) for axis in axes]
        if _share_of_limits(convolution, smaller) <= 1:
            if 0 in (covers := list(map(_cover, axes, smaller))):
                return None
            norm = _written_out(convolution, smaller) * square_root(Fraction(math.prod(covers)))
            return Bound(norm.value, Fraction(), norm.notices)
    return None


def _share_of_limits(convolution: Convolution, axes: Sequence[_Padded]) -> float:
    """Of the products that write it out, that make its Gram matrix, and that factor that."""
    windows, counts = [axis.axis.windows for axis in axes], [axis.size for axis in axes]
    products = convolution.stored_count * math.prod(windows)
    height, width = convolution.channels[0] * math.prod(windows), math.prod(counts)
    side = min(height, width := width * convolution.channels[1])
    band = min(side * max(axis.axis.span for axis in axes) / max(counts) * 2 / 3, side)
    return max(
        products / _MOST_PRODUCTS,
        products**2 / max(height, width) / MAX_GRAM_PRODUCTS,
        band**2 * side / convolution.groups**2 / MAX_BLOCK_CUBES,
    )


def _written_out(convolution: Convolution, axes: Sequence[_Padded]) -> Bound:
    kernel = convolution.coefficients
    own = Convolution(kernel, [axis.axis for axis in axes], convolution.groups)
    matrix, taps = own.floats @ _copying(own, axes).floats, math.prod(kernel.shape[2:])
    # An entry is a sum of at most `taps` weights, and each of those is at most 1.
    size = square_root(Fraction(max(matrix.nnz, own.products)))
    drift = (size * taps * slack(taps + 1)).value + UNDERFLOW_SLACK
    if np.abs(matrix.data).max(initial=0) < _NEGLIGIBLE:
        return Bound((size * _NEGLIGIBLE).value + drift, Fraction())
    norm = float_norm(matrix)
    return Bound(norm.value + drift, max(norm.lower - drift, Fraction()), norm.notices)


def _cover(axis: _Padded, smaller: _Padded) -> Fraction:
    """c / m along one axis, for the longest tiles that the smaller one holds; or 0 for none."""
    if smaller.axis == axis.axis:
        return Fraction(1)
    for length in range(smaller.axis.windows, 0, -1):
        held = {_renumbered(tile).tobytes() for tile in _tiles(smaller, length)}
        if all(_renumbered(tile).tobytes() in held for tile in _tiles(axis, length)):
            read = [np.unique(tile[tile >= 0]) for tile in _tiles(axis, length)]
            return Fraction(int(np.bincount(np.concatenate(read)).max(initial=0)), length)
    return Fraction()


def _tiles(axis: _Padded, length: int) -> Iterator[Indices]:
    """What each run of windows reads. The runs at the ends are cut short."""
    reads = axis.reads
    return (reads[max(end - length, 0) : end] for end in range(1, len(reads) + length))
