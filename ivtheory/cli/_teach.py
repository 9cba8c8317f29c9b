"""`ivtheory teach`: list, open or copy a lesson."""

import os
from contextlib import suppress
from pathlib import Path

import click

from ivtheory._support import IVTheoryError, atomic_write
from ivtheory.cli._options import PATH
from ivtheory.cli._output import print_table, say


@click.command("teach")
@click.argument("lesson", required=False)
@click.option("--browser", is_flag=True, help="Serve it to a browser on this machine.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The port for --browser. By default, a free one."
)
@click.option("--restore", type=PATH, metavar="FILE", help="Start from this saved .json file.")
@click.option("--copy", type=PATH, metavar="FILE", help="Write its script to FILE, to change.")
def command(
    lesson: str | None, browser: bool, port: int | None, restore: Path | None, copy: Path | None
) -> None:
    """Open an interactive lesson, or list them.

    LESSON is a name or number from the list, a .json file that a lesson saved, or a .py script.
    """
    from ivtheory.lessons import LESSONS, open_lesson

    opening = browser or port is not None or restore is not None
    if lesson is None:
        if opening or copy is not None:
            raise IVTheoryError(f"name a lesson first: {', '.join(LESSONS)}")
        rows = [(str(index), *entry) for index, entry in enumerate(LESSONS.items(), start=1)]
        print_table(["", "lesson", "what you do"], rows)
        say("\nOpen one with `ivtheory teach NAME`. With no display, add --browser.")
        return
    if copy is not None:
        if opening:
            raise IVTheoryError("--copy opens nothing, so it takes no other option")
        _copy(lesson, copy)
        return
    if port is not None and not browser:
        raise IVTheoryError("--port needs --browser")
    opened = open_lesson(lesson)
    if restore is not None:
        opened.restore(restore)
    if browser:
        with suppress(KeyboardInterrupt):
            opened.serve(_announce, port=port or 0)
    else:
        opened.show()


def _announce(address: str) -> None:
    say(f"Open {address} in a browser. Press Ctrl+C here to stop.")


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
