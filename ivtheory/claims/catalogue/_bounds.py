"""Claims about Lipschitz bounds and the paper's small networks."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from hypothesis import strategies as st

from ivtheory.algebra import ABS, PiecewiseLinear, clamp, slope_variability, total_variation
from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, USUAL_CASES, BuiltIn
from ivtheory.claims.catalogue._lines import (
    NORM_NAMES,
    along,
    bound,
    of_one_input,
    require,
    require_relu,
    slope_limit,
)
from ivtheory.claims.catalogue._stated import about_lines
from ivtheory.claims.strategies import (
    graph_networks,
    in_every_norm,
    networks,
    positive_rationals,
    rewritings,
)
from ivtheory.examples import figure_2, figure_4
from ivtheory.networks import Network

Vector = Sequence[Fraction]

_SMALL_NETS = networks(max_width=3, max_hidden_layers=2) | graph_networks(max_nodes=3)


def _atomic_sound(net: Network, point: Vector, direction: Vector, p: float) -> Comparison:
    h = along(net, point, direction, p)
    k = lipschitz_bound(net, "atomic", p=p)
    return slope_limit(h, (k.lower, k.value), NORM_NAMES[p])


def _sdp_sound(
    net: Network, point: Vector, direction: Vector, p: float, reach: Fraction | None
) -> Iterator[Comparison]:
    """With a reach, the bound is for the least box that holds the line up to that t."""
    require(p != 1, "p to be 2 or inf")
    h, box = along(net, point, direction, p), None
    if reach is not None:
        h = h.compose(clamp((0, reach)))
        ends = [(x, x + reach * d) for x, d in zip(point, direction, strict=True)]
        box = [*map(min, ends)], [*map(max, ends)]
    k = lipschitz_bound(net, "sdp", p=p, box=box).value
    yield slope_limit(h, k, "k_sdp")
    atomic = lipschitz_bound(net, "atomic", p=p).value
    yield Comparison(k, "<=", atomic, labels=("k_sdp", NORM_NAMES[p]), functions={"h": h})


def _equalities(h: PiecewiseLinear, *facts: tuple[str, object, int]) -> Iterator[Comparison]:
    for label, found, stated in facts:
        yield Comparison(found, "==", stated, labels=(label, "stated"), functions={"h": h})


def _abs_needs_two(net: Network) -> Iterator[Comparison]:
    require_relu(net)
    h = of_one_input(net)
    require(h == ABS, "a net that computes |t|")
    yield Comparison(2, "<=", bound(net), labels=("least", "k_inf"), functions={"h": h})
    yield from _equalities(
        h,
        ("V(h')", total_variation(h.derivative()), 2),
        ("I(h')", slope_variability(h), 4),
        ("k_inf of Figure 2", bound(figure_2()), 2),
        ("k_paired of Figure 2", bound(figure_2(), "paired"), 1),
    )


def _paired_loose(net: Network) -> Iterator[Comparison]:
    require_relu(net, shallow=True)
    h = of_one_input(net)
    dead_zone = PiecewiseLinear([(-1, 0), (1, 0)], left_slope=1, right_slope=1)
    require(h == dead_zone, "a net that computes relu(t - 1) - relu(-t - 1)")
    k = bound(net, "paired")
    yield Comparison(2, "<=", k, labels=("least", "k_paired"), functions={"h": h})
    yield from _equalities(
        h,
        ("steepest slope", h.lipschitz_constant(), 1),
        ("k_paired of Figure 4", bound(figure_4(), "paired"), 2),
    )


CLAIMS = (
    BuiltIn(
        "abs-needs-2",
        "|t| has V = 2 and I = 4, so needs k_inf >= 2; relu(t) + relu(-t) has k_inf = 2 and "
        "k_paired = 1",
        source="Figure 2",
        strategy={"net": rewritings(st.builds(figure_2))},
        check=_abs_needs_two,
        depends_on=("theorem-4.9",),
        examples=USUAL_CASES // 2,
        lean=("abs_needs_two", "abs_with_two"),
    ),
    BuiltIn(
        "atomic-sound",
        "no slope of h exceeds k_p |d|_p, for p = 1, 2 and inf",
        source="equation 6",
        strategy=in_every_norm(networks() | graph_networks(), (math.inf, 1, 2)),
        check=_atomic_sound,
        depends_on=("sorting",),
        examples=USUAL_CASES,
        lean=("atomic_sound",),
        lean_covers="ReLU chains, not graphs",
    ),
    about_lines(
        "paired-sound",
        "with |d|_inf = 1, no slope of h exceeds k_paired, which is at most k_inf",
        "lip <= paired",
        "paired <= kinf",
        source="equation 17",
        depends_on=("atomic-sound",),
        examples=USUAL_CASES,
        lean=("paired_sound",),
    ),
    BuiltIn(
        "paired-loose",
        "relu(t - 1) - relu(-t - 1) is 1-Lipschitz, but k_paired = 2, and no net with one hidden "
        "layer does better",
        source="Figure 4",
        strategy={"net": rewritings(st.builds(figure_4))},
        check=_paired_loose,
        depends_on=("paired-sound", "paired-limit"),
        examples=USUAL_CASES // 2,
        lean=("paired_loose",),
    ),
    BuiltIn(
        "sdp-sound",
        "no slope of h exceeds k_sdp |d|_p, for p = 2 and inf, everywhere or over a box; and k_sdp "
        "is at most k_p",
        source=NOT_IN_PAPER,
        strategy=st.builds(
            lambda line, reach: line | {"reach": reach},
            in_every_norm(_SMALL_NETS, (2, math.inf)),
            st.none() | positive_rationals(),
        ),
        check=_sdp_sound,
        depends_on=("atomic-sound",),
        examples=USUAL_CASES // 3,
        lean=("sdp_sound",),
        lean_covers="ReLU chains and p = 2, with no box and no rounding",
    ),
)
