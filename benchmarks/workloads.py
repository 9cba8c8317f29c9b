"""Each workload, as ivtheory runs it and as its peer does."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import ivtheory as iv
from ivtheory.algebra import Floats, slope_variability
from ivtheory.networks import relu_layers
from property_tests.restriction import plain_fractions

Layers = tuple[list[Floats], list[Floats]]

ACAS_XU, MNIST_256X6 = "ACASXU_run2a_1_1_batch_2000.onnx", "mnist-net_256x6.onnx"


@dataclass(frozen=True)
class Race:
    ours: Callable[[], Any]
    ours_on_one_thread: Callable[[], Any]
    peer: Callable[[], Any]
    errors: Callable[[Any, Any], tuple[float, float]]
    """Given what `ours` and `peer` returned: each one's greatest error against the exact engine."""
    peer_on_half: Callable[[int], Any] | None = None
    """For a peer that uses one core: its work on the even lines, given 0, or on the odd ones."""


@dataclass(frozen=True)
class Workload:
    name: str
    peer: str
    size: int
    prepare: Callable[[int], Race]


def _reference() -> Path:
    folder = os.environ.get("IVTHEORY_REFERENCE")
    if not folder:
        raise SystemExit(
            f"Set IVTHEORY_REFERENCE to a folder that holds mnist/, models/{ACAS_XU} and "
            f"models/{MNIST_256X6}; docs/performance.md says where they come from."
        )
    return Path(folder)


def _model(name: str) -> Layers:
    layers = relu_layers(iv.load_network(_reference() / "models" / name))
    assert layers is not None
    return [layer.weights[0].floats for layer in layers], [layer.bias.floats for layer in layers]


def _shallow() -> Layers:
    """Weights are float32 values, so that both sides trace the very same network."""
    random = np.random.default_rng(0)
    shapes = [(500, 784), (10, 500)]
    weights = [_single(random.normal(size=shape) / np.sqrt(shape[1])) for shape in shapes]
    return weights, [_single(random.normal(size=rows) / 10) for rows, _ in shapes]


def _single(values: Floats) -> Floats:
    return values.astype(np.float32).astype(np.float64)


def _images(count: int) -> tuple[Floats, Floats]:
    images = iv.load_dataset(_reference() / "mnist").inputs
    random = np.random.default_rng(0)
    starts = random.integers(len(images), size=count)
    ends = (starts + random.integers(1, len(images), size=count)) % len(images)
    return images[starts], images[ends] - images[starts]


def _box(count: int) -> tuple[Floats, Floats]:
    starts, ends = _single(np.random.default_rng(0).uniform(-0.5, 0.5, (2, count, 5)))
    return starts, ends - starts


def _regioncam(layers: list[tuple[Any, Any]], middle: Any, half: Any) -> Any:
    import regioncam

    segment = regioncam.Regioncam1D(2.0)
    segment.linear(half, middle)
    for weight, bias in layers[:-1]:
        segment.linear(weight, bias)
        segment.relu()
    segment.linear(*layers[-1])
    return segment


def _vertex_variability(segment: Any, length: float) -> Floats:
    places, first = np.unique(segment.inputs.astype(float) * length / 2, return_index=True)
    slopes = np.diff(segment.outputs[first].astype(float), axis=0) / np.diff(places)[:, None]
    return np.asarray(np.abs(np.diff(slopes, axis=0, prepend=0, append=0)).sum(axis=0))


def _relative_error(found: Any, exact: Any) -> float:
    found, exact = np.asarray(found, dtype=float), np.asarray(exact, dtype=float)
    return float((np.abs(found - exact) / np.where(exact == 0, 1, exact)).max())


def _segments(
    layers: Layers, lines: tuple[Floats, Floats], interval: tuple[int, int], checked: int
) -> Race:
    """The peer gets its arguments ready-made, and is not charged for V or I."""
    (points, directions), (low, high) = lines, interval
    is_stack = layers[0][0].ndim == 3
    net = (iv.NetworkStack if is_stack else iv.Network).from_weights(*layers)
    single = [
        (np.ascontiguousarray(weight.swapaxes(-1, -2), dtype=np.float32), bias.astype(np.float32))
        for weight, bias in zip(*layers, strict=True)
    ]
    middles = (points + directions * (low + high) / 2).astype(np.float32)
    halves = (directions * (high - low) / 2).astype(np.float32)[:, None]

    def peer(first: int = 0, step: int = 1) -> list[Any]:
        kept = []
        for line in range(first, len(middles), step):
            own = [(weight[line], bias[line]) for weight, bias in single] if is_stack else single
            segment = _regioncam(own, middles[line], halves[line])
            if line < checked:
                kept.append(segment)
        return kept

    def errors(result: iv.BatchResult, segments: list[Any]) -> tuple[float, float]:
        exact = []
        for line in range(checked):
            own = net[line] if isinstance(net, iv.NetworkStack) else net
            outputs = iv.restrict(own, points[line], directions[line], interval=interval)
            exact.append([slope_variability(output) for output in outputs])
        theirs = [_vertex_variability(segment, high - low) for segment in segments]
        return _relative_error(result.intrinsic[:checked], exact), _relative_error(theirs, exact)

    ours = partial(iv.batch_variability, net, points, directions, interval=interval)
    return Race(ours, partial(ours, workers=1), peer, errors, partial(peer, step=2))


def _tiny_nets(count: int) -> Race:
    random, widths = np.random.default_rng(0), (1, 8, 8, 8, 1)
    weights = [_single(random.normal(size=(count, b, a))) for a, b in pairwise(widths)]
    biases = [_single(random.normal(size=(count, width))) for width in widths[1:]]
    return _segments((weights, biases), (np.zeros((count, 1)), np.ones((count, 1))), (-4, 4), 1000)


def _convolutional(file: str, count: int) -> Race:
    from benchmarks.vertices import Tracer

    net = iv.load_network(_reference() / file)
    points, ends = np.random.default_rng(0).uniform(size=(2, count, net.input_size))
    directions, tracer = ends - points, Tracer(net)

    def errors(*_: object) -> tuple[float, float]:
        """On a 64th of the first segment, which the exact engine can do in seconds."""
        point, direction = points[0], directions[0] / 64
        exact = [slope_variability(h) for h in iv.restrict(net, point, direction, interval=(0, 1))]
        ours = iv.batch_variability(net, [point], [direction], interval=(0, 1)).intrinsic[0]
        theirs = tracer.intrinsic(point, direction)
        return _relative_error(ours, exact), _relative_error(theirs, exact)

    ours = partial(iv.batch_variability, net, points, directions, interval=(0, 1))
    return Race(
        ours, partial(ours, workers=1), lambda: [*map(tracer.intrinsic, points, directions)], errors
    )


def _exact_lines(count: int) -> Race:
    weights, biases = _model(ACAS_XU)
    net = iv.Network.from_weights(weights, biases)
    lines = list(zip(*_box(count), strict=True))
    rational = np.vectorize(Fraction, otypes=[object])
    plain = [[rational(array).tolist() for array in arrays] for arrays in (weights, biases)]

    def ours() -> list[Any]:
        return [iv.restrict(net, *line) for line in lines]

    def peer() -> list[Any]:
        return [
            plain_fractions.trace_chain(
                plain[0], plain[1], rational(p).tolist(), rational(d).tolist()
            )
            for p, d in lines
        ]

    def errors(found: list[Any], traces: list[Any]) -> tuple[float, float]:
        """There is no third engine to ask, so this is the gap between the two."""
        gap = max(
            abs(slope_variability(h) / plain_fractions.variability([s[i] for s, _ in pieces]) - 1)
            for outputs, (_, pieces) in zip(found, traces, strict=True)
            for i, h in enumerate(outputs)
        )
        return float(gap), float(gap)

    return Race(ours, ours, peer, errors)


def _forward(count: int) -> Race:
    import torch
    from threadpoolctl import threadpool_limits

    weights, biases = _shallow()
    net, (inputs, _) = iv.Network.from_weights(weights, biases), _images(count)
    first, second = (
        [torch.tensor(w), torch.tensor(b)] for w, b in zip(weights, biases, strict=True)
    )
    tensor, linear = torch.from_numpy(inputs), torch.nn.functional.linear

    def on_one_thread() -> Floats:
        with threadpool_limits(1, user_api="blas"):
            return net(inputs)

    def peer() -> Any:
        with torch.inference_mode():
            return linear(linear(tensor, *first).relu_(), *second).numpy()

    def errors(ours: Floats, theirs: Floats) -> tuple[float, float]:
        exact = np.array([net.evaluate(point) for point in inputs[:20]], dtype=float)
        ours_error, their_error = (
            abs(x[:20] - exact).max() / abs(exact).max() for x in (ours, theirs)
        )
        return ours_error, their_error

    return Race(partial(net, inputs), on_one_thread, peer, errors)


WORKLOADS = {
    "shallow": Workload(
        "784-500-10, MNIST segments",
        "regioncam",
        5000,
        lambda count: _segments(_shallow(), _images(count), (0, 1), 50),
    ),
    "tiny": Workload("Gaussian 1-8-8-8-1 nets", "regioncam", 100_000, _tiny_nets),
    "acas": Workload(
        "ACAS Xu 1_1, random segments",
        "regioncam",
        5000,
        lambda count: _segments(_model(ACAS_XU), _box(count), (0, 1), 200),
    ),
    "deep": Workload(
        "mnist-net_256x6, MNIST segments",
        "regioncam",
        1000,
        lambda count: _segments(_model(MNIST_256X6), _images(count), (0, 1), 10),
    ),
    "resnet_2b": Workload(
        "resnet_2b, random segments", "SyReNN", 16, partial(_convolutional, "models/resnet_2b.onnx")
    ),
    "resnet_4b": Workload(
        "resnet_4b, random segments", "SyReNN", 8, partial(_convolutional, "more/resnet_4b.onnx")
    ),
    "exact": Workload("exact restrict, ACAS Xu 1_1, whole lines", "Fraction", 2, _exact_lines),
    "forward": Workload("forward pass, 784-500-10, float64", "PyTorch", 10_000, _forward),
}
