"""Dense chains from named arrays. The file gives no order, orientation or activation."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise, permutations, takewhile
from typing import NamedTuple

from ivtheory._support import Array, IVTheoryError, require_choice, show
from ivtheory.algebra import brief
from ivtheory.formats._limits import MAX_NODES
from ivtheory.linalg import MAX_WEIGHTS, RationalArray, require_at_most
from ivtheory.networks import Network, chain_network, parse_activation, sorting_chain

_MAXMIN = re.compile(r"\s*max[-_ ]?min(?:\s*[:=(](?P<layout>[^)]*)\)?)?\s*", re.IGNORECASE)
_LAYOUTS = ("descending", "ascending", "neighbours", "halves")
_ROLE = re.compile(
    r"(?P<layer>.*?)(?<![a-z])(?P<role>weights?|kernels?|coefs?|w|bias(?:es)?|intercepts?|b)"
    r"(?P<number>[_./]*[0-9]*)(?::0)?",
    re.IGNORECASE | re.DOTALL,
)
_MOST_UNORDERED_GROUPS = 6


class _Layer(NamedTuple):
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


def network_from_arrays(
    arrays: Mapping[str, Array], activation: object, *, is_ordered: bool
) -> Network:
    """`is_ordered` says that the arrays are in the order in which they were saved."""
    build, assumption = _activation(activation)
    require_at_most(len(arrays), MAX_NODES, "arrays")
    require_at_most(sum(array.size for array in arrays.values()), MAX_WEIGHTS, "weights")
    layers, rows_are_outputs = _chain(_layers(arrays), is_ordered)
    weights = [
        RationalArray.of(
            layer.weight if rows_are_outputs else layer.weight.T.copy(), show(layer.key)
        )
        for layer in layers
    ]
    biases = [
        None
        if layer.bias is None
        else RationalArray.of(layer.bias, f"the bias of {show(layer.key)}")
        for layer in layers
    ]
    net = build(weights, biases)
    keys = [show(layer.key) for layer in layers]
    order = ", ".join(keys if len(keys) <= 8 else [*keys[:4], "...", *keys[-3:]])
    layout = "(out, in), as in PyTorch" if rows_are_outputs else "(in, out), as in Keras"
    notices = [f"The arrays are read as a plain chain of dense layers, each {layout}: {order}."]
    return Network(net.nodes, notices=(assumption, *notices)[len(layers) == 1 :])


def _activation(choice: object) -> tuple[Callable[..., Network], str]:
    """What builds the chain from its weights and biases, and a notice."""
    if choice is None:
        return Network.from_weights, (
            "The file does not hold the activation: ReLU is assumed between layers. Choose another "
            "with --activation (activation= in Python)."
        )
    if isinstance(choice, str) and (match := _MAXMIN.fullmatch(choice)):
        return _maxmin(re.findall(r"\w+", (match["layout"] or "").lower()))
    function = parse_activation(choice)
    if isinstance(choice, str) and "leaky" in choice.lower() and not isinstance(function, str):
        described = f"taken to be leaky ReLU of slope {brief(function.slopes[0])}"
    else:
        described = (
            f"{choice.strip().lower() if isinstance(choice, str) else repr(choice)}, as given"
        )
    notice = f"The activation between layers is {described}."
    return partial(chain_network, activation=function), notice


def _maxmin(words: list[str]) -> tuple[Callable[..., Network], str]:
    layout = {require_choice(word, "the layout of maxmin", _LAYOUTS) for word in words}
    for rivals in _LAYOUTS[:2], _LAYOUTS[2:]:
        if layout >= set(rivals):
            raise IVTheoryError(f"the layout of maxmin cannot be both {' and '.join(rivals)}")
    halves, ascending = "halves" in layout, "ascending" in layout
    pairs = "unit i of one half with unit i of the other" if halves else "neighbouring pairs"
    notice = (
        f"The activation between layers is maxmin, which is taken to sort {pairs}, "
        f"{'smaller' if ascending else 'larger'} first."
    )
    if not layout:
        notice += " Other layouts are maxmin:ascending, maxmin:halves and maxmin:halves,ascending."
    return partial(sorting_chain, halves=halves, ascending=ascending), notice


def _layers(arrays: Mapping[str, Array]) -> list[_Layer]:
    if not arrays:
        raise IVTheoryError("it holds no arrays")
    for key, array in arrays.items():
        if not array.dtype.name.startswith(("float", "bfloat", "int")) or not array.size:
            raise _unexplained(key, f"holds {array.size} values of type {array.dtype}")
    if all(re.fullmatch(r"(?:arr_)?[0-9]{1,9}", key) for key in arrays):
        return _listed_layers(arrays)
    found: dict[tuple[str, bool], tuple[str, str]] = {}
    for key in arrays:
        match = _ROLE.fullmatch(key) if len(key) <= 1000 else None
        if match is None:
            raise _unexplained(key, "is neither a weight nor a bias")
        role = match["role"].lower()
        place = match["layer"] + match["number"], role[0] not in "bi"
        if place in found:
            raise _unexplained(key, f"has the same place as {show(found[place][0])}")
        found[place] = key, role
    layers = []
    for (name, is_weight), (key, role) in found.items():
        if is_weight:
            bias = found.get((name, False))
            layout = None if role == "w" else role.startswith("weight")
            layers.append(_layer(arrays, key, bias and bias[0], layout))
        elif (name, True) not in found:
            raise _unexplained(key, "is a bias with no weight")
    return layers


def _listed_layers(arrays: Mapping[str, Array]) -> list[_Layer]:
    """The arrays of numpy.savez(path, *weights): each matrix, then its bias if it has one."""
    keys, layers = sorted(arrays, key=_natural), []
    while keys:
        key = keys.pop(0)
        bias = keys.pop(0) if keys and arrays[keys[0]].ndim == 1 else None
        layers.append(_layer(arrays, key, bias, None))
    return layers


def _layer(arrays: Mapping[str, Array], key: str, bias: str | None, layout: bool | None) -> _Layer:
    if arrays[key].ndim != 2:
        raise _unexplained(key, f"has shape {arrays[key].shape}, which is not a matrix")
    if bias is None:
        return _Layer(key, arrays[key], None, layout)
    if arrays[bias].size != max(arrays[bias].shape, default=1):
        raise _unexplained(bias, f"has shape {arrays[bias].shape}, which is not a vector")
    return _Layer(key, arrays[key], arrays[bias].ravel(), layout)


def _unexplained(key: str, reason: str) -> IVTheoryError:
    return IVTheoryError(
        f"its array {show(key)} {reason}, so this is not a chain of dense layers; export the model "
        "to ONNX, which records the layers"
    )


def _chain(layers: list[_Layer], is_ordered: bool) -> tuple[Sequence[_Layer], bool]:
    """The one order and orientation in which the shapes fit."""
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


def _orders(layers: list[_Layer]) -> list[list[_Layer]]:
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


def _by_turns(order: list[_Layer], number: int) -> list[_Layer]:
    def turn(layer: _Layer) -> list[str | int]:
        return _natural(layer.key)[number : number + 1]

    runs = groupby(order, key=lambda layer: bool(turn(layer)))
    return [layer for _, run in runs for layer in sorted(run, key=turn)]


def _is_numbered(ranked: Sequence[_Layer]) -> bool:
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


def _misfit(layers: Sequence[_Layer], rows_are_outputs: bool) -> str | None:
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
