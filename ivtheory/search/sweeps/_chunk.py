"""One chunk of a sweep: floats screen every net, and exact arithmetic judges the suspects."""

import sys
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.claims import CLAIMS, Case, Comparison, compare
from ivtheory.formats import network_to_json
from ivtheory.networks import WEIGHT_LAWS, Network, NetworkStack, random_layers
from ivtheory.restriction import batch_variability
from ivtheory.search.sweeps._plan import Chunk
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, KEPT, LAST_BIN, Candidate, Tally

Outcome = dict[str, tuple[Tally, list[Candidate]]]

# The batch evaluator is good to 1e-9. Ratios are rounded past that, so that a tie reads as 1.
_DECIMALS = 8


def run_chunk(chunk: Chunk) -> Outcome:
    weights, biases = draw_chunk(chunk)
    stack = NetworkStack.from_weights(weights, biases)
    line = np.zeros((chunk.nets, 1)), np.ones((chunk.nets, 1))
    variability = batch_variability(stack, *line, workers=1).intrinsic[:, 0]
    return {
        name: _judge(name, _ratios(variability, ceiling), stack, chunk)
        for name, ceiling in ceilings(weights).items()
    }


def draw_chunk(chunk: Chunk) -> tuple[list[Floats], list[Floats]]:
    law, depth, width = chunk.family
    key = WEIGHT_LAWS.index(law), depth, width, chunk.number
    random = np.random.default_rng(np.random.SeedSequence(chunk.seed, spawn_key=key))
    return random_layers(random, law, chunk.family.widths, chunk.nets)


def ceilings(weights: Sequence[Floats]) -> dict[str, Floats]:
    """Each claim's right side for every net, in float64."""
    sizes = [np.abs(weight) for weight in weights]
    return {
        "theorem-4.9": 2 * np.prod([size.sum(axis=2).max(axis=1) for size in sizes], axis=0),
        "path-ceiling": 2 * reduce(lambda paths, size: size @ paths, sizes)[:, 0, 0],
        "spectral-limit": 2 * np.prod([_spectral_norms(weight) for weight in weights], axis=0),
    }


def case_of(net: Network) -> Case:
    return {"net": net, "point": [0], "direction": [1]}


def exact_comparison(name: str, net: Network) -> Comparison:
    return compare(CLAIMS[name], case_of(net))[0]


def _spectral_norms(weights: Floats) -> Floats:
    tall = weights if weights.shape[1] >= weights.shape[2] else weights.transpose(0, 2, 1)
    return np.asarray(np.sqrt(np.linalg.eigvalsh(tall.transpose(0, 2, 1) @ tall)[:, -1]))


def _ratios(variability: Floats, ceiling: Floats) -> Floats:
    """A ratio that is not a number counts as huge, so that it is judged exactly."""
    with np.errstate(all="ignore"):
        ratios = np.round(np.where(variability == 0, 0, variability / ceiling), _DECIMALS)
    least = np.where(variability == 0, 0, 10.0**-_DECIMALS)
    return np.asarray(np.nan_to_num(np.maximum(ratios, least), nan=sys.float_info.max))


def _judge(
    name: str, ratios: Floats, stack: NetworkStack, chunk: Chunk
) -> tuple[Tally, list[Candidate]]:
    suspects = np.flatnonzero(ratios > 1)
    violates = np.zeros(len(ratios), dtype=np.bool_)
    for index in suspects.tolist():
        comparison = exact_comparison(name, stack[index])
        violates[index] = not comparison.holds
        if comparison.holds:
            ratios[index] = round(float(comparison.ratio or 0), _DECIMALS)
    scaled = np.round(np.minimum(ratios, LAST_BIN / BINS_PER_UNIT) * BINS_PER_UNIT, _DECIMALS)
    tally = Tally(
        tuple(np.bincount(np.ceil(scaled).astype(np.intp)).tolist()),
        int(np.count_nonzero(ratios == 1)),
        len(suspects),
        int(np.count_nonzero(violates)),
        float(ratios.max()),
    )
    start = chunk.number * chunk.family.chunk_size
    return tally, [
        Candidate(
            bool(violates[index]),
            float(ratios[index]),
            chunk.family,
            start + index,
            network_to_json(stack[index]),
        )
        for index in np.lexsort((-ratios, ~violates))[:KEPT].tolist()
    ]
