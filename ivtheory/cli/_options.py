"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ivtheory._support import TABLE_FORMATS, IVTheoryError, show
from ivtheory.algebra import to_fraction
from ivtheory.cli._output import choose_table_format

if TYPE_CHECKING:
    from ivtheory.networks import Network

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


class Count(click.types.IntParamType):
    """A whole number, which may be written as 1e6, 1,000,000 or 1_000_000."""

    name = "count"

    def __init__(self, least: int = 1, most: int = 10**15) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).replace("_", "").strip()
        if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", text):
            text = text.replace(",", "")
        option = param.opts[0] if param else self.name
        count = to_fraction(text, option)
        may_be_thousands = re.fullmatch(r"[0-9]{1,3}\.[0-9]{3}", text)
        if may_be_thousands or count.denominator != 1 or not self._least <= count <= self._most:
            raise IVTheoryError(
                f"{option} {show(value)} must be a whole number from {self._least:,} to "
                f"{self._most:,}"
            )
        return int(count)


def output_options(command: _Command) -> _Command:
    """Add the flag `as_json`, and `--format`, which `print_table` and `say` obey."""
    tables = click.option(
        "--format",
        type=click.Choice(list(TABLE_FORMATS), case_sensitive=False),
        expose_value=False,
        callback=_keep_format,
        help="Print only the tables, in this format. The rest goes to standard error.",
    )
    # It is eager, so that --format finds it wherever it was typed.
    as_json = click.option(
        "--json",
        "as_json",
        is_flag=True,
        is_eager=True,
        help="Print one JSON object, and nothing else.",
    )
    return as_json(tables(command))


def _keep_format(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name is not None:
        if context.params["as_json"] is True:
            raise IVTheoryError("--format and --json cannot be used together")
        choose_table_format(context, name)


seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The random seed."
)


plot_format_option = click.option(
    "--plot-format",
    type=click.Choice(["png", "pdf", "svg"], case_sensitive=False),
    default="png",
    show_default=True,
    help="The kind of file for the plots.",
)


def kept_option(name: str, **details: Any) -> Callable[[_Command], _Command]:
    """An option that is kept in the context for `given`, not passed to the command."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        context.meta[f"{__name__}.{option.name}"] = value

    return click.option(name, default=None, expose_value=False, callback=keep, **details)


def given(name: str) -> Any:
    return click.get_current_context().meta.get(f"{__name__}.{name}")


def loading_options(command: _Command) -> _Command:
    """Add the options that `load_model` obeys."""
    command = kept_option(
        "--biases",
        metavar="FILE|zero",
        help="For a .mat file with no biases: the file that holds them, or zero.",
    )(command)
    return kept_option(
        "--activation",
        metavar="NAME",
        help="For a state dict or .mat file that does not name its activation: relu, maxmin, "
        'leaky_relu:SLOPE and others, or a function of t, such as "max(t, -1)".',
    )(command)


def model_options(command: _Command) -> _Command:
    """Add the argument `model`, and the options that `load_model` obeys."""
    return click.argument("model", type=PATH)(loading_options(command))


def load_model(path: Path) -> "Network":
    from ivtheory.formats import load_network

    return load_network(path, activation=given("activation"), biases=given("biases"))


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
