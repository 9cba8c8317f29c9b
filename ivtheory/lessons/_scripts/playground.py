"""Lesson 9: type an inequality about a net or two functions, and try to break it."""

import inspect
import re
from fractions import Fraction

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

REMARK = "I <= 2*k2"
ACTIVATIONS = {"relu": iv.Network.from_weights, "maxmin": iv.maxmin_network}
START = {
    **{"t→a": 1, "t→b": -1, "bias a": 0, "bias b": 0},
    **{"a→c": 1, "b→c": 0, "a→d": 0, "b→d": 1},
    **{"bias c": 0, "bias d": 0, "c→h": 1, "d→h": 1},
}
FUNCTIONS = {"f": [(-3, -1), (0, 2), (3, -1)], "g": [(-3, 1), (1, -1), (3, 1)]}
COLOR_OF = {"f": COLORS.purple, "g": COLORS.green}
SIDES = ("left side", "right side")
# The 2 of 2k₂. After a / or a power, as in I/2k₂, it is not clear what it multiplies.
FACTOR = re.compile(r"(^|[-−+*(,<>=≤≥](?<!\*\*))(\s*[\d.]+)\s*(?=[a-zA-Z(])(?!e[-+]?\d|if |and )")


def compared(inequality: str, activation: str = "relu", **known: object) -> iv.Comparison | None:
    """The two sides, or None where one divides by zero or a hypothesis does not hold."""
    claim = iv.conjecture(FACTOR.sub(r"\1\2*", inequality), activation=activation)
    names = set(inspect.signature(claim.check).parameters)
    if not names <= set(known):
        raise iv.IVTheoryError("Use either the net's quantities, or the functions f and g.")
    sides = claim.check(**{name: known[name] for name in names})
    return sides if isinstance(sides, iv.Comparison) else None


def through(points: list[tuple[Fraction, Fraction]]) -> iv.PiecewiseLinear:
    """The function through the points, whose first and last pieces go on for ever."""
    left, right = ((y - x) / (t - s) for (s, x), (t, y) in (points[:2], points[-2:]))
    return iv.PiecewiseLinear(points, left_slope=left, right_slope=right)


def build() -> Lesson:
    lesson = Lesson(
        "playground",
        title="9. Playground: state an inequality, and break it",
        explanation="""Type an inequality, then move the weights until it fails. It may use I, V,
            pieces and lip (of `h`); k1, k2 and kinf (products of the layers' norms); path, paired,
            width, depth and units; numbers, + - * / **, sqrt, min, max and abs. Or type one about
            two functions, such as I(max(f, g)) <= I(f), and drag them. One case refutes it, but no
            number of cases proves it.""",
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
    view = (-4, 4)
    boards = {
        name: lesson.panel(place, title=f"Drag {name}", y=f"{name}(t)", xlim=view, ylim=(-3.5, 3.5))
        for name, place in zip(FUNCTIONS, [(1, 2), (4, 5)], strict=True)
    }
    made = lesson.panel(3, title="First function measured", y="value", xlim=view)
    made_slope = lesson.panel(6, title="Its slope", x="t", y="slope", xlim=view)
    knots = {
        name: lesson.points(
            name, boards[name], start, x=(-3.5, 3.5, "1/4"), y=(-3, 3, "1/4"), count=(2, 8)
        )
        for name, start in FUNCTIONS.items()
    }

    def read(*names: str) -> list[object]:
        return [sliders[name].value for name in names]

    def try_net(net: iv.Network) -> iv.Comparison | None:
        lesson.hide(*boards.values(), made, made_slope)
        (h,) = iv.restrict(net, [0], [1])
        graph.network(net, names="tabcdh" if activation.value == "relu" else "tab  cd  h")
        output.curve(h)
        slope.slope(h)
        return compared(inequality.value, activation.value, net=net)

    def try_functions() -> iv.Comparison | None:
        lesson.hide(graph, output, slope, activation, *sliders.values())
        case = {name: through(points.value) for name, points in knots.items()}
        for name, function in case.items():
            boards[name].curve(function, color=COLOR_OF[name])
            made.curve(function, color=COLOR_OF[name], linestyle=":", linewidth=1.2)
        sides = compared(inequality.value, "relu", **case)
        if sides is not None:
            named = sorted(sides.functions.items(), key=lambda item: item[0] in case)
            for _, function in named[:1]:
                made.curve(function)
                made_slope.slope(function)
        return sides

    @lesson.on_change
    def draw() -> Report:
        weights = [
            [read("t→a"), read("t→b")],
            [read("a→c", "b→c"), read("a→d", "b→d")],
            [read("c→h", "d→h")],
        ]
        biases = [read("bias a", "bias b"), read("bias c", "bias d"), [0]]
        net = ACTIVATIONS[activation.value](weights, biases)
        is_about_net = not re.search(r"(?<![a-z])[fg]\b", inequality.value)
        sides = try_net(net) if is_about_net else try_functions()
        paper = sides if inequality.value == REMARK else compared(REMARK, activation.value, net=net)
        solved = activation.value == "relu" and paper is not None and not paper.holds
        # The verdict is on the challenge's inequality, whichever one is typed.
        aside = " “Solved” is for the challenge: your net breaks `I ≤ 2k₂`." * solved
        if sides is None:
            remark = f"A side is undefined here, or a hypothesis fails.{aside}"
            return Report({}, remark=remark, solved=solved)
        numbers: dict[str, Fraction | float | str] = {
            name: side if exact or not -1e300 <= side <= 1e300 else float(side)
            for name, side, exact in zip(SIDES, (sides.left, sides.right), sides.exact, strict=True)
        }
        case = "this net" if is_about_net else "this case"
        if not sides.is_decided:
            numbers[case], remark = "undecided", f"The two sides are too close to tell.{aside}"
        elif sides.holds:
            numbers[case] = "keeps it"
            remark = f"Your inequality holds here, which proves nothing.{aside}"
        else:
            numbers[case] = "breaks it"
            remark = f"{case.capitalize()} breaks your inequality, checked exactly."
            remark += " The challenge is to break `I ≤ 2k₂`, with relu." * (not solved)
        return Report(numbers, remark=remark, solved=solved)

    return lesson


if __name__ == "__main__":
    build().show()
