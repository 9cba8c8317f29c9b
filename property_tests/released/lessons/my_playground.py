"""Lesson 9: type an inequality about networks, and look for a net that breaks it."""

from fractions import Fraction

import ivtheory as iv
from ivtheory.lessons import Lesson, Report

REMARK = "I <= 2*k2"
ACTIVATIONS = {"relu": iv.Network.from_weights, "maxmin": iv.maxmin_network}
START = {
    **{"t→a": 1, "t→b": -1, "bias a": 0, "bias b": 0},
    **{"a→c": 1, "b→c": 0, "a→d": 0, "b→d": 1},
    **{"bias c": 0, "bias d": 0, "c→h": 1, "d→h": 1},
}
SIDES = ("left side", "right side")


def compared(inequality: str, activation: str, net: iv.Network) -> iv.Comparison | None:
    """The two sides on this net, or None where one divides by zero."""
    sides = iv.conjecture(inequality, activation=activation).check(net=net)
    return sides if isinstance(sides, iv.Comparison) else None


def build() -> Lesson:
    lesson = Lesson(
        "playground",
        title="9. Playground: state an inequality, and break it",
        explanation="""Type an inequality, then move the weights until it fails. It may use I, V,
            pieces and lip (of `h`); k1, k2 and kinf (products of the layers' norms); path, paired,
            width, depth and units; numbers, + - * / **, sqrt, min, max and abs. One net refutes
            it, but no number of nets proves it.""",
        challenge="With relu, break the paper's remark `I ≤ 2k₂`. Then try one of your own.",
        hint="Mix a and b in the middle layer. Rows at right angles keep `k₂` small.",
        grid=(2, 3),
    )
    graph = lesson.panel((1, 5), title="The net")
    output = lesson.panel(3, title="Output", y="h(t)", xlim=(-4, 4))
    slope = lesson.panel(6, title="Its slope", x="t", y="h′(t)", xlim=(-4, 4))
    inequality = lesson.text("inequality", REMARK)
    sliders = {name: lesson.slider(name, at, within=(-2, 2, "1/4")) for name, at in START.items()}
    activation = lesson.choice("kind", list(ACTIVATIONS))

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
        net = ACTIVATIONS[activation.value](weights, biases)
        (h,) = iv.restrict(net, [0], [1])
        is_relu = activation.value == "relu"
        graph.network(net, names="tabcdh" if is_relu else "tab  cd  h")
        output.curve(h)
        slope.slope(h)
        sides = compared(inequality.value, activation.value, net)
        paper = sides if inequality.value == REMARK else compared(REMARK, activation.value, net)
        solved = is_relu and paper is not None and not paper.holds
        if sides is None:
            return Report({}, remark="A side is undefined on this net.", solved=solved)
        numbers: dict[str, Fraction | float | str] = {
            name: side if exact or not -1e300 <= side <= 1e300 else float(side)
            for name, side, exact in zip(SIDES, (sides.left, sides.right), sides.exact, strict=True)
        }
        numbers["this net"] = "keeps it" if sides.holds else "breaks it"
        if sides.holds:
            remark = "It holds here. That proves nothing: try another net."
        else:
            remark = "This net is a counterexample, checked exactly."
        return Report(numbers, remark=remark, solved=solved)

    return lesson


if __name__ == "__main__":
    build().show()
