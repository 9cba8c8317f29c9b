"""How the annealer draws, moves and rounds chains."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.formulas._chain_moves import STYLES, Change
from ivtheory.formulas._chain_options import ChainOptions
from ivtheory.formulas._family import Population, Start
from ivtheory.formulas._quantities import ExactNet
from ivtheory.networks import random_layers

_LARGEST_WEIGHT = 2.0**30
_MOST_NETS, _FEWEST_NETS, _WORK_PER_STEP = 256, 4, 2**22
_GRIDS = 2.0 ** np.array([*range(13), 14, 16, 20, 24, 32, 48])


def starts(family: ChainOptions, given: Sequence[ExactNet]) -> list[Start]:
    styles = ["rigid"] if family.layers == "orthogonal" else list(STYLES)
    places = [(tuple(net.widths), _as_floats(net)) for net in given]
    places += [(shape, []) for shape in family.shapes]
    return [_start(shape, style, layers) for shape, layers in places for style in styles]


def draw(family: ChainOptions, start: Start, random: np.random.Generator, count: int) -> Population:
    weights, biases = random_layers(random, STYLES[start.style].law, (1, *start.shape, 1), count)
    biases[-1][:] = 0
    layers = [np.dstack(layer) for layer in zip(weights, biases, strict=True)]
    for layer, given in zip(layers, start.given, strict=False):
        layer[: (count + 1) // 2] = given
    return list(map(family.conformed, layers))


def moved(
    family: ChainOptions,
    start: Start,
    layers: Population,
    random: np.random.Generator,
    finest: float,
) -> Population:
    choices = STYLES[start.style].choices(len(layers))
    move, index = choices[random.integers(len(choices))]
    change = Change(random, layers, index, family.nonlinearity, finest)
    move(change)
    old, new = layers[index], change.new
    sizes = np.abs(new).max(axis=(1, 2))
    out_of_range = ~(sizes <= _LARGEST_WEIGHT) | ((sizes > 0) & (sizes < 1 / _LARGEST_WEIGHT))
    new[out_of_range] = old[out_of_range]
    return [*layers[:index], family.conformed(new), *layers[index + 1 :]]


def roundings(family: ChainOptions, one: Population) -> Population:
    """On ever finer grids, rescaled or not. A step is a power of 2, so the floats are the net."""
    grids = _GRIDS[:, None, None, None]
    scalings = _rescaled(one), [*one[:-1], *_rescaled(one[-1:])], one
    return [
        family.conformed((np.round(np.array(forms) * grids) / grids).reshape(-1, *forms[0].shape))
        for forms in zip(*scalings, strict=True)
    ]


def _start(shape: tuple[int, ...], name: str, given: Sequence[Floats]) -> Start:
    widths, style = (1, *shape, 1), STYLES[name]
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
    return [layer.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) for layer in layers]


def _rescaled(layers: Sequence[Floats]) -> list[Floats]:
    """Each layer's largest weight becomes 1. With a homogeneous activation, that only scales h."""
    scaled, factor = [], 1.0
    for layer in layers:
        largest = np.abs(layer[:, :-1]).max() or 1.0
        factor *= largest
        entries = np.column_stack([layer[:, :-1] / largest, layer[:, -1] / factor])
        scaled.append(np.nan_to_num(entries).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT))
    return scaled
