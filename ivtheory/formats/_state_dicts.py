"""Dense chains from named arrays, and from what the user says that those leave open."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ivtheory._support import Array, IVTheoryError, require_choice, show
from ivtheory.algebra import IDENTITY, PiecewiseLinear, brief
from ivtheory.formats._layers import Layer, chained, layers_of, role_of, with_biases
from ivtheory.formats._limits import MAX_NODES
from ivtheory.linalg import MAX_WEIGHTS, RationalArray, require_at_most
from ivtheory.networks import Activation, Network, chain_network, parse_activation, sorting_chain

_MAXMIN = re.compile(r"\s*max[-_ ]?min(?:\s*[:=(](?P<layout>[^)]*)\)?)?\s*", re.IGNORECASE)
_LAYOUTS = ("descending", "ascending", "neighbours", "halves")
_NO_ACTIVATION = (
    "it does not say which activation lies between its layers. Name that, as in --activation relu "
    '(in Python, activation="relu"), which earlier releases assumed'
)
_NO_BIASES = (
    "it holds no biases. Name the file that has them, as in --biases biases.mat, or say --biases "
    'zero (in Python, biases="zero"), which earlier releases assumed'
)

_Builder = Callable[..., Network]


@dataclass(frozen=True)
class StateDict:
    arrays: Mapping[str, Array]
    is_ordered: bool = True
    """Whether the arrays are in the order in which they were saved."""
    may_omit_biases: bool = False
    """Whether a net that has biases may be saved without them, as LipSDP's files are."""
    activations: Sequence[PiecewiseLinear] = ()
    """Those that the file names: one for each layer, one for each hidden layer, or one for all."""
    notices: Sequence[str] = ()


def network_from_arrays(
    saved: StateDict, activation: object, biases: StateDict | str | None
) -> Network:
    """`biases` is a second file's content, or "zero"."""
    build, notices = (None, []) if activation is None else _chosen(activation)
    require_at_most(len(saved.arrays), MAX_NODES, "arrays")
    require_at_most(sum(array.size for array in saved.arrays.values()), MAX_WEIGHTS, "weights")
    found = _completed(layers_of(saved.arrays), biases)
    layers, rows_are_outputs = chained(found, saved.is_ordered)
    weights = [
        RationalArray.of(x.weight if rows_are_outputs else x.weight.T.copy(), show(x.key))
        for x in layers
    ]
    offsets = [
        None if x.bias is None else RationalArray.of(x.bias, f"the bias of {show(x.key)}")
        for x in layers
    ]
    is_bare = saved.may_omit_biases and biases is None and all(x is None for x in offsets)
    is_unnamed = len(layers) > 1 and build is None and not saved.activations
    if gaps := [_NO_ACTIVATION] * is_unnamed + [_NO_BIASES] * is_bare:
        raise IVTheoryError(". Also, ".join(gaps))
    if saved.activations:
        net = _as_named(weights, offsets, saved.activations, activation)
    else:
        net = (build or Network.from_weights)(weights, offsets)
    keys = [show(layer.key) for layer in layers]
    order = ", ".join(keys if len(keys) <= 8 else [*keys[:4], "...", *keys[-3:]])
    layout = "(out, in), as in PyTorch" if rows_are_outputs else "(in, out), as in Keras"
    notices = notices if len(layers) > 1 else []
    notices.append(f"The arrays are read as a plain chain of dense layers, each {layout}: {order}.")
    others = biases.notices if isinstance(biases, StateDict) else ()
    return replace(net, notices=(*notices, *saved.notices, *others))


def _completed(layers: list[Layer], biases: StateDict | str | None) -> list[Layer]:
    if biases is not None and any(layer.bias is not None for layer in layers):
        raise IVTheoryError("it holds its own biases; --biases is for a file that has none")
    if not isinstance(biases, StateDict):
        return layers
    for key in biases.arrays:
        if (role := role_of(key)) and role[1]:
            raise IVTheoryError(f"the file of its biases holds the weight {show(key)}")
    return with_biases(layers, biases.arrays)


def _as_named(
    weights: list[RationalArray],
    biases: list[RationalArray | None],
    named: Sequence[PiecewiseLinear],
    choice: object,
) -> Network:
    """The chain with the file's own activations. A last one is followed by an identity layer."""
    depth = len(weights)
    if len(named) not in (1, depth - 1, depth):
        raise IVTheoryError(f"it names {len(named)} activations for {depth} layers")
    hidden = [*named] * (depth - 1) if len(named) == 1 else [*named[: depth - 1]]
    if choice is not None and set(hidden) - {parse_activation(choice)}:
        raise IVTheoryError(f"it holds its own activations, which are not {show(choice)}")
    if len(named) == depth and named[-1] != IDENTITY:
        width = len(weights[-1])
        require_at_most(width**2, MAX_WEIGHTS, "weights")
        weights, biases = [*weights, RationalArray(np.eye(width))], [*biases, None]
        hidden.append(named[-1])
    nodes = list(Network.from_weights(weights, biases).nodes)
    nodes[2::2] = [Activation(2 * i + 1, (function,)) for i, function in enumerate(hidden)]
    return Network(tuple(nodes))


def _chosen(choice: object) -> tuple[_Builder, list[str]]:
    """What builds the chain from its weights and biases, and a notice that spells it out."""
    if isinstance(choice, str) and (match := _MAXMIN.fullmatch(choice)):
        return _maxmin(re.findall(r"\w+", (match["layout"] or "").lower()))
    function = parse_activation(choice)
    described = choice.strip() if isinstance(choice, str) else repr(choice)
    if isinstance(function, PiecewiseLinear) and re.fullmatch(r"(?i)leaky[-_ relu]*", described):
        described = f"leaky ReLU of slope {brief(function.slopes[0])}"
    notice = f"The activation between layers is {described}, as given."
    return partial(chain_network, activation=function), [notice]


def _maxmin(words: list[str]) -> tuple[_Builder, list[str]]:
    layout = {require_choice(word, "the layout of maxmin", _LAYOUTS) for word in words}
    for rivals in _LAYOUTS[:2], _LAYOUTS[2:]:
        if layout >= set(rivals):
            raise IVTheoryError(f"the layout of maxmin cannot be both {' and '.join(rivals)}")
    halves, ascending = "halves" in layout, "ascending" in layout
    pairs = "unit i of one half with unit i of the other" if halves else "neighbouring pairs"
    notice = (
        f"The activation between layers is maxmin, which sorts {pairs}, "
        f"{'smaller' if ascending else 'larger'} first."
    )
    if not layout:
        notice += " Other layouts are maxmin:ascending, maxmin:halves and maxmin:halves,ascending."
    return partial(sorting_chain, halves=halves, ascending=ascending), [notice]
