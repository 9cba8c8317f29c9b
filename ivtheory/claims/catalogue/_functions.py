"""Claims about functions of one variable."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

from ivtheory.algebra import (
    PiecewiseLinear,
    affine,
    clamp,
    leaky_relu,
    maximum,
    slope_variability,
    to_fraction,
)
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import (
    HEADLINE_CASES,
    NOT_IN_PAPER,
    USUAL_CASES,
    BuiltIn,
)
from ivtheory.claims.strategies import functions, intervals, rationals


def _weighted_sum(terms: Sequence[tuple[Fraction, PiecewiseLinear]]) -> Comparison:
    total = sum((weight * f for weight, f in terms), affine(0, 0))
    return Comparison(
        slope_variability(total),
        "<=",
        sum(abs(weight) * slope_variability(f) for weight, f in terms),
        labels=("I((sum w_i f_i)')", "sum |w_i| I(f_i')"),
        functions={f"f_{i}": f for i, (_, f) in enumerate(terms, start=1)} | {"sum": total},
    )


def rectified_sides(f: PiecewiseLinear, relation: str) -> Comparison:
    rectified = f.relu()
    return Comparison(
        slope_variability(rectified),
        relation,
        slope_variability(f),
        labels=("I(relu(f)')", "I(f')"),
        functions={"f": f, "relu(f)": rectified},
    )


def _relu_loss(f: PiecewiseLinear) -> Comparison:
    rectified = f.relu()
    kinks = zip(f.values, pairwise(f.slopes), strict=True)
    return Comparison(
        slope_variability(f) - slope_variability(rectified),
        "==",
        2
        * sum(before - after for value, (before, after) in kinks if value <= 0 and before > after),
        labels=("I(f') - I(relu(f)')", "twice the drops where f <= 0"),
        functions={"f": f, "relu(f)": rectified},
    )


def _composition(
    f: PiecewiseLinear, g: PiecewiseLinear, leak: Fraction, window: tuple[Fraction, Fraction]
) -> Iterator[Comparison]:
    for name, outer, factor in [
        ("g", g, slope_variability(g) / 2),
        ("clip", clamp(window), Fraction(1)),
        ("leaky", leaky_relu(leak), max(Fraction(1), leak, 1 - leak)),
    ]:
        composed = outer.compose(f)
        yield Comparison(
            slope_variability(composed),
            "<=",
            factor * slope_variability(f),
            labels=(f"I({name}(f)')", f"I({name}') I(f') / 2"),
            functions={"f": f, name: outer, f"{name}(f)": composed},
        )


def _maximum(f: PiecewiseLinear, g: PiecewiseLinear) -> Comparison:
    larger = maximum(f, g)
    return Comparison(
        slope_variability(larger),
        "<=",
        slope_variability(f) + slope_variability(g),
        labels=("I(max(f, g)')", "I(f') + I(g')"),
        functions={"f": f, "g": g, "max(f, g)": larger},
    )


def _sampling(f: PiecewiseLinear, sample: Sequence[Fraction]) -> Iterator[Comparison]:
    places = {to_fraction(t, "a sample point") for t in sample}
    tails = {min(f.knots, default=Fraction(0)) - 1, max(f.knots, default=Fraction(0)) + 1}
    for relation, chosen in [("<=", places), ("==", {*places, *f.knots, *tails})]:
        chords = PiecewiseLinear([(t, f(t)) for t in chosen])
        yield Comparison(
            slope_variability(chords),
            relation,
            slope_variability(f),
            labels=("I of the chords", "I(f')"),
            functions={"f": f, "chords": chords},
        )


CLAIMS = (
    BuiltIn(
        "lemma-4.4",
        "I((sum w_i f_i)') <= sum |w_i| I(f_i')",
        source="Lemma 4.4",
        strategy={
            "terms": st.lists(
                st.tuples(rationals(), functions(max_knots=3)), min_size=2, max_size=3
            )
        },
        check=_weighted_sum,
        examples=HEADLINE_CASES,
        symbolic=("triangle",),
        lean=("lemma_4_4",),
    ),
    BuiltIn(
        "lemma-4.7",
        "I(relu(f)') <= I(f')",
        source="Lemma 4.7",
        strategy={"f": functions()},
        check=lambda f: rectified_sides(f, "<="),
        examples=HEADLINE_CASES,
        symbolic=("chord", "invariant-step", "invariant-end"),
        lean=("lemma_4_7",),
    ),
    BuiltIn(
        "relu-loss",
        "on R, I(f') - I(relu(f)') is twice the sum of the slope's drops at knots where f <= 0",
        source=NOT_IN_PAPER,
        strategy={"f": functions()},
        check=_relu_loss,
        examples=USUAL_CASES,
        lean=("relu_loss",),
    ),
    BuiltIn(
        "composition",
        "I(g(f)') <= I(g') I(f') / 2. The factor is 1 for clipping, and max(1, a, 1 - a) for a "
        "leaky ReLU of slope a",
        source=NOT_IN_PAPER,
        strategy={"f": functions(), "g": functions(), "leak": rationals(), "window": intervals()},
        check=_composition,
        depends_on=("lemma-4.4", "lemma-4.7"),
        examples=USUAL_CASES,
        symbolic=("clamp",),
        lean=("composition",),
        lean_covers="the inequality, not the table of factors",
    ),
    BuiltIn(
        "maximum",
        "I(max(f, g)') <= I(f') + I(g')",
        source=NOT_IN_PAPER,
        strategy={"f": functions(), "g": functions()},
        check=_maximum,
        examples=USUAL_CASES,
        lean=("maximum_ceiling",),
    ),
    BuiltIn(
        "sampling",
        "I of the chord slopes through points of f is at most I(f'), and equals it once the "
        "points hold every knot and one in each tail",
        source=NOT_IN_PAPER,
        strategy={
            "f": functions(),
            "sample": st.lists(rationals(), min_size=2, max_size=6, unique=True),
        },
        check=_sampling,
        examples=USUAL_CASES,
        lean=("sampling", "I_of_pieces"),
    ),
)
