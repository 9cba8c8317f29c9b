"""The network model: exact weights on a graph of a few kinds of node, and its one traversal."""

from ivtheory.networks._chains import Nonlinearity, chain_network, parse_activation
from ivtheory.networks._forward import ExactRules, FloatRules, exact_outputs, float_values
from ivtheory.networks._gradients import GradientRules, pull_back
from ivtheory.networks._maxmin import maxmin_network, sorting_chain
from ivtheory.networks._network import (
    Limits,
    Network,
    as_rows,
    as_vector,
    chain_layers,
    describe,
    relu_layers,
    require_network,
)
from ivtheory.networks._node_json import json_list, json_members, node_from_json, node_to_json
from ivtheory.networks._nodes import Activation, Affine, Input, Maximum, Node, Pool, Sort
from ivtheory.networks._ramps import as_ramps, piece_offsets
from ivtheory.networks._random import WEIGHT_LAWS, random_layers
from ivtheory.networks._residual import own_layers, residual_chain
from ivtheory.networks._stack import NetworkStack
from ivtheory.networks._walk import (
    BackRules,
    Rules,
    last_readers,
    maps_of,
    product_count,
    reader_counts,
    walk,
    walk_back,
    walk_to_output,
)

__all__ = [
    "WEIGHT_LAWS",
    "Activation",
    "Affine",
    "BackRules",
    "ExactRules",
    "FloatRules",
    "GradientRules",
    "Input",
    "Limits",
    "Maximum",
    "Network",
    "NetworkStack",
    "Node",
    "Nonlinearity",
    "Pool",
    "Rules",
    "Sort",
    "as_ramps",
    "as_rows",
    "as_vector",
    "chain_layers",
    "chain_network",
    "describe",
    "exact_outputs",
    "float_values",
    "json_list",
    "json_members",
    "last_readers",
    "maps_of",
    "maxmin_network",
    "node_from_json",
    "node_to_json",
    "own_layers",
    "parse_activation",
    "piece_offsets",
    "product_count",
    "pull_back",
    "random_layers",
    "reader_counts",
    "relu_layers",
    "require_network",
    "residual_chain",
    "sorting_chain",
    "walk",
    "walk_back",
    "walk_to_output",
]
