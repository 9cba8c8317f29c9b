"""A small generated stand-in for MNIST: the digits of a seven-segment display, jittered."""

from pathlib import Path

import numpy as np

from ivtheory._support import Array, atomic_write

_SIDE = 16
_COUNTS = {"train": 3000, "test": 1000}
# The first row and column of each segment, then its height and width.
_SEGMENTS = {
    "a": (1, 3, 3, 10),
    "b": (1, 10, 8, 3),
    "c": (7, 10, 8, 3),
    "d": (12, 3, 3, 10),
    "e": (7, 3, 8, 3),
    "f": (1, 3, 8, 3),
    "g": (7, 3, 2, 10),
}
_DIGITS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def write_generated_digits(path: Path) -> None:
    """An npz file of 16 by 16 pixel images, with both splits, that `load_dataset` reads."""
    random = np.random.default_rng(0)
    arrays = {}
    for split, count in _COUNTS.items():
        labels = random.integers(len(_DIGITS), size=count)
        arrays[f"x_{split}"] = np.array([_image(label, random) for label in labels])
        arrays[f"y_{split}"] = labels
    with atomic_write(path) as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def _image(label: int, random: np.random.Generator) -> Array:
    image = np.zeros((_SIDE, _SIDE))
    for segment in _DIGITS[label]:
        top, left, height, width = _SEGMENTS[segment]
        image[top : top + height, left : left + width] = random.uniform(0.75, 1.1)
    shifted = np.roll(image, random.integers(-1, 2, size=2), axis=(0, 1))
    noisy = np.clip(shifted + random.normal(0, 0.05, image.shape), 0, 1)
    return np.asarray(np.rint(255 * noisy), dtype=np.uint8)
