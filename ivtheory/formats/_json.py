"""Networks as JSON, with no rounding. docs/formats.md describes the format."""

from typing import Any

from ivtheory.formats._annotations import ANNOTATIONS, annotated, annotations_to_json
from ivtheory.formats._limits import MAX_NODES, MAX_UNITS
from ivtheory.linalg import require_at_most
from ivtheory.networks import (
    Input,
    Network,
    json_list,
    json_members,
    node_from_json,
    node_to_json,
    require_network,
)

VERSION = 3
"""Version 2 added pools, sorts and convolutions, and version 3 annotations beside notices."""


def network_to_json(net: Network) -> dict[str, Any]:
    """The network as JSON values, for a document to embed. It holds no JSON decimals."""
    require_network(net)
    return annotations_to_json(net) | {"nodes": [node_to_json(node) for node in net.nodes]}


def network_from_json(body: object) -> Network:
    """The inverse of `network_to_json`."""
    members = json_members(body, "the network", {"nodes"}, {"format", "version", *ANNOTATIONS})
    listed = json_list(members["nodes"], "nodes")
    require_at_most(len(listed), MAX_NODES, "nodes")
    nodes = tuple(node_from_json(node, f"nodes[{index}]") for index, node in enumerate(listed))
    # Grouping takes memory for each unit. Every later size is bounded by the file's own.
    inputs = [node.size for node in nodes if isinstance(node, Input)]
    require_at_most(max(inputs, default=0), MAX_UNITS, "units in one node")
    net = annotated(Network(nodes), members)
    require_at_most(max(net.sizes), MAX_UNITS, "units in one node")
    return net
