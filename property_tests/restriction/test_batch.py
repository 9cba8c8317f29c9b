import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import to_float
from ivtheory.linalg import Axis, Convolution, Matrix, RationalArray, zeros
from ivtheory.networks import Activation, Affine, Input, Pool, Sort
from ivtheory.restriction import restrict_floats, stack_measures
from ivtheory.restriction.floats._engine import Bounded, Measured
from property_tests.restriction.engines import USUAL, in_numpy, measured_by

INTERVALS = [None, (-1, 2), ("1/3", math.inf)]


def exact_results(net, points, directions, interval):
    """I and V, as (2, lines, outputs)."""
    rows = []
    for line, (point, direction) in enumerate(zip(points, directions, strict=True)):
        own = net[line] if isinstance(net, iv.NetworkStack) else net
        slopes = [h.derivative() for h in iv.restrict(own, point, direction, interval=interval)]
        measures = iv.intrinsic_variability, iv.total_variation
        rows.append([[to_float(f(s, interval=interval)) for s in slopes] for f in measures])
    return np.array(rows).swapaxes(0, 1)


def assert_agrees(net, points, directions, interval=None, **options):
    result = iv.batch_variability(net, points, directions, interval=interval, **options)
    expected = exact_results(net, points, directions, interval)
    np.testing.assert_allclose([result.intrinsic, result.total], expected, rtol=1e-9, atol=0)
    return result


@pytest.mark.parametrize("interval", INTERVALS)
@pytest.mark.parametrize("widths", [(1, 4, 4, 4, 1), (2, 5, 2), (3, 2)])
def test_stacks_agree_with_the_exact_engine(sample, widths, interval):
    stack = iv.NetworkStack.from_weights(*sample.layers(widths, 50))
    assert_agrees(stack, *sample.lines(50, widths[0]), interval)


@pytest.mark.parametrize("interval", INTERVALS)
def test_graphs_agree_with_the_exact_engine(sample, interval):
    for _ in range(12):
        assert_agrees(sample.graph(), *sample.lines(3, 3), interval)


@pytest.mark.parametrize("activation", ["maxmin", "abs", "hardtanh", "leaky_relu:0.1"])
def test_stacks_take_any_activation(sample, activation):
    for interval in None, (-math.inf, 1):
        stack = iv.NetworkStack.from_weights(*sample.layers((2, 4, 2, 2), 5), activation=activation)
        assert_agrees(stack, *sample.lines(5, 2), interval)


@pytest.mark.parametrize("activation", ["relu", "maxmin", "hardtanh", "relu(t-1) - relu(-t-1)"])
def test_flat_pieces_of_gaussian_nets_need_no_recheck(activation):
    layers = iv.networks.random_layers(np.random.default_rng(0), "gaussian", (1, 4, 4, 4, 1), 200)
    stack = iv.NetworkStack.from_weights(*layers, activation=activation)
    assert not iv.batch_variability(stack, np.zeros((200, 1)), np.ones((200, 1))).rechecked.any()


def test_pieces_and_the_steepest_slope_are_those_inside_the_interval():
    net = iv.Network.from_weights([[[1], [1]], [[1, 2], [0, 0]]], [[0, -1], None])
    for interval, pieces, lip in (None, 3, 3), ((0, 1), 1, 1), (("1/2", 9), 2, 3):
        result = iv.batch_variability(net, [[0]], [[1]], interval=interval)
        assert (result.pieces.tolist(), result.lip.tolist()) == ([[pieces, 1]], [[lip, 0]])


def test_a_stack_gives_the_network_of_its_activation():
    weights = [np.array([[[1], [-1]]]), np.array([[[1, 2]]])]
    assert iv.NetworkStack.from_weights(weights, activation="maxmin")[0].evaluate([3]) == (-3,)
    assert iv.NetworkStack.from_weights(weights, activation="abs")[0].evaluate([3]) == (9,)
    with pytest.raises(iv.IVTheoryError, match="pairs of units"):
        iv.NetworkStack.from_weights([np.ones((1, 3, 1)), np.ones((1, 1, 3))], activation="maxmin")


def test_a_large_image_gives_the_same_by_pixel_as_written_out():
    random, side = np.random.default_rng(0), 64
    axes, nodes = [Axis(side, 3, 1, 1, 1, side)] * 2, [Input(side**2)]
    for filters, depth in (8, 1), (8, 8), (8, 8):
        weight = Convolution(RationalArray.of(random.normal(size=(filters, depth, 3, 3))), axes, 1)
        bias = RationalArray.of(np.ones(weight.shape[0]))
        nodes += [Affine((len(nodes) - 1,), (weight,), bias), Activation(len(nodes))]
    nodes.append(Affine((6,), (Matrix.of(random.normal(size=(1, 8 * side**2))),), zeros(1)))
    net, lines = iv.Network(nodes), random.normal(size=(2, 1, side**2))
    by_pixel, written_out = (
        measured_by([in_numpy(Measured, tuning)], net, lines, (0, "0.01"))
        for tuning in (USUAL, USUAL._replace(least_pixel_cells=2**62))
    )
    np.testing.assert_allclose(by_pixel.measures[:4], written_out.measures[:4], rtol=1e-9)
    assert not by_pixel.is_open.any()


def test_the_quickest_pass_vouches_for_a_small_resnet_though_its_lines_are_parted(reference):
    net = iv.load_network(reference / "models/resnet_2b.onnx")
    starts, ends = np.random.default_rng(0).random((2, 8, net.input_size))
    bounded, measured = (
        measured_by([in_numpy(kind)], net, (starts, ends - starts), (0, 1))
        for kind in (Bounded, Measured)
    )
    assert not bounded.is_open.any()
    np.testing.assert_allclose(bounded.measures[:4], measured.measures[:4], rtol=1e-9)


def test_overlapping_pools_after_a_relu_need_no_recheck():
    random = np.random.default_rng(0)
    first = iv.Network.from_weights([random.normal(size=(21, 3))], [random.normal(size=21)])
    pool = Pool.of_table(2, np.arange(0, 19, 2)[:, None] + np.arange(3))
    last = Affine((3,), (Matrix.of(random.normal(size=(1, 10))),), RationalArray.of([0]))
    net = iv.Network([*first.nodes, Activation(1), pool, last])
    assert not assert_agrees(net, *random.normal(size=(2, 9, 3)), (-2, 2)).rechecked.any()


@pytest.mark.parametrize("interval", INTERVALS)
def test_each_layer_has_the_variability_of_its_exact_units(sample, interval):
    for net in sample.graph(), iv.maxmin_network(*sample.layers((3, 4, 2, 1))), sample.graph():
        points, directions = sample.lines(4, 3)
        result = iv.batch_variability(net, points, directions, interval=interval, per_layer=True)
        layers = [i for i, node in enumerate(net.nodes) if isinstance(node, Activation | Sort)]
        for line, ends in enumerate(zip(points, directions, strict=True)):
            nodes = iv.trace(net, *ends, interval=interval)
            for found, layer in zip(result.layers, layers, strict=True):
                exact = [to_float(iv.intrinsic_variability(h.derivative())) for h in nodes[layer]]
                np.testing.assert_allclose(found[line], exact, atol=1e-9 * min(max(exact), 1e300))


@pytest.mark.parametrize("activation", ["relu", "maxmin"])
@pytest.mark.parametrize("law", ["gaussian", "integer", "sparse"])
def test_stack_measures_are_those_of_the_exact_functions(law, activation):
    layers = iv.networks.random_layers(np.random.default_rng(0), law, (1, 4, 4, 1), 30)
    stack = iv.NetworkStack.from_weights(*layers, activation=activation)
    functions = [iv.restrict(net, [0], [1])[0] for net in stack]
    found = stack_measures(stack)
    assert found.pieces.tolist() == [len(h.slopes) for h in functions]
    np.testing.assert_allclose(found.lip, [float(h.lipschitz_constant()) for h in functions])
    exact = [float(iv.intrinsic_variability(h.derivative())) for h in functions]
    np.testing.assert_allclose(found.intrinsic, exact, rtol=1e-9)


@pytest.mark.parametrize("interval", [(0, 1), ("-7/3", "1/3"), (1000, "1000.1")])
def test_narrow_chains_agree_with_the_exact_engine(sample, interval):
    for widths in (2, 7, 6, 6, 5, 2), (1, 3, 3, 1), (3, 2, 2, 2, 1):
        net = iv.Network.from_weights(*sample.layers(widths))
        assert_agrees(net, *sample.lines(6, widths[0]), interval)


def test_a_narrow_gaussian_chain_needs_no_recheck():
    random = np.random.default_rng(2)
    shapes = [(50, 5), *[(50, 50)] * 3, (3, 50)]
    weights = [(random.normal(size=shape) / 5).astype(np.float32) for shape in shapes]
    net = iv.Network.from_weights(weights, [random.normal(size=rows) / 5 for rows, _ in shapes])
    result = assert_agrees(net, *random.normal(size=(2, 4, 5)), (0, 1))
    assert not result.rechecked.any()


@pytest.mark.parametrize(
    ("weights", "biases", "intrinsic"),
    [
        # Two roots of one layer, 1e-30 apart.
        ([[[1], [1]], [[1, -1]], [[1]]], [[-1, -1 - Fraction(1, 10**30)], [1], [0]], 2),
        # A peak that clears zero by less than floats can see.
        ([[[1], [-1]], [[-1, -1]], [[1]]], [[-1, 1], ["1e-400"], [0]], 4),
        # A root just before the knot of a nearly flat unit, whose place floats get wrong.
        (
            [[[1], [1]], [["1e-9", 0], [0, 1]], [[10**9, 0], [0, 1]], [[1, -1]]],
            [[10**9, 1], ["-1.000000001", 0], [1, "-1.99999999"], [0]],
            2,
        ),
    ],
)
def test_narrow_chains_recheck_the_traps(weights, biases, intrinsic):
    result = assert_agrees(iv.Network.from_weights(weights, biases), [[0]], [[1]], (0, 2))
    assert result.intrinsic[0, 0] == pytest.approx(intrinsic)
    assert result.rechecked[0]


def test_chunks_and_threads_do_not_change_the_result(sample):
    stack = iv.NetworkStack.from_weights(*sample.layers((1, 3, 3, 1), 20))
    lines = sample.lines(20, 1)
    for chunk_size in (1, 7):
        alone = assert_agrees(stack, *lines, chunk_size=chunk_size, workers=1)
        shared = iv.batch_variability(stack, *lines, chunk_size=chunk_size, workers=3)
        assert np.array_equal(alone.intrinsic, shared.intrinsic)


def test_a_wide_deep_gaussian_net_needs_no_recheck():
    random = np.random.default_rng(1)
    shapes = [(96, 6), *[(96, 96)] * 3, (3, 96)]
    weights = [(random.normal(size=shape) / 7).astype(np.float32) for shape in shapes]
    net = iv.Network.from_weights(weights, [random.normal(size=rows) - 1 for rows, _ in shapes])
    result = assert_agrees(net, *random.normal(size=(2, 3, 6)), (0, 1))
    assert not result.rechecked.any()


@pytest.mark.parametrize(
    ("weights", "biases", "intrinsic"),
    [
        # relu(g) - relu(-g) is g, however its two knots are rounded.
        ([[["0.1"], ["-0.3"]], [[3, -1]]], [["0.07", "-0.21"], [0]], 0.6),
        # Knots 1e-30 apart, in the order that makes a spike.
        ([[[1], [1]], [[1, -1]]], [[-1, -1 - Fraction(1, 10**30)], [0]], 2),
        # A peak that clears zero by less than floats can see.
        ([[[1], [-1]], [[-1, -1]], [[1]]], [[-1, 1], ["1e-400"], [0]], 4),
        # A slope that is all rounding error.
        ([[[0.1], [0.2], [0.3]], [[1, 1, -1]]], [[0, 0, 0], [0]], 2.0**-54),
    ],
)
def test_the_traps_are_rechecked(weights, biases, intrinsic):
    result = iv.batch_variability(iv.Network.from_weights(weights, biases), [[0]], [[1]])
    assert result.intrinsic[0, 0] == pytest.approx(intrinsic, rel=1e-12, abs=0)
    assert result.rechecked[0]


def test_a_faint_kink_beside_a_steep_unit_needs_no_recheck():
    net = iv.Network.from_weights([[[0.3], [0.7]], [[0.9, 1e-12]]], [[5, -0.1], [0]])
    assert not assert_agrees(net, [[0]], [[1]], (0, 1)).rechecked.any()


def test_a_kink_whose_slope_is_mostly_rounding_is_rechecked():
    net = iv.Network.from_weights([[[0.1, -0.3], [1, 0]], [[1, 1]]], [[-2e-11, 5], [0]])
    assert assert_agrees(net, [[0, 0]], [[3 + 1e-8, 1]], (0, 1)).rechecked.all()


def test_an_early_cancellation_is_not_forgotten_by_averaging_layers():
    width = 64
    average = np.full((width, width), 1 / width)
    net = iv.Network.from_weights(
        [[[1e9 / 3 + 0.7], [1e9 / 3]], [[0.1, -0.1]] * width, *[average] * 5, average[:1]],
        [[1e10, 1e10], np.ones(width), *[None] * 6],
    )
    assert_agrees(net, [[0]], [[0.3]], (0, 1))


def test_lines_on_which_a_nudge_makes_i_jump_are_rechecked():
    random = np.random.default_rng(0)
    weights = [random.integers(-3, 4, (200, *shape)) * 0.1 for shape in [(4, 1), (4, 4), (1, 4)]]
    biases = [random.integers(-3, 4, weight.shape[:2]) * 0.1 for weight in weights]
    lines = np.zeros((200, 1)), np.ones((200, 1))
    result = assert_agrees(iv.NetworkStack.from_weights(weights, biases), *lines)
    nudged = [bias + 1e-13 * random.normal(size=bias.shape) for bias in biases]
    moved = iv.batch_variability(iv.NetworkStack.from_weights(weights, nudged), *lines)
    jumps = ~np.isclose(moved.intrinsic, result.intrinsic, rtol=1e-6)[:, 0]
    assert jumps.any()
    assert result.rechecked[jumps].all()


@pytest.mark.parametrize("interval", INTERVALS)
def test_one_line_in_floats_has_the_exact_pieces(sample, interval):
    for _ in range(6):
        net, (points, directions) = sample.graph(), sample.lines(1, 3)
        line = restrict_floats(net, points[0], directions[0], interval=interval)
        for index, h in enumerate(iv.restrict(net, points[0], directions[0], interval=interval)):
            slopes = list(h.slopes)
            for side, end in zip((0, -1), interval or (), strict=False):
                if end != math.inf and Fraction(end) in h.knots:
                    del slopes[side]
            expected = np.array([to_float(slope) for slope in slopes])
            found = line.output(index)[1]
            np.testing.assert_allclose(found, expected, atol=1e-9 * min(abs(expected).max(), 1e300))


def test_memory_does_not_grow_with_the_lines():
    random = np.random.default_rng(0)
    net = iv.Network.from_weights([random.normal(size=(8, 4000)), random.random(size=(1, 8))])
    lines = random.random(size=(2, 5000, 4000), dtype=np.float32)
    iv.batch_variability(net, *lines[:, :2])
    tracemalloc.start()
    iv.batch_variability(net, *lines, interval=(0, 1), workers=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < lines.nbytes / 4


@pytest.mark.parametrize("depth", [25, 60])
def test_a_deep_sawtooth_is_refused(depth):
    with pytest.raises(iv.LimitError, match="piece limit"):
        iv.batch_variability(iv.examples.sawtooth(depth), [[0]], [[1]], max_pieces=5000)


def test_no_lines_give_empty_results():
    result = iv.batch_variability(iv.examples.figure_2(), np.zeros((0, 1)), np.zeros((0, 1)))
    assert result.intrinsic.shape == result.total.shape == (0, 1)


@pytest.mark.parametrize(
    ("points", "directions", "options", "message"),
    [
        ([[0], [0]], [[1], [0]], {}, r"directions\[1\] is zero"),
        (np.array([[0], [np.inf]]), [[1], [1]], {}, r"points\[1, 0\] is inf"),
        ([[0]], [[1], [1]], {}, "1 points and 2 directions"),
        (np.zeros((1, 2)), [[1]], {}, r"must be \(n, 1\)"),
        ([[0]], [[1]], {"interval": (2, 1)}, "reversed"),
        ([[0]], [[1]], {"workers": 0}, "workers=0"),
    ],
)
def test_bad_lines_are_refused(points, directions, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.batch_variability(iv.examples.figure_2(), points, directions, **options)
