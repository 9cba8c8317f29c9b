"""Lesson 2: I of a weighted sum is at most the weighted sum of the I (Lemma 4.4)."""

from fractions import Fraction

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

TERMS = (
    iv.PiecewiseLinear([(-2, 0), (0, 2), (2, 0)]),
    iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1),
    iv.PiecewiseLinear([(-2, -2), (2, 2)]),
)
STYLES = {
    "w₁f₁": {"color": COLORS.blue, "linestyle": "-"},
    "w₂f₂": {"color": COLORS.red, "linestyle": "--"},
    "w₃f₃": {"color": COLORS.purple, "linestyle": ":"},
}


def kinks(f: iv.PiecewiseLinear) -> dict[Fraction, Fraction]:
    """The change of slope at each knot."""
    return {t: f.slopes[i + 1] - f.slopes[i] for i, t in enumerate(f.knots)}


def build() -> Lesson:
    lesson = Lesson(
        "sums",
        title="2. Sums: kinks add up, or cancel (Lemma 4.4)",
        explanation="""A layer adds up functions: `f = w₁f₁ + w₂f₂ + w₃f₃`. Each term brings its own
            kinks, scaled by its weight. Where an upward kink meets a downward one they cancel, so
            `I(f′)` is at most the budget `|w₁|I(f₁′) + |w₂|I(f₂′) + |w₃|I(f₃′)`.""",
        challenge="With no weight at zero, cancel every kink of the sum but one.",
        hint="Only `w₂` can cancel the kink at 0. Then let `w₃` cancel one of the other two.",
        grid=(2, 2),
    )
    view = (-3.5, 3.5)
    parts = lesson.panel(1, title="Terms", y="value", xlim=view)
    whole = lesson.panel(2, title="Their sum", y="f(t)", xlim=view)
    bends = lesson.panel(3, title="Their kinks", x="t", y="jump in slope", xlim=view)
    slope = lesson.panel(4, title="The sum's slope", x="t", y="f′(t)", xlim=view)
    parts.key(STYLES)
    weights = [
        lesson.slider(label, start, within=(-2, 2, "1/4"))
        for label, start in {"w₁": "1", "w₂": "1/2", "w₃": "-1/2"}.items()
    ]

    @lesson.on_change
    def draw() -> Report:
        terms = [weight.value * term for weight, term in zip(weights, TERMS, strict=True)]
        f = sum(terms[1:], terms[0])
        for shift, term, style in zip((-0.14, 0, 0.14), terms, STYLES.values(), strict=True):
            parts.curve(term, **style)
            for t, kink in kinks(term).items():
                tip = {"marker": "^" if kink > 0 else "v", "markevery": [1], "linewidth": 2.5}
                bends.line([(t + shift, 0), (t + shift, kink)], color=style["color"], **tip)
        whole.curve(f, color=COLORS.ink)
        slope.slope(f, color=COLORS.ink)
        used = iv.intrinsic_variability(f.derivative())
        budget = sum(iv.intrinsic_variability(term.derivative()) for term in terms)
        numbers = {
            "I(f′)": used,
            "budget": budget,
            "lost to cancelling": budget - used,
            "kinks in the sum": len(f.knots),
        }
        tight = used == budget
        remark = "Tight: nothing cancels." if tight else "Slack: some kinks point opposite ways."
        solved = all(weight.value for weight in weights) and len(f.knots) == 1
        return Report(numbers, remark=remark, solved=solved)

    return lesson


if __name__ == "__main__":
    build().show()
