"""How the annealer draws, moves and rounds chains."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.formulas._chain_moves import (
    ALL,
    HIDDEN,
    LAST,
    LATER,
    Change,
    Move,
    Wiring,
    composed,
)
from ivtheory.formulas._chain_options import ChainOptions
from ivtheory.formulas._family import Population, Start, is_outside
from ivtheory.formulas._quantities import ExactNet
from ivtheory.networks import random_layers

_BITS_IN_ALL, _BITS_IN_A_LAYER = 900, 450
# Not 256, as strides that are powers of two thrash the cache.
_MOST_NETS, _FEWEST_NETS, _WORK_PER_STEP = 264, 4, 2**22
_GRIDS = 2.0 ** np.array([*range(13), 14, 16, 20, 24, 32, 48])


class _Style(NamedTuple):
    """How a run draws its nets, and its moves with the layers that they suit."""

    law: str
    moves: tuple[tuple[Move, slice], ...]
    heat: float = 1
    has_ties: bool = False


_OF_BIASES = (Change.nudge_bias, Change.aim_bias, Change.aim_layer, Change.step_bias)
_KEEPING_SINGULAR_VALUES = (
    *[(Change.rotate_units, HIDDEN), (Change.rotate_inputs, LATER)] * 2,
    (Change.flip_unit, HIDDEN),
    (Change.flip_input, LATER),
    (Change.nudge_bias, ALL),
    *[(Change.aim_bias, HIDDEN)] * 3,
)
_ACROSS_DECADES = (
    (Change.scale_weight, ALL),
    (Change.scale_layer, ALL),
    (Change.magnify_unit, HIDDEN),
    (Change.magnify_layer, HIDDEN),
)
_STYLES = {
    # Exact ties, coincident knots and zeros, which real weights never hit.
    "integer": _Style(
        "integer",
        (
            (Change.step_weight, ALL),
            (Change.zero_weight, ALL),
            (Change.step_bias, ALL),
            (Change.flip_unit, HIDDEN),
        ),
        heat=5,
        has_ties=True,
    ),
    "rigid": _Style("orthogonal", (*_KEEPING_SINGULAR_VALUES, (Change.scale_layer, LAST))),
    "free": _Style(
        "gaussian",
        (
            *_KEEPING_SINGULAR_VALUES,
            *_ACROSS_DECADES,
            *[(Change.nudge_weight, ALL)] * 3,
            (Change.zero_weight, ALL),
            (Change.scale_unit, ALL),
            (Change.rebalance_unit, HIDDEN),
            (Change.rewire_unit, HIDDEN),
            (Change.aim_bias, LAST),
        ),
    ),
    # A net with one hidden layer, composed with itself. Only that shallow net is moved, so one
    # good step serves every layer at once.
    "composed": _Style(
        "gaussian",
        (
            *_ACROSS_DECADES,
            *[(Change.nudge_weight, ALL)] * 2,
            *[(Change.fold_output, LAST)] * 3,
            (Change.nudge_bias, ALL),
            (Change.aim_bias, HIDDEN),
            (Change.rewire_unit, HIDDEN),
            (Change.flip_unit, HIDDEN),
            (Change.flip_input, LAST),
            (Change.zero_weight, LAST),
        ),
        heat=3,
    ),
}


def starts(family: ChainOptions, given: Sequence[ExactNet]) -> list[Start]:
    styles = ["rigid"] if family.layers == "orthogonal" else ["integer", "rigid", "free"]
    found = [_start(tuple(net.widths), style, _as_floats(net)) for net in given for style in styles]
    is_plain = family.layers == family.biases == "any" and not family.skip
    for shape in family.shapes:
        composes = is_plain and len(shape) > 1 and len(set(shape)) == 1
        found += [_start(shape, style, []) for style in styles + ["composed"] * composes]
    return found


def sample(
    family: ChainOptions, law: str, shape: Sequence[int], random: np.random.Generator, count: int
) -> Population:
    weights, biases = random_layers(random, law, (1, *shape, 1), count)
    return [family.conformed(np.dstack(layer)) for layer in zip(weights, biases, strict=True)]


def draw(family: ChainOptions, start: Start, random: np.random.Generator, count: int) -> Population:
    layers = sample(family, _STYLES[start.style].law, start.shape, random, count)
    layers[-1][:, :, -1] = 0
    if start.style == "composed":
        change = Change(random, [layers[0], layers[-1]], 1, _wiring(family), 1)
        change.fold_output()
        layers = _within_range(_iterated(change.layers, len(start.shape)), layers)
    for layer, given in zip(layers, start.given, strict=False):
        layer[: (count + 1) // 2] = given
    # With the nets next to each other in memory, NumPy's loops are long ones.
    return [np.array(layer, order="F") for layer in layers]


def moved(
    family: ChainOptions,
    start: Start,
    layers: Population,
    random: np.random.Generator,
    finest: float,
) -> Population:
    is_composed = start.style == "composed"
    movable = [layers[0], layers[-1]] if is_composed else layers
    choices = _choices(family, start.style, len(movable))
    move, index = choices[random.integers(len(choices))]
    change = Change(random, movable, index, _wiring(family), finest)
    move(change)
    changed = _iterated(change.layers, len(start.shape)) if is_composed else change.layers
    pairs = zip(_within_range(changed, layers), layers, strict=True)
    return [new if new is old else family.conformed(new) for new, old in pairs]


@lru_cache(maxsize=64)
def _choices(family: ChainOptions, style: str, layers: int) -> list[tuple[Move, int]]:
    useless = _OF_BIASES * (family.biases == "zero")
    useless += (Change.scale_layer,) * (family.layers == "orthogonal")
    moves = (pair for pair in _STYLES[style].moves if pair[0] not in useless)
    return [(move, index) for move, where in moves for index in range(layers)[where]]


@lru_cache(maxsize=8)
def _wiring(family: ChainOptions) -> Wiring:
    low, high = map(to_float, family.interval or (-np.inf, np.inf))
    return Wiring(family.nonlinearity, skip=family.skip, interval=(low, high))


def _iterated(shallow: Population, depth: int) -> Population:
    first, joint, last = composed(shallow, shallow)
    return [first, *(joint.copy(order="K") for _ in range(depth - 1)), last]


def _limit(layers: Sequence[Floats]) -> float:
    """With each layer's largest entry between this and its inverse, no product overflows."""
    return float(2.0 ** min(_BITS_IN_ALL // len(layers), _BITS_IN_A_LAYER))


def _within_range(changed: Population, layers: Population) -> Population:
    """A net whose change leaves the range keeps its old layers."""
    pairs = [(new, old) for new, old in zip(changed, layers, strict=True) if new is not old]
    limit = _limit(layers)
    for new, _ in pairs:
        outside = is_outside(new, limit)
        for each, old in pairs if outside.any() else ():
            each[outside] = old[outside]
    return changed


def roundings(family: ChainOptions, one: Population) -> Population:
    """On ever finer grids, rescaled or not. A step is a power of 2, so the floats are the net."""
    grids = _GRIDS[:, None, None, None]
    scalings = _rescaled(one), [*one[:-1], *_rescaled(one[-1:])], one
    return [
        family.conformed((np.round(np.array(forms) * grids) / grids).reshape(-1, *forms[0].shape))
        for forms in zip(*scalings, strict=True)
    ]


def _start(shape: tuple[int, ...], name: str, given: Sequence[Floats]) -> Start:
    widths, style = (1, *shape, 1), _STYLES[name]
    work = sum(widths) * sum(a * b for a, b in pairwise(widths))
    size = min(_MOST_NETS, _WORK_PER_STEP // work)
    population = max(_FEWEST_NETS, size // 2 if style.has_ties else size)
    return Start(shape, name, population, style.heat, style.has_ties, given)


def _as_floats(net: ExactNet) -> list[Floats]:
    as_floats: Callable[..., Floats] = np.vectorize(to_float, otypes=[float])
    layers = [
        as_floats(np.column_stack([weight.fractions(), bias.fractions()]))
        for weight, bias in zip(net.weights, net.biases, strict=True)
    ]
    return [layer.clip(-_limit(layers), _limit(layers)) for layer in layers]


def _rescaled(layers: Sequence[Floats]) -> list[Floats]:
    """Each layer's largest weight becomes 1. With a homogeneous activation, that only scales h."""
    scaled, factor = [], 1.0
    for layer in layers:
        largest = np.abs(layer[:, :-1]).max() or 1.0
        factor *= largest
        entries = np.column_stack([layer[:, :-1] / largest, layer[:, -1] / factor])
        scaled.append(np.nan_to_num(entries).clip(-_limit(layers), _limit(layers)))
    return scaled
