"""Exact values, written as Lean terms."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from flint import fmpz

from ivtheory.algebra import PiecewiseLinear
from ivtheory.linalg import Objects

BY_KERNEL = "(by decide +kernel)"


def number(value: Fraction | int) -> str:
    # Python refuses to print very long integers.
    top, bottom = (str(fmpz(part)) for part in Fraction(value).as_integer_ratio())
    return top if bottom == "1" else f"{top} / {bottom}"


def argument(value: Fraction | int) -> str:
    text = number(value)
    return text if text.isdigit() else f"({text})"


def listed(values: Iterable[Fraction | int]) -> str:
    return f"[{', '.join(map(number, values))}]"


def matrix(rows: Objects) -> str:
    return f"matrix {len(rows)} {rows.shape[1]} [{', '.join(map(listed, rows))}]"


def line_and_kinks(
    f: PiecewiseLinear,
) -> tuple[Fraction, Fraction, list[tuple[Fraction, Fraction]]]:
    """The fields of Lean's `Pieces`."""
    start = min(f.knots, default=Fraction(0))
    sizes = (after - before for before, after in pairwise(f.slopes))
    return f(start) - f.slopes[0] * start, f.slopes[0], list(zip(f.knots, sizes, strict=True))


def pieces(f: PiecewiseLinear) -> str:
    intercept, slope, kinks = line_and_kinks(f)
    written = ", ".join(f"⟨{number(knot)}, {number(size)}⟩" for knot, size in kinks)
    return f"⟨{number(intercept)}, {number(slope)}, [{written}]⟩"
