"""`ivtheory sweep`: Theorem 4.9 and its relatives on millions of random nets."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import brief, to_fraction
from ivtheory.cli._options import PATH, json_option, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say
from ivtheory.networks import WEIGHT_LAWS

if TYPE_CHECKING:
    from ivtheory.search.sweeps import Sweep, Tally

_WORTH_A_CHECKPOINT = 1_000_000
_MOST_NETS = 10**15


@click.command()
@click.option("--nets", default="200000", show_default=True, metavar="N", help="1e7 works too.")
@click.option(
    "--widths", default="2,4,8", show_default=True, metavar="LIST", help="Units in a hidden layer."
)
@click.option("--depths", default="1,2,3", show_default=True, metavar="LIST", help="Hidden layers.")
@click.option(
    "--laws",
    default=",".join(WEIGHT_LAWS),
    show_default=True,
    metavar="LIST",
    help="Laws of the weights.",
)
@seed_option
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Local processes. By default, one for each core.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Save the tightest nets, the plots, and a checkpoint from which the same command resumes.",
)
@json_option
def command(
    nets: str,
    widths: str,
    depths: str,
    laws: str,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Test Theorem 4.9 and its relatives on many random nets.

    Floats screen each net against the theorem, the path ceiling and the spectral remark, and every
    apparent violation is judged exactly. The exit status is 1 if a true claim is violated.
    """
    from ivtheory.claims import CLAIMS
    from ivtheory.search.sweeps import SWEPT, Plan, run_sweep

    if workers is not None and scheduler is not None:
        raise IVTheoryError("--workers counts local processes, so it cannot go with --scheduler")
    plan = Plan(
        _count(nets),
        tuple(law.lower() for law in _items(laws, "--laws")),
        _sizes(depths, "--depths"),
        _sizes(widths, "--widths"),
        seed,
    )
    if out is None and plan.nets >= _WORTH_A_CHECKPOINT:
        notify(["without --out DIR, this sweep cannot resume if it is interrupted"])
    with progress_bar("Nets") as progress:
        sweep = run_sweep(plan, folder=out, workers=workers, scheduler=scheduler, progress=progress)
    if sweep.resumed:
        notify([f"resumed with {sweep.resumed:,} of {plan.nets:,} nets done"])
    if out is not None:
        _save(sweep, out)
    if as_json:
        print_json(_document(sweep))
    else:
        _report(sweep, out)
    if any(CLAIMS[name].expected == "true" and sweep.counterexample(name) for name in SWEPT):
        raise click.exceptions.Exit(1)


def _count(text: str) -> int:
    grouped = re.fullmatch(r"\s*[0-9]{1,3}([,_][0-9]{3})+\s*", text)
    count = to_fraction(re.sub("[,_]", "", text) if grouped else text, "--nets")
    if count.denominator != 1 or not 1 <= count <= _MOST_NETS:
        raise IVTheoryError(f"--nets {show(text)} must be a whole number from 1 to 1e15")
    return int(count)


def _items(text: str, option: str) -> list[str]:
    items = text.replace(",", " ").split()
    if not items:
        raise IVTheoryError(f"{option} is empty, but must be a list with commas between its items")
    return items


def _sizes(text: str, option: str) -> tuple[int, ...]:
    items = _items(text, option)
    if not all(re.fullmatch("[0-9]{1,9}", item) for item in items):
        raise IVTheoryError(f"{option} {show(text)} must be a list of whole numbers, such as 2,3")
    return tuple(map(int, items))


def _save(sweep: "Sweep", folder: Path) -> None:
    from ivtheory.formats import save_network
    from ivtheory.plots import plot_counterexample, plot_sweep, save_figure

    for name, findings in sweep.tightest.items():
        for rank, found in enumerate(findings, start=1):
            save_network(found.net, folder / f"tightest-{name}-{rank}.json")
        if counterexample := sweep.counterexample(name):
            counterexample.save(folder / f"violation-{name}.json")
            save_figure(plot_counterexample(counterexample), folder / f"violation-{name}.png")
    save_figure(plot_sweep(sweep), folder / "sweep.png")


def _document(sweep: "Sweep") -> dict[str, Any]:
    from ivtheory.claims import CLAIMS
    from ivtheory.search.sweeps import BINS_PER_UNIT

    claims = [
        {
            "id": name,
            "expected": CLAIMS[name].expected,
            "verdict": "counterexample" if sweep.counterexample(name) else "no-counterexample",
            **_figures(sweep.total(name)),
            "histogram": sweep.total(name).histogram,
            "tightest": [
                {**found.family._asdict(), "ratio": found.comparison.ratio}
                for found in sweep.tightest[name]
            ],
            "families": [{**f._asdict(), **_figures(tally)} for f, tally in tallies.items()],
        }
        for name, tallies in sweep.tallies.items()
    ]
    plan = sweep.plan
    return {"nets": plan.nets, "seed": plan.seed, "bin_width": 1 / BINS_PER_UNIT, "claims": claims}


def _figures(tally: "Tally") -> dict[str, Any]:
    return {
        "nets": tally.nets,
        "apparent_violations": tally.apparent,
        "violations": tally.violations,
        "ties": tally.ties,
        "median_ratio": tally.quantile(0.5),
        "largest_ratio": tally.largest,
    }


def _report(sweep: "Sweep", out: Path | None) -> None:
    from ivtheory.claims import CLAIMS
    from ivtheory.search.sweeps import SWEPT

    plan = sweep.plan
    options = {"laws": plan.laws, "depths": plan.depths, "widths": plan.widths}
    chosen = "; ".join(f"{name} {', '.join(map(str, items))}" for name, items in options.items())
    say(f"{plan.nets:,} random nets with seed {plan.seed}: {chosen}", style="bold")
    say()
    print_table(
        ["claim", "expected", "apparent violations", "confirmed exactly", "tightest net"],
        (
            [
                name,
                CLAIMS[name].expected,
                f"{sweep.total(name).apparent:,}",
                f"{sweep.total(name).violations:,}",
                f"{ratio} = {brief(best.comparison.ratio or 0.0)} ({best.family})",
            ]
            for name, ratio in SWEPT.items()
            for best in sweep.tightest[name][:1]
        ),
    )
    say()
    print_table(
        ["ratio", "law", "is 0", "median", "90%", "99%", "largest", "is 1", "over 1"],
        (
            [ratio if law == plan.laws[0] else "", law, *_distribution(tally)]
            for name, ratio in SWEPT.items()
            for law in plan.laws
            if (tally := sweep.total(name, law=law)).nets
        ),
    )
    say()
    say('These ratios are float64: "is 1" holds to 8 decimals, and quantiles are rounded up.')
    if out is None:
        say("Add --out DIR to save the tightest nets and the plots.")
    else:
        say(f"Saved {out / 'sweep.png'}, with the tightest nets beside it.")


def _distribution(tally: "Tally") -> list[str]:
    return [
        f"{tally.histogram[0] / tally.nets:.1%}",
        *(f"{tally.quantile(share):.2f}" for share in (0.5, 0.9, 0.99)),
        f"{tally.largest:.5g}",
        f"{tally.ties:,}",
        f"{tally.violations:,}",
    ]
