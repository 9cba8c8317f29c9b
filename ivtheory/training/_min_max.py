"""Min-max networks, f_c(x) = -min_j max_k (s_k + W_cjk) with s = (x, -x), for the max-norm.

Each unit starts from a training sample of its class. Training softens each maximum to
log(sum exp(b t)) / b, which is a matrix product, and raises the sharpness b from 8 (4 for a wide
margin) to 64, in units of the widest range of an input. The minimum is four times as sharp. A
margin under 0.08 of that range gets a sharper maximum, in float64, up to b = 500.

The saved network has the hard maximum. It drops each term that cannot win while every input stays
within its range in the training data.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ivtheory._support import Array, IVTheoryError
from ivtheory.linalg import Matrix, zeros
from ivtheory.networks import Affine, Network
from ivtheory.synthesis import min_max_network
from ivtheory.training._architecture import Architecture, BatchLoss, Schedule, small_batch
from ivtheory.training._labelled import Labelled
from ivtheory.training._loss import bounded_loss, correct_count
from ivtheory.training._settings import Settings

_SHARPEST_IN_FLOAT32, _SHARPEST = 64.0, 500.0
_SHARPER_MINIMUM = 4.0
_BIAS_RATE = 0.3
_SPARE_LOGITS = 2.0
# Each pair is for these two radii. A wider margin is out of more samples' reach, so it starts
# softer, its loss is steeper, and it gives up on more.
_RADII = 0.1, 0.3
_FIRST_SIZE, _FIRST_SHARPNESS = (0.6, 0.8), (8, 4)
_LOGITS_PER_SHARPNESS, _LAST_Q = (0.31, 0.47), (0.01, 0.25)
_UNSEEN_PULL, _UNSEEN_EXPONENT = (0.003, 0.0001), -12
_NEGLIGIBLE = 1e-15


class MinMax(Architecture):
    """Every output is 1-Lipschitz, whatever W is. `hidden` is the number of units j in a class,
    and then, if the output is the mean of several such nets, their number.

    Training scales the inputs into [-1/2, 1/2], and softens each maximum to log(sum(exp(b t))) / b,
    which is a matrix product. The sharpness b rises geometrically. Besides W, each unit has a bias.
    """

    fixed: ClassVar = {"method": "atomic", "p": math.inf, "penalty": 0}

    def __init__(self, settings: Settings, samples: Labelled) -> None:
        super().__init__(settings, samples)
        if len(settings.hidden) > 2:
            raise IVTheoryError(
                f"hidden has {len(settings.hidden)} widths, but the min-max architecture takes "
                "one or two: the number of units for each class, and of such nets to average"
            )
        self._units, self._nets, *_ = *settings.hidden, 1
        low, high = samples.single_precision.min(axis=0), samples.single_precision.max(axis=0)
        if settings.shift:
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
        self._centre, half = low / 2 + high / 2, high / 2 - low / 2
        self._span = 2 * float(half.max()) or 1.0
        self._reach = np.tile(half, 2) / self._span
        self._radius = settings.margin / self._span
        self._sharpest = min(max(_SHARPEST_IN_FLOAT32, 5 * self._span / settings.margin), _SHARPEST)

    @staticmethod
    def defaults(samples: int) -> dict[str, Any]:
        batch_size = small_batch(samples)
        return {"hidden": (60,), "epochs": 16, "batch_size": batch_size, "learning_rate": 0.02}

    def sizes(self) -> dict[str, int]:
        units = self.samples.classes * self._nets * self._units
        return {
            "weights": units * len(self._reach),
            "activations in a batch": units * min(self.settings.batch_size, len(self.samples)),
        }

    def start(self, random: np.random.Generator) -> tuple[list[Array], tuple[Array, ...]]:
        """Each unit starts near the distance to a sample of its class, or any if that has none."""
        labels, count = self.samples.labels, self._nets * self._units
        rows = []
        for label in range(self.samples.classes):
            own = random.permutation(np.flatnonzero((labels == label) | (label not in labels)))
            rows.append(np.resize(own, count))
        points = self._scaled(self.samples.single_precision[np.concatenate(rows)])
        offsets = self._for_radius(_FIRST_SIZE) * np.hstack([-points, points])
        return [offsets, np.zeros(len(points), np.float32)], ()

    def loss(
        self,
        parameters: Sequence[Array],
        carried: Sequence[Array],
        inputs: Array,
        labels: Array,
        schedule: Schedule,
    ) -> BatchLoss:
        offsets, biases = parameters
        softest = self._for_radius(_FIRST_SHARPNESS)
        sharpness = softest * (self._sharpest / softest) ** schedule.progress
        maxima = _SoftMaxima(self._scaled(inputs), offsets, sharpness)
        distances = (maxima.values + _BIAS_RATE * biases).reshape(
            len(labels), self.samples.classes, self._nets, -1
        )
        # A minimum as soft as the maxima would draw the units of a class together.
        keenness = _SHARPER_MINIMUM * sharpness
        least = distances.min(axis=3, keepdims=True)
        shares = np.exp(np.maximum(keenness * (least - distances), 2 * _UNSEEN_EXPONENT))
        totals = shares.sum(axis=3, keepdims=True)
        logits = (np.log(totals) / keenness - least)[..., 0].mean(axis=2)
        correct = correct_count(logits, labels)

        scale = self._for_radius(_LOGITS_PER_SHARPNESS) * self._sharpest
        logits *= scale
        wanted = 2 * self._radius * scale + _SPARE_LOGITS
        logits[np.arange(len(labels)), labels] -= schedule.strength * wanted
        q = self._for_radius(_LAST_Q) * schedule.progress
        value, outer = bounded_loss(logits, labels, q)
        gain = scale / self._nets
        pulls = (shares * (-gain * outer[..., None, None] / totals)).reshape(len(labels), -1)
        gradient = maxima.gradient(pulls, self._for_radius(_UNSEEN_PULL) * gain / len(labels))
        return BatchLoss(value, correct, [gradient, _BIAS_RATE * pulls.sum(axis=0)])

    def finish(self, parameters: Sequence[Array], carried: Sequence[Array]) -> dict[str, Array]:
        """Terms that can never be a unit's largest, on the range of the samples, are dropped."""
        offsets = parameters[0] + _BIAS_RATE * parameters[1][:, None]
        is_kept = offsets + self._reach >= (offsets - self._reach).max(axis=1, keepdims=True)
        terms = np.nonzero(is_kept)[1]
        centres = np.concatenate([self._centre, -self._centre])
        return {
            "shape": np.array([self.samples.classes, len(self._centre), self._nets]),
            "lengths": is_kept.sum(axis=1),
            "terms": terms,
            "offsets": offsets[is_kept].astype(np.float64) * self._span - centres[terms],
        }

    @staticmethod
    def assemble(arrays: Mapping[str, Array]) -> Network:
        (classes, inputs, nets), lengths = arrays["shape"].tolist(), arrays["lengths"]
        outputs = np.arange(classes * nets)
        owners = outputs.repeat(len(lengths) // len(outputs))
        net = min_max_network(inputs, arrays["terms"], arrays["offsets"], lengths, owners)
        if nets == 1:
            return net
        shares = np.full(len(outputs), 1 / nets)
        mean = Matrix.from_triplets((classes, len(outputs)), outputs // nets, outputs, shares)
        return Network((*net.nodes, Affine((len(net.nodes) - 1,), (mean,), zeros(classes))))

    def _for_radius(self, choices: tuple[float, float]) -> float:
        return float(np.interp(self._radius, _RADII, choices))

    def _scaled(self, inputs: Array) -> Array:
        scaled: Array = (inputs - self._centre) / self._span
        return scaled


class _SoftMaxima:
    """For each point and unit, the soft maximum of the unit's terms."""

    def __init__(self, points: Array, offsets: Array, sharpness: float) -> None:
        self._type = offsets.dtype
        working = offsets.dtype if sharpness <= _SHARPEST_IN_FLOAT32 else np.float64
        rising = np.exp(sharpness * points, dtype=working)
        self._powers = np.hstack([rising, 1 / rising])
        # Measuring from below each unit's largest offset centres the products in the floats' range.
        bases = offsets.max(axis=1, keepdims=True) - 1 / 2
        exponents = np.subtract(offsets, bases, dtype=working)
        exponents *= sharpness
        np.maximum(exponents, _UNSEEN_EXPONENT - sharpness / 2, out=exponents)
        self._weights = np.exp(exponents, out=exponents)
        self._sums = self._powers @ self._weights.T
        self.values = (np.log(self._sums) / sharpness + bases.T).astype(self._type, copy=False)

    def gradient(self, pulls: Array, unseen: float) -> Array:
        """The gradient of sum(pulls * values) in the offsets.

        Only a few units matter to each point, so pulls under `unseen` are left out.
        """
        from scipy.sparse import csr_array

        points, units = np.nonzero(np.abs(pulls) > unseen)
        ratios = pulls[points, units] / self._sums[points, units]
        sums = csr_array((ratios, (units, points)), shape=pulls.T.shape) @ self._powers
        sums *= self._weights
        # Adam squares the gradient, and many processors crawl on subnormal numbers.
        sums += _NEGLIGIBLE
        return np.asarray(sums, dtype=self._type)
