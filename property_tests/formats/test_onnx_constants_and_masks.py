import numpy as np
import onnx.parser
import onnxruntime
import pytest
from onnx import TensorProto

import ivtheory as iv
from property_tests.formats.onnx_builder import Builder, run

POINTS = np.array([[-7, -1, -0.5], [-0.25, 0, 0.25], [0.5, 1, 7]], np.float32)


def mask(b, operator, *operands):
    return b.add("Cast", b.add(operator, *operands), to=TensorProto.FLOAT)


def leaky(b):
    slopes = b.add("Mul", mask(b, "LessOrEqual", "x", 0.0), [0.5, 0.25, 2.0])
    return b.add("Mul", b.add("Add", mask(b, "Less", 0.0, "x"), slopes), "x")


def hardtanh(b):
    low, high = b.add("Less", "x", -1.0), b.add("Greater", "x", 1.0)
    inside = b.add("Mul", "x", mask(b, "Not", b.add("Or", low, high)))
    ends = (b.add("Cast", side, to=TensorProto.FLOAT) for side in (high, low))
    return b.add("Add", inside, b.add("Sub", *ends))


def soft_shrink(b):
    shrunk = b.add("Sub", "x", b.add("Mul", b.add("Sign", "x"), 0.5))
    return b.add("Where", b.add("Greater", b.add("Abs", "x"), 0.5), shrunk, 0.0)


def nested(b):
    inner = b.add("Where", b.add("Less", "x", -1.0), -1.0, "x")
    return b.add("Where", b.add("GreaterOrEqual", "x", 1.0), 1.0, inner)


def extreme(operator, step):
    def build(b):
        pair = "x", b.add("Gather", "x", [2, 0, 1], axis=1)
        return b.add("Where", b.add(operator, *pair), *pair[::step])

    return build


@pytest.mark.parametrize(
    "build",
    [
        lambda b: b.add("Mul", "x", mask(b, "Greater", "x", 0.0)),
        lambda b: b.add("Mul", b.add("Sign", "x"), "x"),
        lambda b: b.add("Where", b.add("Less", "x", 0.0), b.add("Abs", "x"), "x"),
        lambda b: b.add("Where", b.add("Less", "x", b.add("Neg", "x")), 0.0, "x"),
        leaky,
        hardtanh,
        soft_shrink,
        nested,
        *(extreme(operator, step) for operator in ("Greater", "LessOrEqual") for step in (1, -1)),
    ],
)
def test_a_continuous_function_of_masks_is_read(build, tmp_path):
    b = Builder()
    model = b.model(build(b))
    net = b.load(tmp_path, model.graph.output[0].name)
    for point in *POINTS, *POINTS.T:
        assert net([point])[0].tolist() == run(model, point[None])[0][0].tolist()
    assert len(net.nodes) <= 4


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b: b.add("Mul", "x", mask(b, "Greater", "x", 1.0)), "not continuous"),
        (lambda b: b.add("Where", b.add("Equal", "x", 0.0), 1.0, "x"), "not continuous"),
        (lambda b: b.add("Mul", "x", b.add("Mul", "x", mask(b, "Less", "x", 1.0))), "both of its"),
        (lambda b: b.add("Mul", b.add("Sign", "x"), b.add("CumSum", "x", 1)), "each operand"),
        (lambda b: b.add("MatMul", b.add("Sign", "x"), np.eye(3, dtype="f4")), r"\(Sign\)"),
        (lambda b: b.add("Add", "x", b.add("RandomNormal", shape=[3])), "random"),
        (lambda b: b.add("Add", "x", b.add("Log", [-1.0])), r"\(Log\).* is nan"),
        (lambda b: b.add("Add", "x", b.add("OneHot", [0], 10**10, [0.0, 1.0])), "over the limit"),
    ],
)
def test_what_jumps_or_has_no_value_is_refused(build, message, tmp_path):
    b = Builder()
    build(b)
    with pytest.raises(iv.IVTheoryError, match=message):
        b.load(tmp_path)


@pytest.mark.parametrize(
    ("operator", "operands", "is_noticed"),
    [
        ("Softplus", (), True),
        ("Softmax", (), True),
        ("Pow", (1.5,), True),
        ("Trilu", (), False),
        ("Floor", (), False),
    ],
)
def test_any_operator_on_constants_is_computed(operator, operands, is_noticed, tmp_path):
    b = Builder()
    b.add("MatMul", "x", b.add(operator, np.abs(POINTS), *operands))
    net = b.load(tmp_path)
    np.testing.assert_allclose(net(POINTS[:1]), run(b.model(), POINTS[:1])[0], rtol=1e-5)
    assert any(operator in notice for notice in net.notices) == is_noticed


def test_bjorck_iterations_do_not_stay_exact_for_ever(tmp_path):
    b = Builder()
    weight = b.constant(np.random.default_rng(0).normal(size=(3, 3)).astype("f4") / 4)
    for _ in range(25):
        cubed = b.add("MatMul", weight, b.add("MatMul", b.add("Transpose", weight), weight))
        weight = b.add("Sub", b.add("Mul", weight, 1.5), b.add("Mul", cubed, 0.5))
    b.add("MatMul", "x", weight)
    net = b.load(tmp_path)
    assert np.allclose(np.linalg.svd(net(np.eye(3)))[1], 1, atol=1e-5)
    assert "rounded" in net.notices[0]


def test_an_early_opset_is_named(tmp_path):
    b = Builder(opset=6)
    b.add("Gemm", "x", POINTS, [1.0, 2.0, 3.0], broadcast=1)
    with pytest.raises(iv.IVTheoryError, match="opset 6"):
        b.load(tmp_path)


def parsed(text, opset=17):
    header = f'<ir_version: 8, opset_import: ["" : {opset}, "ai.onnx.ml" : 1]>'
    return onnx.parser.parse_model(f"{header} {text}")


def labelled(steps, size=1):
    return parsed(
        f"g (float[1,{size}] x) => (y) <float half = {{0.5}}, float t = {{0.9}}> {{ {steps} }}"
    )


@pytest.mark.parametrize(
    ("steps", "size"),
    [
        ("p = Sigmoid(x) y = Greater(p, t)", 1),
        ("p = Sigmoid(x) y = GreaterOrEqual(p, t)", 1),
        ("p = Sigmoid(x) y = ai.onnx.ml.Binarizer<threshold = 0.9>(p)", 1),
        ("p = Sigmoid(x) y = ai.onnx.ml.Binarizer(p)", 1),
        ("p = Sigmoid(x) q = Log(p) y = Greater(q, half)", 1),
        ("p = Sigmoid(x) y = Greater(p, half)", 2),
        ("p = Softmax(x) y = Round(p)", 3),
        ("p = LogSoftmax(x) q = ai.onnx.ml.Normalizer(p) y = ArgMax<axis = 1>(q)", 3),
    ],
)
def test_a_head_that_moves_the_labels_boundary_is_refused(steps, size):
    with pytest.raises(iv.IVTheoryError, match=r"threshold|cannot be left off"):
        iv.load_network(labelled(steps, size))


@pytest.mark.parametrize(
    ("shape", "steps", "size"),
    [
        ("1, 3", "y = ArgMax<axis = -1>(x)", 3),
        ("1, 2, 3, 2", "s = Squeeze(x) y = ArgMax(s)", 12),
        ("3", "y = ArgMax(x)", 3),
        ("3, 1", "y = ArgMax(x)", None),
        ("2, 3", "p = Softmax(x) y = ArgMax<axis = 1>(p)", 3),
        ("1, 2, 3", "p = Softmax<axis = 1>(x) y = ArgMax<axis = 1>(p)", 6),
        ("1, 3", "y = ArgMax(x)", None),
        ("2, 3", "y = ArgMax(x)", None),
        ("1, 3, 1", "p = Sigmoid(x) y = ArgMax<axis = 2>(p)", None),
        ("1, 3", "y = Softmax<axis = 0>(x)", None),
        ("1, 3", "p = Softmax(x) y = ArgMax(p)", None),
        ("1, 2, 3", "p = Softmax(x) q = Flatten(p) y = ArgMax<axis = 1>(q)", None),
    ],
)
def test_a_head_must_compare_the_classes_of_one_sample(shape, steps, size):
    model = parsed(f"g (float[{shape}] x) => (y) {{ {steps} }}", 17)
    if size:
        assert iv.load_network(model).output_size == size
    else:
        with pytest.raises(iv.IVTheoryError, match=r"classes of one sample|separate softmaxes"):
            iv.load_network(model)


@pytest.mark.parametrize(
    "step", ["Greater(p, half)", "Round(p)", "ai.onnx.ml.Binarizer<threshold = 0.5>(p)"]
)
def test_a_threshold_of_a_half_is_the_sign_of_the_logit(step):
    assert iv.load_network(labelled(f"p = Sigmoid(x) y = {step}")).evaluate([3]) == (3,)


@pytest.mark.parametrize(
    ("opset", "step"),
    [
        *(
            (opset, f"{name}(r)")
            for name in ("Softmax", "LogSoftmax", "Hardmax")
            for opset in (11, 13)
        ),
        (11, "Softmax<axis = 2>(r)"),
        (17, "ConvTranspose<group = 2>(r, k)"),
        (17, "MaxPool<kernel_shape = [2, 2], pads = [1, 0, 0, 1]>(r)"),
    ],
)
def test_an_operator_on_rounded_constants_is_that_of_its_opset(opset, step):
    model = parsed(f"g (float[1] x) => (y) {{ r = Tanh(c) w = {step} y = Add(x, w) }}", opset)
    random = np.random.default_rng(0)
    for name, shape in ("c", (1, 4, 2, 3)), ("k", (4, 3, 2, 2)):
        array = random.normal(size=shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (expected,) = session.run(None, {"x": np.zeros(1, np.float32)})
    np.testing.assert_allclose(iv.load_network(model)([[0]])[0], expected.ravel(), atol=1e-5)


def test_thresholded_relu_is_continuous_only_at_0():
    text = "g (float[2] x) => (y) {{ y = ThresholdedRelu<alpha = {}>(x) }}"
    assert iv.load_network(parsed(text.format(0.0))).evaluate([-1, 2]) == (0, 2)
    with pytest.raises(iv.IVTheoryError, match="continuous only"):
        iv.load_network(parsed(text.format(1.0)))


def test_softshrink_as_torch_exports_it_is_one_activation():
    net = iv.load_network(
        parsed("""g (float[1,2] x) => (y) <float a = {1}, float b = {-1}, float zero = {0}> {
            high = Greater(x, a) down = Sub(x, a) right = Where(high, down, zero)
            low = Less(x, b) up = Add(x, a) left = Where(low, up, zero)
            y = Add(right, left) }""")
    )
    assert [node.kind for node in net.nodes] == ["input", "activation"]
    assert net.evaluate([-3, 0.5]) == (-2, 0)
