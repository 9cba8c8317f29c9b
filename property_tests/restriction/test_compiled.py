"""When the compiled engine is used, and what it does beside the conformance suite."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ivtheory as iv
from ivtheory._support import can_compile
from ivtheory.networks import parse_activation, random_layers
from ivtheory.restriction import estimate_chains, is_compiled, stack_measures
from ivtheory.restriction.compiled._engine import Compiled
from property_tests.restriction.engines import COMPILED, measured_by

needs_numba = pytest.mark.skipif(not can_compile(), reason="the extra `fast` is not installed")


def python(program, **options):
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_small_job_does_not_load_the_compiler():
    program = """
import sys, numpy as np, ivtheory as iv
random = np.random.default_rng(0)
net = iv.Network.from_weights([random.normal(size=s) for s in [(50, 5), (50, 50), (2, 50)]])
iv.batch_variability(net, *random.normal(size=(2, 100, 5)))
print("numba" in sys.modules)
"""
    assert python(program) == "False\n"


@needs_numba
def test_code_in_a_folder_that_cannot_be_written_is_cached_for_the_user(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from ivtheory._support import compiled\n@compiled\ndef double(x):\n    return 2 * x\n"
    )
    # Even root cannot make a folder where a file is.
    (tmp_path / "__pycache__").touch()
    program = "from doubling import double; print(double(4), len(double.stats.cache_hits))"
    paths = {"NUMBA_CACHE_DIR": "", "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    for home, hits in ("home", 0), ("home", 1), ("__pycache__", 0):
        paths |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / home))
        assert python(program, env=os.environ | paths) == f"8 {hits}\n"


@needs_numba
def test_a_large_job_is_compiled_and_gives_the_same_without(monkeypatch):
    given, settle = [], Compiled.settle
    monkeypatch.setattr(Compiled, "settle", lambda *both: given.append(both[2]) or settle(*both))
    random = np.random.default_rng(0)
    stack = iv.NetworkStack.from_weights(*random_layers(random, "gaussian", (1, 6, 6, 1), 30_000))
    lines = random.normal(size=(2, len(stack), 1))
    fast, shared = (iv.batch_variability(stack, *lines, workers=count) for count in (1, 3))
    assert np.array_equal(fast.intrinsic, shared.intrinsic)
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    plain = iv.batch_variability(stack, *lines)
    assert [len(each) for each in given] == [len(stack)] * 2
    for name in "intrinsic", "total", "pieces", "lip":
        np.testing.assert_allclose(getattr(fast, name), getattr(plain, name), rtol=2e-9)


@needs_numba
@pytest.mark.parametrize("activation", ["relu", "maxmin", "hardtanh"])
@pytest.mark.parametrize("widths", [(10, 24), (40, 56), (58, 64), (66, 112), (130, 18)])
def test_widths_that_end_anywhere_in_a_panel_agree_with_numpy(widths, activation):
    random = np.random.default_rng(0)
    layers = random_layers(random, "gaussian", (20, *widths, 3), 2)
    stack = iv.NetworkStack.from_weights(*layers, activation=activation)
    lines = random.normal(size=(2, 2, 20))
    for net, interval in (stack, (-np.inf, 1)), (stack[0], (-1, 1)):
        expected = iv.batch_variability(net, *lines, interval=interval)
        for engine in COMPILED.values():
            job = measured_by([engine], net, lines, interval)
            assert not job.is_open.any()
            np.testing.assert_allclose(job.measures[0], expected.intrinsic, rtol=2e-9)
            np.testing.assert_equal(job.measures[2], expected.pieces)


@needs_numba
@pytest.mark.parametrize("activation", ["relu", "maxmin", "hardtanh", "t", "abs(t - 1) - t/2"])
@pytest.mark.parametrize("law", ["gaussian", "integer"])
@pytest.mark.parametrize("interval", [None, (-1, 2), (0, np.inf)])
def test_estimates_agree_with_the_guarded_measures(law, activation, interval):
    weights, biases = random_layers(np.random.default_rng(0), law, (1, 4, 2, 6, 1), 21)
    activation = parse_activation(activation)
    stack = iv.NetworkStack.from_weights(weights, biases, activation=activation)
    layers = list(map(np.dstack, zip(weights, biases, strict=True)))
    found = estimate_chains(layers, activation, interval, ties=law == "integer")
    np.testing.assert_allclose(found, stack_measures(stack, interval=interval), 2e-9, 1e-9)
    assert is_compiled([(4, 2, 6)], activation)


@needs_numba
@pytest.mark.parametrize("law", ["gaussian", "integer"])
def test_estimates_of_large_nets_are_right_when_sure_and_mostly_right_at_ties(law):
    weights, biases = random_layers(np.random.default_rng(0), law, (1, 40, 8, 8, 1), 20)
    expected = stack_measures(iv.NetworkStack.from_weights(weights, biases))
    layers, relu = list(map(np.dstack, zip(weights, biases, strict=True))), parse_activation("relu")
    is_right = np.isclose(estimate_chains(layers, relu, ties=True), expected, 2e-9, 1e-9).all(
        axis=0
    )
    doubtful = np.isnan(estimate_chains(layers, relu).intrinsic)
    assert is_right[~doubtful].all()
    assert is_right.mean() >= 0.9
    assert doubtful.any() == (law == "integer")
    assert estimate_chains(layers, relu, skip=True) is None


@needs_numba
def test_an_estimate_is_withheld_where_rounding_would_decide_it():
    """Each net is a multiple of relu(t - 1) - relu(t - 1 - gap)."""
    gaps, scales = [1e-3, 1e-12, 1e-3], [1, 1, 1e308]
    first = np.array([[[9, -9], [9, -9 - 9 * gap]] for gap in gaps])
    layers = [first, np.array([[[scale, -scale, 0]] for scale in scales])]
    for ties, middle in (False, np.nan), (True, 0):
        found = estimate_chains(layers, parse_activation("relu"), ties=ties)
        np.testing.assert_equal(found.intrinsic, [18, middle, np.nan])


@needs_numba
@pytest.mark.parametrize(("width", "is_open"), [(2**15, False), (2**15 + 1, True)])
def test_a_line_with_too_many_knots_to_hold_is_left_open(width, is_open):
    biases = -np.random.default_rng(0).permutation(width)
    net = iv.Network.from_weights([np.ones((width, 1)), np.ones((1, width))], [biases, None])
    job = measured_by([COMPILED["compiled"]], net, ([[0]], [[1]]))
    assert job.is_open[0] == is_open
    assert is_open or job.measures[2, 0, 0] == width + 1
