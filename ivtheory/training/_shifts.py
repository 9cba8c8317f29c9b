"""Images moved by a pixel, as further training samples."""

from itertools import product

import numpy as np

from ivtheory._support import Array

_MOVES = [move for move in product(range(3), repeat=2) if move != (1, 1)]
_STRIDE = 2 * len(_MOVES)


def shift_some(batch: Array, shape: tuple[int, ...], step: int) -> None:
    """Move half of a shuffled batch, in place, in all eight directions. Edge pixels repeat."""
    height, width = shape
    images = batch.reshape(len(batch), height, width)
    for index, (top, left) in enumerate(_MOVES):
        chosen = images[(2 * index + step) % _STRIDE :: _STRIDE]
        padded = np.pad(chosen, ((0, 0), (1, 1), (1, 1)), mode="edge")
        chosen[...] = padded[:, top : top + height, left : left + width]
