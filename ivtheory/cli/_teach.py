"""`ivtheory teach`: list, open, serve, export or copy lessons, and check what is handed in."""

import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from ivtheory._support import IVTheoryError, atomic_write, require_writable
from ivtheory.cli._options import PATH, output_options
from ivtheory.cli._output import print_json, print_table, say

# Open tabs find a restarted server, and their kept work, only at the same port.
_USUAL_PORT = 8988
_NEEDS = {
    "--port": ("--browser",),
    "--only": ("--browser", "--export"),
    "--csv": ("--check",),
    "--json": ("--check",),
}


@click.command("teach")
@click.argument("lessons", nargs=-1, metavar="[LESSON]...")
@click.option("--browser", is_flag=True, help="Serve the course to browsers on this machine.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The port for --browser. By default {_USUAL_PORT} or, if that is taken, a free one.",
)
@click.option("--export", type=PATH, metavar="DIR", help="Write the course as a static web site.")
@click.option("--only", is_flag=True, help="Make the course of just the lessons named.")
@click.option("--check", type=PATH, metavar="DIR", help="Check again the saved files in DIR.")
@click.option("--csv", type=PATH, metavar="FILE", help="Write the table of --check to FILE too.")
@click.option("--restore", type=PATH, metavar="FILE", help="Start from this saved .json file.")
@click.option("--copy", type=PATH, metavar="FILE", help="Write its script to FILE, to change.")
@output_options
def command(
    lessons: tuple[str, ...],
    browser: bool,
    port: int | None,
    export: Path | None,
    only: bool,
    check: Path | None,
    csv: Path | None,
    restore: Path | None,
    copy: Path | None,
    as_json: bool,
) -> None:
    """Open an interactive lesson or the whole course, or list the lessons.

    LESSON is a name or number from the list, a .json file that a lesson saved, or a .py script.
    With --browser, --export or --check, your scripts join the built-in lessons.
    """
    from ivtheory.lessons import course_of, open_lesson

    options = {"--browser": browser, "--export": export, "--check": check, "--copy": copy}
    options |= {"--only": only, "--csv": csv, "--restore": restore, "--json": as_json}
    options["--port"] = port is not None
    _check_options({name for name, value in options.items() if value}, lessons)
    if copy is not None:
        _copy(lessons[0], copy)
    elif check is not None:
        _check(lessons, check, csv, as_json)
    elif export is not None:
        size = course_of(lessons, only=only).export(export, say)
        say(f"Wrote the course to {export}: {size / 1e6:.0f} MB. Put that folder on any web host.")
        say(f"To try it here: python -m http.server --bind 127.0.0.1 --directory {export}")
    elif browser:
        course = course_of(lessons, only=only)
        if restore is not None and course.first is not None:
            course.lessons[course.first].lesson.restore(restore)
        with suppress(KeyboardInterrupt):
            course.serve(_announce, ports=[_USUAL_PORT, 0] if port is None else [port])
    elif lessons:
        opened = open_lesson(lessons[0])
        if restore is not None:
            opened.restore(restore)
        opened.show()
    else:
        _list()


def _check_options(given: set[str], lessons: tuple[str, ...]) -> None:
    from ivtheory.lessons import LESSONS

    if "--copy" in given and len(given) > 1:
        raise IVTheoryError("--copy opens nothing, so it takes no other option")
    modes = sorted(given & {"--browser", "--export", "--check"})
    if len(modes) > 1 or ("--restore" in given and set(modes) - {"--browser"}):
        first, second = [*modes, "--restore"][:2]
        raise IVTheoryError(f"{first} and {second} cannot be used together")
    for option, others in _NEEDS.items():
        if option in given and not given & set(others):
            raise IVTheoryError(f"{option} needs {' or '.join(others)}")
    if not lessons and given & {"--copy", "--restore", "--only"}:
        raise IVTheoryError(f"name a lesson first: {', '.join(LESSONS)}")
    if len(lessons) > 1 and not modes:
        raise IVTheoryError("name one lesson; several make a course, for --browser or --export")
    saved = [lesson for lesson in lessons if lesson.lower().endswith(".json")]
    if saved and set(modes) - {"--browser"}:
        raise IVTheoryError(f"{modes[0]} takes lessons and scripts, but {saved[0]} is saved work")


def _list() -> None:
    from ivtheory.lessons import LESSONS

    rows = [(str(index), *entry) for index, entry in enumerate(LESSONS.items(), start=1)]
    print_table(["", "lesson", "what you do"], rows)
    say("\nOpen one with `ivtheory teach NAME`, or all with `ivtheory teach --browser`.")


def _announce(address: str) -> None:
    say(f"Open {address} in a browser. Press Ctrl+C here to stop.")


def _check(lessons: tuple[str, ...], folder: Path, csv: Path | None, as_json: bool) -> None:
    from ivtheory.lessons import course_of, mark_folder, write_marks

    if csv is not None:
        require_writable(csv, *lessons)
        if csv.suffix.lower() != ".csv":
            raise IVTheoryError(f"--csv {csv} must end in .csv")
    marks = mark_folder(folder, course_of(lessons), but=csv)
    if csv is not None:
        write_marks(csv, marks)
    if as_json:
        print_json({"files": [asdict(mark) for mark in marks]})
        return
    columns = ["file", "student", "lesson", "solved", "note"]
    print_table(
        columns, [[" ".join(mark.cells()[name].split()) for name in columns] for mark in marks]
    )
    solved, unsolved, unchecked = map([mark.solved for mark in marks].count, (True, False, None))
    say(f"\n{solved} solved, {unsolved} not solved, {unchecked} unchecked.")


def _copy(name: str, target: Path) -> None:
    from ivtheory.lessons import script_of

    script = script_of(name)
    if target.suffix != ".py":
        raise IVTheoryError(f"--copy {target} must end in .py")
    if os.path.lexists(target):
        raise IVTheoryError(f"{target} already exists, and may hold your changes; name a new file")
    with atomic_write(target) as stream:
        stream.write(script.read_bytes())
    say(f"Wrote {target}. Change it, and open it with `ivtheory teach {target}`.")
