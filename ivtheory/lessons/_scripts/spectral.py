"""Lesson 6: Theorem 4.9 does not carry over to spectral norms, although the paper says it does."""

from fractions import Fraction
from functools import cache

import ivtheory as iv
from ivtheory.lessons import Lesson, Report
from ivtheory.plots import COLORS

WIDTHS = range(2, 25)
SPECTRAL = {"color": COLORS.red, "marker": "o", "markersize": 4}
MAX_NORM = {"color": COLORS.blue, "marker": "s", "markersize": 4}


@cache
def measure(width: int) -> tuple[iv.PiecewiseLinear, Fraction, Fraction, Fraction]:
    """The net's function h, I(h'), 2k₂ rounded up, and 2k∞."""
    net = iv.examples.cosine_net(width)
    (h,) = iv.restrict(net, [0], [1])
    spectral, max_norm = (iv.lipschitz_bound(net, "atomic", p=p).value for p in (2, float("inf")))
    return h, Fraction(iv.intrinsic_variability(h.derivative())), 2 * spectral, 2 * max_norm


def build() -> Lesson:
    lesson = Lesson(
        "spectral",
        title="6. The spectral remark: a limit that is not there",
        explanation="""The paper remarks that `I(h′) ≤ 2k` also holds for `k₂`, the product of
            spectral norms. This net's middle layer is a cosine transform: its spectral norm is 1
            at any width, yet it makes every unit wiggle. Widen the net, and watch `I` pass `2k₂`.
            Knots far out of view come from rounding the cosines.""",
        challenge="Find the narrowest of these nets that breaks the remark.",
        hint="Widen the net a step at a time, and stop as the red line crosses the limit.",
        grid=(2, 2),
    )
    graph = lesson.panel(1, title="The net")
    ratios = lesson.panel(2, title="I over its limit", x="width", xlim=(1, 25), ylim=(0, 2.5))
    slope = lesson.panel(
        (3, 4), title="The output's slope", x="t / width", y="h′", xlim=(-0.1, 1.1)
    )
    ratios.key({"I / 2k₂": SPECTRAL, "I / 2k∞": MAX_NORM})
    ratios.line([(1, 1), (25, 1)], color=COLORS.ink, linestyle="--", linewidth=1)
    width = lesson.slider("width", 3, within=(WIDTHS[0], WIDTHS[-1], 1))
    # The proved bound on k₂ is rounded up, so a ratio over 1 is a true violation.
    narrowest = next(n for n in WIDTHS if measure(n)[1] > measure(n)[2])

    @lesson.on_change
    def draw() -> Report:
        n = int(width.value)
        h, variability, spectral, max_norm = measure(n)
        graph.wiring(iv.examples.cosine_net(n))
        slope.slope(h.compose(iv.PiecewiseLinear([(0, 0)], left_slope=n, right_slope=n)) / n)
        seen = {m: measure(m) for m in range(WIDTHS[0], n + 1)}
        ratios.line([(m, used / limit) for m, (_, used, limit, _) in seen.items()], **SPECTRAL)
        ratios.line([(m, used / limit) for m, (_, used, _, limit) in seen.items()], **MAX_NORM)
        numbers = {
            "I(h′)": variability,
            "2k₂, the remark": spectral,
            "2k∞, the theorem": max_norm,
            "I / 2k₂": variability / spectral,
        }
        if variability > spectral:
            remark = "`I` is over `2k₂`: the remark fails. Theorem 4.9, with `k∞`, still holds."
        else:
            remark = "`I` is within `2k₂`: so far the remark holds."
        return Report(numbers, remark=remark, solved=n == narrowest)

    return lesson


if __name__ == "__main__":
    build().show()
