"""The false claims: the paper's errors, and tempting guesses."""

from collections.abc import Sequence
from fractions import Fraction

from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import CASES_TO_REFUTE, TEMPTING, BuiltIn
from ivtheory.claims.catalogue._functions import rectified_sides
from ivtheory.claims.catalogue._lines import along, bound, ceiling, require_relu
from ivtheory.claims.strategies import along_lines, functions, matrices, maxmin_networks, networks
from ivtheory.networks import Network

Vector = Sequence[Fraction]


def _spectral(net: Network, point: Vector, direction: Vector) -> Comparison:
    require_relu(net)
    k = lipschitz_bound(net, "atomic", p=2)
    return ceiling(along(net, point, direction, 2), (2 * k.lower, 2 * k.value), "2 k_2")


def _norm_remark(matrix: Sequence[Vector]) -> Comparison:
    # A last map is cut to one row. A row with a single 1, of norm 1, keeps the matrix whole.
    net = Network.from_weights([matrix, [[1] + [0] * (len(matrix) - 1)]])
    k = lipschitz_bound(net, "atomic", p=2)
    return Comparison((k.lower, k.value), "<=", bound(net), labels=("|W|_2", "|W|_inf"))


def _true_lipschitz(net: Network, point: Vector, direction: Vector) -> Comparison:
    h = along(net, point, direction)
    return ceiling(h, 2 * h.lipschitz_constant(), "twice the steepest slope")


def _paired_twice(net: Network, point: Vector, direction: Vector) -> Comparison:
    return ceiling(along(net, point, direction), 2 * bound(net, "paired"), "2 k_paired")


def _maxmin(net: Network, point: Vector, direction: Vector) -> Comparison:
    return ceiling(along(net, point, direction), 2 * bound(net), "2 k_inf")


CLAIMS = (
    BuiltIn(
        "spectral-limit",
        "Theorem 4.9 holds for the spectral bound too: with |d|_2 = 1, I(h') <= 2 k_2",
        source="the remark after Theorem 4.9",
        expected="false",
        strategy=along_lines(networks(), p=2),
        check=_spectral,
        examples=CASES_TO_REFUTE,
        page="errata",
        symbolic=("spectral-norms", "spectral-slopes", "spectral-gap"),
        lean=("spectral_limit_false",),
    ),
    BuiltIn(
        "norm-remark",
        "the 2-norm of a matrix is at most its inf-norm",
        source="the remark after Theorem 4.9",
        expected="false",
        strategy={"matrix": matrices()},
        check=_norm_remark,
        examples=CASES_TO_REFUTE,
        page="errata",
        symbolic=("column-norm",),
        lean=("norm_remark_false",),
    ),
    BuiltIn(
        "relu-preserves",
        "I(relu(f)') = I(f')",
        source=TEMPTING,
        expected="false",
        strategy={"f": functions()},
        check=lambda f: rectified_sides(f, "=="),
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("relu_preserves_false",),
    ),
    BuiltIn(
        "lipschitz-limit",
        "I(h') is at most twice the true Lipschitz constant of h",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(networks()),
        check=_true_lipschitz,
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("lipschitz_limit_false",),
    ),
    BuiltIn(
        "paired-2k",
        "Theorem 4.9 holds for the paired bound: I(h') <= 2 k_paired",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(networks()),
        check=_paired_twice,
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("paired_2k_false",),
    ),
    BuiltIn(
        "maxmin-limit",
        "Theorem 4.9 holds for MaxMin (GroupSort-2) nets: I(h') <= 2 k_inf",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(maxmin_networks()),
        check=_maxmin,
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("maxmin_limit_false",),
    ),
)
