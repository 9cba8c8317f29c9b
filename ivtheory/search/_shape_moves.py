"""Random edits that know what tables stand for: the knots of a function, the units of a chain."""

from fractions import Fraction

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.search._table_moves import Edit, Move, floats, magnitude, rounded, scale

_PROBES_PER_PIECE = 32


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


def _inputs_of(edit: Edit, layer: int) -> Floats:
    """Each unit of a layer before its activation, at points that cover the line's kinks."""
    first = floats(edit.tables[0])
    inputs = first.shape[1] - 1
    has_line = edit.line is not None and len(edit.line[0]) == inputs
    point, direction = edit.line if edit.line and has_line else (np.zeros(inputs), np.ones(inputs))
    starts, slopes = first[:, 0] + first[:, 1:] @ point, first[:, 1:] @ direction
    knots = np.sort(-starts[slopes != 0] / slopes[slopes != 0]) if slopes.any() else np.zeros(1)
    reach = np.ptp(knots) or 1
    ends = np.array([knots[0] - reach, *knots, knots[-1] + reach])
    places = np.linspace(0, len(ends) - 1, _PROBES_PER_PIECE * (len(ends) - 1) + 1)
    values: Floats = starts[:, None] + np.outer(slopes, np.interp(places, range(len(ends)), ends))
    for table in map(floats, edit.tables[1 : layer + 1]):
        values = table[:, :1] + table[:, 1:] @ edit.strategy.activated(values)
    return values


def _place_kinks(edit: Edit, layer: int, units: list[int]) -> None:
    """Set biases so that units switch at some level that their input crosses, often many times."""
    is_paired = edit.strategy.group == 2 and layer < len(edit.tables) - 1
    with np.errstate(all="ignore"):
        values = np.nan_to_num(_inputs_of(edit, layer), posinf=0, neginf=0)
        for unit in units:
            wave = values[unit] - (values[unit ^ 1] if is_paired else 0)
            steps = np.unique(wave)
            if len(steps) > 1:
                tries = [edit.index(steps[1:]) for _ in range(edit.random.choice((1, 4, 16)))]
                at = max(tries, key=lambda at: np.count_nonzero(np.diff(wave > steps[at])))
                bias = edit.tables[layer][unit, :1]
                level = steps[at] / 2 + steps[at + 1] / 2
                bias[...] = rounded(floats(bias) - level, np.ptp(steps) / 256)


def _hidden_unit(edit: Edit) -> tuple[int, int]:
    layer = edit.index(edit.tables[:-1] or edit.tables)
    return layer, edit.index(edit.tables[layer])


def move_kink(edit: Edit) -> None:
    """For an output, it is the zeros that move."""
    layer = edit.index(edit.tables)
    _place_kinks(edit, layer, [edit.index(edit.tables[layer])])


def move_all_kinks(edit: Edit) -> None:
    for layer in range(_hidden_unit(edit)[0], len(edit.tables)):
        _place_kinks(edit, layer, list(range(len(edit.tables[layer]))))


def rewire_unit(edit: Edit) -> None:
    layer, unit = _hidden_unit(edit)
    weights = edit.tables[layer][:, 1:]
    size, noise = magnitude(weights), edit.noise(weights.shape[1])
    weights[unit] = rounded(size * edit.random.choice((noise, np.sign(noise))), size / 8)
    _place_kinks(edit, layer, [unit])


def rebalance_unit(edit: Edit) -> None:
    """Scale a unit up and its outgoing weights down, which a ReLU does not notice, but norms do."""
    layer, unit = _hidden_unit(edit)
    if layer < len(edit.tables) - 1:
        factor = 4 ** (edit.sign() * edit.step())
        scale(edit.tables[layer][unit], factor)
        scale(edit.tables[layer + 1][:, 1 + unit], 1 / factor)


def turn_unit(edit: Edit) -> None:
    """Make a unit face the other way from its kink."""
    layer, unit = _hidden_unit(edit)
    edit.tables[layer][unit] *= -1
    if layer < len(edit.tables) - 1:
        edit.tables[layer + 1][:, 1 + unit] *= edit.sign()


def add_unit(edit: Edit) -> None:
    """A copy of a unit, or its opposite, perhaps with its kink elsewhere."""
    tables, (layer, unit) = edit.tables, _hidden_unit(edit)
    for _ in range(edit.strategy.group if layer < len(tables) - 1 else 0):
        tables[layer] = np.vstack([tables[layer], edit.sign() * tables[layer][unit]])
        step = edit.step() * magnitude(tables[layer + 1][:, 1:])
        outgoing = rounded(step * edit.noise(len(tables[layer + 1])), step / 4)
        tables[layer + 1] = np.column_stack([tables[layer + 1], outgoing])
    if layer < len(tables) - 1 and edit.random.random() < 0.7:
        _place_kinks(edit, layer, [len(tables[layer]) - 1])


def add_layer(edit: Edit) -> None:
    """A layer that passes its input on, or a second copy of a square one."""
    layer = edit.index(edit.tables)
    table = edit.tables[layer]
    width = table.shape[1] - 1
    if len(table) == width and edit.random.random() < 0.5:
        edit.tables.insert(layer, table.copy())
    else:
        edit.tables.insert(layer, rounded(np.eye(width, width + 1, 1), 1))


def add_input(edit: Edit) -> None:
    first = edit.tables[0]
    step = edit.step() * magnitude(first[:, 1:])
    edit.tables[0] = np.column_stack([first, rounded(step * edit.noise(len(first)), step / 4)])


FUNCTION_MOVES: tuple[Move, ...] = (add_knot, shift_values, scale_function, set_slope)
CHAIN_MOVES: tuple[Move, ...] = (
    move_kink,
    move_all_kinks,
    rewire_unit,
    rebalance_unit,
    turn_unit,
    add_unit,
    add_layer,
    add_input,
)
