"""Certified radii: the margin to each other class, over a Lipschitz bound on that margin."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ivtheory._support import IVTheoryError, Progress, show
from ivtheory.algebra import Floats, Number, float_above, float_below, to_fraction
from ivtheory.bounds._forward import enclosed_outputs
from ivtheory.bounds._lipschitz import lipschitz_bounds, prepare
from ivtheory.bounds._problem import Output
from ivtheory.data import Dataset
from ivtheory.linalg import Indices, RationalArray
from ivtheory.networks import Affine, Network, as_rows, exact_outputs, require_network

_EXACT_PRODUCTS = 20_000
_BLOCK_ENTRIES = 2**19
_TRUSTED_ERROR = 2.0**-10
_ROUND_DOWN = 1 - 2.0**-48


@dataclass(frozen=True, eq=False, repr=False)
class Certificates:
    """No point strictly within `radii[i]` of sample i gets another class, or a tie.

    `correct[i]` says whether the sample's own class is strictly on top; if not, its radius is 0.
    """

    radii: Floats
    correct: NDArray[np.bool_]
    notices: tuple[str, ...] = ()

    def accuracy(self, radius: Number = 0) -> float:
        """The share of samples that stay correct under every change of norm <= `radius`."""
        size = to_fraction(radius, "radius")
        if size < 0:
            raise IVTheoryError(f"radius={show(radius)} must not be negative")
        return float(np.mean(self.radii > float_below(size) if size else self.correct))

    def __repr__(self) -> str:
        return (
            f"<Certificates: {self.correct.sum():,} of {len(self.radii):,} correct, "
            f"median radius {np.sort(self.radii)[(len(self.radii) - 1) // 2]:.4g}>"
        )


def certify(
    net: Network,
    inputs: ArrayLike | Dataset,
    labels: ArrayLike,
    method: str = "atomic",
    *,
    p: float = math.inf,
    progress: Progress | None = None,
) -> Certificates:
    """For each sample x of class i, the least (f_i(x) - f_j(x)) / k_ij over j, rounded down.

    k_ij is `lipschitz_bound(net, method, p=p, output=(i, j))`, and the radii are proved for the
    exact network. A radius is 0 if x is misclassified or tied; otherwise k_ij = 0 gives infinity.
    Labels are indices of outputs. With one output, label 1 means f > 0, and 0 or -1 means f < 0.
    If `inputs` is a Dataset, the radii are centred on its exact values, such as 3/255.
    """
    values = inputs.inputs if isinstance(inputs, Dataset) else inputs
    rows = as_rows(values, require_network(net).input_size, "inputs")
    classes = _checked_classes(labels, len(rows), net.output_size)
    prepare(net, method, p)
    margins, decided = _float_margins(net, rows, classes, _stage(progress, 0, 40))
    undecided = np.flatnonzero(~decided)
    exact: dict[int, dict[int, Fraction]] = {}
    for start in range(0, len(undecided), _block_rows(net)):
        block = undecided[start : start + _block_rows(net)].tolist()
        points = rows[block]
        if isinstance(inputs, Dataset):
            points = RationalArray.of(np.array([inputs.exact_row(i).fractions() for i in block]))
        exact.update(zip(block, _exact_margins(net, points, classes[block]), strict=True))
        _stage(progress, 40, 50)(len(exact), len(undecided))
    correct = decided & (margins > 0).all(axis=1)
    correct[undecided] = [min(exact[row].values()) > 0 for row in undecided.tolist()]

    count = max(net.output_size, 2)
    present = np.unique(classes[correct]).tolist()
    pairs = sorted({(min(i, j), max(i, j)) for i in present for j in range(count) if i != j})
    outputs: list[Output] = [0 if net.output_size == 1 else pair for pair in pairs]
    bounds = lipschitz_bounds(net, method, outputs, p=p, progress=_stage(progress, 50, 100))
    constants = {pair: bound.value for pair, bound in zip(pairs, bounds, strict=True)}
    constants |= {(j, i): value for (i, j), value in constants.items()}

    radii = np.zeros(len(rows))
    quick = correct & decided
    radii[quick] = _float_radii(margins[quick], classes[quick], constants)
    for row in undecided[correct[undecided]].tolist():
        slopes = {j: constants[classes[row], j] for j in exact[row]}
        reaches = (exact[row][j] / slope for j, slope in slopes.items() if slope)
        radii[row] = float_below(min(reaches, default=math.inf))
    radii.flags.writeable = correct.flags.writeable = False
    notices = dict.fromkeys(notice for bound in bounds for notice in bound.notices)
    return Certificates(radii, correct, tuple(notices))


def _stage(progress: Progress | None, start: int, end: int) -> Progress:
    """Report one stage of the job as this stretch of a count to 100."""

    def report(done: int, total: int) -> None:
        if progress is not None:
            progress(start + (end - start) * done // total, 100)

    return report


def _checked_classes(labels: ArrayLike, samples: int, outputs: int) -> Indices:
    if isinstance(labels, list | tuple) and all(isinstance(label, bool) for label in labels):
        labels = np.array(labels)
    exact = RationalArray.of(labels, "labels")
    if exact.shape not in ((samples,), (samples, 1)):
        raise IVTheoryError(
            f"labels has shape {exact.shape}, but there are {samples:,} inputs, so it must be "
            f"({samples},), with one class index for each"
        )
    if not samples:
        raise IVTheoryError("inputs is empty, but there must be a sample to certify")
    values = exact.floats.reshape(samples)
    if outputs == 1:
        allowed = [-1 if (values == -1).any() else 0, 1]
        rule = "one output, so labels must be 1 and 0, or 1 and -1"
    else:
        allowed = list(range(outputs))
        rule = f"{outputs:,} outputs, so labels must be whole numbers from 0 to {outputs - 1}"
        if (values.min(), values.max()) == (1, outputs):
            rule += "; these seem to count from 1"
    wrong = ~np.isin(values, allowed)
    if not exact.is_float:
        wrong |= exact.fractions().reshape(samples) != values
    if wrong.any():
        row = int(wrong.argmax())
        raise IVTheoryError(f"labels[{row}] is {values[row]:g}, but the network has {rule}")
    return np.asarray(np.maximum(values, 0), dtype=np.intp)


def _block_rows(net: Network) -> int:
    return max(1, _BLOCK_ENTRIES // max(net.sizes))


def _float_margins(
    net: Network, rows: RationalArray, classes: Indices, progress: Progress
) -> tuple[Floats, NDArray[np.bool_]]:
    """Margins less their errors, with inf at a sample's own class; and where floats suffice.

    They suffice if a margin is surely negative, or if all are positive and known to 10 bits.
    """
    margins = np.zeros((len(rows), max(net.output_size, 2)))
    decided = np.zeros(len(rows), dtype=bool)
    weights = (w for node in net.nodes if isinstance(node, Affine) for w in node.weights)
    products = sum(weight.products for weight in weights) + sum(net.sizes)
    if len(rows) * products <= _EXACT_PRODUCTS:
        return margins, decided
    for start in range(0, len(rows), _block_rows(net)):
        block = slice(start, start + _block_rows(net))
        values, errors = enclosed_outputs(net, rows.floats[block])
        if net.output_size == 1:
            values, errors = (np.pad(array, ((0, 0), (1, 0))) for array in (values, errors))
        own = np.arange(len(values)), classes[block]
        with np.errstate(all="ignore"):
            gaps = values[own][:, np.newaxis] - values
            doubts = errors[own][:, np.newaxis] + errors
            clear = (doubts < _TRUSTED_ERROR * gaps) & np.isfinite(gaps)
            clear[own] = True
            decided[block] = clear.all(axis=1) | (gaps < -2 * doubts).any(axis=1)
            margins[block] = gaps - doubts
        margins[block][own] = np.inf
        progress(start + len(values), len(rows))
    return margins, decided


def _exact_margins(
    net: Network, points: RationalArray, classes: Indices
) -> Iterator[dict[int, Fraction]]:
    """For each point, its margin over each other class."""
    outputs, denominator = exact_outputs(net.nodes, points)
    for own, values in zip(classes.tolist(), outputs.tolist(), strict=True):
        scores = [0, *values] if len(values) == 1 else values
        gaps = (Fraction(scores[own] - score, denominator) for score in scores)
        yield {j: gap for j, gap in enumerate(gaps) if j != own}


def _float_radii(
    margins: Floats, classes: Indices, constants: Mapping[tuple[int, int], Fraction]
) -> Floats:
    """Mantissas and exponents are divided apart, as a constant may be too large for a float."""
    count = margins.shape[1]
    mantissas, exponents = np.zeros((count, count)), np.zeros((count, count), dtype=np.int32)
    for pair, value in constants.items():
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        mantissas[pair], exponents[pair] = float_above(value / Fraction(2) ** exponent), exponent
    tops, shifts = np.frexp(margins)
    with np.errstate(all="ignore"):
        reaches = np.ldexp(tops / mantissas[classes] * _ROUND_DOWN, shifts - exponents[classes])
        reaches = np.where(mantissas[classes] == 0, np.inf, np.nextafter(reaches, 0))
    return np.asarray(reaches.min(axis=1))
