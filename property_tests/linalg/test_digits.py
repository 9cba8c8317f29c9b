import numpy as np
import pytest
from hypothesis import given, strategies as st

from ivtheory.linalg import Digits, RationalArray

EDGES = [sign * 2**bits + step for sign in (1, -1) for bits in (15, 19, 39) for step in (-1, 0)]
integers = st.integers(-(2**200), 2**200) | st.sampled_from(EDGES)
floats = st.floats(allow_nan=False, allow_infinity=False)


def product(digits, left, weights):
    planes, terms = digits.planes(weights), left.shape[1]
    return digits.carried(digits.product(digits.of(left), planes, lambda w, x: x @ w.T, terms))


@pytest.mark.parametrize("digits", [Digits(16), Digits(20)])
@given(st.tuples(integers, integers), st.tuples(*[integers] * 4) | st.tuples(*[floats] * 4))
def test_digits_multiply_exactly_and_have_one_spelling(digits, row, entries):
    left, weights = np.array([row], dtype=object), RationalArray.of(entries).reshape(2, 2)
    found, expected = product(digits, left, weights), left.dot(weights.integers[0].T)
    assert np.array_equal(found, digits.of(expected))
    assert digits.integers(found).tolist() == expected.tolist()


def test_the_longest_sums_of_the_largest_digits_are_exact():
    digits = Digits(20)
    largest = sum((1 - 2**19) << 20 * place for place in range(5))
    row = np.full((1, digits.most_terms), largest, dtype=object)
    assert digits.integers(product(digits, row, RationalArray.of(row))) == row.dot(row.T)
