"""Chains by the name of their activation."""

import re
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import ABS, IDENTITY, RELU, PiecewiseLinear, clamp, leaky_relu
from ivtheory.networks._maxmin import maxmin_network
from ivtheory.networks._network import Network
from ivtheory.syntax import parse_function

Nonlinearity: TypeAlias = PiecewiseLinear | Literal["maxmin"]

_PLAIN: dict[str, Nonlinearity] = {
    "relu": RELU,
    "relu6": clamp((0, 6)),
    "hardtanh": clamp((-1, 1)),
    "abs": ABS,
    "identity": IDENTITY,
    "maxmin": "maxmin",
}


def parse_activation(choice: object) -> Nonlinearity:
    """The activation with a name such as "relu", "leaky_relu:0.1" or "clip:-1,1", or as given.

    Any other is written as a function of t, such as "relu(t - 1) - relu(-t - 1)".
    """
    if isinstance(choice, PiecewiseLinear):
        return choice
    if isinstance(choice, str) and re.search(r"(?i)(?<![a-z_])[tx](?![a-z_])", choice):
        return parse_function(choice)
    if isinstance(choice, str):
        name, *rest = re.split(r"[:=(]", choice.strip().removesuffix(")"), maxsplit=1)
        numbers = rest[0].split(",") if rest else []
        match re.sub(r"[-_ ]", "", name.lower()), numbers:
            case "leakyrelu" | "leaky", [] | [_]:
                return leaky_relu(numbers[0] if numbers else "0.01")
            case "clip" | "clamp", [] | [_, _]:
                return clamp((numbers[0], numbers[1]) if numbers else (0, 1))
            case plain, [] if plain in _PLAIN:
                return _PLAIN[plain]
    raise IVTheoryError(
        f"activation={show(choice)} must be piecewise linear: {', '.join(_PLAIN)}, "
        'leaky_relu:SLOPE, clip:LOW,HIGH, or a function of t, such as "max(t, t/4 - 1)"'
    )


def chain_network(
    weights: Iterable[Any], biases: Iterable[Any] | None, activation: Nonlinearity
) -> Network:
    if isinstance(activation, PiecewiseLinear):
        return Network.from_weights(weights, biases, activation=activation)
    return maxmin_network(weights, biases)
