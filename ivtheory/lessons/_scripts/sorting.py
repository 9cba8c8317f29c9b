"""Lesson 8: a maximum can add the I of its inputs at no cost in k, so Theorem 4.9 stops there."""

from fractions import Fraction

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

CONE = {"color": COLORS.grey, "linestyle": ":", "linewidth": 1.2}
TAILS = {"left_slope": -1, "right_slope": 1}
ACTIVATIONS = {"sort pairs": iv.maxmin_network, "ReLU": iv.Network.from_weights}


def min_max_layers(tips: list[tuple[Fraction, Fraction]]) -> tuple[list[object], list[object]]:
    """Weights and biases for the least of the cones, if each pair of units becomes (max, min)."""
    weights: list[object] = [[[1], [-1]] * len(tips)]
    offsets = [offset for t, y in tips for offset in (y - t, y + t)]
    width = len(offsets)
    winners = list(range(0, width, 2))
    while len(winners) > 1:
        players = winners + winners[-1:] * (len(winners) % 2)
        weights.append([[int(unit == player) for unit in range(width)] for player in players])
        width = len(players)
        winners = list(range(1, width, 2))
    weights.append([[int(unit == winners[0]) for unit in range(width)]])
    return weights, [offsets, *[None] * (len(weights) - 1)]


def build() -> Lesson:
    lesson = Lesson(
        "sorting",
        title="8. Sorting: how min-max nets escape the limit",
        explanation="""ReLU never raises `I`, but a maximum can add the `I` of both its inputs, and
            it is still 1-Lipschitz. This net sorts pairs of units. The larger of two lines is a
            cone `y + |t − x|`, and later layers pick the least of the cones. Every row has one
            weight of size 1, so `k∞ = 1`. Move the tips, or try ReLU on the same weights.""",
        challenge="With `k∞ = 1`, draw a function for which any ReLU net needs `k∞ ≥ 8`.",
        hint="Each valley adds 4 to `I`. A tip makes one only if it lies below every other cone.",
        grid=(2, 3),
    )
    view = (-5, 5)
    top = lesson.panel((1, 2), title="The least of the cones", y="h(t)", xlim=view, ylim=(-2.5, 3))
    slope = lesson.panel((4, 5), title="Its slope", x="t", y="h′(t)", xlim=view)
    graph = lesson.panel((3, 6), title="The net")
    top.key({"cones": CONE, "h": {"color": COLORS.blue}})
    start = [(-2, -1), (-1, 1), (2, 0)]
    tips = lesson.points("tips", top, start, x=(-4, 4, "1/4"), y=(-2, 2, "1/4"), count=(1, 6))
    activation = lesson.choice("activation", list(ACTIVATIONS))

    @lesson.on_change
    def draw() -> Report:
        net = ACTIVATIONS[activation.value](*min_max_layers(tips.value))
        if activation.value == "ReLU":
            (h,) = iv.restrict(net, [0], [1])
        else:  # What restrict gives too, but sooner.
            h = iv.minimum(*(iv.PiecewiseLinear([tip], **TAILS) for tip in tips.value))
        for t, y in tips.value:
            top.line([(s, y + abs(s - t)) for s in (view[0], t, view[1])], **CONE)
        top.curve(h)
        slope.slope(h)
        graph.wiring(net)
        k = iv.lipschitz_bound(net, "atomic").value
        variability, needed = iv.intrinsic_variability(h.derivative()), iv.least_bound(h, "atomic")
        numbers = {
            "atomic bound k∞": k,
            "2k∞, ReLU's limit": 2 * k,
            "I(h′)": variability,
            "k∞ that ReLU needs": needed,
        }
        if variability > 2 * k:
            remark = "`I` is over `2k∞`: Theorem 4.9 does not hold for nets that sort."
        else:
            remark = "With ReLU, the same weights cannot pass `2k∞`, and the cones are lost."
        return Report(numbers, remark=remark, solved=k == 1 and needed >= 8)

    return lesson


if __name__ == "__main__":
    build().show()
