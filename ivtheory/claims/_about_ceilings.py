"""Claims that put a ceiling on the variability of a network along a line."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from hypothesis import strategies as st

from ivtheory.algebra import total_variation
from ivtheory.bounds import lipschitz_bound, variability_ceilings
from ivtheory.claims._claim import Claim
from ivtheory.claims._comparison import Comparison
from ivtheory.claims._lines import along, bound, ceiling, require_relu
from ivtheory.claims._network_strategies import (
    along_lines,
    graph_networks,
    maxmin_networks,
    networks,
)
from ivtheory.claims._sources import (
    CASES_TO_REFUTE,
    HEADLINE_CASES,
    NOT_IN_PAPER,
    TEMPTING,
    USUAL_CASES,
)
from ivtheory.linalg import RationalArray
from ivtheory.networks import Network, relu_layers

Vector = Sequence[Fraction]

_SMALL = st.sampled_from([0, 1, -1, 2, -2])

# The spectral limit holds with one hidden layer or one unit, and k_2 is loose where weights differ
# in size. So the search goes to the smallest nets that are left.
_SIGN_NETS = networks(
    max_inputs=1,
    min_width=2,
    max_width=2,
    min_hidden_layers=2,
    max_hidden_layers=2,
    weights=st.sampled_from([1, -1]),
    biases=_SMALL,
)
_SHALLOW_NETS = networks(
    max_inputs=1, min_width=2, max_width=3, max_hidden_layers=1, weights=_SMALL, biases=_SMALL
)
_MAXMIN_NETS = maxmin_networks(
    max_inputs=1, max_width=2, max_hidden_layers=1, weights=_SMALL, biases=_SMALL
)


def _theorem(net: Network, point: Vector, direction: Vector) -> Comparison:
    require_relu(net)
    return ceiling(along(net, point, direction), 2 * bound(net), "2 k_inf")


def _spectral(net: Network, point: Vector, direction: Vector) -> Comparison:
    require_relu(net)
    k = lipschitz_bound(net, "atomic", p=2)
    return ceiling(along(net, point, direction, 2), (2 * k.lower, 2 * k.value), "2 k_2")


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


def _paired(net: Network, point: Vector, direction: Vector) -> Iterator[Comparison]:
    require_relu(net, shallow=True)
    h, k = along(net, point, direction), bound(net, "paired")
    spent = total_variation(h.derivative()) + abs(h.slopes[0] + h.slopes[-1])
    yield Comparison(spent, "<=", 2 * k, labels=("V(h') + S", "2 k_paired"), functions={"h": h})
    yield ceiling(h, 4 * k, "4 k_paired")


def _true_lipschitz(net: Network, point: Vector, direction: Vector) -> Comparison:
    h = along(net, point, direction)
    return ceiling(h, 2 * h.lipschitz_constant(), "twice the steepest slope")


def _paired_twice(net: Network, point: Vector, direction: Vector) -> Comparison:
    return ceiling(along(net, point, direction), 2 * bound(net, "paired"), "2 k_paired")


def _maxmin(net: Network, point: Vector, direction: Vector) -> Comparison:
    return ceiling(along(net, point, direction), 2 * bound(net), "2 k_inf")


CLAIMS = (
    Claim(
        "theorem-4.9",
        "for a ReLU net with one output, along any line with |d|_inf = 1: I(h') <= 2 k_inf",
        source="Theorem 4.9",
        strategy=along_lines(networks()),
        check=_theorem,
        depends_on=("path-ceiling",),
        examples=HEADLINE_CASES,
    ),
    Claim(
        "spectral-limit",
        "Theorem 4.9 holds for the spectral bound too: with |d|_2 = 1, I(h') <= 2 k_2",
        source="the remark after Theorem 4.9",
        expected="false",
        strategy=along_lines(_SIGN_NETS, p=2),
        check=_spectral,
        examples=CASES_TO_REFUTE,
    ),
    Claim(
        "path-ceiling",
        "I(h') <= 2 |W_n| ... |W_1| |d|, which is at most 2 k_inf |d|_inf and 2 k_1 |d|_1",
        source=NOT_IN_PAPER,
        strategy=along_lines(networks() | graph_networks()),
        check=_path,
        depends_on=("lemma-4.4", "lemma-4.7", "composition", "maximum"),
        examples=USUAL_CASES,
    ),
    Claim(
        "paired-limit",
        "with one hidden layer and |d|_inf = 1, V(h') + S <= 2 k_paired, so I(h') <= 4 k_paired",
        source=NOT_IN_PAPER,
        strategy=along_lines(networks(max_hidden_layers=1)),
        check=_paired,
        depends_on=("paired-sound",),
        examples=USUAL_CASES,
    ),
    Claim(
        "lipschitz-limit",
        "I(h') is at most twice the true Lipschitz constant of h",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(_SHALLOW_NETS),
        check=_true_lipschitz,
        examples=CASES_TO_REFUTE,
    ),
    Claim(
        "paired-2k",
        "Theorem 4.9 holds for the paired bound: I(h') <= 2 k_paired",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(_SHALLOW_NETS),
        check=_paired_twice,
        examples=CASES_TO_REFUTE,
    ),
    Claim(
        "maxmin-limit",
        "Theorem 4.9 holds for MaxMin (GroupSort-2) nets: I(h') <= 2 k_inf",
        source=TEMPTING,
        expected="false",
        strategy=along_lines(_MAXMIN_NETS),
        check=_maxmin,
        examples=CASES_TO_REFUTE,
    ),
)
