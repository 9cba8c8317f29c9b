"""Whether one tensor of a tape is, entry by entry, a multiple of another.

Both are written as sums of earlier units, and the latest affine step among those is written out,
until the two sums are in proportion or only the input and nonlinear steps are left.
"""

from typing import Any, NamedTuple

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formats._lowering._tape import Fixed, Linear, Scale, Tape, Total, Units

_MOST_STEPS = 64
_MOST_TERMS = 2**23


class Proportion(NamedTuple):
    signs: Floats
    """Of each entry's factor."""
    is_rounded: bool
    """Whether they are in proportion only to within the tolerance."""


def proportion(
    tape: Tape, first: Units, second: Units, test: Units, tolerance: float
) -> Proportion | None:
    """The signs of c, if first - second = c * test for every input.

    Each coefficient may be off by `tolerance` times the sum of the sizes of its terms.
    """
    from scipy.sparse import csr_array

    count, width = test.size, tape.starts[-1] + 1
    # The last column holds the constant terms.
    columns = np.concatenate([units.ravel() for units in (first, second, test)])
    sums = sizes = csr_array(
        (np.ones(3 * count), (np.arange(3 * count), columns)), shape=(3 * count, width)
    )
    for _ in range(_MOST_STEPS):
        if found := _in_proportion(sums, sizes, count, tolerance):
            return found._replace(signs=found.signs.reshape(test.shape))
        used, places = np.unique(sizes.indices, return_inverse=True)
        if (terms := _written_out(tape, used.astype(np.intp))) is None:
            break
        step = csr_array((terms[2], terms[:2]), shape=(len(used), width))
        if np.diff(step.indptr)[places].sum() > _MOST_TERMS:
            break
        sums, sizes = sums[:, used] @ step, sizes[:, used] @ abs(step)
    return None


def _in_proportion(sums: Any, sizes: Any, count: int, tolerance: float) -> Proportion | None:
    def by_row(products: Any) -> Floats:
        return np.asarray(products.sum(axis=1)).reshape(-1, 1)

    gap, test = sums[:count] - sums[count : 2 * count], sums[2 * count :]
    squares = by_row(test.multiply(test))
    factors = by_row(gap.multiply(test)) / np.where(squares > 0, squares, 1)
    misses = abs(gap - test.multiply(factors))
    room = sizes[:count] + sizes[count : 2 * count] + sizes[2 * count :].multiply(abs(factors))
    if not np.isfinite(misses.data).all() or (misses - tolerance * room).max() > 0:
        return None
    return Proportion(np.sign(factors), bool((misses - 2**-50 * room).max() > 0))


def _written_out(tape: Tape, used: Units) -> tuple[Units, Units, Floats] | None:
    """Rows, columns and values that give each used unit, the latest step's written out."""
    makers = np.searchsorted(tape.starts, used, side="right") - 1
    for index in np.unique(makers[makers < len(tape.steps)])[::-1]:
        step = tape.steps[index]
        if isinstance(rule := step.rule, Fixed | Scale | Total | Linear):
            break
    else:
        return None
    rows, others = np.flatnonzero(makers == index), np.flatnonzero(makers != index)
    blocks, outputs = np.divmod(used[rows] - tape.starts[index], step.width)
    if isinstance(rule, Linear):
        from scipy.sparse import csr_array

        if rule.matrix.products > _MOST_TERMS:
            return None
        *places, weights = rule.matrix.triplets()
        matrix: Any = csr_array((weights.floats, (places[0], places[1])), shape=rule.matrix.shape)
        if np.diff(matrix.indptr)[outputs].sum() > _MOST_TERMS:
            return None
        picked = matrix[outputs].tocoo()
        rows, values = rows[picked.row], picked.data
        columns = step.operands[blocks[picked.row], picked.col]
    elif isinstance(rule, Total):
        rows, columns = np.repeat(rows, step.operands.shape[1]), step.operands[blocks].ravel()
        values = np.ones(len(rows))
    else:
        values = rule.values.floats[blocks]
        is_fixed = isinstance(rule, Fixed)
        columns = np.full(len(rows), tape.starts[-1]) if is_fixed else step.operands[blocks, 0]
    return (
        np.concatenate([rows, others]),
        np.concatenate([columns, used[others]]),
        np.concatenate([values, np.ones(len(others))]),
    )
