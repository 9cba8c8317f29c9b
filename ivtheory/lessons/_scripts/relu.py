"""Lesson 3: ReLU never raises I (Lemma 4.7), and exactly how much it takes away."""

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

HILLS = iv.PiecewiseLinear([(-3, 0), (-2, 1), (-1, 0), (0, 3), (1, 0), (2, 2), (3, 0)])
T = iv.PiecewiseLinear([(0, 0)], left_slope=1, right_slope=1)
BEFORE = {"color": COLORS.grey, "linestyle": "--", "linewidth": 1.6}
SUNK = {"color": COLORS.red, "linestyle": "none", "marker": "v", "markersize": 10, "zorder": 5}


def build() -> Lesson:
    lesson = Lesson(
        "relu",
        title="3. ReLU: only sunken peaks are lost (Lemma 4.7)",
        explanation="""ReLU flattens whatever lies under zero. That makes new kinks where `f`
            crosses zero, yet `I(f′)` never rises: they only replace kinks that were flattened. It
            falls when a peak (a drop in slope) sinks to zero or below, by exactly twice that
            drop.""",
        challenge="Lose exactly 8. Which peak must sink, and how can it sink alone?",
        hint="The right peak has a drop of 4. Tilt it down, so that the left one stays above zero.",
        grid=(2, 2),
    )
    view = (-4, 4)
    top = lesson.panel(
        (1, 2), title="Before and after ReLU", y="value", xlim=view, ylim=(-4.5, 4.5)
    )
    top.shade(y=(-5, 0))
    top.key({"f": BEFORE, "relu(f)": {"color": COLORS.blue}, "sunken peak": SUNK})
    before = lesson.panel(3, title="Slope of f", x="t", y="slope", xlim=view, ylim=(-4.5, 4.5))
    after = lesson.panel(4, title="Slope of relu(f)", x="t", xlim=view, ylim=(-4.5, 4.5))
    lift = lesson.slider("lift", "-1/2", within=(-4, 2, "1/4"))
    tilt = lesson.slider("tilt", 0, within=("-3/4", "3/4", "1/4"))

    @lesson.on_change
    def draw() -> Report:
        f = HILLS + lift.value + tilt.value * T
        drops = {t: f.slopes[i] - f.slopes[i + 1] for i, t in enumerate(f.knots)}
        sunk = {t: drop for t, drop in drops.items() if drop > 0 and f(t) <= 0}
        top.curve(f, **BEFORE)
        top.curve(f.relu())
        top.line([(t, f(t)) for t in sunk], **SUNK)
        before.slope(f, color=COLORS.grey)
        after.slope(f.relu())
        had = iv.intrinsic_variability(f.derivative())
        kept = iv.intrinsic_variability(f.relu().derivative())
        numbers = {
            "I(f′)": had,
            "I(relu(f)′)": kept,
            "lost": had - kept,
            "drops at sunken peaks": sum(sunk.values()),
        }
        losses = " + ".join(f"2 × {drop}" for drop in sunk.values())
        remark = f"The loss is `{losses}`." if sunk else "No peak has sunk, so nothing is lost."
        return Report(numbers, remark=remark, solved=had - kept == 8)

    return lesson


if __name__ == "__main__":
    build().show()
