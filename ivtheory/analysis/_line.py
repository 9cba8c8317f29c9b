"""What a network spends along a line, beside what its weights allow."""

import math
from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ivtheory._support import IVTheoryError, Progress
from ivtheory.algebra import (
    Extended,
    Floats,
    Interval,
    PiecewiseLinear,
    intrinsic_variability,
    to_float,
    total_variation,
)
from ivtheory.bounds import lipschitz_bounds, scaled_ceilings, theorem_4_9_obstacle
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, Matrix, RationalArray, composed, image
from ivtheory.networks import Affine, Network, as_vector
from ivtheory.restriction import (
    TooMuchWork,
    batch_variability,
    restrict_floats,
    restrict_within,
)

_PROGRESS_STEPS = 10
# Operations on integers that take some seconds.
_WORTHWHILE_WORK = 5e7
_SEGMENT_ENTRIES_AT_ONCE = 2**24


@dataclass(frozen=True)
class OutputAnalysis:
    """Measurements are Fractions if exact and floats if not. The ceilings are always exact."""

    function: PiecewiseLinear | tuple[Floats, Floats, Floats]
    pieces: int
    steepest: Extended
    total: Extended
    intrinsic: Extended
    atomic: Fraction
    theorem_ceiling: Fraction | None
    path_ceiling: Fraction
    least_atomic: Extended
    """I / (2 max|d_i|): no ReLU network with a smaller k_inf computes this output."""

    @property
    def ceiling(self) -> Fraction:
        return self.path_ceiling if self.theorem_ceiling is None else self.theorem_ceiling

    def share_of(self, ceiling: Fraction) -> Extended:
        return _ratio(self.intrinsic, ceiling) if ceiling else Fraction(0)


@dataclass(frozen=True)
class Analysis:
    outputs: tuple[OutputAnalysis, ...]
    is_exact: bool
    direction_norm: Fraction
    obstacle: str | None
    """Why Theorem 4.9 does not cover the network."""


@dataclass(frozen=True)
class Survey:
    """Float64 results on segments from sample starts[i] to sample ends[i], of another class."""

    starts: Indices
    ends: Indices
    intrinsic: Floats
    """The greatest I(h') among the outputs, for each segment."""
    rechecked: int


def analyze_line(
    net: Network,
    point: RationalArray,
    direction: RationalArray,
    interval: Interval,
    *,
    force_exact: bool,
    max_pieces: int,
    progress: Progress,
) -> Analysis:
    """Exactly if that takes seconds or is forced; otherwise in float64."""
    functions: list[PiecewiseLinear | tuple[Floats, Floats, Floats]]
    try:
        work = math.inf if force_exact else _WORTHWHILE_WORK
        functions = list(
            restrict_within(work, net, point, direction, interval, max_pieces, progress)
        )
    except TooMuchWork:
        line = restrict_floats(
            net, point, direction, interval=interval, max_pieces=max_pieces, progress=progress
        )
        functions = [line.output(index) for index in range(net.output_size)]
    norm = max(map(abs, as_vector(direction, net.input_size, "direction").fractions()))
    obstacle = theorem_4_9_obstacle(net)
    atomics = lipschitz_bounds(net, "atomic", range(net.output_size))
    ceilings = deque(scaled_ceilings(net, direction), maxlen=1)[0].fractions()
    outputs = []
    for function, atomic, path_ceiling in zip(functions, atomics, ceilings, strict=True):
        pieces, steepest, total, intrinsic = _measure(function, interval)
        theorem_ceiling = None if obstacle else 2 * atomic.value * norm
        outputs.append(
            OutputAnalysis(
                function,
                pieces,
                steepest,
                total,
                intrinsic,
                atomic.value,
                theorem_ceiling,
                path_ceiling,
                _ratio(intrinsic, 2 * norm),
            )
        )
    return Analysis(tuple(outputs), isinstance(functions[0], PiecewiseLinear), norm, obstacle)


def survey_segments(
    net: Network,
    dataset: Dataset,
    count: int,
    *,
    interval: Interval,
    seed: int,
    max_pieces: int,
    progress: Progress,
) -> Survey:
    starts, ends = _pairs_across_classes(dataset, count, seed)
    step = max(2, min(-(-count // _PROGRESS_STEPS), _SEGMENT_ENTRIES_AT_ONCE // net.input_size))
    intrinsic, rechecked = np.zeros(count), 0
    for first in range(0, count, step):
        lines = np.arange(first, min(first + step, count))
        points = dataset.inputs[starts[lines]]
        directions = dataset.inputs[ends[lines]] - points
        # Equal samples with different labels make a segment of one point, whose I is 0.
        moves = directions.any(axis=1)
        result = batch_variability(
            net, points[moves], directions[moves], interval=interval, max_pieces=max_pieces
        )
        intrinsic[lines[moves]] = result.intrinsic.max(axis=1)
        rechecked += int(result.rechecked.sum())
        progress(int(lines[-1]) + 1, count)
    return Survey(starts, ends, intrinsic, rechecked)


def only_output(net: Network, output: int | tuple[int, int]) -> Network:
    """The network that computes f_i, or f_i - f_j, by cutting its last map to one row."""
    row = np.zeros(net.output_size)
    for index, sign in zip(np.atleast_1d(output), (1, -1), strict=False):
        row[index] += sign
    selection, last = Matrix.of([row]), net.nodes[-1]
    if not isinstance(last, Affine):
        return Network(
            (*net.nodes, Affine((len(net.nodes) - 1,), (selection,), RationalArray.of([0])))
        )
    weights = tuple(composed(selection, weight) for weight in last.weights)
    bias = image(selection, last.bias)
    return Network((*net.nodes[:-1], Affine(last.parents, weights, bias)))


def _pairs_across_classes(dataset: Dataset, count: int, seed: int) -> tuple[Indices, Indices]:
    order = np.argsort(dataset.labels, kind="stable")
    labels = dataset.labels[order]
    if labels[0] == labels[-1]:
        raise IVTheoryError("the data set has one class, so there is no segment between classes")
    random = np.random.default_rng(seed)
    starts = random.integers(len(labels), size=count)
    low, high = (np.searchsorted(labels, labels[starts], side=side) for side in ("left", "right"))
    others = random.integers(len(labels) - (high - low))
    return order[starts], order[np.where(others < low, others, others + high - low)]


def _measure(
    function: PiecewiseLinear | tuple[Floats, Floats, Floats], interval: Interval
) -> tuple[int, Extended, Extended, Extended]:
    if isinstance(function, PiecewiseLinear):
        low, high = interval
        slope = function.derivative()
        pieces = 1 + sum(low < knot < high for knot in function.knots)
        total = total_variation(slope, interval=interval)
        return pieces, function.lipschitz_constant(), total, intrinsic_variability(slope)
    _, slopes, _ = function
    with np.errstate(all="ignore"):
        total = float(np.abs(np.diff(slopes)).sum())
        ends = float(np.abs(slopes[[0, -1]]).sum())
    return len(slopes), float(np.abs(slopes).max()), total, total + ends


def _ratio(value: Extended, divisor: Fraction) -> Extended:
    """Of the same kind as `value`, though the divisor may be past the range of floats."""
    if isinstance(value, Fraction):
        return value / divisor
    return to_float(Fraction(value) / divisor) if math.isfinite(value) else value
