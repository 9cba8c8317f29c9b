"""V and I of each line, added up stretch by stretch, and the test of their accuracy."""

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.restriction._limits import check_size
from ivtheory.restriction.floats._outputs import Outputs
from ivtheory.restriction.floats._residues import PRIMES, vanishes
from ivtheory.restriction.floats._stretch import ROUNDOFF, Flags, Guard

TOLERANCE = 1e-9


class Tally:
    def __init__(self, guard: Guard, outputs: int, max_pieces: int) -> None:
        self.guard, self.max_pieces = guard, max_pieces
        lines = len(guard.doubtful)
        self.first, self.last = np.zeros((2, 1 + len(PRIMES) * guard.careful, lines, outputs))
        self.variation, self.scales, self.kinks, self.hidden_scales = np.zeros((4, lines, outputs))
        self.pieces = np.zeros(lines, dtype=np.intp)

    def add(self, outputs: Outputs) -> None:
        rows, entering, leaving, scales, pieces, hidden, _ = outputs
        lines, firsts = slice(rows.lines[0], rows.lines[-1] + 1), rows.starts[:-1]
        is_fresh = (self.pieces[lines] == 0)[:, None]
        opening = entering.take(firsts, axis=1)
        self.first[:, lines] = np.where(is_fresh, opening, self.first[:, lines])
        jumps = np.empty(entering.shape)
        np.subtract(entering[:, 1:], leaving[:, :-1], out=jumps[:, 1:])
        jumps[:, firsts] = np.where(is_fresh, 0, opening - self.last[:, lines])
        self.last[:, lines] = leaving.take(rows.starts[1:] - 1, axis=1)
        self.pieces[lines] += pieces
        self.scales[lines] = np.maximum(self.scales[lines], scales)
        if self.guard.careful:
            is_kink = self.is_nonzero(jumps, self.scales[lines][rows.segments])
            jumps[0] *= is_kink
            self.kinks[lines] += np.add.reduceat(is_kink, firsts, axis=0, dtype=np.intp)
        else:
            self.kinks[lines] += np.diff(rows.starts)[:, None] - is_fresh
        self.variation[lines] += np.add.reduceat(np.abs(jumps[0]), firsts, axis=0)
        if hidden is not None:
            self.variation[lines] += hidden[0]
            self.hidden_scales[lines] += hidden[1]
        trusted = self.pieces[lines][~self.guard.doubtful[lines]]
        check_size(int(trusted.max(initial=0)), 0, self.max_pieces)

    def is_nonzero(self, slopes: Floats, scales: Floats) -> Flags:
        """In the careful pass: false where floats and residues agree that a slope is zero."""
        is_small: Flags = np.abs(slopes[0]) <= 2 * self.guard.margin * scales
        return ~(is_small & vanishes(slopes[1:].copy()))

    def results(self) -> tuple[Floats, Floats]:
        """I and V. Lines on which rounding may have spoiled either become doubtful."""
        ends = np.array([self.first, self.last]).swapaxes(0, 1)
        counts = self.is_nonzero(ends, self.scales) if self.guard.careful else np.ones((2, 1, 1))
        intrinsic = self.variation + (np.abs(ends[0]) * counts).sum(axis=0)
        # Roundings add up like a random walk, both within a slope and from kink to kink.
        # A hidden kink has the error of its own unit alone.
        per_scale = np.sqrt(self.guard.margin * ROUNDOFF) / TOLERANCE
        error, hidden_error = per_scale * self.scales, per_scale * self.hidden_scales
        is_accurate = (
            (error * np.sqrt(self.kinks) + hidden_error <= self.variation)
            & (error * np.sqrt(self.kinks + counts.sum(axis=0)) + hidden_error <= intrinsic)
            & np.isfinite(intrinsic)
        )
        self.guard.doubtful |= ~is_accurate.all(axis=1)
        return intrinsic, self.variation
