"""The false claims: the paper's errors, and tempting guesses."""

from collections.abc import Sequence
from fractions import Fraction

from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import CASES_TO_REFUTE, TEMPTING, BuiltIn
from ivtheory.claims.catalogue._lines import bound
from ivtheory.claims.catalogue._stated import about_functions, about_lines
from ivtheory.claims.strategies import matrices
from ivtheory.networks import Network

Vector = Sequence[Fraction]


def _norm_remark(matrix: Sequence[Vector]) -> Comparison:
    # A last map is cut to one row. A row with a single 1, of norm 1, keeps the matrix whole.
    net = Network.from_weights([matrix, [[1] + [0] * (len(matrix) - 1)]])
    k = lipschitz_bound(net, "atomic", p=2)
    return Comparison((k.lower, k.value), "<=", bound(net), labels=("|W|_2", "|W|_inf"))


CLAIMS = (
    about_lines(
        "spectral-limit",
        "Theorem 4.9 holds for the spectral bound too: with |d|_2 = 1, {}",
        "I <= 2*k2",
        p=2,
        source="the remark after Theorem 4.9",
        expected="false",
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
    about_functions(
        "relu-preserves",
        "I(relu(f)') == I(f')",
        source=TEMPTING,
        expected="false",
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("relu_preserves_false",),
    ),
    about_lines(
        "lipschitz-limit",
        "I(h') is at most twice the true Lipschitz constant of h",
        "I <= 2*lip",
        source=TEMPTING,
        expected="false",
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("lipschitz_limit_false",),
    ),
    about_lines(
        "paired-2k",
        "Theorem 4.9 holds for the paired bound: {}",
        "I <= 2*paired",
        source=TEMPTING,
        expected="false",
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("paired_2k_false",),
    ),
    about_lines(
        "maxmin-limit",
        "Theorem 4.9 holds for MaxMin (GroupSort-2) nets: {}",
        "I <= 2*kinf",
        activation="maxmin",
        source=TEMPTING,
        expected="false",
        examples=CASES_TO_REFUTE,
        page="tempting",
        lean=("maxmin_limit_false",),
    ),
)
