"""A network as a NetworkX graph."""

from collections.abc import Sequence
from typing import Any

import networkx

from ivtheory.networks._nodes import Activation, Affine, Node


def node_graph(nodes: Sequence[Node], sizes: Sequence[int]) -> "networkx.DiGraph[Any]":
    graph: networkx.DiGraph[Any] = networkx.DiGraph()
    for index, node in enumerate(nodes):
        graph.add_node(index, kind=_kind(node), size=sizes[index])
        graph.add_edges_from((parent, index) for parent in node.parents)
    return graph


def unit_graph(nodes: Sequence[Node], sizes: Sequence[int]) -> "networkx.DiGraph[Any]":
    graph: networkx.DiGraph[Any] = networkx.DiGraph()
    for index, node in enumerate(nodes):
        units = [(index, unit) for unit in range(sizes[index])]
        graph.add_nodes_from(units, kind=_kind(node))
        if isinstance(node, Affine):
            for unit, bias in zip(units, node.bias.fractions(), strict=True):
                graph.nodes[unit]["bias"] = bias
            for parent, weight in zip(node.parents, node.weights, strict=True):
                rows, columns, values = weight.triplets()
                for row, column, value in zip(rows, columns, values.fractions(), strict=True):
                    edge = (parent, int(column)), units[row]
                    earlier = graph.get_edge_data(*edge, default={"weight": 0})["weight"]
                    graph.add_edge(*edge, weight=earlier + value)
            continue
        graph.add_edges_from(((parent, unit[1]), unit) for parent in node.parents for unit in units)
        if isinstance(node, Activation):
            for unit in units:
                graph.nodes[unit]["function"] = node.functions[unit[1] % len(node.functions)]
    return graph


def _kind(node: Node) -> str:
    return type(node).__name__.lower()
