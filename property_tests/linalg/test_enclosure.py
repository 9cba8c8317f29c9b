import math
import operator
import pickle
import random
from fractions import Fraction

import mpmath
import pytest

import ivtheory as iv
from ivtheory.linalg import Bound, Enclosure, Undefined, square_root

BINARY = (operator.add, operator.sub, operator.mul, operator.truediv)
EXPONENTS = (0, 2, 3, -1, Fraction(1, 2), Fraction(-3, 2), Fraction(1, 3), Fraction(5, 4))


def real(value):
    return mpmath.mpf(value.numerator) / value.denominator


def drawn(rng, depth):
    """A random expression, as an enclosure and to 300 bits."""
    if not depth:
        square, sign = (
            Fraction(rng.choice([0, 1, 2, 3, 8, 9]), rng.choice([1, 2])),
            rng.choice([1, -1]),
        )
        return sign * Enclosure.of(square).sqrt(), sign * mpmath.sqrt(real(square))
    (x, a), (y, b), kind = drawn(rng, depth - 1), drawn(rng, rng.randrange(depth)), rng.randrange(8)
    if kind < 4:
        return BINARY[kind](x, y), BINARY[kind](a, b)
    if kind == 4:
        power = rng.choice(EXPONENTS)
        return x**power, a ** real(Fraction(power))
    return [(abs(x), abs(a)), (x.maximum(y), max(a, b)), (x.minimum(y), min(a, b))][kind - 5]


def test_every_result_holds_the_true_value_and_its_true_square():
    checked = ties = 0
    with mpmath.workprec(300):
        for seed in range(1500):
            rng = random.Random(seed)
            try:
                (x, a), (y, b) = drawn(rng, 2), drawn(rng, 1)
            except Undefined:
                continue
            assert real(x.low) - 1e-25 <= a.real <= real(x.high) + 1e-25, seed
            assert x.high - x.low < 1e-12, seed
            assert x.square is None or abs(a * a - real(x.square)) < 1e-40, seed
            assert x.compare(y) in (None, 0 if abs(a - b) < 1e-25 else mpmath.sign((a - b).real)), (
                seed
            )
            checked, ties = checked + 1, ties + (x.compare(y) == 0 and not x.is_exact)
    assert checked > 900
    assert ties > 5


def test_numbers_with_rational_squares_are_compared_exactly():
    two, eight = (square_root(Fraction(square)) for square in (2, 8))
    assert two * eight == Bound(4, 4)
    assert (two + two).compare(eight) == 0
    assert (-two).compare(-square_root(2 + Fraction(1, 10**60))) == 1
    assert (two + 1).compare(1 + two) is None


def test_bounds_combine_into_a_bound_that_keeps_their_notices():
    net = iv.Network.from_weights([[[1, 1]]])
    k1, k2, kinf = (iv.lipschitz_bound(net, p=p) for p in (1, 2, math.inf))
    assert k2.value**2 > k1.value * kinf.value
    assert (k2**2).compare(k1 * kinf) == (k1 * kinf).sqrt().compare(k2) == 0
    assert (pickle.loads(pickle.dumps(k2)) ** 2).is_exact
    wide = 2 * k1 / Bound(Fraction(3), Fraction(2), ("it is wide",)) - 0.5
    assert (wide.lower, wide.value) == (
        2 * k1.value / 3 - Fraction(1, 2),
        k1.value - Fraction(1, 2),
    )
    assert wide.notices == ("it is wide",)


@pytest.mark.parametrize("operation", [lambda x: 1 / x, lambda x: x.sqrt(), lambda x: x**-2])
def test_what_may_have_no_value_is_refused(operation):
    with pytest.raises(iv.IVTheoryError):
        operation(Bound(Fraction(1), Fraction(-1)))
