"""Inequalities (smaller, larger, c) between functions, where c is the least constant, if any."""

from fractions import Fraction

Row = tuple[str, str, Fraction | int | None]

SHARP: list[Row] = [
    ("I(relu(f))", "I(f)", 1),
    ("I(clip(f, 0, 1))", "I(f)", 1),
    ("V(relu(f))", "I(f)", 1),
    ("I(abs(f))", "I(f)", 2),
    ("I(relu(f)) + I(relu(-f))", "I(f)", 2),
    ("I(relu(f - 1) - relu(-f - 1))", "I(f)", 2),
    ("I(abs(abs(f) - 1))", "I(f)", 4),
    ("I(f)", "I(abs(f))", 1),
    ("I(relu(f)) + I(relu(-f))", "I(abs(f))", 1),
    ("I(relu(f))", "I(relu(f + 1))", 1),
    ("V(relu(f))", "V(f)", None),
    ("I(max(f, g))", "I(f) + I(g)", 1),
    ("I(relu(f) - relu(g))", "I(f) + I(g)", 1),
    ("I(max(min(f, g), min(max(f, g), 0)))", "I(f) + I(g)", 1),
    ("I(max(f, g)) + I(min(f, g))", "I(f) + I(g)", 2),
    ("I(min(abs(f), abs(g)))", "I(f) + I(g)", 2),
    ("I(f) + I(g)", "I(max(f, g)) + I(min(f, g))", 1),
    ("V(f) + V(g)", "V(max(f, g)) + V(min(f, g))", 1),
    ("I(abs(max(f - 1, g)))", "I(f) + I(f + g) + V(abs(g + 1))", Fraction(8, 3)),
    ("I(relu(f - g))", "I(max(f - g - 1, g + 1)) + V(f + relu(f - g - 1))", 3),
    ("I(max(f, g, h))", "I(f) + I(g) + I(h)", 1),
    ("I(max(min(f, g), min(max(f, g), h)))", "I(f) + I(g) + I(h)", 1),
    ("I(f + g) + I(g + h) + I(f + h)", "I(f) + I(g) + I(h) + I(f + g + h)", 1),
]


def at_share(row: Row, share: Fraction) -> str:
    """The formula with this share of the constant, or with 1,000 if there is none."""
    smaller, larger, constant = row
    return f"{smaller} <= {1000 if constant is None else share * constant}*({larger})"
