"""`ivtheory verify`: search for counterexamples to claims."""

import gc
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ivtheory._support import IVTheoryError, core_count, make_folder, process_pool
from ivtheory.cli._family_options import chosen, family_options
from ivtheory.cli._options import PATH, Count, output_options, plot_format_option, seed_option
from ivtheory.cli._output import notify, print_json, progress_bar
from ivtheory.cli._verify_report import Report, Saving, conclude, report_failure, report_on

if TYPE_CHECKING:
    from ivtheory.claims import Claim

_LONG = {"examples": 5000, "seconds": 30}
_OBJECTS_PER_COLLECTION = 50_000


@dataclass(frozen=True)
class _Job:
    """A claim by name, for another process to find: one in a file may not be picklable."""

    id: str
    file: Path | None
    is_named: bool


@click.command()
@click.argument("names", metavar="[CLAIM]...", nargs=-1)
@click.option(
    "--examples",
    type=Count(),
    metavar="N",
    help="Cases for each claim. By default, the claim's own count.",
)
@click.option(
    "--seconds", type=float, metavar="S", help="Search each claim for this long, not for a count."
)
@click.option("--literature", is_flag=True, help="Check the published statements, as formulas.")
@seed_option
@family_options()
@click.option("--out", type=PATH, metavar="DIR", help="Save each counterexample, and its plot.")
@plot_format_option
@click.option(
    "--lean", is_flag=True, help="With --out, save a proof or counterexample as a Lean theorem."
)
@click.option("--replay", "saved", type=PATH, metavar="FILE", help="Check a saved case again.")
@output_options
def command(
    names: tuple[str, ...],
    examples: int | None,
    seconds: float | None,
    literature: bool,
    seed: int,
    out: Path | None,
    plot_format: str,
    lean: bool,
    saved: Path | None,
    as_json: bool,
    **family: Any,
) -> None:
    """Search, exactly, for counterexamples: to the built-in claims, or to each CLAIM.

    A CLAIM is the id of a built-in one, a formula such as "I <= 3*k2", a Python file, or
    FILE.py:NAME. A true claim should meet no counterexample, and a false one should meet one. The
    exit status is 1 if any does not, and 2 if any gets no verdict.
    """
    if seconds is not None:
        from ivtheory.search import require_seconds

        require_seconds(seconds)
    if lean and out is None:
        raise IVTheoryError("--lean writes a file, so it needs --out DIR")
    if saved is not None:
        _refuse_beside_replay(names, _given({"examples", "seconds", "seed", "literature", *family}))
    if literature:
        from ivtheory.claims import LITERATURE

        names = (*names, *LITERATURE)
    saving, done = Saving(out, plot_format, lean), []
    with process_pool(core_count()) as pool:
        if not names and saved is None and core_count() > 1:
            # The first workers load the claims while this process does.
            for _ in range(2):
                pool.submit(_load)
        # What a user's file prints must not get into the JSON.
        with redirect_stdout(sys.stderr):
            jobs = _jobs(names, chosen(family))
        if saved is None:
            options = {"examples": examples, "seconds": seconds, "seed": seed}
            reports: Iterable[Report] = _searches(pool, jobs, options, saving)
        else:
            reports = [_replay(saved, list(jobs.values()) if names else [], saving)]
        for report in reports:
            done.append(report)
            notify(report.notices)
            if not as_json:
                report.say()
    if as_json:
        entries = [report.entry for report in done]
        print_json({"seed": seed if saved is None else None, "claims": entries})
    else:
        conclude(done, out)
    if any("error" in report.entry for report in done):
        raise click.exceptions.Exit(2)
    if not all(report.as_expected for report in done):
        raise click.exceptions.Exit(1)


def _given(options: Iterable[str]) -> list[str]:
    source = click.get_current_context().get_parameter_source
    return sorted(name for name in options if source(name) != ParameterSource.DEFAULT)


def _refuse_beside_replay(names: tuple[str, ...], given: list[str]) -> None:
    if given or not all(_python_file(name) for name in names):
        raise IVTheoryError(
            f"--replay checks the one case and claim in its file, so it takes no "
            f"{'--' + given[0] if given else 'CLAIM but the Python file that defines it'}"
        )


def _python_file(name: str) -> tuple[Path, str | None] | None:
    path, _, member = name.rpartition(":")
    if path.lower().endswith(".py"):
        return Path(path), member
    return (Path(name), None) if name.lower().endswith(".py") else None


def _jobs(names: tuple[str, ...], family: dict[str, Any]) -> dict[_Job, "Claim"]:
    from ivtheory.claims import CLAIMS, claim_named, claims_in, is_formula

    if family and not any(map(is_formula, names)):
        raise IVTheoryError(f'--{min(family)} is for a formula, such as "I <= 3*k2"')
    found: dict[str, tuple[_Job, Claim]] = {}
    for name in names or CLAIMS:
        if place := _python_file(name):
            file, claims, is_named = place[0], claims_in(*place), place[1] is not None
        else:
            file, claims, is_named = None, [claim_named(name, **family)], bool(names)
        for claim in claims:
            # An id names files, and some systems ignore case in those.
            _, other = found.setdefault(claim.id.lower(), (_Job(claim.id, file, is_named), claim))
            if other != claim:
                raise IVTheoryError(f"two claims have the id {claim.id}; give each its own")
    return dict(found.values())


def _prepare(claims: Iterable["Claim"], saving: Saving) -> None:
    for claim in claims if saving.lean else ():
        from ivtheory.lean import require_exportable

        require_exportable(claim)
    if saving.out is not None:
        make_folder(saving.out)


def _replay(saved: Path, claims: list["Claim"], saving: Saving) -> Report:
    from ivtheory.search import replay, saved_claim

    with redirect_stdout(sys.stderr):
        result = replay(saved, claim=saved_claim(saved, claims) if claims else None)
    _prepare([result.claim], saving)
    return report_on(result, saving, is_named=True, replayed=saved)


def _searches(
    pool: Executor, jobs: dict[_Job, "Claim"], options: dict[str, Any], saving: Saving
) -> Iterator[Report]:
    """Claims share the cores. A lone one runs here, to show progress, as a formula uses all."""
    from ivtheory.claims import Conjecture

    _prepare(jobs.values(), saving)
    shared = [job for job, claim in jobs.items() if not isinstance(claim, Conjecture)]
    # A plot takes less time than loading matplotlib does, so one worker draws all those foreseen.
    unasked = [job for job in shared if not job.is_named and job.file is None]
    together = [job for job in unasked if saving.out and jobs[job].expected == "false"]
    futures: dict[_Job, Future[dict[_Job, Report]]] = {}
    for job in shared if min(core_count(), len(shared)) > 1 else ():
        if job not in futures:
            batch = together if job in together else [job]
            futures |= dict.fromkeys(batch, pool.submit(_work, batch, options, saving))
    for job, claim in jobs.items():
        try:
            if job in futures:
                yield _outcome(futures[job], job, options, saving)
            else:
                yield _here(job, claim, options, saving)
        except IVTheoryError as error:
            if len(jobs) == 1:
                raise
            yield report_failure(claim, error)


def _outcome(
    future: Future[dict[_Job, Report]], job: _Job, options: dict[str, Any], saving: Saving
) -> Report:
    """A claim that kills its process breaks the whole pool, so the others try again alone."""
    with suppress(BrokenExecutor):
        return future.result()[job]
    with process_pool(2) as pool, suppress(BrokenExecutor):
        return pool.submit(_work, [job], options, saving).result()[job]
    raise IVTheoryError(f"{job.id} has no verdict: its process died; did it run out of memory?")


def _here(job: _Job, claim: "Claim", options: dict[str, Any], saving: Saving) -> Report:
    from ivtheory.search import check, title_of

    is_long = any((options[name] or 0) >= least for name, least in _LONG.items())
    is_shown = is_long or sys.stderr.isatty()
    with progress_bar(title_of(claim)) as progress, redirect_stdout(sys.stderr):
        result = check(claim, **options, progress=progress if is_shown else None)
    return report_on(result, saving, is_named=job.is_named)


def _load() -> None:
    # Otherwise a twentieth of the time goes on collections that walk all the imported modules.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    for name in ("ivtheory.search", "ivtheory.claims.catalogue"):
        import_module(name)


def _work(jobs: list[_Job], options: dict[str, Any], saving: Saving) -> dict[_Job, Report]:
    _load()
    return {job: _report(job, options, saving) for job in jobs}


def _report(job: _Job, options: dict[str, Any], saving: Saving) -> Report:
    from ivtheory.claims import claims_in, find_claim
    from ivtheory.search import check

    with redirect_stdout(StringIO()):
        claims = [find_claim(job.id)] if job.file is None else claims_in(job.file)
    claim = next(claim for claim in claims if claim.id == job.id)
    try:
        with redirect_stdout(sys.stderr):
            result = check(claim, **options)
        return report_on(result, saving, is_named=job.is_named)
    except IVTheoryError as error:
        return report_failure(claim, error)
