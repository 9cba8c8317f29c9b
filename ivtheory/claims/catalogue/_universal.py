"""Claims about sorts, pools and min-max networks, which escape Theorem 4.9."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ivtheory.bounds import lipschitz_bound
from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, USUAL_CASES, BuiltIn
from ivtheory.claims.catalogue._lines import NORM_NAMES, bound, require
from ivtheory.claims.strategies import networks, rows
from ivtheory.formulas import Case
from ivtheory.linalg import Matrix, Objects, RationalArray
from ivtheory.networks import Affine, Input, Network, Node, Pool, Sort, as_rows, require_network

Groups = Sequence[Sequence[int]]


def _pool(parent: int, groups: Groups) -> Pool:
    return Pool(parent, np.array([*chain(*groups)]), np.array([0, *accumulate(map(len, groups))]))


def _affine(parent: int, weight: Any, bias: Any = None) -> Affine:
    offsets = RationalArray.of([0] * len(weight) if bias is None else bias)
    return Affine((parent,), (Matrix.of(weight),), offsets)


def grouping_networks(size: int, sorted_groups: Groups, pooled_groups: Groups) -> list[Network]:
    """A network that only sorts, and one that only pools."""
    nodes: list[Node] = [Sort(0, np.array(sorted_groups)), _pool(0, pooled_groups)]
    return [Network((Input(size), node)) for node in nodes]


@st.composite
def _groupings(draw: st.DrawFn) -> Case:
    count, length = draw(st.integers(1, 2)), draw(st.integers(2, 3))
    units = draw(st.permutations(range(count * length)))
    groups = st.lists(st.sampled_from(units), min_size=1, max_size=3, unique=True)
    return {
        "sorted_groups": [units[start::count] for start in range(count)],
        "pooled_groups": draw(st.lists(groups, min_size=1, max_size=3)),
        "inputs": [draw(rows(len(units))), draw(rows(len(units)))],
    }


def _powered_distance(x: Any, z: Any, p: float) -> Fraction:
    """The p-th power of the distance, or the distance itself for the max-norm."""
    sizes = abs(np.subtract(x, z))
    return Fraction(max(sizes) if p == math.inf else sum(sizes ** int(p)))


def _sorting(sorted_groups: Groups, pooled_groups: Groups, inputs: Any) -> Iterator[Comparison]:
    x, z = RationalArray.of(inputs, "inputs").fractions()
    nets = grouping_networks(len(x), sorted_groups, pooled_groups)
    overlaps = 1, max(Counter(chain(*pooled_groups)).values())
    for name, net, overlap in zip(("sort", "pool"), nets, overlaps, strict=True):
        outputs = net.evaluate(x), net.evaluate(z)
        for p in (2, 1, 3, math.inf):
            factor = 1 if p == math.inf else overlap
            yield Comparison(
                _powered_distance(*outputs, p),
                "<=",
                factor * _powered_distance(x, z, p),
                labels=(f"the {name}'s change for p = {p}", f"{factor} times the input's"),
            )
            if p in NORM_NAMES:
                k = lipschitz_bound(net, "atomic", p=p, output="all")
                power = 2 if p == 2 else 1
                labels = f"the {name}'s {NORM_NAMES[p]}^{power}", "stated"
                yield Comparison((k.lower**power, k.value**power), "==", factor, labels=labels)


def extension_network(k: Fraction, samples: Objects, values: Sequence[Fraction]) -> Network:
    """McShane's extension, as minus the largest of the negated terms y + k dist(x, sample)."""
    count, size = samples.shape
    axes = k * np.vstack([np.eye(size, dtype=object), -np.eye(size, dtype=object)])
    offsets = [y - axes @ sample for sample, y in zip(samples, values, strict=True)]
    return Network(
        (
            Input(size),
            _affine(0, np.tile(axes, (count, 1)), np.concatenate(offsets)),
            _pool(1, np.arange(count * len(axes)).reshape(count, -1).tolist()),
            _affine(2, -np.eye(count, dtype=object)),
            _pool(3, [range(count)]),
            _affine(4, [[-1]]),
        )
    )


@st.composite
def _sampled_functions(draw: st.DrawFn) -> Case:
    g = draw(networks(max_width=2, min_hidden_layers=0, max_hidden_layers=1))
    points = st.lists(rows(g.input_size), min_size=1, max_size=3)
    return {"g": g, "samples": draw(points), "probes": draw(points)}


def _min_max(g: Network, samples: Any, probes: Any) -> Iterator[Comparison]:
    """The values come from g, whose atomic bound is k."""
    require(require_network(g).output_size == 1, "a function g with one output")
    samples, probes = (as_rows(x, g.input_size, "points").fractions() for x in (samples, probes))
    k = bound(g)
    f = extension_network(k, samples, [g.evaluate(sample)[0] for sample in samples])
    # At a sample r is 0, so f must fit it.
    for x in [*probes, *samples]:
        r = min(_powered_distance(x, sample, math.inf) for sample in samples)
        error = abs(f.evaluate(x)[0] - g.evaluate(x)[0])
        yield Comparison(error, "<=", 2 * k * r, labels=("|f(x) - g(x)|", "2 k r"))
    yield Comparison(bound(f), "==", k, labels=("k_inf of f", "k"))


CLAIMS = (
    BuiltIn(
        "sorting",
        "sorting each group of units is 1-Lipschitz in every p-norm, and maxima over groups that "
        "share a unit at most m times are m^(1/p)-Lipschitz",
        source=NOT_IN_PAPER,
        strategy=_groupings(),
        check=_sorting,
        examples=USUAL_CASES // 2,
        lean=("sorting", "sorting_max_norm"),
        lean_covers="whole p, and ∞",
    ),
    BuiltIn(
        "min-max-universal",
        "if g is k-Lipschitz in the max-norm, f(x) = min_i (g(x_i) + k dist(x, x_i)) is a net with "
        "k_inf = k that fits every sample, and is within 2 k r of g wherever a sample is within r",
        source=NOT_IN_PAPER,
        strategy=_sampled_functions(),
        check=_min_max,
        depends_on=("sorting", "atomic-sound"),
        examples=USUAL_CASES // 2,
        lean=("min_max_universal", "min_max_sound"),
    ),
)
