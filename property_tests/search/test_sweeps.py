import dataclasses
import json
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.formulas import Chains
from ivtheory.networks import WEIGHT_LAWS
from ivtheory.search.sweeps import CHECKPOINT, SweepPlan, Tally, _chunk, run_sweep
from ivtheory.search.sweeps._state import State
from ivtheory.search.sweeps._workers import dask_workers

PLAN = SweepPlan(60_001, ("gaussian", "integer"), (1, 2), (2,), 5)


@pytest.fixture(scope="module")
def local():
    return run_sweep(PLAN, workers=1)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def start(stack, *arguments, cwd):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], cwd=cwd)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def test_only_the_spectral_remark_is_violated_and_only_in_deep_nets(local):
    for name in PLAN.claims:
        assert local.total(name).nets == PLAN.nets
        for family, tally in local.tallies[name].items():
            assert (tally.violations > 0) == (name == "spectral-limit" and family.depth == 2)
            assert tally.violations == tally.apparent == sum(tally.histogram[51:])
    assert local.tightest["theorem-4.9"][0].comparison.ratio == 1
    worst = local.counterexample("spectral-limit").comparison
    assert worst.ratio == pytest.approx(local.total("spectral-limit").largest)


@pytest.mark.parametrize("law", WEIGHT_LAWS)
def test_a_tally_agrees_with_exact_arithmetic_on_every_net(law):
    (chunk,) = SweepPlan(60, (law,), (2,), (2,), 0).chunks()
    stack = iv.NetworkStack.from_weights(*_chunk.draw_chunk(chunk))
    for name, (tally, _) in _chunk.run_chunk(chunk).items():
        exact = [PLAN.claims[name].comparison(stack[index]) for index in range(60)]
        ratios = [round(sides.ratio or 0, 12) for sides in exact]
        assert tally.histogram == tuple(np.bincount([-(-50 * r // 1) for r in ratios]))
        assert tally.violations == sum(not sides.holds for sides in exact)


def test_a_float_error_is_no_violation():
    (chunk,) = SweepPlan(50, ("integer",), (1,), (2,), 0).chunks()
    swept = PLAN.claims["theorem-4.9"]
    nets = iv.NetworkStack.from_weights(*_chunk.draw_chunk(chunk))
    layers = [np.dstack(layer) for layer in zip(*_chunk.draw_chunk(chunk), strict=True)]
    inflated = 1.01 * swept.formula.closeness(Chains.of().batch(layers, quick=False))
    total, tightest = _chunk.judge(swept, inflated, nets, chunk)
    assert total.apparent > 0
    assert (total.violations, total.largest, tightest[0].violates) == (0, 1, False)


@pytest.mark.parametrize(
    ("formula", "activation"),
    [
        ("I < 2*kinf", "relu"),
        ("I / k2 - 2 <= 0", "abs"),
        ("I == 2*V", "clip"),
        ("2*lip >= V * sqrt(pieces - 2)", "maxmin"),
    ],
)
def test_a_formula_is_tallied_as_its_exact_check_says(formula, activation):
    plan = SweepPlan(60, ("integer",), (2,), (2,), 0, formula, activation)
    (chunk,), claim = plan.chunks(), plan.conjecture
    nets = iv.NetworkStack.from_weights(*_chunk.draw_chunk(chunk), activation=activation)
    exact = [claim.check(nets[index]) for index in range(60)]
    sweep = run_sweep(plan)
    total = sweep.total(claim.id)
    assert total.undefined == exact.count([])
    assert total.violations == sum(not sides.holds for sides in exact if sides != []) > 0
    assert not sweep
    assert not sweep.counterexample(claim.id).comparison.holds


def test_a_formula_that_is_never_defined_has_no_verdict():
    with pytest.raises(iv.IVTheoryError, match="no verdict"):
        run_sweep(SweepPlan(9, ("gaussian",), (1,), (2,), 0, "sqrt(-1 - I) <= 1"))


def test_quantiles_are_rounded_up_to_a_bin():
    tally = Tally((1, 0, 2, 1), largest=0.05)
    assert [tally.quantile(share) for share in (0.25, 0.5, 1)] == [0, 0.04, 0.05]


def test_the_seed_matters_and_the_order_of_options_does_not():
    def sweep(widths, seed):
        return run_sweep(SweepPlan(100, ("sparse",), (1,), widths, seed))

    assert sweep((2, 3), 0) == sweep((3, 2, 3), 0)
    assert sweep((2, 3), 0).tallies != sweep((2, 3), 1).tallies


def test_a_checkpoint_with_gaps_runs_only_what_is_missing(local, tmp_path):
    chunks, state, ran = list(PLAN.chunks()), State(PLAN), []
    random.Random(0).shuffle(chunks)
    for chunk in chunks[:9]:
        state.add(chunk, _chunk.run_chunk(chunk))
    assert any(part.ahead for part in state.families.values())
    state.save(tmp_path / CHECKPOINT)
    resumed = run_sweep(PLAN, folder=tmp_path, workers=1, progress=lambda n, _: ran.append(n))
    assert sorted(np.diff([state.nets, *ran])) == sorted(chunk.nets for chunk in chunks[9:])
    assert resumed == dataclasses.replace(local, resumed=state.nets)


def test_a_killed_sweep_on_two_processes_resumes_to_the_same_result(tmp_path):
    psutil = pytest.importorskip("psutil")
    plan = SweepPlan(200_000, ("sparse",), (2,), (3,), 0)
    options = "--nets", plan.nets, "--laws", "sparse", "--depths", 2, "--widths", 3
    with ExitStack() as stack:
        sweep = start(stack, "ivtheory", "sweep", *options, "--workers=2", "--out=.", cwd=tmp_path)
        wait_for((tmp_path / CHECKPOINT).exists)
        children = psutil.Process(sweep.pid).children()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(children) >= 2
    wait_for(lambda: all(map(has_ended, children)))
    resumed = run_sweep(plan, folder=tmp_path, workers=2)
    assert 0 < resumed.resumed < plan.nets
    assert dataclasses.replace(resumed, resumed=0) == run_sweep(plan, workers=1)


def test_dask_gives_the_local_result_although_a_worker_is_killed(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"
    loopback = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"

    def address():
        try:
            return json.loads(contact.read_text())["address"]
        except (OSError, ValueError):
            return None

    with ExitStack() as stack:
        options = *loopback, "--port=0", f"--scheduler-file={contact}"
        start(stack, "dask", "scheduler", *options, cwd=tmp_path)
        scheduler = wait_for(address)
        options = *loopback, "--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"
        victim, _ = (
            start(stack, "dask", "worker", scheduler, *options, cwd=tmp_path) for _ in range(2)
        )
        client = stack.enter_context(distributed.Client(scheduler))
        client.wait_for_workers(2, timeout=120)

        def kill_midway(done, total):
            if done > total / 4:
                victim.kill()

        assert run_sweep(PLAN, scheduler=scheduler, progress=kill_midway) == local
        assert len(client.nthreads()) == 1
        formula = SweepPlan(100, ("sparse",), (2,), (2,), 0, "I <= 3*k2", "abs")
        assert run_sweep(formula, scheduler=scheduler) == run_sweep(formula)


def test_a_scheduler_that_is_not_there_gets_one_message():
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(iv.IVTheoryError, match="cannot reach a Dask scheduler"):
            dask_workers(address, seconds_to_connect=0.2).__enter__()
