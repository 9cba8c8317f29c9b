"""Lesson 5: the least bound at which each family of networks computes a given function."""

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

FAMILIES = {
    "atomic": "deep ReLU",
    "atomic-shallow": "shallow ReLU",
    "paired": "shallow, paired",
    "maxmin": "MaxMin",
}
DOMAINS = {"all t": None, "[−3, 3]": (-3, 3)}


def build() -> Lesson:
    lesson = Lesson(
        "price",
        title="5. The price of a function: the least bound that computes it",
        explanation="""Draw a function with the knots. Each family of nets can compute it, but only
            with a bound of at least its price. ReLU nets pay for every wiggle, under `k∞` or (with
            one hidden layer) the paired bound. MaxMin nets, which sort pairs of units, pay only
            for the steepest slope.""",
        challenge="Draw a function whose four prices all differ.",
        hint="Mind the two tails: give them slopes of opposite signs.",
        grid=(2, 4),
    )
    drawn = lesson.panel((1, 2), title="Your function", x="t", y="f(t)", xlim=(-5, 5), ylim=(-3, 3))
    chart = lesson.panel(3, title="Prices")
    nets = [
        lesson.panel(place, title=f"Cheapest net:\n{name}")
        for place, name in zip([(5, 5), (6, 6), (7, 7), (4, 8)], FAMILIES.values(), strict=True)
    ]
    start = [(-2, 0), (-1, 1), (1, -1), (2, 0)]
    knots = lesson.points(
        "knots", drawn, start, x=(-4.5, 4.5, "1/4"), y=(-2.5, 2.5, "1/4"), count=(1, 8)
    )
    left = lesson.slider("left tail", 0, within=(-2, 2, "1/4"))
    right = lesson.slider("right tail", 0, within=(-2, 2, "1/4"))
    domain = lesson.choice("match on", list(DOMAINS))

    @lesson.on_change
    def draw() -> Report:
        f = iv.PiecewiseLinear(knots.value, left_slope=left.value, right_slope=right.value)
        interval = DOMAINS[domain.value]
        drawn.curve(f, color=COLORS.ink)
        if interval:
            drawn.shade(x=interval)
        prices = {}
        for (family, name), panel in zip(FAMILIES.items(), nets, strict=True):
            prices[name] = iv.least_bound(f, family, interval=interval)
            panel.wiring(iv.synthesize(f, family, interval=interval))
        chart.bars(prices)
        variability = iv.intrinsic_variability(f.derivative(), interval=interval)
        if prices["deep ReLU"] == variability / 2:
            remark = "Deep ReLU pays `I/2`, which is all that Theorem 4.9 demands."
        else:
            remark = "Deep ReLU pays over `I/2`: each tail needs a path of its own."
        solved = len(set(prices.values())) == len(FAMILIES)
        return Report({"I(f′)": variability, **prices}, remark=remark, solved=solved)

    return lesson


if __name__ == "__main__":
    build().show()
