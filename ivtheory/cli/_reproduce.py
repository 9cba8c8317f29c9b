"""`ivtheory reproduce`: the paper's experiments, as one report."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ivtheory._support import IVTheoryError, make_folder, require_writable
from ivtheory.cli._options import PATH, json_option, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.reproduction import Reproduction

_MOST_DEFAULT_WORKERS = 4
_GENERATED = "generated seven-segment digits, not MNIST"


@click.command("reproduce")
@click.option("--data", type=PATH, help="MNIST's folder, or an npz file with both splits.")
@click.option("--download", is_flag=True, help="First fetch MNIST into the --data folder.")
@click.option("--mirror", metavar="URL", help="Where --download finds the four .gz files.")
@click.option("--quick", is_flag=True, help="Small networks on generated data, in under a minute.")
@click.option(
    "--out",
    type=PATH,
    help="The report's folder. By default, reproduction, or reproduction-quick.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    help="Networks trained at once. By default, one for each core, up to four.",
)
@seed_option
@json_option
def command(
    data: Path | None,
    download: bool,
    mirror: str | None,
    quick: bool,
    out: Path | None,
    workers: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Run the paper's MNIST experiments, and report which findings hold.

    The full run takes about half an hour of one core. Run the same command again after an
    interruption, and it carries on where it stopped.
    """
    if quick and (data or download):
        raise IVTheoryError("--quick generates its own data, so it takes no --data or --download")
    if not quick and data is None:
        raise IVTheoryError(
            "give MNIST's folder with --data, adding --download to fetch it; or try --quick"
        )
    if mirror is not None and not download:
        raise IVTheoryError("--mirror needs --download")

    from ivtheory import plots, reproduction
    from ivtheory.data import MNIST_MIRROR, download_mnist, load_dataset

    folder = make_folder(out or ("reproduction-quick" if quick else "reproduction"))
    for name in reproduction.REPORT_FILES:
        require_writable(folder / name)
    if data is None:
        notify([f"--quick uses {_GENERATED}; its numbers say nothing about the paper."])
        data = folder / "generated-digits.npz"
        reproduction.write_generated_digits(data)
    elif download:
        mirror = MNIST_MIRROR if mirror is None else mirror
        with progress_bar("Downloading MNIST") as progress:
            download_mnist(data, mirror=mirror, progress=progress)
    train, test = (load_dataset(data, split=split) for split in ("train", "test"))
    # What follows a semicolon there is advice on options that this command does not have.
    notify(dict.fromkeys(note.partition("; --")[0] for note in (*train.notices, *test.notices)))

    plan = (reproduction.quick_plan if quick else reproduction.full_plan)(seed)
    workers = workers or min(_cores(), _MOST_DEFAULT_WORKERS)
    result = reproduction.reproduce(train, test, plan, folder, workers=workers, stage=progress_bar)
    if result.reused:
        notify([f"reused {result.reused} finished jobs from {folder / 'runs'}."])
    name = _GENERATED if quick else "MNIST" if result.is_mnist else "your own, not MNIST"
    drawers = plots.plot_penalties, plots.plot_paired_against_atomic, plots.plot_line
    for file, plot in zip(reproduction.FIGURES, drawers, strict=True):
        plots.save_figure(plot(result, f"Data: {name}"), folder / file)
    reproduction.write_report(result, folder, data=name)
    if as_json:
        print_json(reproduction.summary(result, data=name))
        return
    say(f"Data: {name}. Seed {seed}.")
    _print_results(result)
    say(f"Wrote {folder / 'report.md'}, with its figures and networks.")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _print_results(result: "Reproduction") -> None:
    from ivtheory.reproduction import best_by_group, findings, percent

    networks = (
        [best.description, percent(best.accuracy()), best.radius, percent(best.certified())]
        for best in best_by_group(result.outcomes).values()
    )
    say()
    print_table(["network", "clean", "radius", "certified"], networks)
    say()
    rows = ([each.paper, each.seen, "yes" if each.agrees else "no"] for each in findings(result))
    print_table(["the paper says", "seen here", "agrees"], rows)
    say()
