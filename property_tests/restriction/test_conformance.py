"""One suite for every engine, each run directly and held to plain `Fraction` code.

An engine may leave a line open. What it closes must be right, and it must close ordinary lines.
"""

import math
import zlib
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.algebra import to_float, to_interval
from ivtheory.linalg import RationalArray
from ivtheory.networks import Activation, Sort
from ivtheory.restriction._choice import settle
from ivtheory.restriction._functions import FunctionsJob
from ivtheory.restriction._lines import one_line
from ivtheory.restriction._outline import OutlineJob
from property_tests.restriction.conftest import ACTIVATIONS, Sampler
from property_tests.restriction.engines import COMPILED, EXACT, NUMPY, measured_by
from property_tests.restriction.hostile import LAWS, convolutions, sorts_and_pools, trial
from property_tests.restriction.plain_fractions import trace_graph

ENGINES = EXACT | NUMPY | COMPILED
INTERVALS = [None, (-1, 2), ("1/3", math.inf), (-math.inf, 1), ("-7/3", "1/3")]
SOFT = iv.PiecewiseLinear([(-1, 0), (1, 0)], left_slope=1, right_slope=1)
STAIRS = iv.PiecewiseLinear([(-2, -1), (-1, 0), ("1/3", 0), (1, 2), (2, "1/2")])
NONLINEARITIES = ["maxmin", "abs", "hardtanh", "relu6", "leaky_relu:0.1", "identity", SOFT, STAIRS]


def stack(sample, widths, activation="relu"):
    return iv.NetworkStack.from_weights(*sample.layers(widths, 2), activation=activation)


def by_unit(sample, _):
    nodes = list(stack(sample, (2, 5, 5, 1))[0].nodes)
    nodes[2::2] = (Activation(parent, tuple(ACTIVATIONS)) for parent in (1, 3))
    return iv.Network(nodes)


def rational_chain(sample, _):
    weights, biases = (
        [RationalArray.of(array).fractions() / 21 for array in part]
        for part in sample.layers((2, 4, 3, 2))
    )
    return iv.Network.from_weights(weights, biases)


# How to make the nth net of each family, and how many to make.
FAMILIES = {
    "stacks": (lambda s, n: stack(s, [(1, 4, 4, 4, 1), (2, 5, 2), (3, 2)][n % 3]), 5),
    "chains": (lambda s, n: stack(s, [(2, 7, 5, 4, 2), (3, 2, 2, 2, 1)][n % 2])[0], 3),
    "rational chains": (rational_chain, 1),
    "activations": (lambda s, n: stack(s, (2, 4, 2, 2), NONLINEARITIES[n]), len(NONLINEARITIES)),
    "an activation for each unit": (by_unit, 1),
    "MaxMin": (lambda s, _: stack(s, (2, 10, 2, 1), "maxmin")[0], 1),
    "graphs": (lambda s, _: s.graph(), 5),
    "sorts and pools": (lambda s, _: sorts_and_pools(s.random, s.law), 1),
}


class Case(NamedTuple):
    net: object
    points: object
    directions: object
    interval: object
    exact: list
    """For each line, every unit of every node, as a function on all of R."""

    def network(self, line):
        return self.net[line] if isinstance(self.net, iv.NetworkStack) else self.net


def case_of(net, points, directions, interval, oracle=True):
    case = Case(net, points, directions, interval, [])
    for line, ends in enumerate(zip(points, directions, strict=True)):
        if not oracle:
            case.exact.append(iv.trace(case.network(line), *ends))
            continue
        rows = (list(RationalArray.of(row).fractions()) for row in ends)
        places, nodes = trace_graph(case.network(line).nodes, *rows)
        case.exact.append(
            [[through(places, ys) for ys in zip(*node, strict=True)] for node in nodes]
        )
    return case


def through(places, values):
    left, right = values[1] - values[0], values[-1] - values[-2]
    return iv.PiecewiseLinear(zip(places, values, strict=True), left_slope=left, right_slope=right)


@cache
def cases(law):
    sample, made = Sampler(LAWS[law]), []
    turn = zlib.crc32(law.encode())
    makers = [(make, index) for make, count in FAMILIES.values() for index in range(count)]
    for make, index in makers if law in ("gaussian", "integers") else makers[turn % 3 :: 3]:
        net, interval = make(sample, index), INTERVALS[(turn + len(made)) % len(INTERVALS)]
        lines = sample.lines(2 if isinstance(net, iv.NetworkStack) else 1, net.input_size)
        made.append(case_of(net, *lines, interval))
    return made


@cache
def large_cases(law):
    """Too slow for plain fractions. The general engine stands in, as it is held to them above."""
    sample = Sampler(LAWS[law])
    nets = [convolutions(sample.random, sample.law) for _ in range(1 + (law == "gaussian"))]
    if law == "gaussian":
        nets += [stack(sample, (3, 70, 58, 9))[0], stack(sample, (3, 18, 18, 1), "maxmin")]
    return [case_of(net, *sample.lines(2, net.input_size), (-1, 1), False) for net in nets]


def slopes_inside(h, interval):
    low, high = to_interval(interval)
    pieces = zip(h.slopes, pairwise([-math.inf, *h.knots, math.inf]), strict=True)
    return [slope for slope, (start, end) in pieces if start < high and low < end]


def measures(h, interval):
    slopes = slopes_inside(h, interval)
    total = sum(abs(b - a) for a, b in pairwise(slopes))
    intrinsic, lip = total + abs(slopes[0]) + abs(slopes[-1]), max(map(abs, slopes))
    exact = intrinsic, total, len(slopes), lip, slopes[0], slopes[-1]
    return [to_float(Fraction(number)) for number in exact]


def closed_lines(name, case, per_node=False):
    """Whether the engine closed each line, if it takes the job. Those that it did are checked."""
    job = measured_by([ENGINES[name]], case.net, case[1:3], case.interval, per_node=per_node)
    if not ENGINES[name](job).takes(job):
        return []
    for line in np.flatnonzero(~job.is_open):
        found, nodes = job.measures[:, line], case.exact[line]
        expected = np.transpose([measures(h, case.interval) for h in nodes[-1]])
        np.testing.assert_allclose(found[:4], expected[:4], rtol=1e-9, atol=0)
        with np.errstate(invalid="ignore"):
            assert not (abs(found[4:] - expected[4:]) > 1e-9 * expected[0]).any()
        kinds = (isinstance(node, Activation | Sort) for node in case.network(line).nodes)
        layers = [units for units, is_layer in zip(nodes, kinds, strict=True) if is_layer]
        for layer, units in zip(job.layers, layers * per_node, strict=True):
            exact = [measures(h, case.interval)[0] for h in units]
            np.testing.assert_allclose(layer[line], exact, atol=1e-9 * min(max(exact), 1e300))
    return list(~job.is_open)


def suited(name, law):
    """A tuning for pixels changes nothing but convolutions."""
    if "pixel" in name:
        return large_cases(law)[:2]
    is_slow = name in EXACT or "parted" in name
    return cases(law) + ([] if is_slow or law != "gaussian" else large_cases(law))


@pytest.mark.parametrize("name", ENGINES)
def test_measures(name):
    for law in LAWS:
        closed = [flag for case in suited(name, law) for flag in closed_lines(name, case)]
        if law == "gaussian" or (law == "integers" and (name in EXACT or "residues" in name)):
            assert len(closed) >= 2
            assert np.mean(closed) >= 0.8, law


@pytest.mark.parametrize("name", ["general", "bounded", "measured", "residues", *[*COMPILED][:1]])
def test_each_layer(name):
    for law in "gaussian", "integers", "mixed scales":
        closed = [flag for case in cases(law) for flag in closed_lines(name, case, per_node=True)]
        assert law != "gaussian" or np.mean(closed) >= 0.9


def one_line_jobs(kind, name, laws):
    for case in (case for law in laws for case in cases(law)):
        net = case.network(0)
        line = one_line(net, case.points[0], case.directions[0])
        job = kind(net, *line, to_interval(case.interval))
        settle(job, [ENGINES[name](job)])
        if not job.is_open[0]:
            yield job, case.exact[0][-1]


@pytest.mark.parametrize("name", EXACT)
def test_exact_functions(name):
    found = list(one_line_jobs(FunctionsJob, name, LAWS))
    assert len(found) >= 25
    for job, outputs in found:
        assert job.nodes[-1] == tuple(h.compose(iv.algebra.clamp(job.interval)) for h in outputs)


@pytest.mark.parametrize("name", ["general", "bounded, parted", "measured", "residues"])
def test_outlines(name):
    found = list(one_line_jobs(OutlineJob, name, ["gaussian", "integers"]))
    assert len(found) >= 20
    for job, outputs in found:
        for index, h in enumerate(outputs):
            knots, slopes, offsets = job.outline.output(index)
            expected = np.array(slopes_inside(h, job.interval), dtype=float)
            np.testing.assert_allclose(slopes, expected, atol=1e-9 * abs(expected).max())
            for t in knots[abs(knots) < 1e3]:
                piece = knots.searchsorted(t)
                assert slopes[piece] * t + offsets[piece] == pytest.approx(float(h(t)), abs=1e-6)


hostile = cache(trial)


@pytest.mark.parametrize("name", ["bounded", "measured", "residues", *COMPILED])
def test_hostile_networks(name):
    closed = 0
    for case in (hostile(seed, 8) for seed in range(100, 126)):
        job = measured_by([ENGINES[name]], case.net, case.lines, case.interval)
        assert case.errors(job.measures[:4])[~job.is_open].max(initial=0) <= 1e-9
        closed += np.count_nonzero(~job.is_open)
    assert closed >= 16


HAIR = Fraction(1, 10**30)
TRAPS = {
    "two roots a hair apart": ([[[1], [1]], [[1, -1]], [[1]]], [[-1, -1 - HAIR], [1], [0]]),
    "a peak that floats cannot see": ([[[1], [-1]], [[-1, -1]], [[1]]], [[-1, 1], ["1e-400"], [0]]),
    "relu(g) - relu(-g)": ([[["0.1"], ["-0.3"]], [[3, -1]]], [["0.07", "-0.21"], [0]]),
    "a slope that is all rounding": ([[[0.1], [0.2], [0.3]], [[1, 1, -1]]], [[9, 9, 9], [0]]),
    "a root by the knot of a nearly flat unit": (
        [[[1], [1]], [["1e-9", 0], [0, 1]], [[10**9, 0], [0, 1]], [[1, -1]]],
        [[10**9, 1], ["-1.000000001", 0], [1, "-1.99999999"], [0]],
    ),
    "a kink that cancels to 0.0 but is not zero": (
        [[[1], [1]], [[1 + HAIR, 0], [1, 0], [0, 1]], [[1, -1, 1]]],
        [[-1, "-1/2"], [1, 1, 1], [0]],
    ),
    "a kink that underflows": (
        [[[1], [1]], [[1e-200, 0], [0, 1]], [[1e-200, 1]]],
        [[-1, -0.5], [1, 1], [0]],
    ),
    "a new kink that underflows": ([[[1e-200], [1]], [[1e-200, 1]]], [[-1e-200, -0.5], [0]]),
    "a weight that rounds to zero": ([[[1], [1]], [["1e-400", 1]]], [[-1, -0.5], [0]]),
    "a tail that only seems flat": (
        [[[1], [1], [1]], [[1, -1 - HAIR, 0], [0, 0, 1]], [[1, 1]]],
        [["-1/4", -1, "-1/2"], [1, 1], [0]],
    ),
    "a knot a hair inside the end": ([[[1]], [[1]]], [[HAIR - 2], [0]]),
    "a slope that overflows": ([[[1e200]], [[1e200]], [[1e-300]]], [[-1e200], [1], [0]]),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_traps(trap):
    for interval in None, (0, 2):
        case = case_of(iv.Network.from_weights(*TRAPS[trap]), [[0]], [[1]], interval)
        closed = {name: closed_lines(name, case) for name in ENGINES}
        assert closed["general"] == [True]
