"""Labelled samples, checked for training, and their split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import Array, IVTheoryError, show
from ivtheory.training._records import digest


@dataclass(frozen=True, eq=False)
class Labelled:
    inputs: Array
    labels: Array
    names: tuple[str, ...] = ()
    """Of the classes. One that no sample has still gets an output."""

    @classmethod
    def of(cls, inputs: ArrayLike, labels: ArrayLike, names: tuple[str, ...] = ()) -> "Labelled":
        try:
            rows, classes = np.asarray(inputs, dtype=np.float64), np.asarray(labels)
        except (TypeError, ValueError) as error:
            raise IVTheoryError(f"inputs and labels must be arrays of numbers: {error}") from None
        if rows.ndim != 2 or not rows.size or classes.shape != rows.shape[:1]:
            raise IVTheoryError(
                f"inputs has shape {rows.shape} and labels {classes.shape}, but they must be "
                "(n, d) and (n,), with n and d at least 1"
            )
        if classes.dtype.kind not in "biuf" or (classes % 1 != 0).any():
            raise IVTheoryError(f"labels is {show(classes.tolist())}, but must be whole numbers")
        if classes.min() < 0:
            raise IVTheoryError(
                f"the least label is {show(classes.min().item())}, but each must be the index of "
                "an output: 0, 1, 2, ..."
            )
        if not max(rows.max(), -rows.min()) <= np.finfo(np.float32).max:
            raise IVTheoryError("an input is NaN, infinite, or too large for float32; scale them")
        return cls(rows, classes.astype(np.int64), names)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | Array) -> "Labelled":
        return Labelled(self.inputs[rows], self.labels[rows], self.names)

    @property
    def classes(self) -> int:
        return max(int(self.labels.max()) + 1, len(self.names))

    @cached_property
    def single_precision(self) -> Array:
        return self.inputs.astype(np.float32)

    @cached_property
    def digest(self) -> str:
        return digest([self.inputs, self.labels])

    def split(self, held_out: int, seed: int) -> tuple["Labelled", "Labelled"]:
        """The samples to train on, and `held_out` others drawn at random."""
        if not 0 < held_out < len(self):
            raise IVTheoryError(
                f"cannot hold out {held_out:,} of {len(self):,} samples for validation: "
                "each part needs at least one"
            )
        shuffled = self[np.random.default_rng(seed).permutation(len(self))]
        kept = shuffled[:-held_out]
        if kept.labels.max() < self.labels.max():
            raise IVTheoryError(
                f"holding out {held_out:,} samples leaves none of class {self.labels.max()} "
                "to train on"
            )
        return kept, shuffled[-held_out:]
