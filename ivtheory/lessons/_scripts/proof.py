"""Lesson 10: prove Lemma 4.7, for every f at once, by finding a potential."""

from fractions import Fraction
from itertools import accumulate, pairwise

import ivtheory as iv
from ivtheory.lessons import BrokenStep, Lesson, Report, broken_step
from ivtheory.plots import COLORS

LEMMA = "I(relu(f)) <= I(f)"
# Each slider is for one sign of f and one of its slope.
STATES = {
    "f < 0, falling": (False, False),
    "f < 0, rising": (False, True),
    "f > 0, falling": (True, False),
    "f > 0, rising": (True, True),
}
VIEW = (-3, 3)
EXAMPLE = iv.PiecewiseLinear(
    [(-2, 1), (-0.5, -2), (0.5, -1), (1, -1.5)], left_slope=1, right_slope=1.5
)
BEFORE = {"color": COLORS.grey, "linestyle": "--", "linewidth": 1.6, "zorder": 4}
AFTER = {"color": COLORS.blue, "linewidth": 2.5}
BELOW = {"color": COLORS.purple, "linewidth": 2.5}
ABOVE = {"color": COLORS.green, "linestyle": "--", "linewidth": 2.5}
POTENTIAL = {"color": COLORS.ink, "linewidth": 2}
ALLOWED = {"color": COLORS.orange, "linestyle": ":", "linewidth": 3, "zorder": 4}
EXCESS = {"color": COLORS.red, "linewidth": 4, "solid_capstyle": "butt", "zorder": 5}


def jumps(slopes: list[Fraction]) -> list[Fraction]:
    return [abs(new - old) for old, new in pairwise([Fraction(0), *slopes])]


def in_words(step: BrokenStep) -> str:
    states = [
        f"slope `{velocity[0]}` {'above' if place[0] > 0 else 'below'} zero"
        for velocity, place in ((step.before, step.source), (step.after, step.target))
        if velocity and place
    ]
    verb = "sets out with" if not step.before else "ends with" if not step.after else "goes from"
    return f"`f` {verb} {' to '.join(states)}".replace("-", "−")


def build() -> Lesson:
    lesson = Lesson(
        "proof",
        title="10. Proof: ReLU never raises I, for every f at once (Lemma 4.7)",
        explanation="""Walk along `f`, with slope 0 before the start and after the end. Each step
            costs the jump in `f′` less the jump in `relu(f)′`, by size, so the costs add up to
            `I(f′) − I(relu(f)′)`. Some are negative. Keep a potential `P = p × f′`, where the
            sliders give `p`. It starts and ends at 0, so if no step raises `P` by more than it
            costs, the total cost is at least 0.""",
        challenge="Prove the lemma: set the four values of `p` so that no step breaks that rule.",
        hint="Above zero, steps cost nothing. Below it, `P` must save up for the next crossing.",
        grid=(2, 3),
    )
    path = lesson.panel(
        (1, 2), title="A step that breaks your proof", y="value", xlim=VIEW, ylim=(-4, 4)
    )
    sample = lesson.panel((1, 2), title="Any f will do now", y="value", xlim=VIEW, ylim=(-4, 4))
    account = lesson.panel((4, 5), title="The potential on the way", x="t", y="P", xlim=VIEW)
    chart = lesson.panel((3, 6), title="Your P", x="f′", y="P", xlim=(-1, 1), ylim=(-2.2, 2.2))
    for panel in (path, sample):
        panel.shade(y=(-4, 0))
        panel.key({"f": BEFORE, "relu(f)": AFTER})
    account.key({"P": POTENTIAL, "paid for": ALLOWED})
    chart.key({"f < 0": BELOW, "f > 0": ABOVE})
    sliders = {at: lesson.slider(name, 0, within=(-2, 2, "1/4")) for name, at in STATES.items()}

    def p(value: Fraction, slope: Fraction) -> Fraction:
        return sliders[value > 0, slope > 0].value

    def draw_step(step: BrokenStep) -> None:
        """The step at t = 0. A kink away from zero is drawn far enough from it not to cross."""
        levels = []
        for end, place, velocity in zip(
            VIEW, (step.source, step.target), (step.before, step.after), strict=True
        ):
            level = Fraction(0)
            if place and velocity:
                (slope,), side = velocity, 1 if place[0] > 0 else -1
                is_crossing = step.source and step.target and step.point[0] == 0
                height = Fraction(0 if is_crossing else 2 * side)
                reach = end / (2 * max(abs(slope), Fraction(1)))
                stretch = [(Fraction(0), height), (reach, height + slope * reach)]
                path.line(stretch, **BEFORE)
                path.line([(t, max(y, Fraction(0))) for t, y in stretch], **AFTER)
                level = p(place[0], slope) * slope
            levels.append(level)
        old, new = levels
        account.line([(VIEW[0], old), (0, old), (0, new), (VIEW[1], new)], **POTENTIAL)
        account.line([(0, old + step.cost), (VIEW[1], old + step.cost)], **ALLOWED)
        account.line([(0, old + step.cost), (0, new)], **EXCESS)

    def draw_example() -> None:
        f, after = EXAMPLE, EXAMPLE.relu()
        sample.curve(f, **BEFORE)
        sample.curve(after, **AFTER)
        stretches = [*pairwise(sorted({*map(Fraction, VIEW), *f.knots, *after.knots}))]
        slopes, kept = ([(g(b) - g(a)) / (b - a) for a, b in stretches] for g in (f, after))
        costs = [x - y for x, y in zip(jumps(slopes), jumps(kept), strict=True)]
        held = [p(f(a) + f(b), v) * v for (a, b), v in zip(stretches, slopes, strict=True)]
        for levels, style in ((held, POTENTIAL), ([*accumulate(costs)], ALLOWED)):
            steps = zip(stretches, levels, strict=True)
            account.line([(t, level) for ends, level in steps for t in ends], **style)

    @lesson.on_change
    def draw() -> Report:
        for value, style in ((Fraction(-1), BELOW), (Fraction(1), ABOVE)):
            chart.line([(v, p(value, v) * v) for v in map(Fraction, (-1, 0, 1))], **style)
        step = broken_step(LEMMA, lambda value, slope: (p(value[0], slope[0]),))
        lesson.hide(sample if step else path)
        if step is None:
            draw_example()
            remark = "No step breaks the rule, so the lemma holds for every `f`. That is a proof."
            return Report({"the exact checker": "accepts"}, remark=remark, solved=True)
        draw_step(step)
        numbers: dict[str, Fraction | str] = {
            "the exact checker": "rejects",
            "this step raises P by": step.rise,
            "but it costs only": step.cost,
        }
        return Report(numbers, remark=f"It fails where {in_words(step)}.")

    return lesson


if __name__ == "__main__":
    build().show()
