"""Where each unit of a network goes in a drawing, and the edges between units."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ivtheory.linalg import RationalArray
from ivtheory.networks import Activation, Affine, Input, Maximum, Network
from ivtheory.plots._style import COLORS

Unit: TypeAlias = tuple[int, int]
"""A node, and an index within it."""

MOST_PER_COLUMN = 24
_SORT_NODES = 4
_MOST_DASHED = 150


@dataclass(frozen=True)
class Column:
    kind: str
    units: list[Unit]
    size: int


class Edge(NamedTuple):
    """The weight is 0 into a maximum or an activation. Otherwise it rounds `entries[entry]`."""

    source: Unit
    target: Unit
    weight: float = 0
    entries: RationalArray | None = None
    entry: int = 0


@dataclass(frozen=True)
class Wiring:
    """The units as a textbook has them.

    An affine node and the activation that alone reads it are one column, and so are the four nodes
    that sort the pairs of a MaxMin layer.
    """

    columns: list[Column]
    edges: list[Edge]
    biases: dict[Unit, Fraction]

    @property
    def tallest(self) -> int:
        return max(len(column.units) for column in self.columns)

    def places(self, margin: float, bottom: float, top: float) -> dict[Unit, tuple[float, float]]:
        """Centres in the unit square."""
        across = np.linspace(margin, 1 - margin, len(self.columns))
        row = (top - bottom) / self.tallest
        return {
            unit: (x, (top + bottom) / 2 + row * ((len(column.units) - 1) / 2 - index))
            for x, column in zip(across.tolist(), self.columns, strict=True)
            for index, unit in enumerate(column.units)
        }


def wiring_of(net: Network, importance: Callable[[Unit], float] = lambda _: 0) -> Wiring:
    """A column with too many units keeps those of most importance."""
    sources = _fused(net)
    sorts = {n for n, source in sources.items() if n != source and isinstance(net.nodes[n], Affine)}
    depths: dict[int, int] = {}
    for node, source in sources.items():
        depths[node] = 1 + max((depths[p] for p in net.nodes[source].parents), default=-1)
    columns = []
    for depth in range(max(depths.values()) + 1):
        nodes = [node for node in depths if depths[node] == depth]
        units = [(node, index) for node in nodes for index in range(net.sizes[node])]
        kept = sorted(sorted(units, key=importance, reverse=True)[:MOST_PER_COLUMN])
        kind = ", ".join(dict.fromkeys("MaxMin" if n in sorts else _kind(net, n) for n in nodes))
        columns.append(Column(kind, kept, len(units)))
    shown: dict[int, list[int]] = {node: [] for node in sources}
    for node, index in (unit for column in columns for unit in column.units):
        shown[node].append(index)
    edges = [
        edge
        for node, source in sources.items()
        for edge in (_sorting_edges if node in sorts else _edges_into)(net, node, source, shown)
    ]
    biases = {
        (node, index): bias
        for node, source in sources.items()
        if isinstance(layer := net.nodes[source], Affine)
        for index, bias in zip(shown[node], layer.bias[shown[node]].fractions(), strict=True)
    }
    return Wiring(columns, edges, biases)


def draw_edges(
    ax: Axes, edges: list[Edge], places: dict[Unit, tuple[float, float]], inset: float
) -> None:
    """Positive weights are solid blue, and negative ones red, dashed if few. Width follows size."""
    if not edges:
        return
    weights = np.nan_to_num([edge.weight for edge in edges])
    sizes = np.abs(weights) / (np.abs(weights).max() or 1)
    ends = np.full((len(edges), 3, 2), np.nan)
    ends[:, :2] = [edge_ends(edge, places, inset) for edge in edges]
    is_few = len(edges) < _MOST_DASHED
    thickest = np.clip(40 / len(edges), 0.9, 2.2)
    # One line for each sign and rough size draws far faster than one for each edge.
    kinds = np.sign(weights) * np.where(sizes > 0.5, 2, 1)
    for kind in np.unique(kinds):
        line = Line2D(*ends[kinds == kind].reshape(-1, 2).T, zorder=1, solid_capstyle="butt")
        line.set_color(COLORS.blue if kind > 0 else COLORS.red if kind else COLORS.grey)
        line.set_linewidth(thickest * abs(kind) / 2 if kind else 0.7)
        line.set_linestyle("--" if kind < 0 and is_few else "-")
        line.set_alpha(1 if is_few else 0.45)
        ax.add_line(line)


def edge_ends(
    edge: Edge, places: dict[Unit, tuple[float, float]], inset: float
) -> list[tuple[float, float]]:
    (x0, y0), (x1, y1) = places[edge.source], places[edge.target]
    return [(x0 + inset, y0), (x1 - inset, y1)]


def _fused(net: Network) -> dict[int, int]:
    """Each node to draw, with the node whose parents and weights it shows."""
    readers = Counter(parent for node in net.nodes for parent in node.parents)
    sources = {}
    for index, node in enumerate(net.nodes):
        sources[index] = index
        is_sole_reader = isinstance(node, Activation) and readers[node.parent] == 1
        # A parent that is its own source is no MaxMin layer.
        parent = node.parents[0] if is_sole_reader else 0
        if isinstance(net.nodes[parent], Affine) and sources[parent] == parent:
            sources[index] = sources.pop(parent)
        inner = range(index + 1 - _SORT_NODES, index)
        if _ends_sort(net, index) and all(readers[other] == 1 for other in inner):
            sources[index] = min(sources.pop(other) for other in inner)
    return sources


def _ends_sort(net: Network, index: int) -> bool:
    """Whether this node and the three before it sort pairs, as `maxmin_network` builds them."""
    if index < _SORT_NODES or net.nodes[index - 1] != Maximum((index - 3, index - 2)):
        return False
    units = np.arange(net.sizes[index])
    selections = (
        (index - 3, index - 4, units),
        (index - 2, index - 4, units ^ 1),
        (index, index - 1, units),
    )
    return all(
        isinstance(node := net.nodes[place], Affine)
        and node.parents == (parent,)
        and not node.bias.nonzero().any()
        and (entries := node.weights[0].triplets())[2].is_float
        and np.array_equal([*entries[:2], entries[2].floats], [units, columns, 1 - 2 * (units % 2)])
        for place, parent, columns in selections
    )


def _sorting_edges(net: Network, node: int, source: int, shown: dict[int, list[int]]) -> list[Edge]:
    (parent,) = net.nodes[source].parents
    pairs = ((other, index) for index in shown[node] for other in (index, index ^ 1))
    return [Edge((parent, j), (node, i)) for j, i in pairs if j in shown[parent]]


def _kind(net: Network, index: int) -> str:
    node = net.nodes[index]
    if isinstance(node, Input):
        return "input"
    if isinstance(node, Activation):
        return "ReLU" if node.is_relu else "activation"
    if isinstance(node, Affine):
        return "output" if index == len(net.nodes) - 1 else "linear"
    return "max"


def _edges_into(net: Network, node: int, source: int, shown: dict[int, list[int]]) -> list[Edge]:
    layer = net.nodes[source]
    if not isinstance(layer, Affine):
        return [
            Edge((parent, index), (node, index))
            for parent in layer.parents
            for index in shown[node]
            if index in shown[parent]
        ]
    edges = []
    for parent, matrix in zip(layer.parents, layer.weights, strict=True):
        rows, columns, values = matrix.triplets()
        kept = np.isin(rows, shown[node]) & np.isin(columns, shown[parent])
        entries = values[kept]
        found = zip(
            rows[kept].tolist(), columns[kept].tolist(), entries.floats.tolist(), strict=True
        )
        edges += [Edge((parent, j), (node, i), w, entries, n) for n, (i, j, w) in enumerate(found)]
    return edges
