"""The options that choose a family of cases, for the commands that take a formula."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from ivtheory._support import IVTheoryError, show

_Command = TypeVar("_Command", bound=Callable[..., Any])


def family_options(
    *, widths: str = "2,3,4", depths: str = "1,2,3"
) -> Callable[[_Command], _Command]:
    """Add a flag for each keyword of `conjecture`. The help shows these defaults."""
    options = [
        _sizes_option("--widths", f"Units in a hidden layer. By default, {widths}."),
        _sizes_option("--depths", f"Hidden layers. By default, {depths}."),
        _sizes_option("--shape", "The width of each hidden layer, in place of those two."),
        click.option(
            "--activation",
            metavar="NAME",
            help="relu (the default), leaky_relu:SLOPE, abs, clip:LOW,HIGH, maxmin, or a function "
            'of t such as "relu(t - 1) - relu(-t - 1)".',
        ),
        click.option("--biases", type=click.Choice(["any", "zero"]), help="By default, any."),
        click.option(
            "--layers",
            type=click.Choice(["any", "orthogonal"]),
            help="Orthogonal layers have orthonormal rows or columns.",
        ),
        click.option(
            "--skip",
            is_flag=True,
            help="Each hidden layer after the first adds its input to its output.",
        ),
        click.option(
            "--interval", metavar="A,B", callback=_ends, help="Measure here, and not on all of R."
        ),
    ]

    def decorated(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorated


def chosen(family: Mapping[str, Any]) -> dict[str, Any]:
    """Of the flags that `family_options` adds, those that were given."""
    return {name: value for name, value in family.items() if value not in (None, False)}


def parse_list(text: str, option: str) -> list[str]:
    items = text.replace(",", " ").split()
    if not items:
        raise IVTheoryError(f"{option} is empty, but must be a list with commas between its items")
    return items


def _ends(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    ends = parse_list(text.strip().strip("()[]"), "--interval")
    if len(ends) != 2:
        raise IVTheoryError(f"--interval {show(text)} must be two numbers, such as 0,1 or 0,inf")
    return tuple(ends)


def _sizes_option(option: str, meaning: str) -> Callable[[_Command], _Command]:
    def sizes(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
        if text is None:
            return None
        items = parse_list(text, option)
        if not all(re.fullmatch("[0-9]{1,9}", item) for item in items):
            raise IVTheoryError(
                f"{option} {show(text)} must be a list of whole numbers, such as 2,3"
            )
        return tuple(map(int, items))

    return click.option(option, metavar="LIST", callback=sizes, help=meaning)
