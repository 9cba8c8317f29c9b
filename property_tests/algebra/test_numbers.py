import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, strategies as st

from ivtheory import IVTheoryError
from ivtheory.algebra import brief, exact_text, float_above, float_below, to_fraction, to_interval


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0.1", Fraction(1, 10)),
        (" -1/3 ", Fraction(-1, 3)),
        ("+.5e1", 5),
        (Decimal("1E-3"), Fraction(1, 1000)),
        (0.1, Fraction(3602879701896397, 2**55)),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.float16(0.1), Fraction(819, 8192)),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (sympy.Rational(2, 7), Fraction(2, 7)),
    ],
)
def test_numbers_stand_for_their_exact_value(value, expected):
    result = to_fraction(value)
    assert result == expected
    assert type(result.numerator) is int


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1e999999999", "exponent"),
        (Decimal("1e-999999999"), "exponent"),
        ("1/0", "divides by zero"),
        ("nan", "finite"),
        (math.inf, "finite"),
        ("1,5", "not a number"),
        (".", "not a number"),
        (None, "rational"),
        (1j, "rational"),
        (True, "not a number"),
    ],
)
def test_other_values_are_refused(value, message):
    with pytest.raises(IVTheoryError, match=message):
        to_fraction(value)


def test_text_has_no_limit_on_digits():
    value = Fraction(-(7**9000), 3**100)
    assert to_fraction(exact_text(value)) == value
    assert brief(Fraction(10**5000) * 3 / 2) == "~1.5e+5000"


@given(st.fractions(), st.integers(-1200, 1200))
def test_directed_rounding_encloses_tightly(fraction, power):
    value = fraction * Fraction(2) ** power
    below, above = float_below(value), float_above(value)
    assert below <= value <= above
    assert above in (below, math.nextafter(below, math.inf))


def test_intervals():
    assert to_interval(("-inf", "1/2")) == (-math.inf, Fraction(1, 2))
    assert to_interval([0, sympy.oo]) == (0, math.inf)
    for interval, message in [((1, 0), "reversed"), ((1, 1), "empty"), (3, "pair"), ("01", "pair")]:
        with pytest.raises(IVTheoryError, match=message):
            to_interval(interval)
    with pytest.raises(IVTheoryError, match="finite"):
        to_interval((0, math.nan))
