"""Strategies for matrices, networks and lines through them."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from hypothesis import strategies as st

from ivtheory._support import IVTheoryError, require_integer, show
from ivtheory.algebra import ABS, RELU, clamp, leaky_relu
from ivtheory.claims._claim import Case, require_strategy
from ivtheory.claims.strategies._functions import (
    Numbers,
    checked_numbers,
    draw_number,
    functions,
    rows,
)
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import (
    Activation,
    Affine,
    Input,
    Maximum,
    Network,
    Node,
    maxmin_network,
    require_network,
)

Row = list[Fraction]

# A unit that is a multiple of its neighbour has the same knots. None is a unit of its own.
_TWINS = st.sampled_from([None] * 10 + [-1, 2])
_ACTIVATIONS = st.sampled_from([RELU, leaky_relu("1/10"), clamp((0, 1)), ABS]) | functions(
    max_knots=3
)


def matrices(*, max_size: int = 4, numbers: Numbers | None = None) -> st.SearchStrategy[list[Row]]:
    """Matrices, as lists of rows, with up to `max_size` rows and columns."""
    most = require_integer(max_size, "max_size", least=1)
    return st.builds(
        lambda width, full_rows: [row[:width] for row in full_rows],
        st.integers(1, most),
        st.lists(rows(most, checked_numbers(numbers, "numbers")), min_size=1, max_size=most),
    )


def networks(
    *,
    max_inputs: int = 3,
    min_width: int = 1,
    max_width: int = 4,
    min_hidden_layers: int = 1,
    max_hidden_layers: int = 3,
    outputs: int = 1,
    weights: Numbers | None = None,
    biases: Numbers | None = None,
) -> st.SearchStrategy[Network]:
    """ReLU chains, whose `weights` and `biases` are by default `rationals()`.

    With those defaults there are zero weights, dead units, and units that share their knots.
    """
    widths, depths = (min_width, max_width), (min_hidden_layers, max_hidden_layers)
    return _checked_chains(
        Network.from_weights, 1, max_inputs, widths, depths, outputs, weights, biases
    )


def maxmin_networks(
    *,
    max_inputs: int = 3,
    min_width: int = 1,
    max_width: int = 4,
    min_hidden_layers: int = 1,
    max_hidden_layers: int = 3,
    outputs: int = 1,
    weights: Numbers | None = None,
    biases: Numbers | None = None,
) -> st.SearchStrategy[Network]:
    """As `networks`, with the MaxMin (GroupSort-2) activation, so hidden layers of even width."""
    widths, depths = (min_width, max_width), (min_hidden_layers, max_hidden_layers)
    return _checked_chains(maxmin_network, 2, max_inputs, widths, depths, outputs, weights, biases)


def graph_networks(*, max_nodes: int = 5, outputs: int = 1) -> st.SearchStrategy[Network]:
    """Networks with skip connections, maxima and any activation, up to three units wide.

    `max_nodes` counts the nodes between the input and the last affine map.
    """
    most = require_integer(max_nodes, "max_nodes", least=1)
    return _graphs(most, require_integer(outputs, "outputs", least=1))


def along_lines(
    nets: st.SearchStrategy[Network], *, p: float = math.inf
) -> st.SearchStrategy[Case]:
    """Cases with the keys `net`, `point` and `direction`. The direction's p-norm is exactly 1."""
    require_strategy(nets, "nets")
    if isinstance(p, bool) or p not in (1, 2, math.inf):
        raise IVTheoryError(f"p={show(p)} must be 1, 2 or math.inf")
    return _along_lines(nets, p)


def _checked_chains(
    build: Callable[[Any, Any], Network],
    group: int,
    max_inputs: int,
    widths: tuple[int, int],
    depths: tuple[int, int],
    outputs: int,
    weights: Numbers | None,
    biases: Numbers | None,
) -> st.SearchStrategy[Network]:
    """Chains whose hidden units come in groups of this size."""
    narrowest = math.ceil(require_integer(widths[0], "min_width", least=1) / group) * group
    shallowest = require_integer(depths[0], "min_hidden_layers", least=0)
    return _chains(
        build,
        group,
        require_integer(max_inputs, "max_inputs", least=1),
        (narrowest, require_integer(widths[1], "max_width", least=narrowest)),
        (shallowest, require_integer(depths[1], "max_hidden_layers", least=shallowest)),
        require_integer(outputs, "outputs", least=1),
        checked_numbers(weights, "weights"),
        checked_numbers(biases, "biases"),
    )


@lru_cache
@st.composite
def _units(
    draw: st.DrawFn, count: int, length: int, weights: Numbers | None, biases: Numbers | None
) -> list[tuple[int | None, Row]]:
    """Units as (the factor if it is a twin, its bias and then its weights)."""
    # A twin's entries could fall outside the numbers that the caller chose.
    twins = weights is None and biases is None
    return [
        (
            draw(_TWINS) if twins else None,
            [draw_number(draw, biases), *(draw_number(draw, weights) for _ in range(length))],
        )
        for _ in range(count)
    ]


@st.composite
def _chains(
    draw: st.DrawFn,
    build: Callable[[Any, Any], Network],
    group: int,
    max_inputs: int,
    widths: tuple[int, int],
    depths: tuple[int, int],
    outputs: int,
    weights: Numbers | None,
    biases: Numbers | None,
) -> Network:
    # Every unit draws a full row, of which it uses the start. So shrinking can delete a unit or a
    # layer, and the draws of all the others still line up.
    length = max(max_inputs, widths[1])
    width = draw(st.integers(1, max_inputs))
    fewest, most = (size // group for size in widths)
    layer = st.lists(_units(group, length, weights, biases), min_size=fewest, max_size=most)
    hidden = draw(st.lists(layer, min_size=depths[0], max_size=depths[1]))
    last = draw(_units(outputs, length, weights, biases))
    layers: list[list[Row]] = []
    for groups in [*hidden, [last]]:
        units: list[Row] = []
        for factor, row in (unit for members in groups for unit in members):
            units.append([factor * x for x in units[-1]] if factor and units else row[: width + 1])
        layers.append(units)
        width = len(units)
    return build(
        [[row[1:] for row in units] for units in layers],
        [[row[0] for row in units] for units in layers],
    )


@st.composite
def _graphs(draw: st.DrawFn, max_nodes: int, outputs: int) -> Network:
    width = draw(st.integers(1, 3))
    nodes: list[Node] = [Input(width)]

    def parents(least: int) -> tuple[int, ...]:
        last = len(nodes) - 1
        others = draw(st.lists(st.integers(0, last), min_size=least - 1, max_size=least))
        return (last, *others)

    def affine_map(height: int) -> Affine:
        sources = parents(1)
        maps = tuple(Matrix.of([draw(rows(width)) for _ in range(height)]) for _ in sources)
        return Affine(sources, maps, RationalArray.of(draw(rows(height))))

    kinds = st.sampled_from(["affine", "activation", "maximum"])
    for kind in draw(st.lists(kinds, min_size=1, max_size=max_nodes)):
        if kind == "affine":
            nodes.append(affine_map(width))
        elif kind == "activation":
            nodes.append(Activation(len(nodes) - 1, (draw(_ACTIVATIONS),)))
        else:
            nodes.append(Maximum(parents(2)))
    return Network((*nodes, affine_map(outputs)))


@st.composite
def _along_lines(draw: st.DrawFn, nets: st.SearchStrategy[Network], p: float) -> Case:
    net = require_network(draw(nets))
    pairs = [draw(rows(2)) for _ in range(net.input_size)]
    point, direction = [x for x, _ in pairs], [d for _, d in pairs]
    if not any(direction):
        direction[0] = Fraction(1)
    return {"net": net, "point": point, "direction": _unit_vector(direction, p)}


def _unit_vector(vector: Row, p: float) -> Row:
    if p != 2:
        size = norm(vector, p)
        return [x / size for x in vector]
    # The reflection of -e_1 in the plane normal to the vector is rational, and has length 1.
    scale = 2 * vector[0] / sum(x * x for x in vector)
    return [scale * x - (index == 0) for index, x in enumerate(vector)]


def norm(vector: Sequence[Fraction], p: float) -> Fraction:
    """The 1-norm or the max-norm."""
    sizes = [abs(x) for x in vector]
    return sum(sizes, Fraction()) if p == 1 else max(sizes)


@st.composite
def in_every_norm(
    draw: st.DrawFn, nets: st.SearchStrategy[Network], norms: Sequence[float]
) -> Case:
    """As `along_lines`, with the key `p` too."""
    p = draw(st.sampled_from(norms))
    return {**draw(along_lines(nets, p=p)), "p": p}
