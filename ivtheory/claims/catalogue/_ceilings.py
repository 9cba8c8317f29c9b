"""Claims that put a ceiling on the variability of a network along a line."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ivtheory.bounds import lipschitz_bound, variability_ceilings
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import (
    HEADLINE_CASES,
    NOT_IN_PAPER,
    USUAL_CASES,
    BuiltIn,
)
from ivtheory.claims.catalogue._lines import along, bound, ceiling
from ivtheory.claims.catalogue._stated import about_lines
from ivtheory.claims.strategies import (
    along_lines,
    graph_networks,
    networks,
)
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, relu_layers

Vector = Sequence[Fraction]


def _path(net: Network, point: Vector, direction: Vector) -> Iterator[Comparison]:
    h = along(net, point, direction)
    (paths,) = variability_ceilings(net, direction)[-1]
    yield ceiling(h, paths, "path ceiling")
    if relu_layers(net) is not None:
        length = sum(abs(RationalArray.of(direction)).fractions())
        for label, k in [
            ("2 k_inf", bound(net)),
            ("2 k_1 |d|_1", lipschitz_bound(net, "atomic", p=1).value * length),
        ]:
            yield Comparison(paths, "<=", 2 * k, labels=("path ceiling", label), functions={"h": h})


CLAIMS = (
    about_lines(
        "theorem-4.9",
        "for a ReLU net with one output, along any line with |d|_inf = 1: {}",
        "I <= 2*kinf",
        source="Theorem 4.9",
        depends_on=("path-ceiling",),
        examples=HEADLINE_CASES,
        lean=("theorem_4_9", "restriction_is_piecewise_linear"),
    ),
    BuiltIn(
        "path-ceiling",
        "I(h') <= 2 |W_n| ... |W_1| |d|, which is at most 2 k_inf |d|_inf and 2 k_1 |d|_1",
        source=NOT_IN_PAPER,
        strategy=along_lines(networks() | graph_networks()),
        check=_path,
        depends_on=("lemma-4.4", "lemma-4.7", "composition", "maximum"),
        examples=USUAL_CASES,
        lean=("path_ceiling",),
        lean_covers="ReLU chains, not graphs",
    ),
    about_lines(
        "paired-limit",
        "with one hidden layer and |d|_inf = 1, {}, so {}",
        "V + abs(left + right) <= 2*paired",
        "I <= 4*paired",
        shallow=True,
        source=NOT_IN_PAPER,
        depends_on=("paired-sound",),
        examples=USUAL_CASES,
        symbolic=("four-forms", "unit-step", "paired-budget"),
        lean=("paired_limit",),
    ),
)
