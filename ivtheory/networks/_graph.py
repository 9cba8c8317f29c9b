"""A network as a NetworkX graph."""

from collections.abc import Sequence
from typing import Any

import networkx
import numpy as np

from ivtheory.networks._nodes import Activation, Affine, Node, Pool, Sort


def node_graph(nodes: Sequence[Node], sizes: Sequence[int]) -> "networkx.DiGraph[Any]":
    graph: networkx.DiGraph[Any] = networkx.DiGraph()
    for index, node in enumerate(nodes):
        graph.add_node(index, kind=node.kind, size=sizes[index])
        graph.add_edges_from((parent, index) for parent in node.parents)
    return graph


def unit_graph(nodes: Sequence[Node], sizes: Sequence[int]) -> "networkx.DiGraph[Any]":
    graph: networkx.DiGraph[Any] = networkx.DiGraph()
    for index, node in enumerate(nodes):
        units = [(index, unit) for unit in range(sizes[index])]
        graph.add_nodes_from(units, kind=node.kind)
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
        if isinstance(node, Pool):
            owners = np.repeat(np.arange(sizes[index]), node.lengths).tolist()
            pairs = zip(node.members.tolist(), owners, strict=True)
            graph.add_edges_from(((node.parent, member), units[own]) for member, own in pairs)
            continue
        if isinstance(node, Sort):
            for group in node.groups.tolist():
                graph.add_edges_from(((node.parent, a), units[b]) for a in group for b in group)
        graph.add_edges_from(((parent, unit[1]), unit) for parent in node.parents for unit in units)
        if isinstance(node, Activation):
            for unit in units:
                graph.nodes[unit]["function"] = node.functions[unit[1] % len(node.functions)]
    return graph
