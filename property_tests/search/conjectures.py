"""False conjectures of many kinds, as a user would write them, each with a witness.

They use the generic strategies, and the search holds no code for any of them.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import assume, strategies as st

import ivtheory as iv
from ivtheory.algebra import ABS
from ivtheory.strategies import along_lines, functions, matrices, networks

Vector = Sequence[Fraction]
Rows = Sequence[Vector]

CONJECTURES: dict[str, iv.Claim] = {}
WITNESSES: dict[str, dict[str, Any]] = {}

_Check = Callable[..., iv.Comparison]


def false(strategy: Any, **witness: Any) -> Callable[[_Check], _Check]:
    def register(check: _Check) -> _Check:
        name = check.__name__.replace("_", "-")
        CONJECTURES[name] = iv.Claim(name, check.__doc__ or "", strategy=strategy, check=check)
        WITNESSES[name] = witness
        return check

    return register


def refute(name: str, seed: int) -> tuple[bool, int, float]:
    """Whether a minute's search refutes it, in how many cases, and the seconds, with shrinking."""
    result = iv.check(CONJECTURES[name], seconds=60, seed=seed)
    return not result, result.examples, result.seconds


def on_the_axis(net: iv.Network) -> dict[str, Any]:
    return {"net": net, "point": [0], "direction": [1]}


def parabola(first: int) -> iv.PiecewiseLinear:
    points = [(t, -t * t) for t in range(first, 12, 2)]
    return iv.PiecewiseLinear(points, left_slope=99, right_slope=-99)


HADAMARD = [[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]
ZIGZAG = iv.PiecewiseLinear(
    [(t - Fraction(1, 6), t % 2 * 7 - Fraction(7, 6)) for t in range(6)],
    left_slope=-7,
    right_slope=-7,
)
SAWTOOTH = iv.Network.from_weights(
    [[[1]] * 4, [[4, -8, 8, -8]] * 4, [[1, -2, 2, -2]]],
    [[0, -1, -2, -3], [0, -1, -2, -3], ["-1/2"]],
)
STEEP = iv.Network.from_weights(
    [[[1], [-1]], [[-1, 2], [2, 1]], [[-1, 1], [1, 1]], [[1, 1]]], [[0, 1], [0, 0], [0, -2], [0]]
)
SIGNS = iv.Network.from_weights(
    [[[-1], [1]], [[1, -1], [-1, -1]], [[-1, -1], [1, -1]], [[1, 1]]],
    [[0, 1], [0, 2], [3, "1/2"], [0]],
)
ABS_FOLDS = iv.Network.from_weights([[[1]]] * 4, [[0], [-2], [-1], [0]], activation=ABS)
RELU_FOLDS = iv.Network.from_weights([[[1], [-1]], [[1, 1]]] * 2, [[0, 0], [0], [-1, 1], [0]])
MAXMIN_FOLDS = iv.maxmin_network(
    [[[1], [-1]], *[[[1, 0], [-1, 0]]] * 2, [[1, 0]]], [[0, 0], [-2, 2], [-1, 1], [0]]
)


def variability(f: iv.PiecewiseLinear) -> Fraction:
    return Fraction(iv.intrinsic_variability(f.derivative()))


def restricted(net: iv.Network, point: Vector, direction: Vector) -> iv.PiecewiseLinear:
    return iv.restrict(net, point, direction)[0]


def times_k2(factor: int, net: iv.Network) -> tuple[Fraction, Fraction]:
    k = iv.lipschitz_bound(net, "atomic", p=2)
    return factor * k.lower, factor * k.value


def determinant(rows: Rows) -> Fraction:
    if not rows:
        return Fraction(1)
    minors = ([[*row[:j], *row[j + 1 :]] for row in rows[1:]] for j in range(len(rows)))
    return sum(((-1) ** j * rows[0][j] * determinant(m) for j, m in enumerate(minors)), Fraction())


@false(along_lines(networks(), p=2), **on_the_axis(iv.examples.spectral_witness()))
def twice_k2(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """I <= 2 k_2"""
    return iv.Comparison(variability(restricted(net, point, direction)), "<=", times_k2(2, net))


@false(along_lines(networks(), p=2), **on_the_axis(STEEP))
def thrice_k2(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """I <= 3 k_2"""
    return iv.Comparison(variability(restricted(net, point, direction)), "<=", times_k2(3, net))


@false(along_lines(networks()), **on_the_axis(SAWTOOTH))
def few_pieces(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """pieces <= twice the hidden units"""
    units = sum(net.sizes[2::2])
    return iv.Comparison(len(restricted(net, point, direction).slopes), "<=", 2 * units)


@false(along_lines(networks()), **on_the_axis(SAWTOOTH))
def steepest_slope(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """I is at most 16 times the steepest slope"""
    h = restricted(net, point, direction)
    return iv.Comparison(variability(h), "<=", 16 * h.lipschitz_constant())


@false(along_lines(networks()), **on_the_axis(SAWTOOTH))
def few_zeros(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """a net has no more zeros on a line than one more than its hidden units"""
    zeros = restricted(net, point, direction).zeros()
    return iv.Comparison(len(zeros), "<=", 1 + sum(net.sizes[2::2]))


@false(along_lines(networks(activation="maxmin")), **on_the_axis(MAXMIN_FOLDS))
def maxmin_variability(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """for MaxMin nets, I <= 7 k_inf"""
    k = iv.lipschitz_bound(net).value
    return iv.Comparison(variability(restricted(net, point, direction)), "<=", 7 * k)


@false(along_lines(networks(activation="abs")), **on_the_axis(ABS_FOLDS))
def abs_variability(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """for nets of absolute values, I <= 15 k_inf"""
    k = iv.lipschitz_bound(net).value
    return iv.Comparison(variability(restricted(net, point, direction)), "<=", 15 * k)


@false(along_lines(networks(weights=st.sampled_from([-1, 0, 1])), p=2), **on_the_axis(SIGNS))
def ternary_k2(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """with weights -1, 0 and 1, I <= 3 k_2"""
    return thrice_k2(net, point, direction)


@false(along_lines(networks()), **on_the_axis(RELU_FOLDS))
def paired_deep(net: iv.Network, point: Vector, direction: Vector) -> iv.Comparison:
    """at any depth, I <= 4 k_paired"""
    k = iv.lipschitz_bound(net, "paired").value
    return iv.Comparison(variability(restricted(net, point, direction)), "<=", 4 * k)


@false({"f": functions(), "g": functions()}, f=ZIGZAG, g=ZIGZAG)
def composed_knots(f: iv.PiecewiseLinear, g: iv.PiecewiseLinear) -> iv.Comparison:
    """g(f) has at most 3 (m + n) knots, if f has m and g has n"""
    return iv.Comparison(len(g.compose(f).knots), "<=", 3 * (len(f.knots) + len(g.knots)))


@false({"f": functions()}, f=ZIGZAG)
def iterate_variability(f: iv.PiecewiseLinear) -> iv.Comparison:
    """I(f(f)') <= 6 I(f') Lip(f)"""
    return iv.Comparison(
        variability(f.compose(f)), "<=", 6 * variability(f) * f.lipschitz_constant()
    )


@false({"f": functions(), "g": functions()}, f=parabola(0), g=parabola(1))
def maximum_knots(f: iv.PiecewiseLinear, g: iv.PiecewiseLinear) -> iv.Comparison:
    """max(f, g) has at most 16 knots, if f and g have up to 6"""
    return iv.Comparison(len(iv.maximum(f, g).knots), "<=", 16)


@false({"f": functions().filter(lambda f: f(0) == 0)}, f=ZIGZAG)
def fixed_points(f: iv.PiecewiseLinear) -> iv.Comparison:
    """if f(0) = 0 and f has up to 6 knots, f(f) has at most 20 fixed points"""
    identity = iv.PiecewiseLinear([(0, 0)], left_slope=1, right_slope=1)
    return iv.Comparison(len((f.compose(f) - identity).zeros()), "<=", 20)


@false({"rows": matrices()}, rows=HADAMARD)
def small_determinant(rows: Rows) -> iv.Comparison:
    """|det A| <= 15 max |a_ij|^n"""
    assume(len(rows) == len(rows[0]))
    largest = max(abs(x) for row in rows for x in row)
    return iv.Comparison(abs(determinant(rows)), "<=", 15 * largest ** len(rows))


@false({"rows": matrices()}, rows=HADAMARD)
def absolute_norm(rows: Rows) -> iv.Comparison:
    """taking absolute values multiplies the 2-norm of a matrix by at most 1.9"""

    def norm(matrix: Any) -> iv.Bound:
        net = iv.Network.from_weights([matrix, np.eye(len(rows))[:1]])
        return iv.lipschitz_bound(net, p=2)

    plain, absolute = norm(rows), norm(np.abs(np.array(rows)))
    factor = Fraction("1.9")
    return iv.Comparison(
        (absolute.lower, absolute.value), "<=", (factor * plain.lower, factor * plain.value)
    )


@false({"rows": matrices()}, rows=[[1, 0, 0, 1], [-1, 1, 0, 1], [-1, -1, 1, 1], [-1, -1, -1, 1]])
def pivot_growth(rows: Rows) -> iv.Comparison:
    """elimination with partial pivoting makes no entry over 7 times the largest"""
    rest = [list(row) for row in rows]
    first = largest = max(abs(x) for row in rest for x in row)
    while len(rest) > 1 and len(rest[0]) > 1:
        pivot = rest.pop(max(range(len(rest)), key=lambda i: abs(rest[i][0])))
        factors = [row[0] / pivot[0] if pivot[0] else 0 for row in rest]
        rest = [
            [x - k * y for x, y in zip(row[1:], pivot[1:], strict=True)]
            for row, k in zip(rest, factors, strict=True)
        ]
        largest = max(largest, *(abs(x) for row in rest for x in row))
    return iv.Comparison(largest, "<=", 7 * first)


@false({"xs": st.lists(st.integers(1, 1000), min_size=2, max_size=8)}, xs=[7, 3, 2, 1, 1, 1, 1, 1])
def hardy_constant(xs: list[int]) -> iv.Comparison:
    """Hardy's inequality holds with the constant 1.85, for up to 8 positive integers"""
    means = (Fraction(sum(xs[:n]), n) for n in range(1, len(xs) + 1))
    return iv.Comparison(sum(m * m for m in means), "<=", Fraction("1.85") * sum(x * x for x in xs))
