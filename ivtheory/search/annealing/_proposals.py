"""The annealer's part in checking a conjecture."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from ivtheory.algebra import to_float
from ivtheory.claims import Case, Conjecture
from ivtheory.formulas import Chains
from ivtheory.networks import Network
from ivtheory.search.annealing._moves import STYLES
from ivtheory.search.annealing._run import LARGEST_WEIGHT, Objective, Start
from ivtheory.search.annealing._schedule import anneal

# The batch evaluator is good to 1e-9, so a strain this near 1 may be a tie.
_NOISE = 1e-8


def proposals(
    claim: Conjecture,
    *,
    nets: int | None,
    seconds: float | None,
    seed: int,
    start: Sequence[Case] = (),
    workers: int | None = None,
) -> Generator[tuple[int, list[Case]]]:
    """Yields the nets tried since the last yield, and the cases that are worth an exact check."""
    formula, family = claim.formula, claim.family
    enough = 1 - _NOISE if formula.is_strict else 1 + _NOISE
    objective = Objective(formula.names, formula.strain, family.nonlinearity, enough)
    starts = [given for case in start for given in _starts_at(case["net"])] + random_starts(family)
    found = anneal(objective, starts, nets=nets, seconds=seconds, seed=seed, workers=workers)
    with closing(found):
        for tried, rounded in found:
            yield tried, [{"net": net} for net in rounded]


def random_starts(family: Chains) -> list[Start]:
    """Smaller nets come first, as a small counterexample is the better one."""
    shapes = [(1, *[width] * depth, 1) for depth in family.depths for width in family.widths]
    return [Start(shape, style) for shape in sorted(shapes, key=sum) for style in STYLES]


def _starts_at(net: Network) -> list[Start]:
    as_floats = np.vectorize(to_float, otypes=[float])
    layers = [
        as_floats(np.column_stack(layer)).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        for layer in zip(*net.to_weights(), strict=True)
    ]
    return [Start((1, *map(len, layers)), style, layers) for style in STYLES]
