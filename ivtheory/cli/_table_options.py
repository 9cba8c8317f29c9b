"""The options that settle how text files are read, and the readers that obey them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory.cli._options import Count
from ivtheory.cli._output import notify

if TYPE_CHECKING:
    from ivtheory.data import Layout, Samples
    from ivtheory.linalg import RationalArray

_Command = Callable[..., Any]


def _option(name: str, **details: Any) -> Callable[[_Command], _Command]:
    """An option that is kept in the context for the readers below, not passed to the command."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        context.meta[f"{__name__}.{option.name}"] = value

    return click.option(name, default=None, expose_value=False, callback=keep, **details)


def _given(name: str) -> Any:
    return click.get_current_context().meta.get(f"{__name__}.{name}")


along_option = _option(
    "--along",
    type=click.Choice(["rows", "columns"]),
    help="Where --line has its point and direction. By default, in rows.",
)


def table_options(command: _Command) -> _Command:
    for option in (
        _option(
            "--divide-by",
            metavar="NUMBER",
            help="Scale the inputs. By default, as the model records, or by 255 for images.",
        ),
        _option("--comments/--no-comments", help="Whether a CSV's lines with # are left out."),
        _option("--row-names", type=Count(0), help="How many columns of a CSV name its rows."),
        _option("--header/--no-header", help="Whether a CSV's first row names its columns."),
    ):
        command = option(command)
    return command


def given_divisor() -> str | None:
    text: str | None = _given("divide_by")
    return text


def given_layout() -> "Layout":
    from ivtheory.data import Layout

    return Layout(_given("header"), _given("row_names"), _given("comments"))


def line_from(path: Path, size: int) -> "tuple[RationalArray, RationalArray]":
    """`size`, the network's number of inputs, settles most doubts. It is not enforced here."""
    from ivtheory.data import read_line

    reading = read_line(path, _given("along"), given_layout())
    notify(reading.notices)
    rows = reading.settled(size, given_divisor())
    return rows[0], rows[1]


def point_from(text_or_path: str | Path, size: int) -> "RationalArray":
    from ivtheory.data import read_point

    reading = read_point(text_or_path, given_layout())
    notify(reading.notices)
    return reading.settled(size, given_divisor())


def samples_from(path: str | Path, *, labelled: bool = False) -> "Samples":
    from ivtheory.data import load_samples

    samples = load_samples(path, labelled=labelled, layout=given_layout())
    notify(samples.notices)
    return samples
