"""What a line costs in deep nets, and through groups: `python -m benchmarks.scaling`."""

import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

import ivtheory as iv
from benchmarks.evaluators import peak_memory
from ivtheory.algebra import Floats, IntervalLike
from ivtheory.linalg import Matrix, RationalArray
from ivtheory.networks import Affine, Input, Pool


def _he_layers(widths: list[int], gain: float = 2) -> tuple[list[Floats], list[Floats]]:
    random = np.random.default_rng(0)
    weights = [random.normal(size=(b, a)) * np.sqrt(gain / a) for a, b in pairwise(widths)]
    return weights, [random.normal(size=width) / 10 for width in widths[1:]]


def _he(depth: int) -> iv.Network:
    return iv.Network.from_weights(*_he_layers([16] * (depth + 1) + [1]))


def _maximum() -> iv.Network:
    layer = iv.Network.from_weights(*_he_layers([16, 30]))
    return iv.Network((*layer.nodes, Pool.of_table(1, np.arange(30)[None])))


def _min_max(units: int = 500, inputs: int = 784) -> iv.Network:
    """Each unit is the distance in the max-norm to a random point, and each output a minimum."""
    centres = np.random.default_rng(0).uniform(size=(units, inputs))
    signs, columns = (
        np.tile([[1.0], [-1.0]], (units, inputs)),
        np.tile(np.arange(inputs), 2 * units),
    )
    offsets = RationalArray.of((-signs * centres.repeat(2, axis=0)).ravel())
    negation = Matrix.from_selection(np.arange(units), units, -np.ones(units))
    return iv.Network(
        (
            Input(inputs),
            Affine((0,), (Matrix.from_selection(columns, inputs, signs.ravel()),), offsets),
            Pool.of_table(1, np.arange(len(columns)).reshape(units, -1)),
            Affine((2,), (negation,), RationalArray.of(np.zeros(units))),
            Pool.of_table(3, np.arange(units).reshape(10, -1)),
        )
    )


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _row(name: str, net: iv.Network, count: int, interval: IntervalLike, exact: int = 0) -> None:
    starts, ends = np.random.default_rng(1).uniform(size=(2, count, net.input_size))
    lines = list(zip(starts, ends - starts, strict=True))
    batch = partial(iv.batch_variability, net, interval=interval, workers=1)
    memory = peak_memory(lambda: batch(starts, ends - starts))
    cells = [name, f"{1e3 * _seconds(lambda: batch(starts, ends - starts)) / count:.3g} ms", memory]
    seconds = _seconds(lambda: [iv.restrict(net, *x, interval=interval) for x in lines[:exact]])
    cells.append(f"{1e3 * seconds / exact:.2g} ms" if exact else "")
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    print("| network | a line in floats | memory | a line exactly |\n| --- | --- | --- | --- |")
    for depth in 10, 30, 40, 50:
        _row(f"He weights, width 16, depth {depth}", _he(depth), 200, (0, 1))
    _row("a maximum of 30 affine functions, on R", _maximum(), 1000, None, exact=20)
    _row(
        "MaxMin, 784-256-256-10",
        iv.maxmin_network(*_he_layers([784, 256, 256, 10], 1)),
        100,
        (0, 1),
    )
    _row("min-max, 784,000 terms in 500 units", _min_max(), 2, (0, 1))


if __name__ == "__main__":
    main()
