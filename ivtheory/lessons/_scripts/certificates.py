"""Lesson 7: the radius that k∞ can certify, against the c/2 of Proposition 2.2."""

from fractions import Fraction
from itertools import pairwise

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

SAFE = {"color": COLORS.green, "linewidth": 20, "alpha": 0.45, "solid_capstyle": "butt"}
SAMPLES = {"color": COLORS.ink, "linestyle": "none", "marker": "o", "markersize": 5, "zorder": 5}
RINGS = SAMPLES | {"markersize": 9, "markerfacecolor": "white", "markeredgewidth": 1.8}


def build() -> Lesson:
    lesson = Lesson(
        "certificates",
        title="7. Certificates: what the data allows, and what k∞ can prove",
        explanation="""A margin of 1 and a Lipschitz bound `k` prove that labels are safe within
            `1/k`. If the classes are `c` apart, `c/2` is possible (Proposition 2.2). But a ReLU
            net's `k∞` pays for every change of label. The rings in the upper picture move: along,
            or across to the other label. The dots in the lower one follow them.""",
        challenge="Make the best ReLU certificate exactly a fifth of `c/2`.",
        hint="Space the points evenly, with alternating labels. How many changes does it take?",
        grid=(2, 1),
    )
    view, height = (-5.5, 5.5), (-1.5, 1.5)
    top = lesson.panel(
        1, title="The best ReLU net under k∞", y="label, score", xlim=view, ylim=height
    )
    bottom = lesson.panel(
        2, title="Proposition 2.2's tents", x="t", y="label, score", xlim=view, ylim=height
    )
    top.key({"move these": RINGS, "certified": SAFE | {"linewidth": 9}})
    bottom.key({"the same points": SAMPLES})
    for panel in (top, bottom):
        panel.line([(t, 0) for t in view], color=COLORS.grey, linewidth=0.8)
    start = [(-4, 1), (-2, -1), (0, -1), (2, 1), (4, -1)]
    samples = lesson.points("samples", top, start, x=(-5, 5, "1/4"), y=(-1, 1, 2), count=(2, 12))

    @lesson.on_change
    def draw() -> Report:
        points = samples.value
        bottom.line(points, **SAMPLES)
        gaps = [t - s for (s, before), (t, after) in pairwise(points) if before != after]
        if not gaps:
            return Report({"changes of label": 0}, remark="With one class, every radius is safe.")
        c = min(gaps)
        best = iv.best_radius(points, "atomic")
        net = best.network()
        top.curve(iv.restrict(net, [0], [1])[0])
        tents = {
            label: [
                iv.PiecewiseLinear([(t - c / 2, 0), (t, 1), (t + c / 2, 0)])
                for t, other in points
                if other == label
            ]
            for label in (1, -1)
        }
        bottom.curve(iv.maximum(*tents[1]) - iv.maximum(*tents[-1]), color=COLORS.purple)
        for panel, radius in ((top, best.radius), (bottom, c / 2)):
            for t, label in points:
                panel.line([(t - radius, label), (t + radius, label)], **SAFE)
        share = 2 * best.radius / c
        numbers: dict[str, Fraction | float] = {
            "changes of label": len(gaps),
            "least k∞ for margin 1": iv.lipschitz_bound(net, "atomic").value,
            "certified radius": best.radius,
            "c/2": c / 2,
            "radius ÷ (c/2)": share,
        }
        if share == 1:
            remark = "With one change of label, `k∞` loses nothing."
        else:
            remark = "Every further change of label costs radius, however far away it is."
        return Report(numbers, remark=remark, solved=5 * share == 1)

    return lesson


if __name__ == "__main__":
    build().show()
