"""Lesson 4: a ReLU net with atomic bound k has I(h') <= 2k (Theorem 4.9), so abs needs k >= 2."""

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

TARGET = iv.PiecewiseLinear([(0, 0)], left_slope=-1, right_slope=1)
TARGET_STYLE = {"color": COLORS.grey, "linestyle": "--", "linewidth": 1.6}
START = {
    **{"t→a": "1", "t→b": "-1", "bias a": "0", "bias b": "0"},
    **{"a→c": "1", "b→c": "0", "a→d": "0", "b→d": "1"},
    **{"bias c": "0", "bias d": "-1/2", "c→h": "1", "d→h": "1/2"},
}


def build() -> Lesson:
    lesson = Lesson(
        "budget",
        title="4. The budget: a net with bound k has only 2k to spend (Theorem 4.9)",
        explanation="""The input `t` has `I = 2`. A sum can raise `I` only by its weights (lesson
            2), and ReLU cannot raise it at all (lesson 3). So `I(h′) ≤ 2k`, where `k` multiplies
            each layer's largest row sum of |weights|. Each box shows a unit's function, and its
            `I` ≤ ceiling.""",
        challenge="""Make `h(t) = |t|` exactly, with `k` as small as you can. Its slope is never
            over 1, so can you reach `k < 2`?""",
        hint="`|t| = relu(t) + relu(−t)`. Pass each half on unchanged, with no bias.",
        grid=(2, 3),
    )
    graph = lesson.panel((1, 5), title="The net")
    output = lesson.panel(3, title="Output", y="h(t)", xlim=(-3, 3))
    slope = lesson.panel(6, title="Its slope", x="t", y="h′(t)", xlim=(-3, 3))
    output.key({"h": {"color": COLORS.blue}, "|t|": TARGET_STYLE})
    sliders = {name: lesson.slider(name, at, within=(-2, 2, "1/4")) for name, at in START.items()}

    def read(*names: str) -> list[object]:
        return [sliders[name].value for name in names]

    @lesson.on_change
    def draw() -> Report:
        weights = [
            [read("t→a"), read("t→b")],
            [read("a→c", "b→c"), read("a→d", "b→d")],
            [read("c→h", "d→h")],
        ]
        biases = [read("bias a", "bias b"), read("bias c", "bias d"), [0]]
        net = iv.Network.from_weights(weights, biases)
        (h,) = iv.restrict(net, [0], [1])
        k = iv.lipschitz_bound(net, "atomic").value
        graph.network(net, names="tabcdh")
        output.curve(TARGET, **TARGET_STYLE)
        output.curve(h)
        slope.slope(h)
        needed = iv.intrinsic_variability(TARGET.derivative())
        numbers = {
            "atomic bound k": k,
            "budget 2k": 2 * k,
            "I(h′), spent": iv.intrinsic_variability(h.derivative()),
            "I that |t| needs": needed,
        }
        least = needed / 2
        if h != TARGET:
            enough = "could pay" if k >= least else "is too small to pay"
            remark = f"`h` is not `|t|`. This budget {enough} for it."
        elif k > least:
            remark = "`h` is `|t|`, but some of the budget is wasted."
        else:
            remark = f"No ReLU net of any size does better: `I = {needed}` forces `k ≥ {least}`."
        return Report(numbers, remark=remark, solved=h == TARGET and k == least)

    return lesson


if __name__ == "__main__":
    build().show()
