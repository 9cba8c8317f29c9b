"""Random edits that know what tables stand for: the knots of a function, the units of a chain."""

from fractions import Fraction

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.claims.strategies import Table
from ivtheory.formulas import ALL, HIDDEN, Change, Move as LayerMove, composed
from ivtheory.search._table_moves import Edit, Move, floats, magnitude, rounded

_FINEST = 0.03


def add_knot(edit: Edit) -> None:
    """Split a piece or a tail, at a point on it or off it."""
    ((left, right),), points = edit.tables
    at, share = edit.random.randint(0, len(points)), Fraction(edit.random.randint(1, 3), 4)
    points[1:, 0] = [abs(gap) or Fraction(1) for gap in points[1:, 0]]
    if at == len(points):
        new = [share, points[-1, 1] + share * right]
    elif at == 0:
        new, points[0, 0] = [points[0, 0] - share, points[0, 1] - share * left], share
    else:
        (_, before), (gap, after) = points[at - 1 : at + 1]
        new, points[at, 0] = [share * gap, before + share * (after - before)], (1 - share) * gap
    step = edit.step() * magnitude(points[:, 1])
    new[1] = rounded(floats(np.array(new[1:])) + step * edit.noise(1), step / 4)[0]
    edit.tables[1] = np.insert(points, at, np.array(new), 0)


def shift_values(edit: Edit) -> None:
    """Raise all that is right of a knot, which changes one slope, or raise the whole function."""
    values = edit.tables[1][:, 1]
    step = edit.step() * magnitude(values)
    values[edit.random.choice((0, edit.index(values))) :] += rounded(step * edit.noise(1), step / 4)


def scale_function(edit: Edit) -> None:
    factor = edit.random.choice((-1, 2 ** edit.random.gauss(0, 1)))
    for entries in (edit.tables[0], edit.tables[1][:, 1]):
        entries *= rounded(np.array([factor]), 1 / 8)
        entries[...] = rounded(floats(entries), magnitude(entries) / 1024)


def set_slope(edit: Edit) -> None:
    """Make a piece flat, or as steep as another, up or down."""
    (tails,), points = edit.tables
    gaps = np.array([abs(gap) or 1 for gap in points[1:, 0]], dtype=object)
    slopes = [*tails, *np.diff(points[:, 1]) / gaps]
    at = edit.index(slopes)
    new = edit.random.choice((0, 1, -1, -1)) * edit.random.choice(slopes).limit_denominator(1024)
    if at < 2:
        tails[at] = new
    else:
        points[at - 1 :, 1] += (new - slopes[at]) * gaps[at - 2]


def _change(edit: Edit, move: LayerMove, layer: int) -> None:
    """One of the annealer's moves, on a population of one. What it leaves alone stays exact."""
    before = [floats(table)[None] for table in edit.tables]
    random = np.random.default_rng(edit.random.getrandbits(64))
    with np.errstate(all="ignore"):
        change = Change(random, before, layer, edit.strategy.wiring, _FINEST, _line(edit))
        move(change)
    for table, (old,), (new,) in zip(edit.tables, before, change.layers, strict=True):
        moved = (new != old) & np.isfinite(new)
        if moved.any():
            sizes = np.abs(new - old)[moved].max(), magnitude(table), np.abs(new).max() or 1
            table[moved] = rounded(new[moved], min(sizes) / 64)


def _line(edit: Edit) -> tuple[Floats, Floats]:
    inputs = edit.tables[0].shape[1] - 1
    if edit.line is not None and len(edit.line[0]) == inputs:
        return edit.line
    return np.zeros(inputs), np.ones(inputs)


def _shared(move: LayerMove, where: slice) -> Move:
    def on_a_random_layer(edit: Edit) -> None:
        if layers := range(len(edit.tables))[where]:
            _change(edit, move, edit.random.choice(layers))

    return on_a_random_layer


def _hidden_unit(edit: Edit) -> tuple[int, int]:
    layer = edit.index(edit.tables[:-1] or edit.tables)
    return layer, edit.index(edit.tables[layer])


def aim_later_layers(edit: Edit) -> None:
    for layer in range(_hidden_unit(edit)[0], len(edit.tables)):
        _change(edit, Change.aim_layer, layer)


def compose(edit: Edit) -> None:
    """Compose a shallow part of the net with itself, up to three times, or else with the net."""
    tables, (point, direction) = edit.tables, _line(edit)
    if len(tables) < 2:
        return
    first, second = tables[0], tables[1][[edit.index(tables[1])]]
    on_the_line = np.column_stack([floats(first) @ [*direction, 0], floats(first) @ [*point, 1]])
    entry = rounded(on_the_line, magnitude(first[:, :-1]) / 1024)
    repeats = edit.random.choice((0, 1, 2, 2))
    edit.tables = [first, second] if repeats else [*tables[:-1], tables[-1][:1]]
    _change(edit, Change.fold_output, len(edit.tables) - 1)
    outer = [entry[None], (edit.tables[-1] if repeats else second)[None]]
    layers = [table[None] for table in edit.tables]
    for _ in range(repeats or 1):
        layers = composed(outer, layers)
    edit.tables = [layer[0].copy() for layer in layers]
    edit.tables[-1] = edit.tables[-1].repeat(len(tables[-1]), axis=0)


def turn_unit(edit: Edit) -> None:
    """Make a unit face the other way from its kink."""
    layer, unit = _hidden_unit(edit)
    edit.tables[layer][unit] *= -1
    if layer < len(edit.tables) - 1:
        edit.tables[layer + 1][:, unit] *= edit.sign()


def add_unit(edit: Edit) -> None:
    """A copy of a unit, or its opposite, perhaps with its kink elsewhere."""
    tables, (layer, unit) = edit.tables, _hidden_unit(edit)
    for _ in range(edit.strategy.group if layer < len(tables) - 1 else 0):
        tables[layer] = np.vstack([tables[layer], edit.sign() * tables[layer][unit]])
        tables[layer + 1] = _with_input(edit, tables[layer + 1])
    if layer < len(tables) - 1 and edit.random.random() < 0.7 and not edit.strategy.skip:
        others = tables[layer][:-1].copy()
        _change(edit, Change.aim_layer, layer)
        tables[layer][:-1] = others


def add_layer(edit: Edit) -> None:
    """A layer that passes its input on, or a second copy of a square one."""
    layer = edit.index(edit.tables)
    table = edit.tables[layer]
    width = table.shape[1] - 1
    if len(table) == width and edit.random.random() < 0.5:
        edit.tables.insert(layer, table.copy())
    else:
        edit.tables.insert(layer, rounded(np.eye(width, width + 1), 1))


def add_input(edit: Edit) -> None:
    edit.tables[0] = _with_input(edit, edit.tables[0])


def _with_input(edit: Edit, table: Table) -> Table:
    step = edit.step() * magnitude(table[:, :-1])
    return np.insert(table, -1, rounded(step * edit.noise(len(table)), step / 4), axis=1)


FUNCTION_MOVES: tuple[Move, ...] = (add_knot, shift_values, scale_function, set_slope)
CHAIN_MOVES: tuple[Move, ...] = (
    _shared(Change.aim_bias, ALL),
    _shared(Change.rewire_unit, HIDDEN),
    _shared(Change.rebalance_unit, HIDDEN),
    _shared(Change.scale_layer, ALL),
    _shared(Change.magnify_unit, HIDDEN),
    _shared(Change.magnify_layer, HIDDEN),
    aim_later_layers,
    compose,
    turn_unit,
    add_unit,
    add_layer,
    add_input,
)
