"""The bound of `sdp` on each of many cells, with only the slopes that the cell allows.

For p = inf the norm of a Jacobian is that of its largest row, so a cell bounds one row, its *line*.
For p = 1 a line is a column, and is bounded as a row of the transposed chain.
"""

import math

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.bounds.methods._exact._chain import Chain
from ivtheory.bounds.methods._sdp import Ascent, Layer, carried
from ivtheory.linalg import Indices, norms_above, slack

_RANK, _STEPS, _MARGIN = 3, 8, 0.01
_LEAST_INPUTS, _LEAST_UNITS, _MOST_WIDTH = 4, 12, 128


def is_worth_ellipsoids(chain: Chain) -> bool:
    """Few inputs or units make few cells, for which intervals are quicker."""
    width = max(len(chain.free), *(len(stage.bias) for stage in chain.stages))
    is_rich = len(chain.free) >= _LEAST_INPUTS and len(chain.bending) >= _LEAST_UNITS
    return is_rich and width <= _MOST_WIDTH


class Ellipsoids:
    def __init__(self, chain: Chain, p: float) -> None:
        self._chain, self._p = chain, 2 if p == 2 else math.inf
        first, *others = (stage.weight.by_input.T for stage in chain.stages)
        self._matrices, self._layers = [first[:, chain.free], *others], chain.layers[:-1]
        if p == 1:
            self._matrices = [matrix.T for matrix in reversed(self._matrices)]
            self._layers.reverse()
        self.lines = 1 if p == 2 else len(self._matrices[-1])
        rows = sum(matrix.shape[1] for matrix in self._matrices)
        self.start = np.random.default_rng(0).standard_normal((rows, _RANK))

    def bounds(
        self, cells: Indices, lines: Indices, vectors: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """A bound for each cell, or NaN; each unit's share of it; and the ascent's new vectors."""
        slopes = self._chain.floats.middles[cells], self._chain.floats.radii[cells]
        *matrices, last = self._matrices
        layers = [
            Layer(matrix, *(side[:, units] for side in slopes))
            for matrix, units in zip(matrices, self._layers, strict=True)
        ]
        if self.lines > 1:
            last = last[lines, np.newaxis]
        ascent = Ascent(layers, last, self._p, vectors)
        for _ in range(_STEPS):
            ascent.step()
        shares = np.zeros(cells.shape)
        for index, units in enumerate(self._layers):
            shares[:, units] = ascent.shares(index)
        try:
            squares = norms_above(carried(ascent, _MARGIN, lambda _: None))
        except OverflowError:
            squares = np.full(len(cells), np.nan)
        return np.sqrt(squares) * (1 + float(slack(2))), shares, ascent.vectors
