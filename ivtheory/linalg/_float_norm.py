"""A proved enclosure of the spectral norm of a float matrix, dense or sparse.

An eigensolver only proposes a number t. The proof is a Cholesky factor L of t I - A^T A: as L L^T
has no negative eigenvalue, the square of the norm is at most t plus the norm of the residual.
Nothing is assumed of the eigensolver or of the factorisation.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg._bound import Bound, square_root
from ivtheory.linalg._rounding import UNDERFLOW_SLACK, slack, sum_above

MAX_GRAM_PRODUCTS = 4 * 10**9
MAX_BLOCK_CUBES = 3 * 10**11

_LEAST_BLOCK = 128
_DENSE_EIGENSOLVER = 200
_LANCZOS_TOLERANCE = 1e-5
_MARGINS = (1e-12, 1e-9, 1e-6, 1e-4, 1e-2, 1.0)
_PERRON_STEPS = 30


def float_norm(matrix: Any) -> Bound:
    """Enclose the 2-norm of every matrix whose entries are within 4 roundings of these.

    The largest entry must be within a factor 2^100 of 1.
    """
    from scipy import sparse

    tall = matrix.T if matrix.shape[0] < matrix.shape[1] else matrix
    if _is_sparse(tall):
        tall = sparse.csr_array(tall)
    squares = _squares(tall.data if _is_sparse(tall) else tall)
    frobenius = _root(squares)
    gram = _gram(tall)
    lower = _stretch_below(tall, _top_vector(tall, gram), frobenius)
    top = None if gram is None else _factored_top(gram, float(lower) ** 2)
    notices: tuple[str, ...] = ()
    if top is None:
        top = _perron_top(tall, gram)
        notices = (
            f"a {matrix.shape[0]:,} x {matrix.shape[1]:,} layer is too large to factor, so its "
            "2-norm is bounded through absolute values, which is safe but looser",
        )
    lower = max(lower - _drift(frobenius), Fraction())
    return Bound(_norm_above(tall, top, squares), _shortened(lower, -1), notices)


def norm_near(matrix: Floats, guess: float) -> Fraction | None:
    """A bound like `float_norm`'s, just above the guess; or None if the guess is too low."""

    tall = matrix.T if matrix.shape[0] < matrix.shape[1] else matrix
    try:
        top = _shifted_top(_gram(tall), guess**2, [0, tall.shape[1]])
    except np.linalg.LinAlgError:
        return None
    return _norm_above(tall, top, _squares(tall))


def norms_above(matrices: Floats, squarings: int = 24) -> Floats:
    """A bound on the 2-norm of each matrix of a stack, or NaN or inf if it has such an entry.

    The norm of A is the root of that of A A^T, and at most the Frobenius norm. So each squaring
    takes the root of the factor by which the bound is too high, which starts at sqrt(rank).
    """
    wide = matrices if matrices.shape[1] <= matrices.shape[2] else matrices.mT
    # With a Frobenius norm of at most 1, this covers a division and a product.
    rounding, scales = float(slack(wide.shape[1] * wide.shape[2] + 8)), []
    for step in range(squarings + 1 if wide.shape[1] > 1 else 1):
        wide = wide @ wide.mT if step else wide
        scales.append(np.sqrt(np.einsum("cij,cij->c", wide, wide) + 2.0**-900) * (1 + rounding))
        wide = wide / scales[-1][:, np.newaxis, np.newaxis]
    bounds = scales.pop()
    while scales:
        bounds = scales.pop() * (np.sqrt(bounds + rounding) + 2 * rounding)
    return np.asarray(bounds)


def semidefinite_slack(matrix: Floats) -> Fraction | None:
    """A proved s for which S + s I has no negative eigenvalue; None if S has no Cholesky factor.

    S is the symmetric matrix with this lower triangle. Its entries must be under 2^100.
    """
    try:
        return _shifted_top(-matrix, 0.0, [0, len(matrix)])
    except np.linalg.LinAlgError:
        return None


def _norm_above(tall: Any, top: Fraction, squares: Fraction) -> Fraction:
    """From a bound on the float Gram matrix, and one on the sum of the squared entries."""
    # The Gram matrix is off by at most slack |A|^T |A|, whose norm is at most slack `squares`.
    square = top + slack(_longest_column(tall)) * squares + UNDERFLOW_SLACK
    return _shortened(_root(min(square, squares)) + _drift(_root(squares)), 1)


def _drift(frobenius: Fraction) -> Fraction:
    """How far four roundings of each entry can move the norm."""
    return slack(4) * frobenius + UNDERFLOW_SLACK


def _root(square: Fraction) -> Fraction:
    return square_root(square).value


def _shortened(value: Fraction, direction: int) -> Fraction:
    return Fraction(math.nextafter(float(value), direction * math.inf)) if value else value


def _longest_column(tall: Any) -> int:
    return int(np.bincount(tall.indices).max()) if _is_sparse(tall) else len(tall)


def _gram(tall: Any) -> Any:
    """A^T A in floats, or None if A is sparse and that would take too long."""
    from scipy import sparse

    if not _is_sparse(tall):
        return tall.T @ tall
    if np.square(np.diff(tall.indptr), dtype=np.float64).sum() > MAX_GRAM_PRODUCTS:
        return None
    return sparse.csr_array(tall.T @ tall)


def _top_vector(tall: Any, gram: Any) -> Floats:
    """An estimate of the direction that the matrix stretches most."""
    from scipy.sparse import linalg as sparse_linalg

    size = tall.shape[1]
    if gram is not None and size <= _DENSE_EIGENSOLVER:
        return np.asarray(np.linalg.eigh(_dense(gram))[1][:, -1])
    operator = gram
    if _is_sparse(tall):
        operator = sparse_linalg.LinearOperator(
            (size, size), matvec=lambda x: tall.T @ (tall @ x), dtype=np.float64
        )
    start = np.random.default_rng(0).standard_normal(size)
    for tolerance in (_LANCZOS_TOLERANCE if gram is not None else 1e-2, 1e-3, 1e-1):
        try:
            found = sparse_linalg.eigsh(
                operator, 1, which="LA", v0=start, tol=tolerance, maxiter=50
            )
        except sparse_linalg.ArpackError:
            continue
        return np.asarray(found[1][:, 0])
    return np.asarray(start / np.linalg.norm(start))


def _stretch_below(tall: Any, vector: Floats, frobenius: Fraction) -> Fraction:
    """A lower bound on |A x| / |x|. The product is off by at most slack |A|_F |x|."""
    image = tall @ vector
    square = Fraction(float(image @ image)) * (1 - slack(len(image))) - UNDERFLOW_SLACK**2
    ratio = max(square, Fraction()) / sum_above(float(vector @ vector), len(vector))
    error = slack(len(vector)) * frobenius + UNDERFLOW_SLACK
    return max(square_root(ratio).lower - error, Fraction())


def _factored_top(gram: Any, estimate: float) -> Fraction | None:
    """A bound on x^T G x for unit x, or None if the factorisation is too large or keeps failing.

    G is the symmetric matrix with the lower triangle of `gram`.
    """
    from scipy import sparse
    from scipy.sparse import csgraph

    cuts = [0, gram.shape[0]]
    if _is_sparse(gram):
        # Terms that cancel in one triangle and not in the other would spoil the band.
        lower = sparse.tril(gram, format="csr")
        gram = sparse.csr_array(lower + sparse.tril(gram, -1).T)
        order = csgraph.reverse_cuthill_mckee(gram, symmetric_mode=True)
        gram = gram[order][:, order]
        cuts = _tridiagonal_cuts(gram)
        if sum((stop - start) ** 3 for start, stop in pairwise(cuts)) > MAX_BLOCK_CUBES:
            return None
    for margin in _MARGINS[2 if _is_sparse(gram) else 0 :]:
        # The estimate has had its own error taken off, which grows with the size.
        shift = estimate * (1 + margin * (1 + gram.shape[0] / 100))
        try:
            return _shifted_top(gram, shift, cuts)
        except np.linalg.LinAlgError:
            continue
    return None


def _shifted_top(gram: Any, shift: float, cuts: list[int]) -> Fraction:
    """The residual is block tridiagonal, so its norm is at most three times its largest block's."""
    return Fraction(shift) + 3 * max(_residual_norms(gram, shift, cuts))


def _tridiagonal_cuts(gram: Any) -> list[int]:
    """The ends of blocks such that each has entries only in itself and its two neighbours."""
    size = gram.shape[0]
    entries = gram.tocoo()
    reach = np.arange(size)
    np.maximum.at(reach, entries.row, entries.col)
    reach = np.maximum.accumulate(reach)
    cuts = [0, min(_LEAST_BLOCK, size)]
    while cuts[-1] < size:
        cuts.append(min(max(int(reach[cuts[-1] - 1]) + 1, cuts[-1] + _LEAST_BLOCK), size))
    return cuts


def _residual_norms(gram: Any, shift: float, cuts: list[int]) -> Iterator[Fraction]:
    """Factor shift I - G, and bound the 2-norm of each block of the exact residual.

    Only two blocks of the factor are held at a time.
    """
    from scipy import linalg

    previous, previous_start, previous_squares = None, 0, Fraction()
    for start, stop in pairwise(cuts):
        block = np.tril(-_dense(gram[start:stop, start:stop]))
        block[np.diag_indices_from(block)] += shift
        steps = stop - previous_start + 3
        size = _frobenius(block)
        if previous is not None:
            side = -_dense(gram[start:stop, previous_start:start])
            link = linalg.solve_triangular(previous, side.T, lower=True, check_finite=False).T
            link_squares = _squares(link)
            error = slack(steps) * (link_squares + previous_squares)
            yield _frobenius(link @ previous.T - side) + error
            block -= link @ link.T
            size += link_squares
        factor = linalg.cholesky(block, lower=True, check_finite=False)
        previous, previous_start, previous_squares = factor, start, _squares(factor)
        residual = np.tril(factor @ factor.T - block)
        yield 2 * (_frobenius(residual) + slack(steps) * (size + previous_squares))


def _squares(block: Floats) -> Fraction:

    entries = block.ravel(order="K")
    computed = float(entries @ entries)
    if not math.isfinite(computed):
        raise np.linalg.LinAlgError
    return sum_above(computed, entries.size + 2)


def _frobenius(block: Floats) -> Fraction:
    return _root(_squares(block)) + UNDERFLOW_SLACK


def _perron_top(tall: Any, gram: Any) -> Fraction:
    """The Collatz-Wielandt bound, max (N x)_i / x_i for x > 0, with N = |G| or |A|^T |A|."""
    sizes = abs(tall if gram is None else gram)
    if gram is not None:
        sizes = sizes.maximum(sizes.T) if _is_sparse(sizes) else np.maximum(sizes, sizes.T)
    vector, best = np.ones(tall.shape[1]), math.inf
    for _ in range(_PERRON_STEPS):
        image = sizes.T @ (sizes @ vector) if gram is None else sizes @ vector
        best = min(best, float((image / vector).max()))
        vector = np.maximum(image / image.max(), 1e-9)
    return sum_above(best, sum(tall.shape) + 1) + UNDERFLOW_SLACK


def _is_sparse(matrix: Any) -> bool:
    return not isinstance(matrix, np.ndarray)


def _dense(block: Any) -> Floats:
    return np.asarray(block.toarray() if _is_sparse(block) else block)
