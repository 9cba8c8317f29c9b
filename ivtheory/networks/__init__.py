"""The network model: exact weights on a graph of affine maps, activations and maxima."""

from ivtheory.networks._chains import Nonlinearity, chain_network, parse_activation
from ivtheory.networks._forward import exact_values, last_readers
from ivtheory.networks._maxmin import maxmin_network
from ivtheory.networks._network import (
    Network,
    as_rows,
    as_vector,
    describe,
    relu_layers,
    require_network,
)
from ivtheory.networks._nodes import Activation, Affine, Input, Maximum, Node
from ivtheory.networks._random import WEIGHT_LAWS, random_layers
from ivtheory.networks._stack import NetworkStack

__all__ = [
    "WEIGHT_LAWS",
    "Activation",
    "Affine",
    "Input",
    "Maximum",
    "Network",
    "NetworkStack",
    "Node",
    "Nonlinearity",
    "as_rows",
    "as_vector",
    "chain_network",
    "describe",
    "exact_values",
    "last_readers",
    "maxmin_network",
    "parse_activation",
    "random_layers",
    "relu_layers",
    "require_network",
]
