"""Kinks held by pixel. Through convolutions, each of them touches only its receptive field."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ivtheory._support import require_memory
from ivtheory.linalg import Pixels
from ivtheory.restriction.floats._affine import AffineStep, SharedWeights
from ivtheory.restriction.floats._groups import GroupStep
from ivtheory.restriction.floats._guard import FAINT, Guard
from ivtheory.restriction.floats._stretch import SLOPE_SIZE, Segments, Units
from ivtheory.restriction.floats._systems import Flags

# Far more than the rounding of sums over the rows of one stretch.
_MARGIN = 2.0**-32


class LocalStep(AffineStep):
    """Convolutions onto one area, and skip connections beside them."""

    @property
    def shared(self) -> list[SharedWeights]:
        return [weights for weights in self.weights if isinstance(weights, SharedWeights)]

    def input_areas(self) -> list[int]:
        (area,) = {weights.areas[0] for weights in self.shared if weights.areas}
        return [weights.areas[1] if weights.areas else area for weights in self.shared]

    def apply(self, parents: Sequence[Units], segments: Segments, guard: Guard, seed: int) -> Units:
        if all(units.kinks is None for units in parents):
            return super().apply(parents, segments, guard, seed)
        parents = list(map(by_pixel, parents, self.input_areas()))
        given = [units.kinks for units in parents if units.kinks is not None]
        kinks = self._summed(
            [
                weights.pixel_image(own, units.scales) if weights.areas else own
                for weights, own, units in zip(self.shared, given, parents, strict=True)
            ]
        )
        guard.systems.reduce(kinks.values)
        if not guard.systems.primes and not kinks.values[0, :-1].all():
            self._mark_cancelled(kinks, given)
        return super().apply(parents, segments, guard, seed)._replace(kinks=kinks)

    def _summed(self, images: list[Pixels]) -> Pixels:
        """The sum may be written over the largest image that is not a parent's own."""
        pairs = zip(self.shared, images, strict=True)
        ordered = sorted(pairs, key=lambda pair: (not pair[0].areas, -len(pair[1].spots)))
        return reduce(Pixels.plus, [image for _, image in ordered])

    def _mark_cancelled(self, kinks: Pixels, given: list[Pixels]) -> None:
        """As in `AffineStep`. Only the knots that have a zero go through the sizes again."""
        pixels, channels = np.nonzero(kinks.values[0, :-1] == 0)
        images, spots = kinks.images[pixels], kinks.spots[pixels]
        is_asked = np.bincount(images, minlength=kinks.count) > 0
        for weights, own in zip(self.shared, given, strict=True):
            kept = np.flatnonzero(is_asked[own.images])
            flags = (own.values[:1, np.append(kept, -1)] != 0).astype(np.float64)
            terms = Pixels(own.count, own.area, own.images[kept], own.spots[kept], flags)
            if weights.areas:
                terms = weights.sizes.linear.apply_to_pixels(terms)
            is_reached = terms.values[0, terms.numbers[images, spots], channels] != 0
            kinks.values[0, pixels[is_reached], channels[is_reached]] = FAINT


def by_pixel(units: Units, area: int) -> Units:
    """Of a lone segment."""
    if units.kinks is not None and units.kinks.area == area:
        return units
    table = written_out(units).table
    return Units(table[:, :2].copy(), units.scales, kinks=Pixels.of(table[:, 2:, 0], area))


def written_out(units: Units) -> Units:
    """With every kink in the table."""
    if units.kinks is None:
        return units
    systems, _, _, width = units.table.shape
    require_memory(8 * systems * units.kinks.count * width, "a stretch of this line in floats")
    table = np.zeros((systems, units.kinks.count + 2, 1, width))
    table[:, :2] = units.table
    units.kinks.write_into(table[:, 2:, 0])
    return Units(table, units.scales)


def as_read_by(step: AffineStep | GroupStep, units: Units, guard: Guard) -> Units:
    """A dense map can do without the units that are off throughout."""
    if units.kinks is None or isinstance(step, LocalStep):
        return units
    if isinstance(step, GroupStep) or guard.systems.primes or not step.takes_columns:
        return written_out(units)
    is_live = np.asarray(units.scales.any(axis=(0, 1)))
    is_live[0] = True
    columns = np.flatnonzero(is_live)
    kinks = units.kinks.at(units.kinks.cells(columns))[:, :, None]
    table = np.concatenate([units.table.take(columns, axis=3), kinks], axis=1)
    return Units(table, units.scales.take(columns, axis=2), columns[None])


def steady_signs(units: Units, segments: Segments, guard: Guard) -> tuple[Flags, Flags]:
    """The units that are on for certain all along a lone, finite segment, and those that are off.

    A kink at x, on a segment of length L, takes its unit up to |kink| x (L - x) / L off the chord.
    """
    assert units.kinks is not None
    kinks, scales, (start, slope) = units.kinks, units.scales, units.table[0, :, 0]
    length, jumps = segments.distances[0, -1, 0], kinks.values[0, :-1]
    behind = segments.distances[0, 1:, 0].take(kinks.images)
    ahead = length - behind
    end = start + slope * length + kinks.sums(jumps, ahead)
    margins = kinks.sums(np.abs(jumps), behind / length * ahead)
    margins += guard.value_limits(scales, scales[SLOPE_SIZE], segments)[0]
    margins += _MARGIN * (segments.value_sizes(scales) + scales[SLOPE_SIZE] * length)[0]
    is_finite = np.isfinite(margins + end)
    return (
        is_finite & (np.minimum(start, end) > margins),
        is_finite & (np.maximum(start, end) <= -margins),
    )
