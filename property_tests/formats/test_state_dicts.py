"""Named arrays as dense chains, and the pickles that are never opened."""

import pickle
import zipfile

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import ivtheory as iv
from ivtheory.algebra import ABS, leaky_relu


def layers(*widths):
    random = np.random.default_rng(0)
    shapes = list(zip(widths[1:], widths, strict=False))
    return [random.normal(size=s) for s in shapes], [random.normal(size=s[0]) for s in shapes]


def named(weights, biases, pattern, names, *, transposed=False):
    arrays = {}
    for weight, bias, name in zip(weights, biases, names, strict=False):
        arrays[pattern[0].format(name)] = weight.T.copy() if transposed else weight
        arrays[pattern[1].format(name)] = bias
    return arrays


def load(arrays, folder, suffix=".safetensors", **options):
    path = folder / f"model{suffix}"
    np.savez(path, **arrays) if suffix == ".npz" else save_file(arrays, path)
    return iv.load_network(path, **{"activation": "relu", **options})


TORCH = "{}.weight", "{}.bias"
SQUARE, TAPERED = layers(*[3] * 13), layers(4, 5, 5, 5, 2)


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
@pytest.mark.parametrize(
    ("net", "pattern", "names", "transposed"),
    [
        (SQUARE, TORCH, range(0, 24, 2), False),
        (SQUARE, ("module.fc{}.weight", "module.fc{}.bias"), range(1, 13), False),
        (SQUARE, TORCH, [f"block.{i}.fc{j}" for i in range(6) for j in (1, 2)], False),
        (
            SQUARE,
            ("dense{}/kernel:0", "dense{}/bias:0"),
            ["", *(f"_{i}" for i in range(1, 12))],
            True,
        ),
        (SQUARE, ("coefs_{}", "intercepts_{}"), range(12), True),
        (TAPERED, TORCH, ["stem", "hidden.0", "hidden.1", "head"], False),
        (TAPERED, TORCH, ["fc1", "fc2", "fc3", "fc"], False),
        (TAPERED, TORCH, ["v2.stem", "v2.hidden.0", "v2.hidden.1", "v2.head"], False),
        (TAPERED, TORCH, range(4), True),
        (TAPERED, ("W{}", "b{}"), range(4), True),
        (TAPERED, ("w_{}", "b_{}"), range(4), False),
    ],
)
def test_order_and_orientation(net, pattern, names, transposed, suffix, tmp_path):
    arrays = named(*net, pattern, names, transposed=transposed)
    loaded = load(dict(sorted(arrays.items())), tmp_path, suffix)
    assert loaded == iv.Network.from_weights(*net)
    assert "relu, as given" in loaded.notices[0]
    assert ("Keras" if transposed else "PyTorch") in loaded.notices[1]


def test_a_list_of_keras_weights(tmp_path):
    weights, biases = layers(4, 3, 3, 3, 3, 3, 2)
    biases[1] = None
    pairs = zip(weights, biases, strict=True)
    np.savez(tmp_path / "m.npz", *(x.T for pair in pairs for x in pair if x is not None))
    assert iv.load_network(tmp_path / "m.npz", activation="relu") == iv.Network.from_weights(
        weights, biases
    )


@pytest.mark.parametrize(
    ("net", "names"),
    [
        (layers(3, 3, 3), ["fc", "fc2"]),
        (TAPERED, ["block.0.up", "block.0.down", "block.1.up", "block.1.down"]),
    ],
)
def test_an_order_that_numbers_do_not_give_is_not_guessed(net, names, tmp_path):
    with pytest.raises(iv.IVTheoryError, match="settle the order"):
        load(named(*net, TORCH, names), tmp_path)


@pytest.mark.parametrize("name", ["block.{1}.{0}", "{0}{1}"])
def test_the_files_own_order_keeps_alternating_layers(name, tmp_path):
    names = [name.format(word, number) for number in (0, 1) for word in ("up", "down")]
    loaded = load(named(*TAPERED, TORCH, names), tmp_path, ".npz")
    assert loaded == iv.Network.from_weights(*TAPERED)


def test_unnumbered_layers_need_the_files_own_order(tmp_path):
    net = layers(4, 2, 4)
    arrays = named(*net, TORCH, ["encoder", "decoder"])
    assert load(arrays, tmp_path, ".npz") == iv.Network.from_weights(*net)
    with pytest.raises(iv.IVTheoryError, match="settle the order"):
        load(arrays, tmp_path)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats(dtype, tmp_path):
    weight = TAPERED[0][0].astype(dtype)
    assert load({"weight": weight}, tmp_path) == iv.Network.from_weights([weight])


@pytest.mark.parametrize(
    ("choice", "function"),
    [
        ("abs", ABS),
        (ABS, ABS),
        ("LeakyReLU", leaky_relu("1/100")),
        ("max(t, t/4)", leaky_relu("1/4")),
        ("leaky_relu:0.2", leaky_relu("1/5")),
    ],
)
def test_a_chosen_activation(choice, function, tmp_path):
    net = load(named(*TAPERED, TORCH, range(4)), tmp_path, activation=choice)
    assert net == iv.Network.from_weights(*TAPERED, activation=function)
    assert "assumed" not in net.notices[0]


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("MaxMin", (4, 1, 3, 2), "neighbouring pairs, larger first. Other layouts"),
        ("maxmin:ascending", (1, 4, 2, 3), "neighbouring pairs, smaller first"),
        ("maxmin:halves", (3, 4, 1, 2), "of the other, larger first"),
        ("maxmin:halves,ascending", (1, 2, 3, 4), "of the other, smaller first"),
    ],
)
def test_each_layout_of_maxmin_is_named_in_the_notice(name, expected, words, tmp_path):
    net = load({"0.weight": np.eye(4), "1.weight": np.eye(4)}, tmp_path, activation=name)
    assert net.evaluate([1, 4, 3, 2]) == expected
    assert words in net.notices[0]


def test_no_activation_is_assumed(run, tmp_path):
    np.savez(path := tmp_path / "leaky.npz", **{"0.weight": [[1], [-1]], "2.weight": [[1, -1]]})
    with pytest.raises(iv.IVTheoryError, match='--activation relu .in Python, activation="relu"'):
        iv.load_network(path)
    result = run("bounds", path, "--activation", "leaky_relu:0.5", "--method", "exact")
    assert "3/2" in result.stdout or "1.5" in result.stdout
    assert iv.load_network({"weight": [[2]]}).evaluate([-1]) == (-2,)


def test_maxmin(tmp_path):
    net = layers(3, 4, 1)
    loaded = load(named(*net, TORCH, range(2)), tmp_path, activation="maxmin")
    assert loaded == iv.maxmin_network(*net)


def test_an_activation_that_cannot_apply(tmp_path):
    with pytest.raises(iv.IVTheoryError, match="'tanh' must be piecewise linear"):
        load({"weight": np.eye(2)}, tmp_path, activation="tanh")
    iv.save_network(iv.Network.from_weights(*TAPERED), tmp_path / "net.onnx")
    with pytest.raises(iv.IVTheoryError, match="holds its own activations"):
        iv.load_network(tmp_path / "net.onnx", activation="abs")


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"1.running_mean": np.ones(5)}, "'1.running_mean' is neither"),
        ({"1.weight": np.ones(5)}, "'1.weight' has shape .* not a matrix"),
        ({"0.weight": np.ones((5, 4, 1, 1))}, "not a matrix"),
        ({"0.weight_u": np.ones(5)}, "'0.weight_u' is neither"),
        ({"1.bias": np.ones(5)}, "bias with no weight"),
        ({"0.kernel": np.ones((4, 5))}, "same place"),
        ({"2.weight": np.ones((5, 6))}, r"do not chain: '0.weight' has shape \(5, 4\)"),
        ({"2.bias": np.ones(1)}, "bias of length 1"),
        ({"2.weight": np.full((5, 5), np.inf)}, r"'2.weight'\[0, 0\] is inf"),
    ],
)
def test_keys_that_a_dense_chain_cannot_explain(extra, message, tmp_path):
    with pytest.raises(iv.IVTheoryError, match=message):
        load(named(*TAPERED, TORCH, [0, 2, 4, 6]) | extra, tmp_path)


def test_an_orientation_that_nothing_settles(tmp_path):
    with pytest.raises(iv.IVTheoryError, match="fit both"):
        load(named(*SQUARE, ("W{}", "b{}"), range(12)), tmp_path)


class Marker:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["m.pt", "m.pkl", "m.onnx", "m.npz", "m.bin", "m.safetensors"])
@pytest.mark.parametrize("container", ["bare", "zip", "npz"])
def test_a_pickle_is_never_opened(name, container, tmp_path):
    marker, path = Marker(tmp_path / "opened"), tmp_path / name
    with path.open("wb") as stream:
        if container == "bare":
            pickle.dump(marker, stream)
        elif container == "npz":
            np.savez(stream, weight=np.array([marker], dtype=object))
        else:
            with zipfile.ZipFile(stream, "w") as archive:
                archive.writestr("archive/data.pkl", pickle.dumps(marker))
    with pytest.raises(iv.IVTheoryError, match=r"never opened.*torch\.onnx\.export"):
        iv.load_network(path)
    assert not marker.path.exists()


def test_numbered_names_that_might_take_turns_are_not_grouped_by_word(tmp_path):
    shapes = {"up0": (4, 3), "down0": (4, 4), "up1": (4, 4), "down1": (2, 4)}
    arrays = {f"{name}.weight": np.ones(shapes[name]) for name in sorted(shapes)}
    np.savez(tmp_path / "turns.npz", **arrays)
    with pytest.raises(iv.IVTheoryError, match="settle the order"):
        iv.load_network(tmp_path / "turns.npz")
