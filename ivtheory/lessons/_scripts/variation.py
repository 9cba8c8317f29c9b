"""Lesson 1: total variation V and intrinsic variability I (Definitions 4.2 and 4.3)."""

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS


def build() -> Lesson:
    lesson = Lesson(
        "variation",
        title="1. Variation: how far does the slope travel?",
        explanation="""At each knot of `f`, the slope jumps. `V(f′)` adds up the sizes of the jumps.
            `I(f′)` also counts the step from 0 to the first slope, and from the last slope back
            to 0. Move, add and remove knots, and watch both.""",
        challenge="Keep every slope between −1 and 1, and still make `I(f′)` exactly 10.",
        hint="Make both tails flat, and zigzag between them. Each turn from 1 to −1 adds 2.",
        grid=(2, 1),
    )
    top = lesson.panel(1, title="The function", y="f(t)", xlim=(-5, 5), ylim=(-3.5, 3.5))
    bottom = lesson.panel(2, title="Its slope", x="t", y="f′(t)", xlim=(-5, 5))
    bottom.key({"jumps": {"color": COLORS.orange}, "tail terms": {"color": COLORS.green, "lw": 5}})
    start = [(-2, -1), (0, 2), (2, 0)]
    knots = lesson.points("knots", top, start, x=(-4.5, 4.5, "1/4"), y=(-3, 3, "1/4"))
    left = lesson.slider("left slope", "-1/2", within=(-2, 2, "1/4"))
    right = lesson.slider("right slope", 1, within=(-2, 2, "1/4"))

    @lesson.on_change
    def draw() -> Report:
        f = iv.PiecewiseLinear(knots.value, left_slope=left.value, right_slope=right.value)
        top.curve(f)
        bottom.slope(f)
        variability = iv.intrinsic_variability(f.derivative())
        steepest = f.lipschitz_constant()
        numbers = {
            "left tail term": abs(f.slopes[0]),
            "V(f′), the jumps": iv.total_variation(f.derivative()),
            "right tail term": abs(f.slopes[-1]),
            "I(f′), their sum": variability,
            "steepest slope": steepest,
        }
        if variability == 2 * steepest:
            remark = "I is as small as it can be: the slope goes out to its steepest and back."
        else:
            remark = "I is over twice the steepest slope: it measures wiggle, not only steepness."
        return Report(numbers, remark=remark, solved=steepest <= 1 and variability == 10)

    return lesson


if __name__ == "__main__":
    build().show()
