"""The search, on published statements and on inequalities whose least constants are known."""

from fractions import Fraction
from pathlib import Path

import pytest

import ivtheory as iv
from ivtheory.claims import LITERATURE
from ivtheory.plots import plot_counterexample
from ivtheory.search.annealing import proposals
from property_tests.formulas.sharp import SHARP, at_share


def refutation(claim, cases):
    """By the annealer alone, which needs neither the prover nor a shrinker."""
    found = proposals(claim, nets=cases, seconds=None, seed=0, workers=1)
    checked = (claim.check(**case) for news in found for case in news.cases)
    return next((sides for sides in checked if sides != [] and not sides.holds), None)


@pytest.mark.parametrize("row", SHARP, ids=lambda row: f"{row[0]} to {row[1]}")
def test_a_sharp_inequality_falls_at_nine_tenths_of_its_constant(row):
    found = refutation(iv.conjecture(at_share(row, Fraction(9, 10))), 400_000)
    assert found is not None
    assert row[2] is None or found.ratio <= Fraction(10, 9)


@pytest.mark.parametrize("name", LITERATURE)
def test_a_published_statement_gets_its_verdict_and_is_in_the_manual(name):
    claim = LITERATURE[name]
    assert iv.check(name, examples=300).as_expected
    page = (Path(__file__).parents[2] / "docs" / "literature.md").read_text(encoding="utf-8")
    (row,) = (line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
    assert f"`{claim.statement}`" in row
    assert f"| {claim.expected} |" in row


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("I <= 2", {"layers": "orthogonal", "shape": (2, 2)}),
        ("I <= 2*kinf", {"skip": True, "widths": 2, "depths": 2}),
        ("V(f) <= 1.9*lip(f) if convex(f) and pieces(f) == 6", {}),
        ("pieces(f) <= 20", {}),
        ("I(f) <= 3.9*lip(f) if concave(f) and f >= 0", {"interval": (0, 1)}),
        ("I(f) <= 1.9*lip(f) if increasing(f) and 0 <= f <= 1", {"interval": (100, 101)}),
        ("I(a*f + b*g) <= 0.99*max(I(f), I(g)) if a + b == 1 and a > 0.1 and b > 0.3", {}),
        ("lip(f)**2 <= 0.2 if I(f) == 1", {}),
        ("I(f) <= 1e30", {}),
        ("abs(f(a) - f(b)) <= 0.9*lip(f)*abs(a - b)", {}),
        ("I(max(net, f)) <= 0.9*(I + I(f))", {"widths": 2, "depths": 1}),
        ("I(relu(f)) <= I(f)/2 if f(0) == 1", {"interval": (-100, 100)}),
    ],
)
def test_hypotheses_and_options_hide_no_counterexample(text, options):
    assert refutation(iv.conjecture(text, **options), 400_000) is not None


def test_a_counterexample_in_functions_is_shrunk_saved_replayed_and_drawn(tmp_path):
    text = "I(max(f, g)) + I(min(f, g + a)) <= V(abs(f - g)) + V(f + g) if 0 < a <= 1"
    found = iv.check(iv.conjecture(text, interval=(0, 1)), examples=5000).counterexample
    assert max(len(found.case[name].knots) for name in "fg") <= 1
    found.save(tmp_path / "case.json")
    assert iv.replay(tmp_path / "case.json").counterexample == found
    figure = plot_counterexample(found)
    panels = [inner for ax in figure.axes for inner in ax.child_axes]
    assert len(panels) == 2 * len(found.functions) == 12
    assert all(ax.get_xlim() == pytest.approx((0, 1), abs=0.1) for ax in panels)
