"""One chunk of a sweep: floats screen every net, and exact arithmetic judges the suspects."""

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formats import network_to_json
from ivtheory.formulas import Chains
from ivtheory.networks import WEIGHT_LAWS, NetworkStack, random_layers
from ivtheory.search.sweeps._plan import Chunk
from ivtheory.search.sweeps._swept import Swept, swept_claims
from ivtheory.search.sweeps._tally import BINS_PER_UNIT, KEPT, LAST_BIN, Candidate, Tally

Outcome = dict[str, tuple[Tally, list[Candidate]]]

# The batch evaluator is good to 1e-9. Ratios are rounded past that, so that a tie reads as 1.
_DECIMALS = 8


def run_chunk(chunk: Chunk) -> Outcome:
    claims = swept_claims(chunk.conjecture)
    family = Chains.of() if chunk.conjecture is None else chunk.conjecture.family
    assert isinstance(family, Chains)
    weights, biases = draw_chunk(chunk)
    nets = NetworkStack.from_weights(weights, biases, activation=family.nonlinearity)
    batch = family.batch([np.dstack(x) for x in zip(weights, biases, strict=True)], quick=False)
    return {
        name: judge(swept, swept.formula.closeness(batch), nets, chunk)
        for name, swept in claims.items()
    }


def draw_chunk(chunk: Chunk) -> tuple[list[Floats], list[Floats]]:
    law, depth, width = chunk.family
    key = WEIGHT_LAWS.index(law), depth, width, chunk.number
    random = np.random.default_rng(np.random.SeedSequence(chunk.seed, spawn_key=key))
    return random_layers(random, law, chunk.family.widths, chunk.nets)


def judge(
    swept: Swept, strains: Floats, nets: NetworkStack, chunk: Chunk
) -> tuple[Tally, list[Candidate]]:
    """Every net that floats do not clear is judged exactly, even one that they give no value."""
    least = np.where(strains > 0, 10.0**-_DECIMALS, 0)
    ratios = np.maximum(np.round(strains, _DECIMALS), least) * np.ones(chunk.nets)
    suspects = ~(ratios < 1 if swept.formula.is_strict else ratios <= 1)
    violates, undefined = np.zeros((2, chunk.nets), dtype=np.bool_)
    for index in np.flatnonzero(suspects).tolist():
        comparison = swept.comparison(nets[index])
        if comparison is None:
            undefined[index], ratios[index] = True, 0
        elif comparison.holds:
            ratios[index] = round(float(max(min(comparison.ratio or 0, 1), 0)), _DECIMALS)
        else:
            violates[index], ratios[index] = True, np.fmax(ratios[index], 1)
    scaled = np.round(np.minimum(ratios, LAST_BIN / BINS_PER_UNIT) * BINS_PER_UNIT, _DECIMALS)
    tally = Tally(
        tuple(np.bincount(np.ceil(scaled).astype(np.intp)).tolist()),
        int(np.count_nonzero(ratios == 1)),
        int(np.count_nonzero(suspects & ~undefined)),
        int(np.count_nonzero(violates)),
        float(ratios.max()),
        int(np.count_nonzero(undefined)),
    )
    start = chunk.number * chunk.family.chunk_size
    return tally, [
        Candidate(
            bool(violates[index]),
            float(ratios[index]),
            chunk.family,
            start + index,
            network_to_json(nets[index]),
        )
        for index in np.lexsort((undefined, -ratios, ~violates))[:KEPT].tolist()
        if not undefined[index]
    ]
