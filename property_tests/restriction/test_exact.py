import math
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import sympy
from hypothesis import given, settings, strategies as st

import ivtheory as iv
from ivtheory.linalg import Matrix, RationalArray, Scaled
from ivtheory.networks import ExactRules, walk
from ivtheory.restriction._choice import _wide_layer
from ivtheory.restriction.exact import _layers as _exact_layers
from property_tests.restriction.plain_fractions import trace_chain

entries = st.builds(Fraction, st.integers(-3, 3), st.sampled_from([1, 1, 1, 2, 10]))


@st.composite
def cases(draw, widest, deepest):
    widths = draw(st.lists(st.integers(1, widest), min_size=2, max_size=deepest + 1))

    def vector(size):
        return st.lists(entries, min_size=size, max_size=size)

    weights = [[draw(vector(before)) for _ in range(after)] for before, after in pairwise(widths)]
    biases = [draw(vector(width)) for width in widths[1:]]
    return weights, biases, draw(vector(widths[0])), draw(vector(widths[0]).filter(any))


@settings(max_examples=300)
@given(cases(4, 4))
def test_restrict_equals_the_plain_fraction_oracle(case):
    weights, biases, point, direction = case
    knots, pieces = trace_chain(*case)
    for output, h in enumerate(
        iv.restrict(iv.Network.from_weights(weights, biases), point, direction)
    ):
        lines = [(slopes[output], offsets[output]) for slopes, offsets in pieces]
        points = [(t, s * t + c) for t, (s, c) in zip(knots or [0], lines, strict=False)]
        assert h == iv.PiecewiseLinear(points, left_slope=lines[0][0], right_slope=lines[-1][0])


@settings(max_examples=20)
@given(cases(2, 3))
def test_restrict_agrees_with_sympy(case):
    weights, biases, point, direction = case
    t = sympy.Symbol("t", real=True)
    units = sympy.Matrix(point) + t * sympy.Matrix(direction)
    for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        if layer:
            units = units.applyfunc(lambda unit: sympy.Max(unit, 0, evaluate=False))
        units = sympy.Matrix(weight) * units + sympy.Matrix(bias)
    h = iv.restrict(iv.Network.from_weights(weights, biases), point, direction)[0]
    assert h == iv.PiecewiseLinear.from_sympy(units[0])
    for place in [-100, *h.knots, 100]:
        assert units[0].subs(t, place).doit() == h(place)


@pytest.mark.parametrize("interval", [None, ("-1/3", 2), (0, math.inf)])
def test_every_unit_of_a_graph_follows_the_exact_forward_pass(sample, interval, monkeypatch):
    monkeypatch.setattr(_exact_layers, "_PRODUCTS_PER_BLOCK", 8)
    low, high = (-math.inf, math.inf) if interval is None else (Fraction(interval[0]), interval[1])
    for _ in range(8):
        net = sample.graph()
        point, direction = (RationalArray.of(row[0]).fractions() for row in sample.lines(1, 3))
        traces = iv.trace(net, point, direction, interval=interval)
        assert traces[-1] == iv.restrict(net, point, direction, interval=interval)
        knots = sorted({0, *(t for node in traces for unit in node for t in unit.knots)})
        for t in [knots[0] - 9, *(Fraction(a + b, 2) for a, b in pairwise(knots)), knots[-1] + 9]:
            place = RationalArray.of(point + min(max(t, low), high) * direction)
            values = walk(net.nodes, ExactRules(), Scaled(*place.reshape(1, -1).integers))
            expected = [list(units.fractions()) for units in values]
            assert [[unit(t) for unit in node] for node in traces] == expected
        assert all(a != b for node in traces for unit in node for a, b in pairwise(unit.slopes))


def test_a_wide_layer_costs_no_table_of_knots_by_units():
    width = 20_000
    net = iv.Network.from_weights(
        [np.ones((width, 1)), np.ones((1, width))], [-np.arange(width), None]
    )
    assert iv.restrict(net, [0], [1])[0].slopes == tuple(range(width + 1))


def test_the_piece_limit():
    with pytest.raises(iv.LimitError, match="more than 250,000 pieces.*max_pieces"):
        iv.restrict(iv.examples.sawtooth(60), [0], [1])
    net = iv.examples.sawtooth(5)
    with pytest.raises(iv.LimitError):
        iv.restrict(net, [0], [1], max_pieces=33)
    assert len(iv.restrict(net, [0], [1], max_pieces=34)[0].slopes) == 34


def test_bad_lines_are_refused():
    net = iv.examples.figure_2()
    for point, direction, interval, message in [
        ([0], [0], None, "direction is zero"),
        ([0, 1], [1], None, "point has 2 entries"),
        ([0], [math.nan], None, "finite"),
        ([0], [1], (1, 0), "reversed"),
    ]:
        with pytest.raises(iv.IVTheoryError, match=message):
            iv.restrict(net, point, direction, interval=interval)


def test_a_wide_layer_with_one_weight_in_each_row_is_never_traced():
    random, width = np.random.default_rng(0), 5000
    spread = Matrix.from_selection(random.integers(2, size=width), 2, random.integers(1, 4, width))
    adding = random.integers(-3, 4, width) * np.eye(2, dtype=int)[:, random.integers(2, size=width)]
    weights = [[[1], [-1]], spread, adding, [[1, -1]]]
    weights[2] = Matrix.from_triplets(adding.shape, *Matrix.of(adding).triplets())
    net = iv.Network.from_weights(weights, [[0, 1], random.integers(-9, 9, width), [1, 2], [0]])
    assert _wide_layer(net.nodes) == 3
    assert iv.restrict(net, [0], [1]) == iv.trace(net, [0], [1])[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory with setrlimit")
def test_a_step_that_memory_cannot_hold_is_refused():
    program = """
import resource, numpy as np, psutil, ivtheory as iv
random = np.random.default_rng(0)
weights = [random.uniform(size=shape) for shape in [(2000, 1), (2, 2000), (4000, 2)]]
net = iv.Network.from_weights(weights, [random.normal(size=2000), None, None])
cap = psutil.Process().memory_info().vms + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    iv.trace(net, [0], [1])
except iv.LimitError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "more memory, but only" in result.stdout, result.stderr
