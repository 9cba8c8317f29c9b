"""`ivtheory sweep`: a formula, or Theorem 4.9 and its relatives, on millions of random nets."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError
from ivtheory.algebra import brief
from ivtheory.cli._family_options import family_options, parse_list
from ivtheory.cli._options import PATH, Count, output_options, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say
from ivtheory.networks import WEIGHT_LAWS

if TYPE_CHECKING:
    from ivtheory.search.sweeps import Sweep, Tally

_WORTH_A_CHECKPOINT = 1_000_000
_WIDTHS, _DEPTHS = (2, 4, 8), (1, 2, 3)


@click.command()
@click.argument("formula", required=False)
@click.option(
    "--nets", type=Count(), default=200_000, show_default=True, metavar="N", help="1e7 works too."
)
@family_options(widths=_WIDTHS, depths=_DEPTHS)
@click.option(
    "--laws",
    default=",".join(WEIGHT_LAWS[:4]),
    show_default=True,
    metavar="LIST",
    help="Laws of the weights.",
)
@seed_option
@click.option(
    "--workers",
    type=Count(1, 256),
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
@output_options
def command(
    formula: str | None,
    nets: int,
    widths: tuple[int, ...],
    depths: tuple[int, ...],
    activation: str,
    laws: str,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Test a formula such as "I <= 3*k2" on many random nets.

    With no formula, test Theorem 4.9, the path ceiling and the spectral remark. Floats screen each
    net, and every apparent violation is judged exactly. The exit status is 1 if the formula, or a
    true claim, is violated.
    """
    from ivtheory.search.sweeps import SweepPlan, run_sweep

    if workers is not None and scheduler is not None:
        raise IVTheoryError("--workers counts local processes, so it cannot go with --scheduler")
    chosen_laws = tuple(parse_list(laws.lower(), "--laws"))
    plan = SweepPlan(nets, chosen_laws, depths, widths, seed, formula, activation)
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
    for name, swept in plan.claims.items():
        if swept.claim.expected == "true" and sweep.total(name).violations:
            raise click.exceptions.Exit(1)


def _save(sweep: "Sweep", folder: Path) -> None:
    from ivtheory.formats import save_network
    from ivtheory.plots import plot_counterexample, plot_sweep, save_figure

    for name, findings in sweep.tightest.items():
        for rank, found in enumerate(findings, start=1):
            save_network(found.net, folder / f"tightest-{name}-{rank}.json")
        if (counterexample := sweep.counterexample(name)) is not None:
            counterexample.save(folder / f"violation-{name}.json")
            save_figure(plot_counterexample(counterexample), folder / f"violation-{name}.png")
    save_figure(plot_sweep(sweep), folder / "sweep.png")


def _document(sweep: "Sweep") -> dict[str, Any]:
    from ivtheory.search.sweeps import BINS_PER_UNIT

    claims = [
        {
            "id": name,
            "statement": sweep.plan.claims[name].claim.statement,
            "expected": sweep.plan.claims[name].claim.expected,
            "verdict": "counterexample" if sweep.total(name).violations else "no-counterexample",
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
        "undefined": tally.undefined,
        "median_ratio": tally.quantile(0.5),
        "largest_ratio": tally.largest,
    }


def _report(sweep: "Sweep", out: Path | None) -> None:
    plan = sweep.plan
    options = {"laws": plan.laws, "depths": plan.depths, "widths": plan.widths}
    chosen = "; ".join(f"{name} {', '.join(map(str, items))}" for name, items in options.items())
    if plan.formula is not None:
        chosen += f"; activation {plan.activation}"
    say(f"{plan.nets:,} random nets with seed {plan.seed}: {chosen}", style="bold")
    say()
    print_table(
        ["claim", "expected", "apparent violations", "confirmed exactly", "tightest net"],
        (
            [
                plan.formula or name,
                swept.claim.expected,
                f"{sweep.total(name).apparent:,}",
                f"{sweep.total(name).violations:,}",
                f"{best.comparison} ({best.family})"
                if plan.formula
                else f"{swept.ratio_name} = {brief(best.comparison.ratio or 0.0)} ({best.family})",
            ]
            for name, swept in plan.claims.items()
            for best in sweep.tightest[name][:1]
        ),
    )
    say()
    print_table(
        ["ratio", "law", "is 0", "median", "90%", "99%", "largest", "is 1", "over 1"],
        (
            [swept.ratio_name if law == plan.laws[0] else "", law, *_distribution(tally)]
            for name, swept in plan.claims.items()
            for law in plan.laws
            if (tally := sweep.total(name, law=law)).nets
        ),
    )
    say()
    say('These ratios are float64: "is 1" holds to 8 decimals, and quantiles are rounded up.')
    if undefined := sum(sweep.total(name).undefined for name in plan.claims):
        say(f'The formula is undefined on {undefined:,} nets, which count under "is 0".')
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
