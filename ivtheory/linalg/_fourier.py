"""A proved enclosure of a convolution's 2-norm, from its Fourier symbol.

Split each axis by its remainder modulo the stride, and the map is part of a circular convolution
with stride 1, on a grid long enough that no window wraps onto the image. That one's norm is the
largest of its symbol's, over the grid's frequencies. proofs/written/rounding.md has the rounding.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from ivtheory.algebra import Floats
from ivtheory.linalg._bound import Bound, square_root
from ivtheory.linalg._convolution import Axis, Convolution
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._rounding import UNDERFLOW_SLACK, slack, sum_above

_SYMBOL_ENTRIES = 2**20
_POWER_STEPS = 12
_MARGIN = 1e-9
# Each root of unity is within this many roundings of the true one.
_ROOT_ROUNDINGS = 64
_ROOT_BITS = 96

_Complex = NDArray[np.complex128]


def fourier_norm(convolution: Convolution, periods: Sequence[int] = ()) -> Bound:
    """Enclose the norm for any kernel within a rounding of this one, whose peak is near 1.

    With `periods`, it is only a bound: along each axis whose period is not 0, the image repeats.
    """
    kernel, axes = convolution.coefficients.floats, convolution.axes
    blocks = kernel.reshape(convolution.groups, -1, *kernel.shape[1:])
    tables = [*map(_responses, axes, periods or [0] * len(axes))]
    counts = [len(table) for table in tables]
    # The kernel is real, so opposite frequencies have conjugate symbols.
    counts[0] = counts[0] // 2 + 1
    taps = math.prod(kernel.shape[2:])
    phases = math.prod(table.shape[2] for table in tables)
    step = max(1, _SYMBOL_ENTRIES // (max(kernel.size // taps, taps) * phases))
    top = Fraction()
    for start in range(0, math.prod(counts), step):
        chosen = np.unravel_index(np.arange(start, min(start + step, math.prod(counts))), counts)
        responses = _joined([table[index] for table, index in zip(tables, chosen, strict=True)])
        symbols = blocks.reshape(-1, taps) @ responses
        symbols = symbols.reshape(-1, blocks.shape[1], kernel.shape[1] * phases)
        top = max(top, _squared_norm_above(symbols, float(top)))
    drift = 4 * slack(taps + _ROOT_ROUNDINGS * len(axes)) * _size(convolution) + UNDERFLOW_SLACK
    lower = Fraction() if periods else stretch_below(convolution)
    return Bound(square_root(top).value + drift, lower)


def _size(convolution: Convolution) -> Fraction:
    """The sizes of a symbol's entries, and of the map's, have a 2-norm of at most this."""
    kernel = convolution.coefficients.floats
    squares = sum_above(float(np.vdot(kernel, kernel)), kernel.size)
    return square_root(math.prod(kernel.shape[2:]) * squares).value


def _responses(axis: Axis, period: int) -> _Complex:
    """(frequencies, taps, phases): the root of unity by which each tap reads its phase."""
    shifts, phases = np.divmod(np.arange(axis.kernel) * axis.dilation - axis.before, axis.stride)
    _, phases = np.unique(phases, return_inverse=True)
    length = -(-axis.length // axis.stride)
    meets_image = (-axis.windows < shifts) & (shifts < length)
    reach = np.append(shifts[meets_image], 0)
    grid = period // axis.stride or max(length - int(reach.min()), axis.windows + int(reach.max()))
    roots = np.array([_root_of_unity(turn, grid) for turn in range(grid)])
    table = np.zeros((grid, axis.kernel, phases.max() + 1), np.complex128)
    table[:, np.arange(axis.kernel), phases] = roots[np.outer(np.arange(grid), shifts) % grid]
    return table * meets_image[:, None]


def _root_of_unity(turn: int, grid: int) -> complex:
    """Each part is proved to be within 2^-52, whatever precision the caller has given FLINT."""
    with ctx.workprec(_ROOT_BITS):
        sine, cosine = arb.sin_cos_pi_fmpq(fmpq(2 * turn, grid))
        if not all(abs(ball - float(ball)) < 2.0**-52 for ball in (sine, cosine)):
            raise ArithmeticError(f"FLINT gave too wide a ball for the angle {turn}/{grid}")
        return complex(float(cosine), float(sine))


def _joined(tables: list[_Complex]) -> _Complex:
    """The Kronecker product of the axes' tables, at each frequency."""
    joined, *others = tables
    for table in others:
        pairs = joined[:, :, None, :, None] * table[:, None, :, None, :]
        joined = pairs.reshape(len(table), joined.shape[1] * table.shape[1], -1)
    return joined


def _squared_norm_above(symbols: _Complex, shift: float) -> Fraction:
    """As in `_float_norm`: a shift, plus the residual of a Cholesky factor, plus rounding.

    The given shift is tried first, as most frequencies lie below the greatest so far.
    """
    wide = symbols if symbols.shape[1] <= symbols.shape[2] else symbols.mT
    grams = wide @ wide.conj().mT
    try:
        factors = np.linalg.cholesky(shifted := shift * np.eye(wide.shape[1]) - grams)
    except np.linalg.LinAlgError:
        shift = float(np.linalg.eigvalsh(grams).max()) * (1 + _MARGIN) + _MARGIN**2
        factors = np.linalg.cholesky(shifted := shift * np.eye(wide.shape[1]) - grams)
    residual, *sizes = map(_most_squares, (factors @ factors.conj().mT - shifted, wide, factors))
    rounding = 4 * slack(wide.shape[2] + 4) * (sum(sizes) + Fraction(shift))
    return Fraction(shift) + 2 * square_root(residual).value + rounding + UNDERFLOW_SLACK


def _most_squares(matrices: NDArray[Any]) -> Fraction:
    squares = (matrices.real**2 + matrices.imag**2).sum(axis=(1, 2))
    return sum_above(float(squares.max()), matrices[0].size + 4)


def stretch_below(convolution: Convolution, copying: LinearMap | None = None) -> Fraction:
    """A lower bound on the norm, after a map that copies pixels: some steps of the power method."""
    maps = [convolution] if copying is None else [copying, convolution]
    vector: Floats = np.random.default_rng(0).standard_normal((1, maps[0].shape[1]))
    for _ in range(_POWER_STEPS):
        pulled = reduce(_applied, [*maps, *(each.transpose() for each in maps[::-1])], vector)
        if not pulled.any():
            return Fraction()
        vector = pulled / np.abs(pulled).max()
    image = reduce(_applied, maps, vector)
    square = Fraction(float(np.vdot(image, image))) * (1 - slack(image.size))
    stretch = square_root(square / sum_above(float(np.vdot(vector, vector)), vector.size)).lower
    size = _size(convolution) * (1 if copying is None else copying.fan_out)
    return max(stretch - slack(convolution.fan_in + 1) * size - UNDERFLOW_SLACK, Fraction())


def _applied(vector: Floats, matrix: LinearMap) -> Floats:
    return matrix.apply(vector)
