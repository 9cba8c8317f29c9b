"""How tight the bounds are, and what they cost: `python -m benchmarks.bounds [PART...]`.

The parts are ladder, exact, published, attack and classes. Each job runs in a process of its own,
on one thread, so that its peak memory is its own.
"""

import json
import math
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

import ivtheory as iv
from benchmarks.parts import chosen
from benchmarks.workloads import ACAS_XU, _reference
from ivtheory._support import one_blas_thread

MODELS = ACAS_XU, "mnist-net_256x2.onnx", "mnist-net_256x6.onnx"
NORMS = 2, math.inf
QUICK = "path", "atomic"

Job = tuple[str, Callable[[], str]]


def _model(name: str) -> iv.Network:
    return iv.load_network(_reference() / "models" / name)


def _digits(count: int) -> tuple[Any, Any]:
    data = iv.load_dataset(_reference() / "mnist")
    return data.inputs[:count], data.labels[:count]


def _random_net(*widths: int) -> iv.Network:
    normal = np.random.default_rng(0).standard_normal
    weights = [normal((height, width)) / width**0.5 for width, height in pairwise(widths)]
    return iv.Network.from_weights(weights, [normal(len(weight)) / 2 for weight in weights])


def _timed(work: Callable[[], Any]) -> tuple[Any, str]:
    start = time.process_time()
    return work(), f"({time.process_time() - start:.1f} s)"


def _rungs(name: str, p: float, *, is_local: bool) -> str:
    net, box = _model(name), None
    if is_local:
        (digit,), _ = _digits(1)
        box = np.maximum(digit - 0.01, 0), np.minimum(digit + 0.01, 1)
    options: dict[str, Any] = {"p": p, "output": 0, "box": box}
    chord, searched = _timed(lambda: iv.steepest_slope(net, **options))
    bound, solved = _timed(lambda: iv.lipschitz_bound(net, "sdp", **options))
    quick = (f"{m} {float(iv.lipschitz_bound(net, m, **options).value):.4g}" for m in QUICK)
    return (
        f"chord {float(chord.slope):.4g} {searched}, sdp {float(bound.value):.5g} {solved} "
        f"at {float(bound.value / bound.lower - 1):.2%} above its primal, {', '.join(quick)}"
    )


def ladder() -> Iterator[Job]:
    cases = [*product(MODELS, NORMS, [False]), *product(MODELS[1:], [math.inf], [True])]
    for name, p, is_local in cases:
        title = f"{name}, p = {p}{', within 0.01 of a digit' * is_local}"
        yield title, partial(_rungs, name, p, is_local=is_local)


def _constant(widths: tuple[int, ...], p: float) -> str:
    found = iv.lipschitz_bound(_random_net(*widths), "exact", p=p)
    return f"{float(found.lower):.6g} to {float(found.value):.6g}"


def exact() -> Iterator[Job]:
    for widths, p in product([(2, 16, 16, 1), (5, 10, 10, 1)], NORMS):
        yield f"exact, {'-'.join(map(str, widths))}, p = {p}", partial(_constant, widths, p)


def _published(case: dict[str, Any]) -> str:
    net = iv.load_network(_reference() / "exact" / case["file"], activation=case["activation"])
    options: dict[str, Any] = {"p": 2, "output": case["output"]}
    seconds = 30 if case["settled"] else 600
    found, solved = _timed(lambda: iv.lipschitz_bound(net, "exact", seconds=seconds, **options))
    chord, bound = iv.steepest_slope(net, **options), iv.lipschitz_bound(net, "sdp", **options)
    if case["settled"] and not math.isclose(float(found), case["published"], rel_tol=1e-5):
        raise SystemExit(f"{case['file']}: {found} is not the published {case['published']}")
    return (
        f"published {'' if case['settled'] else 'at least '}{case['published']}, exact "
        f"{float(found.lower):.8g} to {float(found):.8g} {solved}, "
        f"chord {float(chord):.6g}, sdp {float(bound):.6g}"
    )


def published() -> Iterator[Job]:
    """Four nets of ExLipBaB (Splittgerber, arXiv 2602.15499), beside its results."""
    for case in json.loads((_reference() / "exact" / "cases.json").read_text()):
        yield case["file"], partial(_published, case)


def _bracket(p: float) -> str:
    net, (inputs, labels) = _model(MODELS[1]), _digits(1000)
    safe, certified = _timed(lambda: iv.certify(net, inputs, labels, "sdp", p=p).radii)
    broken, attacked = _timed(lambda: iv.attack(net, inputs, labels, p=p).radii)
    return (
        f"median radius {np.median(safe):.3g} {certified} to {np.median(broken):.3g} {attacked}; "
        f"{np.isfinite(broken).sum():,} points, {(broken < safe).sum()} inside a certificate"
    )


def attack() -> Iterator[Job]:
    for p in NORMS:
        yield f"sdp and attack on 1,000 digits, p = {p}", partial(_bracket, p)


def _cost_of_classes(method: str, p: float) -> str:
    seconds = []
    for count in (30, 30, 300):
        net = _random_net(784, 256, count)
        inputs = 10 * np.random.default_rng(1).standard_normal((10_000, 784))
        labels, start = net(inputs).argmax(axis=1), time.process_time()
        iv.certify(net, inputs, labels, method, p=p)
        seconds.append(time.process_time() - start)
    return f"{seconds[2]:.2f} s for 300, {seconds[2] / seconds[1]:.1f} times that for 30"


def classes() -> Iterator[Job]:
    for method, p in product(("atomic", "path"), NORMS):
        yield f"certify by classes, {method}, p = {p}", partial(_cost_of_classes, method, p)


def _measured(work: Callable[[], str]) -> str:
    with one_blas_thread():
        wall, processor = time.perf_counter(), time.process_time()
        result = work()
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    return f"{result} | {processor:.1f} | {wall:.1f} | {peak:.0f}"


def main() -> None:
    parts = chosen(__doc__, ladder, exact, published, attack, classes)
    print("| job | result | processor s | wall s | MiB |\n" + "| --- " * 5 + "|")
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for part in parts:
            for title, work in part():
                print(f"| {title} | {pool.submit(_measured, work).result()} |", flush=True)


if __name__ == "__main__":
    main()
