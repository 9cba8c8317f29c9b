"""Where each unit of a network goes in a drawing, and the edges between units."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ivtheory.linalg import RationalArray
from ivtheory.networks import (
    Activation,
    Affine,
    Input,
    Network,
    Node,
    Pool,
    Sort,
    reader_counts,
)
from ivtheory.scenes._sketch import COLORS, Pair, Sketch

Unit: TypeAlias = tuple[int, int]
"""A node, and an index within it."""

MOST_PER_COLUMN = 24
_MOST_DASHED = 150
# In rows below the centre of a unit. Its card ends at 0.4, and the next one's bias starts at 0.5.
_LANE = 0.47, 0.42


@dataclass(frozen=True)
class Column:
    kind: str
    units: list[Unit]
    size: int


class Edge(NamedTuple):
    """The weight rounds `entries[entry]`, or is 0 into a layer that has no weights."""

    source: Unit
    target: Unit
    weight: float = 0
    entries: RationalArray | None = None
    entry: int = 0


@dataclass(frozen=True)
class Wiring:
    """The units as a textbook has them.

    An affine node and the activation that alone reads it are one column.
    """

    columns: list[Column]
    edges: list[Edge]
    biases: dict[Unit, Fraction]

    @property
    def tallest(self) -> int:
        return max(len(column.units) for column in self.columns)

    def places(self, margin: float, bottom: float, top: float) -> dict[Unit, Pair]:
        """Centres in the unit square."""
        across = np.linspace(margin, 1 - margin, len(self.columns))
        row = (top - bottom) / self.tallest
        return {
            unit: (x, (top + bottom) / 2 + row * ((len(column.units) - 1) / 2 - index))
            for x, column in zip(across.tolist(), self.columns, strict=True)
            for index, unit in enumerate(column.units)
        }


def wiring_of(
    net: Network, importance: Callable[[Unit], float] = lambda _: 0, *, most: int = MOST_PER_COLUMN
) -> Wiring:
    """A column with over `most` units keeps those of most importance."""
    layers = _fused(net)
    depths: dict[int, int] = {}
    for node, layer in layers.items():
        depths[node] = 1 + max((depths[parent] for parent in layer.parents), default=-1)
    columns = []
    for depth in range(max(depths.values()) + 1):
        nodes = [node for node in depths if depths[node] == depth]
        units = [(node, index) for node in nodes for index in range(net.sizes[node])]
        kept = sorted(sorted(units, key=importance, reverse=True)[:most])
        kind = ", ".join(dict.fromkeys(_kind(net, node, layers[node]) for node in nodes))
        columns.append(Column(kind, kept, len(units)))
    shown: dict[int, list[int]] = {node: [] for node in layers}
    for node, index in (unit for column in columns for unit in column.units):
        shown[node].append(index)
    edges = [edge for node, layer in layers.items() for edge in _edges_into(node, layer, shown)]
    biases = {
        (node, index): bias
        for node, layer in layers.items()
        if isinstance(layer, Affine)
        for index, bias in zip(shown[node], layer.bias[shown[node]].fractions(), strict=True)
    }
    return Wiring(columns, edges, biases)


def without_idle_units(wiring: Wiring) -> Wiring:
    """A MaxMin net as the tournament that it plays: no unit that only copies, or that loses.

    Any other net stays as it is, and so does one that is not all shown.
    """
    kinds = {unit: column.kind for column in wiring.columns for unit in column.units}
    if "MaxMin" not in kinds.values() or len(kinds) < sum(c.size for c in wiring.columns):
        return wiring
    into: dict[Unit, list[Edge]] = {unit: [] for unit in kinds}
    for edge in wiring.edges:
        into[edge.target].append(edge)
    original: dict[Unit, Unit] = {}
    for unit, kind in kinds.items():
        sources = {original[edge.source] for edge in into[unit]}
        copies = [edge.weight for edge in into[unit]] == [1] and not wiring.biases.get(unit)
        is_idle = kind == "MaxMin" or (
            kind == "linear" and copies and "input" not in map(kinds.get, sources)
        )
        original[unit] = sources.pop() if is_idle and len(sources) == 1 else unit
    needed, edges = {*wiring.columns[0].units, *wiring.columns[-1].units}, []
    for unit in reversed(kinds):
        if unit in needed:
            edges += [edge._replace(source=original[edge.source]) for edge in into[unit]]
            needed.update(original[edge.source] for edge in into[unit])
    kept = ((c.kind, [unit for unit in c.units if unit in needed]) for c in wiring.columns)
    return Wiring([Column(kind, units, len(units)) for kind, units in kept if units], edges, {})


def sketch_edges(sketch: Sketch, edges: list[Edge], places: dict[Unit, Pair], inset: float) -> None:
    """Positive weights are solid blue, and negative ones red, dashed if few. Width follows size."""
    if not edges:
        return
    weights = np.nan_to_num([edge.weight for edge in edges])
    sizes = np.abs(weights) / (np.abs(weights).max() or 1)
    paths = [[*path, (np.nan, np.nan)] for path in edge_paths(edges, places, inset)]
    is_few = len(edges) < _MOST_DASHED
    thickest = np.clip(40 / len(edges), 0.9, 2.2)
    # One line for each sign and rough size draws far faster than one for each edge.
    kinds = np.sign(weights) * np.where(sizes > 0.5, 2, 1)
    for kind in np.unique(kinds):
        sketch.line(
            *np.array([point for path in compress(paths, kinds == kind) for point in path]).T,
            color=COLORS.blue if kind > 0 else COLORS.red if kind else COLORS.grey,
            linewidth=thickest * abs(kind) / 2 if kind else 0.7,
            linestyle="--" if kind < 0 and is_few else "-",
            alpha=1 if is_few else 0.45,
            solid_capstyle="butt",
            zorder=1,
        )


def edge_paths(edges: list[Edge], places: dict[Unit, Pair], inset: float) -> list[list[Pair]]:
    """The corners of each edge.

    In each column that it skips, it passes just under a unit, so as not to seem to enter one.
    """
    columns: defaultdict[float, list[float]] = defaultdict(list)
    for x, y in places.values():
        columns[x].append(y)
    row = min((a - b for ys in columns.values() for a, b in pairwise(ys)), default=0.6)
    reach = inset + 0.15 * (1 / len(columns) - inset)
    paths = []
    lanes: defaultdict[Pair, list[list[Pair]]] = defaultdict(list)
    for edge in edges:
        (x0, y0), (x1, y1) = places[edge.source], places[edge.target]
        paths.append(path := [(x0 + inset, y0), (x1 - inset, y1)])
        for x in (x for x in columns if x0 < x < x1):
            wanted = y0 + (y1 - y0) * (x - x0) / (x1 - x0) + _LANE[0] * row
            lanes[x, columns[x][np.abs(np.subtract(columns[x], wanted)).argmin()]].append(path)
    for (x, y), sharing in sorted(lanes.items()):
        for path, drop in zip(sharing, np.linspace(*_LANE, len(sharing)) * row, strict=True):
            path[-1:-1] = (x - reach, y - drop), (x + reach, y - drop)
    return paths


def _fused(net: Network) -> dict[int, Node]:
    """Each node to draw, with the layer whose parents and weights it shows."""
    readers = reader_counts(net.nodes)
    layers: dict[int, Node] = {}
    for index, node in enumerate(net.nodes):
        layers[index] = node
        is_sole_reader = isinstance(node, Activation) and readers[node.parent] == 1
        if is_sole_reader and isinstance(net.nodes[node.parents[0]], Affine):
            layers[index] = layers.pop(node.parents[0])
    return layers


def _kind(net: Network, index: int, layer: Node) -> str:
    node = net.nodes[index]
    if isinstance(layer, Sort):
        return "MaxMin" if layer.groups.shape[1] == 2 else "sort"
    if isinstance(node, Input):
        return "input"
    if isinstance(node, Activation):
        return "ReLU" if node.is_relu else "activation"
    if isinstance(node, Affine):
        return "output" if index == len(net.nodes) - 1 else "linear"
    return "max"


def _units_read(layer: Node, index: int) -> list[int]:
    """Which units of its parents a unit reads, in a layer that has no weights."""
    if isinstance(layer, Pool):
        return [*layer.members[layer.starts[index] : layer.starts[index + 1]].tolist()]
    if isinstance(layer, Sort):
        return layer.groups[(layer.groups == index).any(axis=1)].ravel().tolist() or [index]
    return [index]


def _edges_into(node: int, layer: Node, shown: dict[int, list[int]]) -> list[Edge]:
    if not isinstance(layer, Affine):
        return [
            Edge((parent, read), (node, index))
            for parent in layer.parents
            for index in shown[node]
            for read in _units_read(layer, index)
            if read in shown[parent]
        ]
    edges = []
    for parent, matrix in zip(layer.parents, layer.weights, strict=True):
        rows, columns, values = matrix.triplets()
        is_row, is_column = (np.zeros(size, bool) for size in matrix.shape)
        is_row[shown[node]] = is_column[shown[parent]] = True
        kept = is_row[rows] & is_column[columns]
        entries = values[kept]
        found = zip(
            rows[kept].tolist(), columns[kept].tolist(), entries.floats.tolist(), strict=True
        )
        edges += [Edge((parent, j), (node, i), w, entries, n) for n, (i, j, w) in enumerate(found)]
    return edges
