"""MATLAB files with a cell array of weights, and perhaps one of biases, as LipSDP and NNV save."""

import io
import re
import warnings

import numpy as np

from ivtheory._support import Array, IVTheoryError, show

_EXPORT = 'Export the network instead: exportONNXNetwork(net, "model.onnx")'
_ROLES = {"weight": r"w|weights?", "bias": r"b|bias(es)?"}
_LINEAR = ("linear", "purelin", "identity")


def matlab_arrays(content: bytes) -> tuple[dict[str, Array], list[str]]:
    """The layers' arrays, named as in a state dict, and notices."""
    variables = _variables(content)
    cells: dict[str, list[Array]] = {}
    for role, pattern in _ROLES.items():
        for name in [name for name in variables if re.fullmatch(pattern, name, re.IGNORECASE)]:
            value = variables.pop(name)
            if role in cells or value.dtype != object or value.size != max(value.shape):
                raise IVTheoryError(f"its {show(name)} is not the one cell array of each {role}")
            cells[role] = [_full(cell) for cell in value.flat]
    if "weight" not in cells:
        raise IVTheoryError(f"it is a MATLAB file with no cell array named W or weights. {_EXPORT}")
    for name in [name for name in variables if re.match(r"(?i)act", name)]:
        _require_relu(name, variables.pop(name), len(cells["weight"]))
    notices = []
    if "bias" not in cells:
        notices.append(
            "The file holds no biases, so they are taken to be 0. Global upper bounds hold "
            "whatever they are, but values, slopes, local bounds and I depend on them."
        )
    elif len(cells["bias"]) != len(cells["weight"]):
        raise IVTheoryError(
            f"it has {len(cells['weight'])} weights, but {len(cells['bias'])} biases"
        )
    if variables:
        notices.append(f"These variables are not used: {', '.join(map(show, variables))}.")
    arrays = {f"{i}.{role}": array for role in cells for i, array in enumerate(cells[role])}
    return arrays, notices


def _variables(content: bytes) -> dict[str, Array]:
    from scipy.io import loadmat

    try:
        with warnings.catch_warnings(action="error"):
            variables = loadmat(io.BytesIO(content))  # type: ignore[arg-type, unused-ignore]
    except NotImplementedError:
        raise IVTheoryError("it is a MATLAB 7.3 file; save it again with -v7") from None
    except Exception as error:
        raise IVTheoryError(
            f"it is not a valid MATLAB file: {show(str(error))}. {_EXPORT}"
        ) from error
    return {name: _full(value) for name, value in variables.items() if not name.startswith("__")}


def _full(value: object) -> Array:
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _require_relu(name: str, value: Array, depth: int) -> None:
    found = ["".join(map(str, np.ravel(cell))).strip().lower() for cell in value.flat]
    is_plain = set(found[:-1]) <= {"relu", "poslin"} and len(found) == depth
    if not (is_plain and found[-1] in _LINEAR):
        raise IVTheoryError(
            f"its {show(name)} is {show(found)}, but only ReLU layers and then a linear one are "
            f"read from a MATLAB file. {_EXPORT}"
        )
