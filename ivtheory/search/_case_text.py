"""A case as a person reads it."""

from fractions import Fraction
from typing import Any

from ivtheory._support import show
from ivtheory.algebra import PiecewiseLinear, brief
from ivtheory.claims import Case
from ivtheory.networks import (
    Activation,
    Affine,
    Maximum,
    Network,
    Node,
    Pool,
    Sort,
    chain_layers,
    describe,
    product_count,
    relu_layers,
)

_MOST_LISTED_WEIGHTS = 128


def case_text(case: Case) -> str:
    return "\n".join(f"{name} = {_value_text(value)}" for name, value in case.items())


def _value_text(value: object) -> str:
    if isinstance(value, Fraction | float):
        return brief(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value_text, value))}]"
    if isinstance(value, Network):
        return "\n  ".join([describe(value), *_network_lines(value)])
    return repr(value) if isinstance(value, PiecewiseLinear) else show(value)


def _network_lines(net: Network) -> list[str]:
    """A small chain's layers, or a small graph's nodes with what each one reads."""
    maps = [node for node in net.nodes if isinstance(node, Affine)]
    if max(product_count(maps), *net.sizes) > _MOST_LISTED_WEIGHTS:
        return []
    between = {_node_text(node, "x") for node in net.nodes[2::2]}
    if chain_layers(net) is None or len(between) > 1:
        nodes = enumerate(net.nodes[1:], start=1)
        return ["x0 = the input", *(f"x{index} = {_node_text(node)}" for index, node in nodes)]
    lines = [
        f"W{index} = {_numbers(layer.weights[0])}, b{index} = {_numbers(layer.bias)}"
        for index, layer in enumerate(maps, start=1)
    ]
    return lines if relu_layers(net) else [*lines, f"between layers: {between.pop()}"]


def _node_text(node: Node, name: str | None = None) -> str:
    read = [name or f"x{parent}" for parent in node.parents]
    match node:
        case Affine():
            terms = (f"{_numbers(w)} {x}" for w, x in zip(node.weights, read, strict=True))
            return " + ".join([*terms, _numbers(node.bias)])
        case Activation() if node.is_relu:
            return f"relu({read[0]})"
        case Activation():
            return f"{', '.join(map(repr, node.functions))} of {read[0]}"
        case Maximum():
            return f"max({', '.join(read)})"
        case Sort():
            return f"{read[0]}, with each group sorted from the largest down" + (
                "" if name else f": {node.groups.tolist()}"
            )
        case Pool():
            return f"the largest of each group of {read[0]}: {node.table().tolist()}"
    return "the input"


def _numbers(array: Any) -> str:
    return _value_text(array.fractions().tolist())
