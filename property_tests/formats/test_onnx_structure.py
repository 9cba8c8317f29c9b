"""Kernels, pools and sorts stay what they are, from import to save."""

import itertools
import tracemalloc

import numpy as np
import onnx
import pytest

import ivtheory as iv
from ivtheory.linalg import Convolution
from ivtheory.networks import Affine
from property_tests.formats.onnx_builder import Builder, load, run

RANDOM = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def seeded():
    """A test draws the same numbers whichever tests ran before it."""
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


def normal(*shape):
    return (RANDOM.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)


def agreeing(model, folder):
    net = load(model, folder)
    shape = [axis.dim_value or 1 for axis in model.graph.input[0].type.tensor_type.shape.dim]
    point = RANDOM.normal(size=shape).astype(np.float32)
    np.testing.assert_allclose(
        net(point.reshape(1, -1))[0], run(model, point)[0].ravel(), atol=1e-4
    )
    return net


def kernels(net):
    maps = (weight for node in net.nodes if isinstance(node, Affine) for weight in node.weights)
    return sum(isinstance(weight, Convolution) for weight in maps)


def kinds(net):
    return [node.kind for node in net.nodes[1:]]


def test_five_wide_convolutions_load_in_little_memory(tmp_path):
    b, x = Builder((1, 3, 32, 32)), "x"
    for depth in (3, 64, 64, 64, 64):
        x = b.add("Relu", b.add("Conv", x, normal(64, depth, 3, 3), normal(64), pads=[1] * 4))
    tracemalloc.start()
    try:
        net = agreeing(b.model(), tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 2**28
    finally:
        tracemalloc.stop()
    assert kernels(net) == 5


def test_large_convolutions_are_not_unrolled_by_what_surrounds_them(tmp_path):
    b = Builder((1, 33, 33, 32))
    x = b.add("Pad", b.add("Transpose", "x", perm=[0, 3, 1, 2]), [0, 0, 1, 0, 0, 0, 0, 1])
    x = b.add("Add", *(b.add("Conv", x, normal(32, 32, 3, 3)) for _ in range(2)))
    x = b.add("Conv", b.add("Mul", x, normal(32, 1, 1)), normal(32, 32, 3, 3), pads=[1] * 4)
    b.add("AveragePool", b.add("Mul", x, normal(32, 1, 1)), kernel_shape=[3, 3], strides=[3, 3])
    assert kernels(agreeing(b.model(), tmp_path)) == 3


@pytest.mark.parametrize("name", ["net.json", "net.onnx"])
def test_structure_survives_saving(name, tmp_path):
    b = Builder((1, 2, 9, 8))
    x = b.add(
        "Conv", "x", normal(4, 1, 3, 2), normal(4), group=2, strides=[2, 3], pads=[1, 0, 2, 0]
    )
    x = b.add("MaxPool", b.add("Relu", x), kernel_shape=[2, 2], pads=[1, 0, 0, 0])
    x = b.add("ConvTranspose", x, normal(4, 3, 2, 2), strides=[3, 1], output_padding=[2, 0])
    b.add("TopK", x, [3], largest=0, outputs=2)
    net = agreeing(b.model(), tmp_path)
    assert (kernels(net), kinds(net).count("pool"), kinds(net).count("sort")) == (2, 1, 1)
    iv.save_network(net, tmp_path / name)
    assert iv.load_network(tmp_path / name) == net
    if name == "net.onnx":
        onnx.checker.check_model(onnx.load(tmp_path / name), full_check=True)
        agreeing(onnx.load(tmp_path / name), tmp_path)


def test_a_float64_convolution_is_saved_so_that_it_runs(tmp_path):
    b = Builder((1, 2, 5), dtype=np.float64)
    b.add("Conv", "x", RANDOM.normal(size=(2, 2, 3)))
    net, point = b.load(tmp_path), RANDOM.normal(size=(1, 10))
    iv.save_network(net, tmp_path / "net.onnx")
    np.testing.assert_allclose(run(onnx.load(tmp_path / "net.onnx"), point)[0], net(point))


def by_halves(b, x):
    first, second = b.add("Split", x, axis=1, num_outputs=2, outputs=2)
    return b.add("Concat", b.add("Min", first, second), b.add("Max", second, first), axis=1)


def by_reduction(b, x):
    pairs = b.add("Reshape", x, [1, 4, 2])
    ends = b.add("ReduceMax", pairs, [2]), b.add("ReduceMin", pairs, [2])
    return b.add("Flatten", b.add("Concat", *ends, axis=2))


def by_top_k(b, x):
    return b.add("Flatten", b.add("TopK", b.add("Reshape", x, [1, 2, 4]), [4], outputs=2)[0])


@pytest.mark.parametrize("sort", [by_halves, by_reduction, by_top_k])
def test_sorts_are_found_however_they_are_exported(sort, tmp_path):
    b, x = Builder((1, 8)), "x"
    for _ in range(2):
        x = sort(b, b.add("Gemm", x, normal(8, 8), normal(8)))
    b.add("MatMul", x, normal(8, 1))
    assert kinds(agreeing(b.model(), tmp_path)) == ["affine", "sort", "affine", "sort", "affine"]


def test_a_sorting_network_of_maxima_is_a_run_of_sorts(tmp_path):
    b = Builder((1, 4))
    units = b.add("Split", b.add("MatMul", "x", normal(4, 4)), axis=1, num_outputs=4, outputs=4)
    for lefts in ([0, 2], [1], [0, 2], [1]):
        sides = [b.add("Concat", *(units[i + side] for i in lefts), axis=1) for side in (0, 1)]
        for side, operator in enumerate(["Max", "Min"]):
            result = b.add(operator, *sides)
            for place, left in enumerate(lefts):
                units[left + side] = b.add("Gather", result, [place], axis=1)
    b.add("MatMul", b.add("Concat", *units, axis=1), normal(4, 1))
    assert kinds(agreeing(b.model(), tmp_path)) == ["affine", *["sort"] * 4, "affine"]


@pytest.mark.parametrize(
    "transform", ["asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"]
)
@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_nearest_resize_picks_what_onnxruntime_picks(transform, rounding, tmp_path):
    scales = [(None, [1, 1, scale]) for scale in (0.3, 0.6, 0.7, 1.02, 1.1, 1.2, 1.4, 1.8, 2.4)]
    sizes = [(None, None, [1, 1, size]) for size in (1, 7, 12, 46)]
    for length, operands in itertools.product((10, 14, 35), scales + sizes):
        b, ramp = Builder((1, 1, length)), np.arange(length, dtype=np.float32)
        b.add(
            "Resize",
            "x",
            *operands,
            nearest_mode=rounding,
            coordinate_transformation_mode=transform,
        )
        expected = run(b.model(), ramp[None, None])[0].ravel()
        assert b.load(tmp_path)([ramp])[0].tolist() == expected.tolist()


def test_a_linear_resize_that_keeps_the_shape_changes_nothing(tmp_path):
    b = Builder((1, 1, 4))
    b.add("Resize", "x", None, [1, 1, 1.2], mode="linear")
    assert agreeing(b.model(), tmp_path).evaluate([1, 2, 4, 8]) == (1, 2, 4, 8)


@pytest.mark.parametrize("wanted", range(3))
def test_unnamed_outputs_of_a_split_still_count(wanted, tmp_path):
    b = Builder((1, 6), opset=13)
    names = b.add("Split", "x", axis=1, outputs=3)
    b.nodes[-1].output[:] = [name * (index == wanted) for index, name in enumerate(names)]
    assert b.load(tmp_path, names[wanted]).evaluate(range(6)) == (2 * wanted, 2 * wanted + 1)
