"""`ivtheory sweep`: a formula or an expression, on millions of random cases."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import Notation
from ivtheory.algebra import brief
from ivtheory.cli._family_options import chosen, family_options, parse_list
from ivtheory.cli._options import PATH, Count, output_options, plot_format_option, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say
from ivtheory.networks import WEIGHT_LAWS

if TYPE_CHECKING:
    from ivtheory.search.sweeps import Averages, Sweep, SweepPlan, Tally

_WORTH_A_CHECKPOINT = 1_000_000


@click.command()
@click.argument("formula", required=False)
@click.option(
    "--nets", type=Count(), default=200_000, show_default=True, metavar="N", help="1e7 works too."
)
@family_options(widths="2,4,8")
@click.option(
    "--laws",
    metavar="LIST",
    help=f"Laws of the weights, of {', '.join(WEIGHT_LAWS)}. By default, all but he.",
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
@plot_format_option
@output_options
def command(
    formula: str | None,
    nets: int,
    laws: str | None,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    plot_format: str,
    as_json: bool,
    **family: Any,
) -> None:
    """Test a formula such as "I <= 3*k2" on many random nets, or average an expression.

    With no formula, test Theorem 4.9, the path ceiling and the spectral remark. Floats screen each
    net, and only exact arithmetic finds a violation. The exit status is 1 if the formula, or a true
    claim, is violated.
    """
    from ivtheory.search.sweeps import Averages, SweepPlan, run_sweep

    listed = None if laws is None else parse_list(laws.lower(), "--laws")
    plan = SweepPlan.of(formula, nets=nets, laws=listed, seed=seed, **chosen(family))
    if out is None and plan.nets >= _WORTH_A_CHECKPOINT:
        notify(["without --out DIR, this sweep cannot resume if it is interrupted"])
    with progress_bar(f"{plan.noun.title()}s") as progress:
        found = run_sweep(plan, folder=out, workers=workers, scheduler=scheduler, progress=progress)
    if found.resumed:
        notify([f"resumed with {found.resumed:,} of {plan.nets:,} {plan.noun}s done"])
    if out is not None:
        _save_plots(found, out, plot_format)
    if isinstance(found, Averages):
        print_json(_averages_json(found)) if as_json else _report_averages(found)
    else:
        print_json(_claims_json(found)) if as_json else _report_claims(found)
    if not as_json:
        saved = f"Saved sweep.{plot_format} in {out}, with the other files beside it."
        say("Add --out DIR to save the results and the plots." if out is None else saved)
    for name, swept in plan.claims.items():
        assert not isinstance(found, Averages)
        if swept.claim.expected == "true" and found.violations(name)[0]:
            raise click.exceptions.Exit(1)


def _save_plots(found: "Sweep | Averages", folder: Path, suffix: str) -> None:
    from ivtheory.plots import plot_counterexample, plot_sweep, save_figure
    from ivtheory.search.sweeps import Sweep

    for name in found.plan.claims:
        if isinstance(found, Sweep) and (counterexample := found.counterexample(name)):
            save_figure(plot_counterexample(counterexample), folder / f"violation-{name}.{suffix}")
    save_figure(plot_sweep(found), folder / f"sweep.{suffix}")


def _say_plan(plan: "SweepPlan") -> None:
    drawn = f"{plan.nets:,} random {plan.noun}s with seed {plan.seed}"
    say(f"{drawn}: {plan.family}; laws {', '.join(plan.laws)}", style="bold")
    say()


def _claims_json(sweep: "Sweep") -> dict[str, Any]:
    from ivtheory.search.sweeps import BINS_PER_UNIT, tally_figures

    claims = [
        {
            "id": name,
            "statement": sweep.plan.claims[name].claim.statement,
            "expected": sweep.plan.claims[name].claim.expected,
            "verdict": "counterexample" if sweep.violations(name)[0] else "no-counterexample",
            **tally_figures(sweep.total(name)),
            **dict(zip(("violations", "violations_at_most"), sweep.violations(name), strict=True)),
            "histogram": sweep.total(name).histogram,
            "tightest": [
                {**found.stratum.to_json(), "ratio": found.comparison.ratio}
                for found in sweep.tightest[name]
            ],
            "families": [{**s.to_json(), **tally_figures(tally)} for s, tally in tallies.items()],
        }
        for name, tallies in sweep.tallies.items()
    ]
    plan = sweep.plan
    return {"nets": plan.nets, "seed": plan.seed, "bin_width": 1 / BINS_PER_UNIT, "claims": claims}


def _report_claims(sweep: "Sweep") -> None:
    from ivtheory.search.sweeps import range_text

    plan = sweep.plan
    _say_plan(plan)
    print_table(
        ["claim", "verdict", "violations", f"tightest {plan.noun}", "its family"],
        (
            [
                Notation(plan.formula) if plan.formula else name,
                "refuted" if sweep.violations(name)[0] else "none found",
                range_text(*sweep.violations(name)),
                Notation(
                    str(best.comparison)
                    if plan.formula
                    else f"{swept.ratio_name} = {brief(best.comparison.ratio or 0.0)}"
                ),
                str(best.stratum),
            ]
            for name, swept in plan.claims.items()
            for best in sweep.tightest[name][:1]
        ),
    )
    say()
    print_table(
        ["ratio", "law", "is 0", "median", "90%", "99%", "largest", "is 1", "violations"],
        (
            [Notation(swept.ratio_name) if law == plan.laws[0] else "", law, *_distribution(tally)]
            for name, swept in plan.claims.items()
            for law in plan.laws
            if (tally := sweep.total(name, law=law)).met
        ),
    )
    say()
    say('These ratios are float64: "is 1" holds to 8 decimals, and quantiles are rounded up.')
    if sweep.settled_by_proof:
        proved = plan.formula or " and ".join(sweep.settled_by_proof)
        say(f"The prover proved {proved}, so the ties were not all checked one by one.")
    if any(sweep.total(name).undecided for name in plan.claims):
        say(
            "A range starts at the violations that were confirmed exactly. Its end adds the ties, "
            "too close for floats, that were not checked."
        )
    if plan.formula and (total := sweep.total()).undefined:
        say(
            f"{total.met:,} of {total.nets:,} {plan.noun}s gave the formula a value. The others "
            "fail a hypothesis, or leave it undefined, and are not in the table."
        )


def _distribution(tally: "Tally") -> list[str]:
    from ivtheory.search.sweeps import range_text

    return [
        f"{(tally.histogram[0] - tally.undefined) / tally.met:.1%}",
        *(f"{tally.quantile(share):.2f}" for share in (0.5, 0.9, 0.99)),
        f"{tally.largest:.5g}",
        f"{tally.ties:,}",
        range_text(tally.violations, tally.violations + tally.undecided),
    ]


def _averages_json(averages: "Averages") -> dict[str, Any]:
    from ivtheory.search.sweeps import QUANTILES

    families = [
        {
            **stratum.to_json(),
            "nets": found.nets,
            "undefined": found.undefined,
            "mean": found.mean,
            "confidence_interval": found.confidence_interval,
            "quantiles": {f"{share:g}": found.quantile(share) for share in QUANTILES},
        }
        for stratum, found in averages.families.items()
    ]
    plan = averages.plan
    return {"nets": plan.nets, "seed": plan.seed, "expression": plan.formula, "families": families}


def _report_averages(averages: "Averages") -> None:
    plan = averages.plan
    _say_plan(plan)
    print_table(
        ["family", f"{plan.noun}s", "mean", "95% interval", "least", "5%", "median", "95%", "most"],
        (
            [
                str(stratum),
                f"{found.met:,}",
                f"{found.mean:.5g}",
                " to ".join(f"{end:.5g}" for end in found.confidence_interval),
                *(f"{found.quantile(share):g}" for share in (0, 0.05, 0.5, 0.95, 1)),
            ]
            for stratum, found in averages.families.items()
            if found.met
        ),
    )
    say()
    say(f"These are float64 estimates of {plan.formula}. The last five columns have three digits.")
    if undefined := sum(found.undefined for found in averages.families.values()):
        say(f"{undefined:,} {plan.noun}s are left out: they fail a hypothesis, or have no value.")
