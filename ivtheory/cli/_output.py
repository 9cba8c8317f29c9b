"""What commands print: text, tables and JSON on standard output; progress on standard error."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import click
import numpy as np
from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress as Bar,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from ivtheory._support import TABLE_FORMATS, Notation, Progress, printable
from ivtheory.algebra import to_float

_WIDTH_WHEN_PIPED = 120
_REPORTS_WHEN_PIPED = 10
# LaTeX leaves no space between two paragraphs that are tables.
_GAPS = {"latex": "\n\\bigskip\n"}
_FORMAT, _HAS_TABLE, _NOTICES = (f"{__name__}.{key}" for key in ("format", "table", "notices"))


def choose_table_format(context: click.Context, name: str) -> None:
    """From now on, standard output holds only tables, in this format."""
    context.meta[_FORMAT] = name


def table_format() -> str | None:
    return _kept().get(_FORMAT)


def notify_if_no_table() -> None:
    if table_format() and not _kept().get(_HAS_TABLE):
        notify(["this run has no table for --format to print."])


def _kept() -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    return {} if context is None else context.meta


def say(text: str = "", *, style: str = "") -> None:
    _console(stderr=bool(table_format())).print(Text(printable(text), style=style), soft_wrap=True)


def notify(notices: Iterable[str], *, keep: bool = True) -> None:
    """Print notices on standard error, where they leave JSON alone, and keep them for it."""
    for notice in notices:
        if keep:
            _kept().setdefault(_NOTICES, []).append(notice)
        click.echo(printable(f"Notice: {notice}"), err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The headers must be our own words. So must any cell that is marked as `Notation`."""
    if name := table_format():
        gap = _GAPS.get(name, "\n") if _kept().get(_HAS_TABLE) else ""
        _kept()[_HAS_TABLE] = True
        click.echo(gap + TABLE_FORMATS[name]([*map(Notation, headers)], rows), nl=False)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    _console().print(table)


def print_json(report: Mapping[str, Any]) -> None:
    """Print one object, with every notice so far.

    Fractions become floats, and a number that is not finite becomes null.
    """
    notices = dict.fromkeys([*_kept().get(_NOTICES, ()), *report.get("notices", ())])
    whole = {**report, "notices": list(notices)}
    click.echo(json.dumps(_json_ready(whole), allow_nan=False, indent=2))


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A callback that takes (done, total). Without a terminal, it prints a line for each tenth."""
    console = _console(stderr=True)
    label = printable(description)
    if console.is_terminal:
        name = TextColumn("{task.description}", markup=False)
        columns = name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    reported = 0

    def report(done: int, total: int) -> None:
        nonlocal reported
        stage = _REPORTS_WHEN_PIPED * done // max(total, 1)
        if stage > reported and (reported or done < total):
            reported = stage
            click.echo(f"{label}: {done:,} of {total:,}", err=True)

    yield report


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    return console


def _json_ready(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_ready(item) for item in value]
    if isinstance(value, Fraction | float):
        number = to_float(value)
        return number if math.isfinite(number) else None
    return value
