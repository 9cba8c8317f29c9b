"""Claims about the least that a network must pay for a function."""

from collections.abc import Iterator
from fractions import Fraction

from hypothesis import strategies as st

from ivtheory.algebra import (
    Interval,
    PiecewiseLinear,
    clamp,
    require_function,
    slope_variability,
    to_fraction,
)
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, USUAL_CASES, BuiltIn
from ivtheory.claims.catalogue._lines import bound, of_one_input, require, require_relu
from ivtheory.claims.strategies import (
    functions,
    intervals,
    maxmin_networks,
    networks,
    positive_rationals,
    rationals,
    rewritings,
)
from ivtheory.formulas import Case
from ivtheory.networks import Network
from ivtheory.synthesis import FAMILIES, best_radius, least_bound, synthesize

_SHALLOW = networks(max_inputs=1, max_hidden_layers=1)
_MEMBERS = {
    "atomic": networks(max_inputs=1),
    "atomic-shallow": _SHALLOW,
    "paired": _SHALLOW,
    "maxmin": maxmin_networks(max_inputs=1, max_hidden_layers=2),
}
_HEIGHTS = st.sampled_from([Fraction(x) for x in (1, 1, 1, "1/2", "3/2", "1/10", "9/10", "19/10")])


@st.composite
def _zigzags(draw: st.DrawFn) -> Case:
    """Nets that are within less than 1 of the values 1, -1, 1, ... at t = 0, c, 2c, ..."""
    spacing, heights = draw(positive_rationals()), draw(st.lists(_HEIGHTS, min_size=2, max_size=6))
    if draw(st.booleans()):
        heights = heights[:1] * len(heights)
    points = [(i * spacing, (-1) ** i * height) for i, height in enumerate(heights)]
    for gap in draw(st.sets(st.integers(-1, len(heights) - 1), max_size=2)):
        points.append(((gap + Fraction(1, 2)) * spacing, draw(rationals())))
    cheapest = synthesize(PiecewiseLinear(points), draw(st.sampled_from(["atomic", "paired"])))
    return {"net": draw(rewritings(st.just(cheapest))), "count": len(heights), "spacing": spacing}


def _signed_values(h: PiecewiseLinear, count: int, spacing: Fraction) -> list[Fraction]:
    require(type(count) is int and 2 <= count <= 10_000, "a count of 2 to 10,000 points")
    require(spacing > 0, "a positive spacing")
    return [(-1) ** i * h(i * spacing) for i in range(count)]


def _oscillation(net: Network, count: int, spacing: Fraction) -> Comparison:
    require_relu(net)
    h, spacing = of_one_input(net), to_fraction(spacing, "spacing")
    error = max(abs(value - 1) for value in _signed_values(h, count, spacing))
    require(error < 1, "a net within less than 1 of the values 1, -1, 1, ...")
    return Comparison(
        2 * (count - 1) * (1 - error) / spacing,
        "<=",
        bound(net),
        labels=("2 (m - 1)(1 - eps) / c", "k_inf"),
        functions={"h": h},
    )


def _certified(net: Network, count: int, spacing: Fraction) -> tuple[Fraction, PiecewiseLinear]:
    h = of_one_input(net)
    margin = min(_signed_values(h, count, spacing))
    return margin / bound(net) if margin > 0 else Fraction(0), h


def _alternating(net: Network, count: int, spacing: Fraction) -> Iterator[Comparison]:
    require_relu(net)
    spacing = to_fraction(spacing, "spacing")
    radius, h = _certified(net, count, spacing)
    limit, formula = spacing / (2 * (count - 1)), "c / (2 (m - 1))"
    yield Comparison(radius, "<=", limit, labels=("radius", formula), functions={"h": h})
    best = best_radius([(i * spacing, (-1) ** i) for i in range(count)])
    radius, h = _certified(best.network(), count, spacing)
    for label, found in [("the best net's radius", radius), ("best_radius", best.radius)]:
        yield Comparison(found, "==", limit, labels=(label, formula), functions={"h": h})


@st.composite
def _synthesis_cases(draw: st.DrawFn) -> Case:
    family = draw(st.sampled_from(FAMILIES))
    return {
        "family": family,
        "interval": draw(intervals()),
        "net": draw(_MEMBERS[family]),
        "f": draw(functions(max_knots=4)),
    }


def _least(
    family: str, interval: Interval, net: Network, f: PiecewiseLinear
) -> Iterator[Comparison]:
    """No random net of the family beats the formula, and the construction for f attains it."""
    require_function(f, "f")
    method = "paired" if family == "paired" else "atomic"
    if family != "maxmin":
        require_relu(net, shallow=family != "atomic")
    h = of_one_input(net)
    least = least_bound(h, family, interval=interval)
    labels = f"least {family} bound", "the net's bound"
    yield Comparison(least, "<=", bound(net, method), labels=labels, functions={"h": h})

    cheapest = synthesize(f, family, interval=interval)
    if family != "maxmin":
        require_relu(cheapest, shallow=family != "atomic")
    shown = {"f": f, "synthesized": of_one_input(cheapest)}
    least = least_bound(f, family, interval=interval)
    yield Comparison(least, "==", bound(cheapest, method), labels=labels, functions=shown)
    error = (shown["synthesized"] - f).compose(clamp(interval))
    size = abs(error(0)) + slope_variability(error)
    yield Comparison(size, "==", 0, labels=("size of the error", "none"), functions=shown)


CLAIMS = (
    BuiltIn(
        "oscillation-limit",
        "a ReLU net within eps < 1 of the values 1, -1, 1, ... at m points c apart has "
        "k_inf >= 2 (m - 1)(1 - eps) / c",
        source="the remark on sin after Theorem 4.9",
        strategy=_zigzags(),
        check=_oscillation,
        depends_on=("theorem-4.9", "sampling"),
        examples=USUAL_CASES,
        lean=("oscillation_limit",),
    ),
    BuiltIn(
        "least-bound",
        "in each family, no net computes f with a bound under least_bound(f), and synthesize(f) "
        "computes f with that bound",
        source=NOT_IN_PAPER,
        strategy=_synthesis_cases(),
        check=_least,
        depends_on=("theorem-4.9", "paired-limit", "atomic-sound", "composition"),
        examples=USUAL_CASES,
        symbolic=("clamp", "four-forms"),
        lean=("least_bound_atomic", "least_bound_shallow", "least_bound_maxmin"),
        lean_covers="the lower bounds on the whole line",
    ),
    BuiltIn(
        "alternating-radius",
        "on m points c apart with alternating labels, the best radius that k_inf certifies at all "
        "of them is c / (2 (m - 1))",
        source=NOT_IN_PAPER,
        strategy=_zigzags(),
        check=_alternating,
        depends_on=("oscillation-limit", "least-bound", "proposition-2.2"),
        examples=USUAL_CASES,
        lean=("alternating_radius", "alternating_radius_attained"),
    ),
)
