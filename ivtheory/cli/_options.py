"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from ivtheory._support import IVTheoryError, show

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The random seed."
)


def model_options(command: _Command) -> _Command:
    """Add the argument `model` and the option `activation`, for `load_network`."""
    activation = click.option(
        "--activation",
        metavar="NAME",
        help="For a state dict, which does not hold its activation. By default, relu.",
    )
    return click.argument("model", type=PATH)(activation(command))


def parse_output(text: str | None, count: int) -> int | tuple[int, int] | None:
    """`--output` as the library takes it: "3" is output 3, and "3,5" is f_3 - f_5."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[,-]\s*([0-9]{1,9})\s*)?", text)
    if not match:
        raise IVTheoryError(f"--output {show(text)} must be an index I, or I,J for f_I - f_J")
    first, *rest = (int(index) for index in match.groups() if index is not None)
    if max([first, *rest]) >= count:
        raise IVTheoryError(f"--output {text}: the network's outputs are 0 to {count - 1}")
    return (first, rest[0]) if rest else first
