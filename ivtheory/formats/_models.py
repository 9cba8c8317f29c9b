"""Networks to and from files: which format a file is in, and the ones that are never opened."""

import gzip
import os
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ivtheory._support import (
    Array,
    IVTheoryError,
    LimitError,
    PathLike,
    PickleRefusal,
    atomic_write,
    parse_document,
    read_arrays,
    read_content,
    show,
    write_document,
)
from ivtheory.formats._json import VERSION, network_from_json, network_to_json
from ivtheory.formats._limits import MAX_FILE_BYTES
from ivtheory.formats._matlab import read_matlab
from ivtheory.formats._nnet import read_nnet
from ivtheory.formats._state_dicts import StateDict, network_from_arrays
from ivtheory.linalg import RationalArray, as_array, require_at_most
from ivtheory.networks import Network, require_network

_READABLE = (".json", ".onnx", ".nnet", ".npz", ".safetensors", ".mat")
_DENSE = (".npz", ".safetensors", ".mat", "mapping")
_PICKLE = (
    "it is a pickle, which could run code, so it is never opened. Export the model instead. "
    'PyTorch: torch.onnx.export(model.eval(), (example,), "model.onnx"), or for dense layers '
    'safetensors.torch.save_file(model.state_dict(), "model.safetensors"). scikit-learn: '
    'onnx.save(skl2onnx.to_onnx(model, X[:1].astype("float32")), "model.onnx")'
)
_KERAS = 'it is a Keras file. Export it first: model.export("model.onnx", format="onnx")'
_TENSORFLOW = (
    "it is a TensorFlow file. Convert it first: python -m tf2onnx.convert {} --output model.onnx"
)
_REFUSED = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".pkl", ".pickle", ".ckpt", ".joblib"), _PICKLE),
    **dict.fromkeys((".h5", ".hdf5", ".keras"), _KERAS),
    ".tflite": _TENSORFLOW.format("--tflite model.tflite"),
}
_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"} | {
    f"I{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)
}


def load_network(path: Any, *, activation: object = None, biases: Any = None) -> Network:
    """The exact function of a .json, .onnx, .onnx.gz, .nnet, .safetensors, .npz or .mat file.

    `path` may also be an open file, an `onnx.ModelProto`, or a state dict in memory. Where the file
    does not hold its activation, `activation` must give it: a name such as "relu", "maxmin" or
    "leaky_relu:0.1", a function of t such as "max(t, -1)", or a PiecewiseLinear. Where a .mat file
    has no biases, `biases` must name a second file that has them, or be "zero". The network's
    `notices` say what was rounded or left off.
    """
    source = _opened(path)
    if source.kind in _DENSE:
        arrays, offsets = _state_dict(source), _given_biases(biases)
        with _loading(source.name):
            return network_from_arrays(arrays, activation, offsets)
    if activation is not None or biases is not None:
        raise IVTheoryError(
            f"cannot load {source.name}: it holds its own activations and biases; --activation and "
            "--biases are for state dicts and .mat files"
        )
    return _graph(source)


class _Source(NamedTuple):
    content: Any
    """Bytes, or a state dict or JSON values in memory."""
    kind: str
    name: str
    place: Path | None = None


def _opened(path: Any) -> _Source:
    if isinstance(path, Mapping) and "nodes" in path:
        return _Source(path, "nodes", "the network")
    if isinstance(path, Mapping):
        return _Source(path, "mapping", "the state dict")
    if hasattr(path, "SerializeToString"):
        content, name, place = path.SerializeToString(), "the model", None
    elif hasattr(path, "read"):
        name = getattr(path, "name", "")
        place, name = (
            (Path(name), name) if name and isinstance(name, str) else (None, "the open file")
        )
        content = _read_open_file(path, name)
    elif (suffix := _suffix(path)) in _REFUSED and os.path.isfile(path):
        raise IVTheoryError(f"cannot load {path}: {_REFUSED[suffix]}")
    else:
        content, name, place = read_content(path), str(path), Path(path)
    if (kind := _kind(content, _suffix(name))) not in _READABLE:
        raise IVTheoryError(f"cannot load {name}: {kind}")
    return _Source(content, kind, name, place)


def _given_biases(biases: Any) -> StateDict | str | None:
    if biases is None or (isinstance(biases, str) and biases.lower() in ("zero", "zeros", "0")):
        return biases and "zero"
    is_file = isinstance(biases, str | os.PathLike) and os.path.exists(biases)
    if not (is_file or isinstance(biases, Mapping) or hasattr(biases, "read")):
        raise IVTheoryError(f'biases={show(biases)} must be "zero", or a file that exists')
    if (source := _opened(biases)).kind not in _DENSE:
        raise IVTheoryError(
            f"the biases in {source.name} must be saved as .mat, .npz or .safetensors"
        )
    return _state_dict(source)


def _state_dict(source: _Source) -> StateDict:
    with _loading(source.name):
        if source.kind == ".mat":
            return read_matlab(source.content)
        if source.kind == ".npz":
            return StateDict(_npz(source.content))
        if source.kind == ".safetensors":
            return StateDict(_safetensors(source.content), is_ordered=False)
        return StateDict({str(k): _numeric(array, show(k)) for k, array in source.content.items()})


def _numeric(values: object, name: str) -> Array:
    array = as_array(values, name)
    exact = RationalArray.of(array, name) if array.dtype == object else None
    return exact.floats if exact is not None and exact.is_float else array


def _read_open_file(stream: Any, name: str) -> bytes:
    with _loading(name):
        try:
            content = stream.read(MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise IVTheoryError(f"it cannot be read; is it open, in mode 'rb'? {error}") from error
        require_at_most(len(content), MAX_FILE_BYTES, "bytes or more")
        return content.encode() if isinstance(content, str) else bytes(content)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except IVTheoryError as error:
        raise type(error)(f"cannot load {name}: {error}") from error
    except MemoryError:
        raise LimitError(f"cannot load {name}: it needs more memory than is free") from None


def _graph(source: _Source) -> Network:
    """The network of a file that holds all of it."""
    content, kind, name, place = source
    if kind == ".json":
        if name.lower().endswith(".gz"):
            raise IVTheoryError(f"cannot load {name}: unpack it first, as JSON is not read packed")
        document = parse_document(content, name, kind="network", version=VERSION)
    with _loading(name):
        if kind == "nodes":
            return network_from_json(dict(content))
        if kind == ".onnx":
            from ivtheory.formats._onnx import read_onnx

            return read_onnx(content, place)
        return network_from_json(document) if kind == ".json" else read_nnet(content)


def save_network(net: Network, path: PathLike) -> tuple[str, ...]:
    """Write the network and its notices, atomically, as .json (exact), .onnx or .onnx.gz.

    ONNX holds floats. If that rounds a weight, a notice says so: it is returned, issued as a
    warning, and kept in the file. Otherwise the result is empty.
    """
    require_network(net)
    suffix, is_packed = _suffix(path), str(path).lower().endswith(".gz")
    if suffix == ".json" and not is_packed:
        write_document(path, network_to_json(net), kind="network", version=VERSION)
        return ()
    if suffix != ".onnx":
        raise IVTheoryError(f"cannot write {path}: its name must end in .json, .onnx or .onnx.gz")
    from ivtheory.formats._onnx import write_onnx

    try:
        content, notices = write_onnx(net)
    except IVTheoryError as error:
        raise type(error)(f"cannot write {path}: {error}") from error
    with atomic_write(path) as stream:
        stream.write(gzip.compress(content, mtime=0) if is_packed else content)
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return notices


def _suffix(path: object) -> str:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        advice = "; for a torch module, use from_torch" if hasattr(path, "state_dict") else ""
        raise IVTheoryError(f"path={show(path)} must be the name of a file{advice}")
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _kind(content: bytes, suffix: str) -> str:
    """The usual suffix of the content's format, or why it is not read. Content beats the name."""
    if not content:
        return "it is empty"
    if content[8:9] == b"{" and 2 <= int.from_bytes(content[:8], "little") < 2**32:
        return ".safetensors"
    if content.startswith(b"PK"):
        return _PICKLE if b"data.pkl" in content[:512] + content[-(2**20) :] else ".npz"
    if re.match(rb"\x80[\2-\5]", content):
        return _PICKLE
    if content.startswith(b"MATLAB"):
        return ".mat"
    if content.startswith(b"\x89HDF"):
        return _KERAS
    if content.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not the model; fetch that with git lfs pull"
    if re.match(rb"(?i)\s*<(?:!doctype html|html)", content):
        return "it is a web page, not a model; download the raw file"
    if suffix in _READABLE:
        return suffix
    for kind, opening in (".json", rb"\s*\{"), (".nnet", rb"//|[0-9]+,"), (".onnx", rb"\x08"):
        if re.match(opening, content):
            return kind
    if suffix == ".pb":
        return _TENSORFLOW.format("--saved-model FOLDER")
    return f"it is not in a format that ivtheory reads: {', '.join(_READABLE)}"


def _npz(content: bytes) -> dict[str, Array]:
    try:
        arrays = read_arrays(content, "the file")
    except PickleRefusal as error:
        raise IVTheoryError(_PICKLE) from error
    except IVTheoryError as error:
        raise type(error)(textwrap.shorten(str(error), 300, placeholder="...")) from error
    if arrays is None or "" in arrays:
        raise IVTheoryError("it is not an npz archive; write one with numpy.savez")
    return arrays


def _safetensors(content: bytes) -> dict[str, Array]:
    from safetensors import SafetensorError, deserialize

    try:
        tensors = deserialize(content)  # type: ignore[no-untyped-call, unused-ignore]
    except SafetensorError as error:
        raise IVTheoryError(
            f"it is not a valid safetensors file; is it truncated? {show(str(error))}"
        ) from error
    arrays = {}
    for key, tensor in sorted(tensors, key=lambda pair: pair[0]):
        kind, shape = tensor["dtype"], tensor["shape"]
        if kind not in _SAFETENSORS_TYPES or len(shape) > 32 or 0 in shape:
            raise IVTheoryError(
                f"its array {show(key)}, of type {kind} and shape {show(shape)}, is no dense "
                "layer's weight or bias"
            )
        array = np.frombuffer(tensor["data"], _SAFETENSORS_TYPES[kind]).reshape(shape)
        # A bfloat16 is the upper half of a float32.
        arrays[key] = (array.astype("<u4") << 16).view("<f4") if kind == "BF16" else array
    return arrays
