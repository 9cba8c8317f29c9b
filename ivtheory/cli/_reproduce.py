"""`ivtheory reproduce`: the paper's experiments, as one report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError, Notation, core_count, make_folder, require_writable
from ivtheory.cli._options import PATH, Count, output_options, plot_format_option, seed_option
from ivtheory.cli._output import notify, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ivtheory.reproduction import Reproduction

_MOST_DEFAULT_WORKERS = 4
_GENERATED = "generated seven-segment digits, not MNIST"


@click.command("reproduce")
@click.option("--data", type=PATH, help="MNIST's folder, or an npz file with both splits.")
@click.option("--divide-by", metavar="NUMBER", help="Scale the inputs. By default, 255 for images.")
@click.option("--download", is_flag=True, help="First fetch MNIST into the --data folder.")
@click.option("--mirror", metavar="URL", help="Where --download finds the four .gz files.")
@click.option("--quick", is_flag=True, help="Small networks on generated data, in under a minute.")
@click.option(
    "--part",
    type=click.Choice(["paper", "families"]),
    help="Run only the paper's experiments, or only the comparison of ReLU with other families.",
)
@click.option(
    "--out",
    type=PATH,
    help="The report's folder. By default, reproduction, or reproduction-quick.",
)
@click.option(
    "--workers",
    type=Count(1, 64),
    help="Networks trained at once. By default, one for each core, up to four.",
)
@plot_format_option
@seed_option
@output_options
def command(
    data: Path | None,
    divide_by: str | None,
    download: bool,
    mirror: str | None,
    quick: bool,
    part: str | None,
    out: Path | None,
    workers: int | None,
    plot_format: str,
    seed: int,
    as_json: bool,
) -> None:
    """Run the paper's MNIST experiments, and compare ReLU networks with those that escape them.

    Run the same command again after an interruption, and it carries on where it stopped.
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
    figures = [
        f"{name}.{plot_format}" for name in (*reproduction.FIGURES, reproduction.FAMILIES_FIGURE)
    ]
    for name in (*reproduction.REPORT_FILES, *reproduction.FAMILIES_FILES, *figures):
        require_writable(folder / name)
    notices = []
    if data is None:
        notices.append(f"--quick uses {_GENERATED}; its numbers say nothing about the paper.")
        data = folder / "generated-digits.npz"
        reproduction.write_generated_digits(data)
    elif download:
        mirror = MNIST_MIRROR if mirror is None else mirror
        with progress_bar("Downloading MNIST") as progress:
            download_mnist(data, mirror=mirror, progress=progress)
    train, test = (
        load_dataset(data, split=split, divide_by=divide_by) for split in ("train", "test")
    )
    # What follows a semicolon there is advice on options that this command does not have.
    notices += dict.fromkeys(note.partition("; --")[0] for note in (*train.notices, *test.notices))
    notify(notices)

    study = (reproduction.quick_study if quick else reproduction.full_study)(seed)
    workers = workers or min(core_count(), _MOST_DEFAULT_WORKERS)
    work = reproduction.Workspace(
        train, test, folder, seed=seed, workers=workers, stage=progress_bar
    )
    name = _GENERATED if quick else "MNIST" if work.is_mnist else "your own, not MNIST"
    report: dict[str, Any] = {"data": name, "seed": seed, "notices": notices}
    result = None if part == "families" else reproduction.reproduce(work, study)
    families = None if part == "paper" else reproduction.compare_families(work, study)
    if work.reused:
        # It stays out of the report, which is the same however often the run was interrupted.
        notify([f"reused {work.reused} finished jobs from {folder / 'runs'}."], keep=False)
    if families:
        report["families"] = reproduction.families_summary(families)
        figure = plots.plot_families(families, f"Data: {name}")
        plots.save_figure(figure, folder / figures[-1])
        reproduction.write_families(families, folder, report, plot_format)
    if result:
        report |= reproduction.summary(result)
        drawers = plots.plot_penalties, plots.plot_paired_against_atomic, plots.plot_line
        for file, plot in zip(figures[:-1], drawers, strict=True):
            plots.save_figure(plot(result, f"Data: {name}"), folder / file)
        reproduction.write_report(result, folder, report, plot_format)
    if as_json:
        print_json(report)
        return
    say(f"Data: {name}. Seed {seed}.")
    if result:
        _print_results(result)
        say(f"Wrote {folder / 'report.md'}, with its figures and networks.")
    if families:
        say()
        _print_ours(reproduction.FAMILIES_HEADERS, reproduction.families_rows(families))
        say(f"\nWrote {folder / 'families.md'}, with its figure and networks.")


def _print_ours(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print_table(headers, ([*map(Notation, row)] for row in rows))


def _print_results(result: "Reproduction") -> None:
    from ivtheory.reproduction import best_by_group, findings, percent

    networks = (
        [best.description, percent(best.accuracy()), best.radius, percent(best.certified())]
        for best in best_by_group(result.outcomes).values()
    )
    say()
    _print_ours(["network", "clean", "radius", "certified"], networks)
    say()
    rows = ([each.paper, each.seen, "yes" if each.agrees else "no"] for each in findings(result))
    _print_ours(["the paper says", "seen here", "agrees"], rows)
    say()
