"""The options that settle how text files are read, and the readers that obey them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory.cli._options import Count, given, kept_option
from ivtheory.cli._output import notify

if TYPE_CHECKING:
    from ivtheory.data import Layout, Samples
    from ivtheory.linalg import RationalArray

_Command = Callable[..., Any]


along_option = kept_option(
    "--along",
    type=click.Choice(["rows", "columns"]),
    help="Where --line has its point and direction. By default, in rows.",
)


def table_options(command: _Command) -> _Command:
    for option in (
        kept_option(
            "--divide-by",
            metavar="NUMBER",
            help="Scale the inputs. By default, as the model records, or by 255 for images.",
        ),
        kept_option("--comments/--no-comments", help="Whether a CSV's lines with # are left out."),
        kept_option("--row-names", type=Count(0), help="How many columns of a CSV name its rows."),
        kept_option("--header/--no-header", help="Whether a CSV's first row names its columns."),
    ):
        command = option(command)
    return command


def given_divisor() -> str | None:
    text: str | None = given("divide_by")
    return text


def given_layout() -> "Layout":
    from ivtheory.data import Layout

    return Layout(given("header"), given("row_names"), given("comments"))


def line_from(path: Path, size: int) -> "tuple[RationalArray, RationalArray]":
    """`size`, the network's number of inputs, settles most doubts. It is not enforced here."""
    from ivtheory.data import read_line

    reading = read_line(path, given("along"), given_layout())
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
