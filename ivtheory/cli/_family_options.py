"""The options that choose a family of chains, for the commands that take a formula."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ivtheory._support import IVTheoryError, show

_Command = TypeVar("_Command", bound=Callable[..., Any])


def family_options(
    *, widths: tuple[int, ...] = (2, 3, 4), depths: tuple[int, ...] = (1, 2, 3)
) -> Callable[[_Command], _Command]:
    """Add `widths` and `depths`, which are tuples with these defaults, and `activation`."""
    activation = click.option(
        "--activation",
        default="relu",
        show_default=True,
        metavar="NAME",
        help="relu, leaky_relu:SLOPE, abs, clip:LOW,HIGH or maxmin.",
    )
    with_widths = _sizes_option("--widths", widths, "Units in a hidden layer.")
    with_depths = _sizes_option("--depths", depths, "Hidden layers.")
    return lambda command: with_widths(with_depths(activation(command)))


def parse_list(text: str, option: str) -> list[str]:
    items = text.replace(",", " ").split()
    if not items:
        raise IVTheoryError(f"{option} is empty, but must be a list with commas between its items")
    return items


def _sizes_option(
    option: str, default: tuple[int, ...], meaning: str
) -> Callable[[_Command], _Command]:
    def sizes(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, ...]:
        items = parse_list(text, option)
        if not all(re.fullmatch("[0-9]{1,9}", item) for item in items):
            raise IVTheoryError(
                f"{option} {show(text)} must be a list of whole numbers, such as 2,3"
            )
        return tuple(map(int, items))

    listed = ",".join(map(str, default))
    return click.option(
        option, default=listed, show_default=True, metavar="LIST", callback=sizes, help=meaning
    )
