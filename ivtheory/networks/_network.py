"""A network as a graph of affine maps, activations, maxima and sorts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ivtheory._support import IVTheoryError, require_integer, show
from ivtheory.algebra import RELU, Extended, Floats, PiecewiseLinear, require_function
from ivtheory.linalg import Indices, Matrix, Objects, RationalArray
from ivtheory.networks._forward import exact_outputs, float_outputs
from ivtheory.networks._groups import regrouped
from ivtheory.networks._nodes import Activation, Affine, Input, Node, Pool, Sort
from ivtheory.networks._source import source_of
from ivtheory.networks._walk import maps_of

if TYPE_CHECKING:
    import networkx

_MOST_PRINTED_NUMBERS = 20_000

Limits: TypeAlias = tuple[tuple[Extended, ...], tuple[Extended, ...]]


@dataclass(frozen=True, repr=False)
class Network:
    """An immutable piecewise-linear function of a vector, with exact rational weights.

    Node 0 is the input, each node reads earlier ones, and the last is the output. Maxima that spell
    out a sort or a pool become that one node, so `nodes` may be fewer than were given.

    Equality ignores the rest. `notices` says what loading rounded or left off. `classes` names each
    label, and `divisor` is what the data's inputs were divided by. `limits` holds the least and
    the greatest value of each input, and `input_shape` is one sample's shape before it is
    flattened, where the model's file states them.
    """

    nodes: tuple[Node, ...]
    notices: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    classes: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    divisor: Fraction | None = field(default=None, compare=False, kw_only=True)
    limits: Limits | None = field(default=None, compare=False, kw_only=True)
    input_shape: tuple[int, ...] = field(default=(), compare=False, kw_only=True)
    sizes: tuple[int, ...] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        nodes = tuple(self.nodes)
        sizes = _checked_sizes(nodes)
        while (simpler := regrouped(nodes, sizes[0])) is not None:
            nodes, sizes = simpler, _checked_sizes(simpler)
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "sizes", sizes)
        object.__setattr__(self, "notices", tuple(self.notices))
        object.__setattr__(self, "classes", tuple(self.classes))

    @classmethod
    def from_weights(
        cls,
        weights: Iterable[Any],
        biases: Iterable[Any] | None = None,
        *,
        activation: PiecewiseLinear = RELU,
    ) -> "Network":
        """A chain of layers with the activation between them.

        Each weight is (out, in), dense or SciPy sparse, and each bias is (out,) or None for zero.
        """
        require_function(activation, "activation")
        nodes: list[Node] = []
        for index, (weight, bias) in enumerate(paired_layers(weights, biases)):
            matrix = Matrix.of(weight, f"weights[{index}]")
            height, width = matrix.shape
            offset = RationalArray.of(
                np.zeros(height) if bias is None else bias, f"biases[{index}]"
            )
            if offset.shape != (height,):
                raise IVTheoryError(
                    f"biases[{index}] has shape {offset.shape}, but weights[{index}] has "
                    f"{height} rows, so it must be ({height},)"
                )
            if not nodes:
                nodes.append(Input(width))
                incoming = width
            else:
                nodes.append(Activation(len(nodes) - 1, (activation,)))
            if width != incoming:
                raise IVTheoryError(
                    f"weights[{index}] has shape {matrix.shape}, but the layer before it has "
                    f"{incoming} units; each weight is (out, in)"
                )
            nodes.append(Affine((len(nodes) - 1,), (matrix,), offset))
            incoming = height
        return cls(tuple(nodes))

    @property
    def input_size(self) -> int:
        return self.sizes[0]

    @property
    def output_size(self) -> int:
        return self.sizes[-1]

    def __call__(self, inputs: ArrayLike) -> Floats:
        """The float64 forward pass, (n, in) -> (n, out). Each input is flattened."""
        rows = as_rows(inputs, self.input_size, "inputs")
        return float_outputs(self.nodes, self.sizes, rows.floats)

    def evaluate(self, point: object) -> tuple[Fraction, ...]:
        """The exact outputs at one point."""
        row = as_vector(point, self.input_size, "point").reshape(1, -1)
        return exact_outputs(self.nodes, row).fractions()

    def to_weights(self) -> tuple[list[Objects], list[Objects]]:
        """The weights (out, in) and biases (out,) of a chain, as arrays of Fraction."""
        layers = chain_layers(self)
        if layers is None:
            raise IVTheoryError(
                f"only a chain of layers has a list of weights, not this graph: {describe(self)}"
            )
        weights = [layer.weights[0].fractions() for layer in layers]
        return weights, [layer.bias.fractions().copy() for layer in layers]

    @cached_property
    def _relu_layers(self) -> tuple[Affine, ...] | None:
        is_relu = all(isinstance(node, Activation) and node.is_relu for node in self.nodes[2::2])
        return _alternating_layers(self.nodes) if is_relu else None

    def to_networkx(self, *, units: bool = False) -> "networkx.DiGraph[Any]":
        """The graph of nodes, or with `units=True` of pairs (node, unit) and nonzero weights."""
        from ivtheory.networks._graph import node_graph, unit_graph

        return (unit_graph if units else node_graph)(self.nodes, self.sizes)

    def __repr__(self) -> str:
        return f"<Network: {describe(self)}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """Hypothesis prints a failing example through this, so it gives code to paste."""
        count = sum(self.sizes) + sum(weight.stored_count for weight in maps_of(self.nodes))
        is_short = count <= _MOST_PRINTED_NUMBERS
        printer.text(source_of(self.nodes, chain_layers(self)) if is_short else repr(self))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """Keeps IPython, which also knows `_repr_pretty_`, to the short form."""
        return {"text/plain": repr(self)}


def relu_layers(net: Network) -> tuple[Affine, ...] | None:
    """The affine nodes of a plain chain with ReLU between its layers, or None for another graph."""
    return net._relu_layers


def chain_layers(net: Network) -> tuple[Affine, ...] | None:
    """The affine nodes of a chain with an activation or a sort between its layers, or None."""
    return _alternating_layers(net.nodes)


def _alternating_layers(nodes: Sequence[Node]) -> tuple[Affine, ...] | None:
    layers = tuple(node for node in nodes[1::2] if isinstance(node, Affine))
    is_chain = (
        2 * len(layers) == len(nodes)
        and all(isinstance(node, Activation | Sort) for node in nodes[2::2])
        and all(node.parents == (index,) for index, node in enumerate(nodes[1:]))
    )
    return layers if is_chain else None


def describe(net: Network) -> str:
    """The network's shape in a few words."""
    layers = relu_layers(net)
    if layers is not None:
        widths = "-".join(map(str, [net.input_size, *(len(layer.bias) for layer in layers)]))
        return f"{widths}, {'ReLU' if len(layers) > 1 else 'affine'}"
    kinks = sum(
        size
        for node, size in zip(net.nodes, net.sizes, strict=True)
        if not isinstance(node, Input | Affine)
    )
    return (
        f"{net.input_size:,} in, {net.output_size:,} out, {len(net.nodes):,} nodes, "
        f"{kinks:,} nonlinear units"
    )


def require_network(value: object) -> Network:
    if not isinstance(value, Network):
        raise IVTheoryError(
            f"net is {show(value)}, but must be a Network, from load_network or "
            "Network.from_weights"
        )
    return value


def as_vector(values: object, size: int, name: str) -> RationalArray:
    """One input of a network, flattened."""
    array = RationalArray.of(values, name)
    if array.floats.size != size:
        raise IVTheoryError(
            f"{name} has {array.floats.size:,} entries, but the network has {size:,} inputs"
        )
    return array.reshape(size)


def as_rows(values: object, size: int, name: str) -> RationalArray:
    """A batch of inputs as (n, size), for use within one call: it may share the caller's memory."""
    array = RationalArray.of(values, name, copy=False)
    if not array.shape or math.prod(array.shape[1:]) != size:
        raise IVTheoryError(
            f"{name} has shape {array.shape}, but the network has {size:,} inputs, so it must be "
            f"(n, {size}), with a row for each"
        )
    return array.reshape(len(array), size)


def paired_layers(weights: Iterable[Any], biases: Iterable[Any] | None) -> list[tuple[Any, Any]]:
    if not isinstance(weights, Iterable) or not isinstance(biases, Iterable | None):
        raise IVTheoryError("weights and biases must be lists, with an entry for each layer")
    matrices = list(weights)
    offsets = [None] * len(matrices) if biases is None else list(biases)
    if not matrices:
        raise IVTheoryError("weights is empty, but a network needs at least one layer")
    if len(matrices) != len(offsets):
        raise IVTheoryError(
            f"there are {len(matrices)} weights and {len(offsets)} biases; each layer needs both"
        )
    return list(zip(matrices, offsets, strict=True))


def _checked_sizes(nodes: Sequence[Node]) -> tuple[int, ...]:
    if not nodes or not isinstance(nodes[0], Input):
        raise IVTheoryError("node 0 of a network must be its input")
    sizes = [require_integer(nodes[0].size, "the input size", least=1)]
    for index, node in enumerate(nodes[1:], start=1):
        if not isinstance(node, Node) or isinstance(node, Input):
            raise IVTheoryError(
                f"node {index} must be an affine map, an activation, a maximum, a pool or a sort"
            )
        if not node.parents or not all(0 <= parent < index for parent in node.parents):
            raise IVTheoryError(
                f"node {index} has parents {show(node.parents)}, but must read earlier nodes"
            )
        sizes.append(_checked_size(node, index, [sizes[parent] for parent in node.parents]))
    return tuple(sizes)


def _checked_size(node: Node, index: int, incoming: list[int]) -> int:
    if isinstance(node, Affine):
        if len(node.bias.shape) != 1 or not len(node.bias):
            raise IVTheoryError(f"node {index} has a bias of shape {node.bias.shape}, not (out,)")
        shapes = [weight.shape for weight in node.weights]
        needed = [(len(node.bias), size) for size in incoming]
        if shapes != needed:
            raise IVTheoryError(
                f"node {index} has weights of shapes {show(shapes)}, but its bias and parents "
                f"need {show(needed)}"
            )
        return len(node.bias)
    if isinstance(node, Activation) and len(node.functions) not in (1, incoming[0]):
        raise IVTheoryError(
            f"node {index} has {len(node.functions)} activations for {incoming[0]} units"
        )
    if isinstance(node, Pool):
        _check_units(node.members, 1, index, incoming[0])
        ends = node.starts.ndim == 1 and [*node.starts[:1], *node.starts[-1:]]
        if ends != [0, len(node.members)] or node.lengths.min() < 1:
            raise IVTheoryError(f"node {index} needs starts that rise from 0 to its members' count")
        return len(node.lengths)
    if isinstance(node, Sort):
        _check_units(node.groups, 2, index, incoming[0])
        if len(np.unique(node.groups)) < node.groups.size:
            raise IVTheoryError(f"node {index} sorts a unit twice; its groups must be separate")
    if len(set(incoming)) > 1:
        raise IVTheoryError(f"node {index} is a maximum of unequal sizes {show(incoming)}")
    return incoming[0]


def _check_units(units: Indices, rank: int, index: int, size: int) -> None:
    if units.ndim != rank or not units.size or not 0 <= units.min() <= units.max() < size:
        raise IVTheoryError(f"node {index} needs groups of its parent's units, 0 to {size - 1}")
