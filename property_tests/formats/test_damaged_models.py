"""A truncated or corrupted model gets a clear refusal or a valid network, never a traceback."""

import os

import numpy as np
import pytest

import ivtheory as iv
from property_tests.formats.samples import model_files

TRIALS = int(os.environ.get("IVTHEORY_CORRUPTIONS", "200"))
NAMES = [
    *("m.onnx", "m.onnx.gz", "m.nnet", "m.npz", "packed.npz"),
    *("m.safetensors", "m.json", "packed.json"),
]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return model_files(tmp_path_factory.mktemp("samples"))


def outcome(content, path):
    """The network, or None after a refusal of one printable line that names the file."""
    path.write_bytes(content)
    try:
        is_dense = (
            content.startswith(b"PK") or content[8:9] == b"{" or path.suffix == ".safetensors"
        )
        net = iv.load_network(path, activation="relu" if is_dense else None)
    except iv.IVTheoryError as error:
        message = str(error)
    else:
        with np.errstate(all="ignore"):
            assert net(np.ones((1, net.input_size))).shape == (1, net.output_size)
        return net
    assert path.name in message
    assert message.isprintable()
    assert len(message) < 1000
    return None


def corrupted(content, random):
    damaged = bytearray(content)
    for _ in range(random.integers(1, 3)):
        place, other = random.integers(len(damaged), size=2)
        match random.integers(5):
            case 0:
                damaged[place] ^= 1 << random.integers(8)
            case 1:
                damaged[place] = random.choice([0, 1, 2, 3, 0x7F, 0xFF])
            case 2:
                damaged[place] = damaged[other]
            case 3:
                del damaged[place : place + random.integers(1, 9)]
            case 4:
                damaged[place:place] = damaged[other : other + random.integers(1, 9)]
    return bytes(damaged)


@pytest.mark.parametrize("name", NAMES)
def test_a_truncated_file_is_refused_unless_nothing_was_lost(files, name, tmp_path):
    content = files[name]
    whole = outcome(content, tmp_path / name)
    assert whole is not None
    for length in {*range(0, len(content), 5), *range(len(content) - 50, len(content))}:
        assert outcome(content[:length], tmp_path / name) in (None, whole)


@pytest.mark.parametrize("name", NAMES)
def test_a_corrupted_file_is_refused_or_valid(files, name, tmp_path):
    random = np.random.default_rng(NAMES.index(name))
    trials = TRIALS * (3 if name == "m.onnx" else 1)
    results = [outcome(corrupted(files[name], random), tmp_path / name) for _ in range(trials)]
    assert None in results


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.onnx", b"", "it is empty"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("m.onnx", b"\n<!DOCTYPE html>", "web page"),
        ("m.keras", b"PK", "model.export"),
        ("m.txt", b"hello", "not in a format"),
    ],
)
def test_files_that_are_not_models(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(iv.IVTheoryError, match=message):
        iv.load_network(tmp_path / name)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_with_no_suffix_is_known_by_its_content(files, name, tmp_path):
    assert outcome(files[name], tmp_path / "model") == outcome(files[name], tmp_path / name)
