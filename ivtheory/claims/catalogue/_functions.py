"""Claims about functions of one variable."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

from ivtheory.algebra import (
    PiecewiseLinear,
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
from ivtheory.claims.catalogue._stated import about_functions
from ivtheory.claims.strategies import functions, rationals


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
    about_functions(
        "lemma-4.4",
        "I((a*f + b*g + c*h)') <= abs(a)*I(f') + abs(b)*I(g') + abs(c)*I(h')",
        max_knots=3,
        source="Lemma 4.4",
        examples=HEADLINE_CASES,
        symbolic=("triangle",),
        lean=("lemma_4_4",),
    ),
    about_functions(
        "lemma-4.7",
        "I(relu(f)') <= I(f')",
        source="Lemma 4.7",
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
    about_functions(
        "composition",
        "I(g(f)') <= I(g')*I(f')/2",
        "I(clip(f, b, b + abs(c))') <= I(f')",
        "I((relu(f) - a*relu(-f))') <= max(1, a, 1 - a)*I(f')",
        source=NOT_IN_PAPER,
        depends_on=("lemma-4.4", "lemma-4.7"),
        examples=USUAL_CASES,
        symbolic=("clamp",),
        lean=("composition",),
        lean_covers="the inequality, not the table of factors",
    ),
    about_functions(
        "maximum",
        "I(max(f, g)') <= I(f') + I(g')",
        source=NOT_IN_PAPER,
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
