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
from scipy import stats

import ivtheory as iv
from ivtheory.networks import WEIGHT_LAWS
from ivtheory.search.sweeps import CHECKPOINT, Moments, SweepPlan, Tally, _chunk, run_sweep
from ivtheory.search.sweeps._state import State
from ivtheory.search.sweeps._workers import dask_workers


def plan_of(nets, laws, depths, widths, seed, formula=None, **options):
    sizes = {"depths": depths, "widths": widths}
    return SweepPlan.of(formula, nets=nets, laws=laws, seed=seed, **sizes, **options)


def cases_of(plan):
    for chunk in plan.chunks():
        drawn = _chunk.draw_chunk(chunk)
        yield from (plan.family.case([array[i] for array in drawn]) for i in range(chunk.nets))


PLAN = plan_of(60_001, ("gaussian", "integer"), (1, 2), (2,), 5)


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
            assert (tally.violations > 0) == (name == "spectral-limit" and len(family.shape) == 2)
            assert tally.violations == tally.apparent == sum(tally.histogram[51:])
    assert local.tightest["theorem-4.9"][0].comparison.ratio == 1
    worst = local.counterexample("spectral-limit").comparison
    assert worst.ratio == pytest.approx(local.total("spectral-limit").largest)


@pytest.mark.parametrize("law", WEIGHT_LAWS)
def test_a_tally_agrees_with_exact_arithmetic_on_every_net(law):
    plan = plan_of(60, (law,), (2,), (2,), 0)
    for name, (tally, _) in _chunk.run_chunk(*plan.chunks()).items():
        exact = [PLAN.claims[name].comparison(case) for case in cases_of(plan)]
        ratios = [round(sides.ratio or 0, 12) for sides in exact]
        assert tally.histogram == tuple(np.bincount([-(-50 * r // 1) for r in ratios]))
        violations = sum(not sides.holds for sides in exact)
        assert tally.violations <= violations <= tally.violations + tally.undecided


def test_a_float_error_is_no_violation():
    plan = plan_of(50, ("integer",), (1,), (2,), 0)
    (chunk,), swept = plan.chunks(), PLAN.claims["theorem-4.9"]
    inflated = 1.01 * swept.formula.closeness(
        plan.family.batch(_chunk.draw_chunk(chunk), quick=False)
    )
    cases = list(cases_of(plan))
    total, tightest = _chunk.judge(swept, inflated, inflated == 1, cases.__getitem__, chunk)
    assert total.apparent > 0
    assert (total.violations, total.largest, tightest[0].violates) == (0, 1, False)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("I < 2*kinf", {}),
        ("I <= 1.999999999*kinf", {}),
        ("I <= 2*kinf - 1e-40", {}),
        ("abs(I/3 - V/3 - 1/3 - 1/3) >= 1e-30", {}),
        ("I / k2 - 2 <= 0", {"activation": "abs"}),
        ("I == 2*V", {"activation": "clip"}),
        ("2*lip >= V * sqrt(pieces - 2)", {"activation": "maxmin"}),
        ("I <= kinf if pieces >= 3", {"skip": True, "interval": (-1, 5)}),
        ("I(f(net)) <= I(f)", {"biases": "zero"}),
    ],
)
def test_a_formula_is_tallied_as_its_exact_check_says(formula, options):
    plan = plan_of(100, ("integer",), (2,), (2,), 0, formula, **options)
    ((claim, *_),) = plan.claims.values()
    exact = [claim.check(**case) for case in cases_of(plan)]
    sweep = run_sweep(plan)
    violations = sum(not sides.holds for sides in exact if sides != [])
    assert sweep.total().undefined == exact.count([])
    assert sweep.violations() == (violations, violations) != (0, 0)
    assert not sweep
    assert not sweep.counterexample().comparison.holds


def test_a_proof_settles_the_ties_that_were_not_checked(local):
    assert local.settled_by_proof == ("theorem-4.9", "path-ceiling")
    assert local.violations("theorem-4.9") == local.violations("path-ceiling") == (0, 0)


def test_with_no_proof_those_ties_widen_the_count(monkeypatch):
    monkeypatch.setattr(_chunk, "_TIES_CHECKED_IN_A_SWEEP", 0)
    # It is false, but ties or holds on all these nets, whose weights are -1, 0 or 1.
    sweep = iv.sweep("I <= 2*min(kinf, 4)", nets=200, laws=["integer"], shape=(2,))
    total = sweep.total()
    assert (sweep.violations(), sweep.settled_by_proof) == ((0, total.undecided), ())
    assert 0 < total.undecided < total.ties


def test_a_formula_in_functions_is_swept_and_its_cases_replay(tmp_path):
    sweep = iv.sweep("I(abs(f)) <= I(f)", nets=140, out=tmp_path)
    assert sweep.violations()[0] > 0
    assert not any(iv.replay(path) for path in tmp_path.glob("[tv]*.json"))
    assert iv.sweep("I(abs(f)) <= I(f)", nets=140, out=tmp_path).tallies == sweep.tallies


def test_averages_agree_with_the_exact_values_and_resume(tmp_path):
    options = {"nets": 200, "laws": ["he"], "shape": (3, 2), "out": tmp_path}
    averages = iv.sweep("pieces if kinf >= 2", **options)
    nets = [case["net"] for case in cases_of(averages.plan)]
    kept = [net for net in nets if iv.lipschitz_bound(net, "atomic").value >= 2]
    exact = [len(iv.restrict(net, [0], [1])[0].slopes) for net in kept]
    (found,) = averages.families.values()
    assert (found.nets, found.met, found.mean) == (200, len(exact), np.mean(exact))
    assert found.confidence_interval == pytest.approx(
        stats.ttest_1samp(exact, 0).confidence_interval()
    )
    for share in (0, 0.05, 0.5, 1):
        assert found.quantile(share) == np.quantile(exact, share, method="inverted_cdf")
    again = iv.sweep("pieces if kinf >= 2", **options)
    assert (again.resumed, again.families) == (200, averages.families)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-3), (0, 1e200)])
def test_moments_neither_cancel_nor_overflow(offset, scale):
    values = np.random.default_rng(0).normal(size=400)
    parts = [Moments.of(offset + scale * part) for part in np.split(values, 2)]
    low, high = (parts[0] + parts[1]).confidence_interval
    assert high - low == pytest.approx(2 * 1.966 * scale * stats.sem(values), rel=0.01)


def test_a_hypothesis_that_only_constants_meet_gives_no_verdict():
    options = {"nets": 50, "laws": ["integer"], "shape": (2,)}
    assert iv.sweep("I >= 0 if lip >= 1", **options)
    with pytest.raises(iv.IVTheoryError, match=r"no verdict.*constant"):
        iv.sweep("I <= kinf/9 if lip == 0", **options)


def test_a_hypothesis_that_nearly_no_net_meets_gives_no_verdict():
    with pytest.raises(iv.IVTheoryError, match=r"no verdict: only \d+ of 500"):
        iv.sweep("I <= 2*kinf if kinf > 6", nets=500, laws=["gaussian"], shape=(2,))


def test_a_formula_that_is_never_defined_has_no_verdict():
    with pytest.raises(iv.IVTheoryError, match="no verdict"):
        run_sweep(plan_of(9, ("gaussian",), (1,), (2,), 0, "sqrt(-1 - I) <= 1"))


def test_quantiles_are_rounded_up_to_a_bin():
    tally = Tally((1, 0, 2, 1), largest=0.05)
    assert [tally.quantile(share) for share in (0.25, 0.5, 1)] == [0, 0.04, 0.05]


def test_the_seed_matters_and_the_order_of_options_does_not():
    def sweep(widths, seed):
        return run_sweep(plan_of(100, ("sparse",), (1,), widths, seed))

    assert sweep((2, 3), 0) == sweep((3, 2, 3), 0)
    assert sweep((2, 3), 0).tallies != sweep((2, 3), 1).tallies


def test_a_checkpoint_with_gaps_runs_only_what_is_missing(local, tmp_path):
    chunks, state, ran = list(PLAN.chunks()), State(PLAN), []
    random.Random(0).shuffle(chunks)
    for chunk in chunks[:9]:
        state.add(chunk, _chunk.run_chunk(chunk))
    assert any(part.ahead for part in state.strata.values())
    state.save(tmp_path / CHECKPOINT)
    resumed = run_sweep(PLAN, folder=tmp_path, workers=1, progress=lambda n, _: ran.append(n))
    assert sorted(np.diff([state.nets, *ran])) == sorted(chunk.nets for chunk in chunks[9:])
    assert resumed == dataclasses.replace(local, resumed=state.nets)


HELD_AT_ITS_FIRST_CHECKPOINT = """
import time
from ivtheory.cli import main
from ivtheory.search.sweeps._state import State

save = State.save
State.save = lambda *arguments: (save(*arguments), time.sleep(600))
main()
"""


def test_a_killed_sweep_on_two_processes_resumes_to_the_same_result(local, tmp_path):
    psutil = pytest.importorskip("psutil")
    (tmp_path / "held.py").write_text(HELD_AT_ITS_FIRST_CHECKPOINT)
    options = f"--nets {PLAN.nets} --laws gaussian,integer --depths 1,2 --widths 2 --seed 5".split()
    with ExitStack() as stack:
        sweep = start(stack, "held", "sweep", *options, "--workers=2", "--out=.", cwd=tmp_path)
        wait_for((tmp_path / CHECKPOINT).exists)
        children = psutil.Process(sweep.pid).children()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(children) >= 2
    wait_for(lambda: all(map(has_ended, children)))
    resumed = run_sweep(PLAN, folder=tmp_path, workers=2)
    assert 0 < resumed.resumed < PLAN.nets
    assert dataclasses.replace(resumed, resumed=0) == local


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
        wait_for(lambda: len(client.nthreads()) == 1)
        formula = plan_of(100, ("sparse",), (2,), (2,), 0, "I <= 3*k2", activation="abs")
        assert run_sweep(formula, scheduler=scheduler) == run_sweep(formula)


def test_a_scheduler_that_is_not_there_gets_one_message():
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(iv.IVTheoryError, match="cannot reach a Dask scheduler"):
            dask_workers(address, seconds_to_connect=0.2).__enter__()
