"""Exact arrays and linear maps, with proved rounding and norms."""

from ivtheory.linalg._arithmetic import (
    add,
    distinct,
    multiply,
    rearranged,
    reciprocal,
    scaled_root,
    scattered,
    zeros,
)
from ivtheory.linalg._blas import in_blocks
from ivtheory.linalg._bound import Bound, exactly, square_root
from ivtheory.linalg._convolution import Axis, Convolution, window_taps
from ivtheory.linalg._digits import Digits
from ivtheory.linalg._enclosure import Enclosure, Undefined
from ivtheory.linalg._float_norm import float_norm, norm_near, norms_above, semidefinite_slack
from ivtheory.linalg._limits import MAX_FRACTIONS, MAX_WEIGHTS, require_at_most
from ivtheory.linalg._map import LinearMap
from ivtheory.linalg._matrix import Dense, Matrix, quickest, runs, sparse
from ivtheory.linalg._norms import (
    absolute_norm,
    norm_cost,
    padded_norm,
    rough_norm,
    squared_spectral_norm,
)
from ivtheory.linalg._orthonormal import orthonormal_near
from ivtheory.linalg._pixels import Pixels
from ivtheory.linalg._products import (
    composed,
    diagonal,
    identity,
    image,
    is_cheap_product,
    is_costly_to_write_out,
    is_identity,
    only_picks,
    repeated,
    selection,
    summed,
    with_columns,
    with_rows,
)
from ivtheory.linalg._rational_array import Indices, Objects, RationalArray, as_array
from ivtheory.linalg._rounding import (
    UNDERFLOW_SLACK,
    normalized,
    normalized_integers,
    slack,
    sum_above,
)
from ivtheory.linalg._scaled import Scaled, combine, integer_product

__all__ = [
    "MAX_FRACTIONS",
    "MAX_WEIGHTS",
    "UNDERFLOW_SLACK",
    "Axis",
    "Bound",
    "Convolution",
    "Dense",
    "Digits",
    "Enclosure",
    "Indices",
    "LinearMap",
    "Matrix",
    "Objects",
    "Pixels",
    "RationalArray",
    "Scaled",
    "Undefined",
    "absolute_norm",
    "add",
    "as_array",
    "combine",
    "composed",
    "diagonal",
    "distinct",
    "exactly",
    "float_norm",
    "identity",
    "image",
    "in_blocks",
    "integer_product",
    "is_cheap_product",
    "is_costly_to_write_out",
    "is_identity",
    "multiply",
    "norm_cost",
    "norm_near",
    "normalized",
    "normalized_integers",
    "norms_above",
    "only_picks",
    "orthonormal_near",
    "padded_norm",
    "quickest",
    "rearranged",
    "reciprocal",
    "repeated",
    "require_at_most",
    "rough_norm",
    "runs",
    "scaled_root",
    "scattered",
    "selection",
    "semidefinite_slack",
    "slack",
    "sparse",
    "square_root",
    "squared_spectral_norm",
    "sum_above",
    "summed",
    "window_taps",
    "with_columns",
    "with_rows",
    "zeros",
]
