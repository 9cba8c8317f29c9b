"""Convolutions and their transposes, over any number of spatial axes, held as kernels."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Floats
from ivtheory.linalg._arithmetic import multiply
from ivtheory.linalg._blas import in_blocks
from ivtheory.linalg._limits import MAX_WEIGHTS, require_at_most
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._matrix import sparse
from ivtheory.linalg._pixels import Pixels
from ivtheory.linalg._rational_array import Indices, RationalArray

_PATCH_ENTRIES, _CACHED_ENTRIES = 2**21, 2**17
_LEAST_PIXEL_CHANNELS, _LITTLE_INPUT = 8, 2**14


class Axis(NamedTuple):
    """Windows along an axis of `length` entries. The first starts `before` entries early."""

    length: int
    kernel: int
    stride: int
    dilation: int
    before: int
    windows: int

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def places(self) -> Indices:
        """Where each tap of each window falls, as (windows, kernel)."""
        starts = np.arange(self.windows)[:, None] * self.stride - self.before
        return starts + np.arange(self.kernel) * self.dilation

    def inside(self, low: int, high: int) -> Indices:
        """How many taps of each window fall in range(low, high)."""
        starts = np.arange(self.windows) * self.stride - self.before
        first, end = (
            np.clip(-((starts - x) // self.dilation), 0, self.kernel) for x in (low, high)
        )
        return np.asarray(end - first)


def window_taps(axes: Sequence[Axis]) -> Indices:
    """For each window and tap, its place among the spatial entries, or -1 in the padding."""
    taps = np.zeros((1, 1), np.intp)
    for axis in axes:
        outer, places = taps[:, None, :, None], axis.places()[None, :, None, :]
        is_inside = (outer >= 0) & (places >= 0) & (places < axis.length)
        taps = np.where(is_inside, outer * axis.length + places, -1)
        taps = taps.reshape(taps.shape[0] * axis.windows, -1)
    return taps


class Convolution(LinearMap):
    """A kernel (filters, channels in a group, *taps) on an image that is flat, channels first.

    With `transposed`, it is the transpose of that map, from the windows back to the image.
    """

    def __init__(
        self, kernel: RationalArray, axes: Sequence[Axis], groups: int, *, transposed: bool = False
    ) -> None:
        self.coefficients, self.axes, self.groups = kernel, tuple(axes), groups
        self.is_transposed = transposed
        if (
            not axes
            or kernel.shape[2:] != tuple(axis.kernel for axis in axes)
            or min(*kernel.shape, groups) < 1
            or kernel.shape[0] % groups
            or any(min(axis._replace(before=axis.before + 1)) < 1 for axis in axes)
        ):
            raise IVTheoryError(
                f"a kernel of shape {kernel.shape}, in {groups} groups, does not suit the axes "
                f"{show([tuple(axis) for axis in axes])}"
            )
        step = -1 if transposed else 1
        areas = math.prod(axis.windows for axis in axes), math.prod(axis.length for axis in axes)
        require_at_most(max(areas) * math.prod(kernel.shape[2:]), MAX_WEIGHTS, "window entries")
        self.areas = areas[::step]
        self.channels = (kernel.shape[0], kernel.shape[1] * groups)[::step]
        """Both are of the outputs, and of the inputs."""
        self.shape = self.channels[0] * self.areas[0], self.channels[1] * self.areas[1]
        self.pixel_areas = (self.areas[0], self.areas[1]) if groups == 1 else None

    @cached_property
    def _sources(self) -> Indices:
        """(output places, taps): the input place that each tap reads, or -1."""
        taps = window_taps(self.axes)
        if not self.is_transposed:
            return taps
        sources = np.full((self.areas[0] + 1, taps.shape[1]), -1, np.intp)
        sources[taps, np.arange(taps.shape[1])] = np.arange(len(taps))[:, None]
        return sources[:-1]

    def _blocks(self, kernel: NDArray[Any]) -> NDArray[Any]:
        """The kernel as (groups, outputs, inputs, taps)."""
        blocks = kernel.reshape(self.groups, -1, kernel.shape[1], math.prod(kernel.shape[2:]))
        return blocks.swapaxes(1, 2) if self.is_transposed else blocks

    @cached_property
    def _tap_uses(self) -> Indices:
        return np.asarray(np.count_nonzero(self._sources >= 0, axis=0))

    @cached_property
    def products(self) -> int:
        uses = math.prod(int(axis.inside(0, axis.length).sum()) for axis in self.axes)
        return math.prod(self.coefficients.shape[:2]) * uses

    @property
    def nonzero_count(self) -> int:
        return int(self._blocks(self.coefficients.nonzero()).sum(axis=(0, 1, 2)) @ self._tap_uses)

    @property
    def fan_in(self) -> int:
        return self.channels[1] // self.groups * math.prod(self.coefficients.shape[2:])

    @property
    def floats(self) -> Any:
        return sparse(self.shape, *self.triplets()).floats

    def apply(self, inputs: Floats) -> Floats:
        is_little = len(inputs) * self.shape[1] <= _LITTLE_INPUT
        if is_little or self.groups > 1 or self.channels[1] < _LEAST_PIXEL_CHANNELS:
            return self._by_samples(inputs)
        kind = np.result_type(self.coefficients.floats, inputs)
        images = np.zeros((1, len(inputs), self.shape[0]), kind)
        step = max(
            _PATCH_ENTRIES // 8 // max(self.shape), -(-self._patches_at_once // self.areas[0])
        )
        for first in range(0, len(inputs), step):
            pixels = Pixels.of(inputs[None, first : first + step], self.areas[1])
            self.apply_to_pixels(pixels).write_into(images[:, first : first + step])
        return np.asarray(images[0])

    @cached_property
    def _pixel_product(self) -> tuple[Indices, Indices, Floats]:
        """The sources and targets of the taps that are used, and (taps x inputs, outputs)."""
        used = np.flatnonzero(self._tap_uses)
        weights = self._blocks(self.coefficients.floats)[0][..., used].transpose(2, 1, 0)
        sources, targets = self._sources[:, used], self._transposed._sources[:, used]
        return sources.copy(), targets.copy(), weights.reshape(-1, self.channels[0]).copy()

    @property
    def _patches_at_once(self) -> int:
        return max(_CACHED_ENTRIES // self.fan_in, min(self.channels[0], 256))

    def apply_to_pixels(self, pixels: Pixels, live: Indices | None = None) -> Pixels:
        """With one group only. Just the windows that meet one of the pixels are multiplied, and
        just the `live` channels, if the others are known to be zero."""
        (sources, targets, weights), (places, area) = self._pixel_product, self.areas
        if live is not None and 0 < len(live) < pixels.channels:
            by_tap = weights.reshape(-1, pixels.channels, self.channels[0])
            weights = by_tap.take(live, axis=1).reshape(-1, self.channels[0])
            pixels = pixels.with_values(pixels.values.take(live, axis=2))
        is_met = np.zeros((pixels.count, places + 1), np.bool_)
        cells = targets.take(pixels.spots, axis=0)
        cells += (pixels.images * (places + 1))[:, None]
        is_met.ravel()[cells] = True
        is_met[:, -1] = False
        windows = np.flatnonzero(is_met)
        images = windows // (places + 1)
        windows -= images * (places + 1)
        shape = len(pixels.values), pixels.count, self.channels[0], places
        made = Pixels.empty(shape, images, windows, np.result_type(weights, pixels.values).type)
        cells = sources.take(windows, axis=0)
        cells += (images * (area + 1))[:, None]
        numbers, step = pixels.numbers.take(cells), self._patches_at_once
        for given, found in zip(pixels.values, made.values[:, :-1], strict=True):
            for start in range(0, len(numbers), step):
                patches = given.take(numbers[start : start + step], axis=0)
                in_blocks(patches.reshape(len(patches), -1), weights, found[start : start + step])
        return made

    def _by_samples(self, inputs: Floats) -> Floats:
        """Samples run along the last axis, so that cutting out patches copies whole rows."""
        kernel, used = self.coefficients.floats, np.flatnonzero(self._tap_uses)
        (height, depth), (places, area) = self.channels, self.areas
        images = np.zeros((height, places, len(inputs)), np.result_type(kernel, inputs))
        blocks, sources = self._blocks(kernel), self._sources.T[used]
        if len(used) < blocks.shape[-1]:
            blocks = blocks[..., used]
        blocks = blocks.reshape(self.groups, height // self.groups, -1)
        patches_at_once = max(_PATCH_ENTRIES // max(depth * len(used), 1), 256)
        samples = max(patches_at_once // places, 1)
        for first in range(0, len(inputs) if len(used) else 0, samples):
            batch = inputs[first : first + samples]
            padded = np.zeros((depth, area + 1, len(batch)), inputs.dtype)
            padded[:, :area] = batch.T.reshape(depth, area, -1)
            for start in range(0, places, patches_at_once):
                part = slice(start, start + patches_at_once)
                patches = padded.take(sources[:, part], axis=1, mode="wrap")
                image = blocks @ patches.reshape(self.groups, blocks.shape[2], -1)
                images[:, part, first : first + samples] = image.reshape(height, -1, len(batch))
        return images.reshape(self.shape[0], -1).T

    @cached_property
    def _kernel_places(self) -> Indices:
        """(outputs, inputs in their group, taps): where each weight is in the flat kernel."""
        places = np.arange(self.coefficients.floats.size).reshape(self.coefficients.shape)
        blocks = self._blocks(places)
        return blocks.reshape(-1, *blocks.shape[2:])

    def _row_entries(self, rows: Indices) -> tuple[Indices, Indices, Indices]:
        step = -1 if self.is_transposed else 1
        channels, places = np.divmod(rows, self.areas[0])
        # A transpose meets its inputs in reverse order of taps.
        sources, weights = self._sources[places, ::step], self._kernel_places[..., ::step]
        depth = weights.shape[1]
        is_read = np.broadcast_to((sources >= 0)[:, None], (len(rows), *weights.shape[1:]))
        owners, inputs, taps = np.nonzero(is_read)
        firsts = channels // (self.channels[0] // self.groups) * depth
        columns = (firsts[owners] + inputs) * self.areas[1] + sources[owners, taps]
        return owners, columns, weights[channels[owners], inputs, taps]

    def scaled(self, factors: RationalArray, *, side: int) -> Self:
        """With each channel of its outputs (side 0) or inputs (side 1) times its factor."""
        shape = [self.groups, 1, 1, 1]
        shape[1 + (side ^ self.is_transposed)] = -1
        kernel = self.coefficients
        blocks = kernel.reshape(self.groups, len(kernel) // self.groups, kernel.shape[1], -1)
        return self._with(multiply(blocks, factors.reshape(*shape)).reshape(*kernel.shape))

    def _with(self, coefficients: RationalArray) -> Self:
        return type(self)(coefficients, self.axes, self.groups, transposed=self.is_transposed)

    @cached_property
    def _transposed(self) -> "Convolution":
        flipped = not self.is_transposed
        return Convolution(self.coefficients, self.axes, self.groups, transposed=flipped)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Convolution):
            pattern = self.axes, self.groups, self.is_transposed
            if pattern == (other.axes, other.groups, other.is_transposed):
                used = self._tap_uses > 0
                kernels = (m.coefficients.reshape(-1, len(used))[:, used] for m in (self, other))
                return next(kernels) == next(kernels)
        return super().__eq__(other)

    __hash__ = LinearMap.__hash__
