"""Named arrays as dense layers, in the one order and orientation that names and shapes allow."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise, permutations, takewhile
from typing import NamedTuple

from ivtheory._support import Array, IVTheoryError, show

_ROLE = re.compile(
    r"(?P<layer>.*?)(?<![a-z])(?P<role>weights?|kernels?|coefs?|w|bias(?:es)?|intercepts?|b)"
    r"(?P<number>[_./]*[0-9]*)(?::0)?",
    re.IGNORECASE | re.DOTALL,
)
_MOST_UNORDERED_GROUPS = 6


class Layer(NamedTuple):
    key: str
    """The weight's."""
    weight: Array
    bias: Array | None
    rows_are_outputs: bool | None
    """As the key's spelling suggests."""

    def ends(self, rows_are_outputs: bool) -> tuple[int, int]:
        """The numbers of inputs and outputs."""
        rows, columns = self.weight.shape
        return (columns, rows) if rows_are_outputs else (rows, columns)


def role_of(key: str) -> tuple[str, bool] | None:
    """The name of the array's layer and whether it is the weight, if the key shows them."""
    match = _ROLE.fullmatch(key) if len(key) <= 1000 else None
    if match is None:
        return None
    return match["layer"] + match["number"], match["role"][0].lower() not in "bi"


def with_biases(layers: Sequence[Layer], biases: Mapping[str, Array]) -> list[Layer]:
    """The layers with a bias each from a second file, matched by name, or else by number."""
    if len(biases) != len(layers):
        raise IVTheoryError(f"it has {len(layers)} weights, but there are {len(biases)} biases")
    places = {(role_of(key) or (key, False)): key for key in biases}
    keys = [places.get(((role_of(layer.key) or ("",))[0], False), "") for layer in layers]
    if not all(keys):
        layers, keys = sorted(layers, key=lambda x: _natural(x.key)), sorted(biases, key=_natural)
        pairs = (*pairwise(keys), *pairwise(layer.key for layer in layers))
        if not all(_differ_by_number(*pair) for pair in pairs):
            raise IVTheoryError(
                f"neither names nor numbers show which layer has each of the biases {show(keys)}"
            )
    _require_numbers(biases)
    return [x._replace(bias=_vector(biases, key)) for x, key in zip(layers, keys, strict=True)]


def _require_numbers(arrays: Mapping[str, Array]) -> None:
    for key, array in arrays.items():
        if not array.dtype.name.startswith(("float", "bfloat", "int")) or not array.size:
            raise unexplained(key, f"holds {array.size} values of type {array.dtype}")


def layers_of(arrays: Mapping[str, Array]) -> list[Layer]:
    if not arrays:
        raise IVTheoryError("it holds no arrays")
    _require_numbers(arrays)
    if all(re.fullmatch(r"(?:arr_)?[0-9]{1,9}", key) for key in arrays):
        return _listed_layers(arrays)
    found: dict[tuple[str, bool], str] = {}
    for key in arrays:
        if (place := role_of(key)) is None:
            raise unexplained(key, "is neither a weight nor a bias")
        if place in found:
            raise unexplained(key, f"has the same place as {show(found[place])}")
        found[place] = key
    layers = []
    for (name, is_weight), key in found.items():
        if is_weight:
            role = _ROLE.fullmatch(key)["role"].lower()  # type: ignore[index]
            layout = None if role == "w" else role.startswith("weight")
            layers.append(_layer(arrays, key, found.get((name, False)), layout))
        elif (name, True) not in found:
            raise unexplained(key, "is a bias with no weight")
    return layers


def _listed_layers(arrays: Mapping[str, Array]) -> list[Layer]:
    """The arrays of numpy.savez(path, *weights): each matrix, then its bias if it has one."""
    keys, layers = sorted(arrays, key=_natural), []
    while keys:
        key = keys.pop(0)
        bias = keys.pop(0) if keys and arrays[keys[0]].ndim == 1 else None
        layers.append(_layer(arrays, key, bias, None))
    return layers


def _layer(arrays: Mapping[str, Array], key: str, bias: str | None, layout: bool | None) -> Layer:
    if arrays[key].ndim != 2:
        raise unexplained(key, f"has shape {arrays[key].shape}, which is not a matrix")
    return Layer(key, arrays[key], None if bias is None else _vector(arrays, bias), layout)


def _vector(arrays: Mapping[str, Array], key: str) -> Array:
    if arrays[key].size != max(arrays[key].shape, default=1):
        raise unexplained(key, f"has shape {arrays[key].shape}, which is not a vector")
    return arrays[key].ravel()


def unexplained(key: str, reason: str) -> IVTheoryError:
    return IVTheoryError(
        f"its array {show(key)} {reason}, so this is not a chain of dense layers; export the model "
        "to ONNX, which records the layers"
    )


def chained(layers: list[Layer], is_ordered: bool) -> tuple[Sequence[Layer], bool]:
    """The one order in which the shapes fit, and whether rows are outputs.

    `is_ordered` says that the layers are in the order in which they were saved.
    """
    hints = {layer.rows_are_outputs for layer in layers}
    hint = hints.pop() if len(hints) == 1 else None
    orders, keys = _orders(layers), [layer.key for layer in layers]
    # Keys in alphabetical order may have been sorted on their way, so show nothing.
    is_ordered = is_ordered and keys != sorted(keys)
    for layouts in [[True, False]] if hint is None else [[hint], [not hint]]:
        fits = [(order, x) for order in orders for x in layouts if not _misfit(order, x)]
        if is_ordered and len(orders) != 1:
            fits = [(layers, x) for x in layouts if not _misfit(layers, x)] or fits
        if len(fits) == 1:
            return fits[0]
        if len({layout for _, layout in fits}) > 1:
            raise IVTheoryError(
                "its shapes fit both as (out, in) and as (in, out); name the matrices 0.weight, "
                "1.weight... for the first, or 0.kernel, 1.kernel... for the second"
            )
        if fits:
            break
    else:
        if orders:
            raise IVTheoryError(f"its layers do not chain: {_misfit(orders[0], hint is not False)}")
    raise IVTheoryError(
        f"neither the names nor the shapes settle the order of {show(keys)}; "
        "number the layers, or export the model to ONNX"
    )


def _orders(layers: list[Layer]) -> list[list[Layer]]:
    """The orders that the names allow. Numbers order layers; words do not."""
    ranked = sorted(layers, key=lambda layer: _natural(layer.key))
    if _is_numbered(ranked):
        return [ranked]
    # A group shares its name as far as the first number that can differ: "fc" is not with "fc2".
    names = [_natural(layer.key) for layer in ranked]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False))
    number = len(list(shared)) | 1
    groups = defaultdict(list)
    for layer, name in zip(ranked, names, strict=True):
        groups[(*name[:number], len(name) > number)].append(layer)
    if len(groups) > _MOST_UNORDERED_GROUPS or not all(map(_is_numbered, groups.values())):
        return []
    orders = [[x for group in order for x in group] for order in permutations(groups.values())]
    # Groups may take turns, as in up0, down0, up1, down1.
    orders += [_by_turns(order, number) for order in orders]
    return list({tuple(layer.key for layer in order): order for order in orders}.values())


def _by_turns(order: list[Layer], number: int) -> list[Layer]:
    def turn(layer: Layer) -> list[str | int]:
        return _natural(layer.key)[number : number + 1]

    runs = groupby(order, key=lambda layer: bool(turn(layer)))
    return [layer for _, run in runs for layer in sorted(run, key=turn)]


def _is_numbered(ranked: Sequence[Layer]) -> bool:
    return all(_differ_by_number(first.key, second.key) for first, second in pairwise(ranked))


def _spelled_out(key: str) -> str:
    """Keras calls its first layer "dense", and its second "dense_1"."""
    return re.sub(r"\bdense(?=[./]|$)", "dense_0", key)


def _natural(key: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", _spelled_out(key))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _differ_by_number(first: str, second: str) -> bool:
    pairs = zip(_natural(first), _natural(second), strict=False)
    return next((isinstance(a, int) for a, b in pairs if a != b), False)


def _misfit(layers: Sequence[Layer], rows_are_outputs: bool) -> str | None:
    for layer in layers:
        if layer.bias is not None and len(layer.bias) != layer.ends(rows_are_outputs)[1]:
            shape = layer.weight.shape
            return f"{show(layer.key)} has shape {shape}, but a bias of length {len(layer.bias)}"
    for first, second in pairwise(layers):
        if first.ends(rows_are_outputs)[1] != second.ends(rows_are_outputs)[0]:
            return (
                f"{show(first.key)} has shape {first.weight.shape}, and the next, "
                f"{show(second.key)}, has shape {second.weight.shape}"
            )
    return None
