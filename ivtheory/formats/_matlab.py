"""MATLAB files as state dicts: layers in cell arrays, by name, or inside structs."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from ivtheory._support import Array, IVTheoryError, show
from ivtheory.algebra import IDENTITY, RELU, PiecewiseLinear, clamp
from ivtheory.formats._layers import role_of, unexplained
from ivtheory.formats._limits import MAX_NESTING, MAX_NODES
from ivtheory.formats._state_dicts import StateDict
from ivtheory.linalg import MAX_WEIGHTS, require_at_most

_EXPORT = 'Export the network instead: exportONNXNetwork(net, "model.onnx")'
_CELL_OF_LAYERS = re.compile(r"(?i)(?:.*\.)?(?:(?P<weight>w|weights?)|b|bias|biases)\.\{(\d+)\}")
_NAMES_ACTIVATIONS = re.compile(
    r"(?i)(?<![a-z])(?:act(?:ivation)?|transfer|nonlinearit(?:y|ies))_?"
    r"(?:fcn|fn|fun|func|function|type|name)?s?(?![a-z])"
)
_OF_ANOTHER_LAYER = re.compile(
    r"(?i)(?<![a-z])(?:running|moving|gamma|beta|bn|batch_?norm|conv|prelu|[il]w)(?![a-z])"
    r"|weight|bias|kernel"
)
_ACTIVATIONS = {
    **dict.fromkeys(("relu", "poslin"), RELU),
    **dict.fromkeys(("linear", "purelin", "identity"), IDENTITY),
    "satlin": clamp((0, 1)),
    "satlins": clamp((-1, 1)),
}


def read_matlab(content: bytes) -> StateDict:
    arrays: dict[str, Array] = {}
    activations: list[PiecewiseLinear] = []
    unused: dict[str, None] = {}
    in_cells = {"weight": 0, "bias": 0}
    for count, (path, value) in enumerate(_leaves(_variables(content), "", 0)):
        require_at_most(count, MAX_NODES, "arrays")
        name = re.sub(r"[{}]", "", path)
        if cell := _CELL_OF_LAYERS.fullmatch(path):
            role = "weight" if cell["weight"] else "bias"
            if int(cell[2]) != in_cells[role]:
                raise IVTheoryError(f"its {show(name)} is not in the one cell array of each {role}")
            in_cells[role] += 1
            # Keras kernels pass through some converters as 1 x 1 convolutions.
            is_padded = value.ndim == 4 and value.shape[:2] == (1, 1)
            arrays[f"{cell[2]}.{role}"] = value[0, 0] if is_padded else value
        elif _NAMES_ACTIVATIONS.search(name) and not role_of(name):
            activations += _activations(name, value)
        elif role_of(name):
            arrays[name] = value
        elif _OF_ANOTHER_LAYER.search(name) and value.size > 1 and value.dtype.kind != "U":
            raise unexplained(name, "is named as part of a layer, but not as a weight or a bias")
        else:
            unused[path.partition(".{")[0]] = None
    if not arrays:
        raise IVTheoryError(
            "it is a MATLAB file with no cell array named W or weights, and no arrays named as "
            f"layers are, such as W1 or fc1_weight. {_EXPORT}"
        )
    if all(in_cells.values()) and in_cells["weight"] != in_cells["bias"]:
        raise IVTheoryError(f"it has {in_cells['weight']} weights, but {in_cells['bias']} biases")
    notices = [f"These variables are not used: {', '.join(map(show, unused))}."] * bool(unused)
    return StateDict(arrays, may_omit_biases=True, activations=activations, notices=notices)


def _variables(content: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    try:
        with warnings.catch_warnings(action="error"):
            # MATLAB stores doubles that are small whole numbers as bytes.
            found = loadmat(io.BytesIO(content), mat_dtype=True)  # type: ignore[arg-type, unused-ignore]
    except NotImplementedError:
        raise IVTheoryError("it is a MATLAB 7.3 file; save it again with -v7") from None
    except Exception as error:
        raise IVTheoryError(
            f"it is not a valid MATLAB file: {show(str(error))}. {_EXPORT}"
        ) from error
    return {name: value for name, value in found.items() if not name.startswith("__")}


def _leaves(members: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Array]]:
    """The plain arrays inside structs and cells, with paths such as "net.W.{0}"."""
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    require_at_most(depth, MAX_NESTING, "structs and cells inside one another")
    for name, member in members.items():
        if hasattr(member, "toarray"):
            require_at_most(member.shape[0] * member.shape[1], MAX_WEIGHTS, "weights")
            member = member.astype(np.result_type(member.dtype, np.float64)).toarray()
        value, path = np.asarray(member), prefix + name
        fields = value.dtype.names or ()
        if isinstance(member, MatlabOpaque | MatlabFunction):
            # SciPy files a variable that is an object under "None", and keeps its name inside.
            own_name = bytes(value["s0"][0]).decode("latin-1") if "s0" in fields else ""
            yield (prefix + own_name if own_name else path), np.empty(0, object)
        elif fields and value.size == 1:
            yield from _leaves({key: value.flat[0][key] for key in fields}, path + ".", depth + 1)
        elif (fields or value.dtype == object) and value.size == max(value.shape, default=0):
            cells = {f"{{{index}}}": cell for index, cell in enumerate(value.flat)}
            yield from _leaves(cells, path + ".", depth + 1)
        else:
            yield path, value


def _activations(name: str, value: Array) -> list[PiecewiseLinear]:
    if value.dtype.kind != "U":
        raise IVTheoryError(
            f"its {show(name)} cannot be read as the names of activations; save them as a cell "
            "array of character vectors, with cellstr"
        )
    names = [str(text).strip().lower() for text in value.flat] or ["linear"]
    if unknown := [text for text in names if text not in _ACTIVATIONS]:
        raise IVTheoryError(
            f"its {show(name)} has {show(unknown[0])}, but only {', '.join(_ACTIVATIONS)} are read "
            f"from a MATLAB file. {_EXPORT}"
        )
    return [_ACTIVATIONS[text] for text in names]
