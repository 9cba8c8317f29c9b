"""Nodes as JSON values, with no rounding. docs/formats.md describes the format."""

import base64
import math
from fractions import Fraction
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, require_integer, show
from ivtheory.algebra import RELU, PiecewiseLinear, exact_text
from ivtheory.linalg import Axis, Convolution, LinearMap, Matrix, RationalArray
from ivtheory.networks._nodes import Activation, Affine, Input, Maximum, Node, Pool, Sort

_MOST_LISTED_FLOATS = 256
_MOST_AXES = 30
_PACKED_TYPES = {"float32": "<f4", "float64": "<f8"}


def node_to_json(node: Node) -> dict[str, Any]:
    if isinstance(node, Input):
        return {"kind": "input", "size": int(node.size)}
    parents = [int(parent) for parent in node.parents]
    if isinstance(node, Affine):
        weights = [_write_matrix(weight) for weight in node.weights]
        bias = _write_array(node.bias)
        return {"kind": "affine", "parents": parents, "weights": weights, "bias": bias}
    if isinstance(node, Activation):
        functions = [_write_function(function) for function in node.functions]
        return {"kind": "activation", "parents": parents, "functions": functions}
    if isinstance(node, Pool):
        members, starts = node.members.tolist(), node.starts.tolist()
        return {"kind": "pool", "parents": parents, "members": members, "starts": starts}
    if isinstance(node, Sort):
        return {"kind": "sort", "parents": parents, "groups": node.groups.tolist()}
    return {"kind": "maximum", "parents": parents}


def _write_matrix(matrix: LinearMap) -> object:
    if isinstance(matrix, Convolution):
        filters, depth = matrix.coefficients.shape[:2]
        return {
            "kernel": _write_array(matrix.coefficients.reshape(filters * depth, -1)),
            "filters": filters,
            "groups": int(matrix.groups),
            "axes": [dict(zip(Axis._fields, map(int, axis), strict=True)) for axis in matrix.axes],
            "transposed": matrix.is_transposed,
        }
    if matrix.is_full:
        return _write_array(matrix.to_array())
    rows, columns, values = matrix.triplets()
    return {
        "shape": [int(length) for length in matrix.shape],
        "rows": rows.tolist(),
        "columns": columns.tolist(),
        "values": _write_array(values),
    }


def _write_array(array: RationalArray) -> object:
    if not array.is_float or array.floats.size <= _MOST_LISTED_FLOATS:
        return np.asarray(np.frompyfunc(_write_number, 1, 1)(array.fractions())).tolist()
    with np.errstate(over="ignore"):
        kind = "float32" if (array.floats.astype(np.float32) == array.floats).all() else "float64"
    packed = base64.b64encode(array.floats.astype(_PACKED_TYPES[kind]).tobytes()).decode()
    return {"shape": list(array.shape), "type": kind, "base64": packed}


def _write_number(value: Fraction) -> int | str:
    """Only integers that every JSON reader keeps exact go unquoted."""
    is_small_integer = value.denominator == 1 and abs(value.numerator) <= 2**53
    return int(value) if is_small_integer else exact_text(value)


def _write_function(function: PiecewiseLinear) -> object:
    if function == RELU:
        return "relu"
    knots = function.knots or (Fraction(0),)
    return {
        "points": [[_write_number(t), _write_number(function(t))] for t in knots],
        "left_slope": _write_number(function.slopes[0]),
        "right_slope": _write_number(function.slopes[-1]),
    }


def node_from_json(value: object, name: str) -> Node:
    kind = value.get("kind") if isinstance(value, dict) else None
    if kind == "input":
        size = json_members(value, name, {"kind", "size"})["size"]
        return Input(require_integer(size, f"{name}.size", least=1))
    if kind == "maximum":
        return Maximum(_integers(json_members(value, name, {"kind", "parents"}), "parents", name))
    if kind == "affine":
        members = json_members(value, name, {"kind", "parents", "weights", "bias"})
        weights = tuple(
            _read_matrix(weight, f"{name}.weights[{index}]")
            for index, weight in enumerate(json_list(members["weights"], f"{name}.weights"))
        )
        bias = _read_array(members["bias"], f"{name}.bias")
        return Affine(_integers(members, "parents", name), weights, bias)
    if kind == "activation":
        members = json_members(value, name, {"kind", "parents", "functions"})
        parent = _only_parent(members, name, "an activation")
        functions = tuple(
            _read_function(function, f"{name}.functions[{index}]")
            for index, function in enumerate(json_list(members["functions"], f"{name}.functions"))
        )
        return Activation(parent, functions)
    if kind == "pool":
        members = json_members(value, name, {"kind", "parents", "members", "starts"})
        units, starts = (np.array(_integers(members, key, name)) for key in ("members", "starts"))
        return Pool(_only_parent(members, name, "a pool"), units, starts)
    if kind == "sort":
        members = json_members(value, name, {"kind", "parents", "groups"})
        listed = json_list(members["groups"], f"{name}.groups")
        groups = [_integers({"groups": group}, "groups", name) for group in listed]
        if len(set(map(len, groups))) > 1:
            raise IVTheoryError(f"{name}.groups must all have one length")
        return Sort(_only_parent(members, name, "a sort"), np.array(groups))
    raise IVTheoryError(
        f'{name} has "kind": {show(kind)}, but it must be input, affine, activation, maximum, '
        "pool or sort"
    )


def _only_parent(members: dict[str, Any], name: str, kind: str) -> int:
    parents = _integers(members, "parents", name)
    if len(parents) != 1:
        raise IVTheoryError(f"{name} has {len(parents)} parents, but {kind} has one")
    return parents[0]


def _read_convolution(value: object, name: str) -> Convolution:
    members = json_members(value, name, {"kernel", "filters", "groups", "axes", "transposed"})
    axes = []
    for axis in json_list(members["axes"], f"{name}.axes"):
        fields = json_members(axis, f"an axis of {name}", set(Axis._fields))
        axes.append(Axis(*_integers({"axes": [fields[key] for key in Axis._fields]}, "axes", name)))
    filters, groups = (
        require_integer(members[key], f"{name}.{key}", least=1) for key in ("filters", "groups")
    )
    kernel, taps = _read_array(members["kernel"], f"{name}.kernel"), [axis.kernel for axis in axes]
    if kernel.shape[1:] != (math.prod(taps),) or len(kernel) % filters or len(taps) > _MOST_AXES:
        raise IVTheoryError(f"{name}.kernel has shape {kernel.shape}, which does not suit its axes")
    if not isinstance(members["transposed"], bool):
        raise IVTheoryError(f"{name}.transposed must be true or false")
    kernel = kernel.reshape(filters, -1, *taps)
    return Convolution(kernel, axes, groups, transposed=members["transposed"])


def _read_matrix(value: object, name: str) -> LinearMap:
    if isinstance(value, dict) and "kernel" in value:
        return _read_convolution(value, name)
    if not isinstance(value, dict) or "base64" in value:
        return Matrix.of(_read_array(value, name), name)
    members = json_members(value, name, {"shape", "rows", "columns", "values"})
    shape = _integers(members, "shape", name)
    if len(shape) != 2:
        raise IVTheoryError(f"{name}.shape is {show(list(shape))}, but must be [out, in]")
    rows, columns = _integers(members, "rows", name), _integers(members, "columns", name)
    values = _read_array(members["values"], f"{name}.values")
    try:
        return Matrix.from_triplets((shape[0], shape[1]), rows, columns, values)
    except IVTheoryError as error:
        raise IVTheoryError(f"{name}: {error}") from None


def _read_array(value: object, name: str) -> RationalArray:
    if not isinstance(value, dict):
        innermost, depth = json_list(value, name), 1
        while innermost and isinstance(innermost[0], list):
            innermost, depth = innermost[0], depth + 1
        if depth > 2:
            raise IVTheoryError(f"{name} is nested {depth} lists deep, but a matrix has two levels")
        return RationalArray.of(value, name)
    members = json_members(value, name, {"shape", "type", "base64"})
    shape, kind = _integers(members, "shape", name), members["type"]
    if not isinstance(kind, str) or kind not in _PACKED_TYPES:
        raise IVTheoryError(f"{name}.type is {show(kind)}, but must be float32 or float64")
    try:
        floats = np.frombuffer(
            base64.b64decode(members["base64"], validate=True), _PACKED_TYPES[kind]
        )
    except (TypeError, ValueError) as error:
        raise IVTheoryError(f"{name}.base64 does not hold {kind} values: {error}") from None
    if len(shape) not in (1, 2) or floats.size != math.prod(shape):
        raise IVTheoryError(f"{name} has {floats.size:,} values for the shape {show(list(shape))}")
    with np.errstate(invalid="ignore"):
        return RationalArray.of(floats.reshape(shape), name)


def _read_function(value: object, name: str) -> PiecewiseLinear:
    if value == "relu":
        return RELU
    if not isinstance(value, dict):
        raise IVTheoryError(f'{name} is {show(value)}, but must be "relu" or have "points"')
    members = json_members(value, name, {"points"}, {"left_slope", "right_slope"})
    points = [
        json_list(point, f"a point of {name}") for point in json_list(members["points"], name)
    ]
    tails = {key: slope for key, slope in members.items() if key != "points"}
    try:
        return PiecewiseLinear(points, **tails)
    except IVTheoryError as error:
        raise type(error)(f"{name}: {error}") from None


def json_members(
    value: object, name: str, required: set[str], optional: set[str] | None = None
) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise IVTheoryError(f"{name} is {show(value)}, but must be a JSON object")
    if unknown := value.keys() - required - (optional or set()):
        raise IVTheoryError(
            f"{name} has the unknown key {show(min(unknown))}; its keys are "
            + ", ".join(sorted(required | (optional or set())))
        )
    if missing := required - value.keys():
        raise IVTheoryError(f'{name} lacks "{min(missing)}"')
    return value


def json_list(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise IVTheoryError(f"{name} is {show(value)}, but must be a list")
    return value


def _integers(members: dict[str, Any], key: str, name: str) -> tuple[int, ...]:
    values = json_list(members[key], f"{name}.{key}")
    for value in values:
        if type(value) is not int or not 0 <= value < 2**31:
            raise IVTheoryError(
                f"{name}.{key} holds {show(value)}, but must hold integers from 0 to 2^31 - 1"
            )
    return tuple(values)
