"""The group of commands, and how a refusal becomes a message and an exit status."""

from importlib import import_module
from typing import Any

import click

from ivtheory import IVTheoryError, __version__
from ivtheory._support import printable
from ivtheory.cli._output import notify_if_no_table
from ivtheory.cli._streams import guarded_streams

COMMANDS = (
    "verify",
    "analyze",
    "sweep",
    "maximize",
    "discover",
    "bounds",
    "certify",
    "separation",
    "synthesize",
    "figures",
    "teach",
    "train",
    "reproduce",
)

_BAD_INPUT = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ivtheory.cli._{cmd_name}").command
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with guarded_streams(_BAD_INPUT):
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            outcome = super().invoke(ctx)
        except IVTheoryError as error:
            message, status = f"Error: {error}", _BAD_INPUT
        except MemoryError:
            message, status = "Error: this job needs more memory than there is", _BAD_INPUT
        except KeyboardInterrupt:
            message, status = "Interrupted.", _INTERRUPTED
        else:
            notify_if_no_table()
            return outcome
        click.echo(printable(message), err=True)
        raise click.exceptions.Exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ivtheory")
def main() -> None:
    """Check, exactly, what Lipschitz-bounded ReLU networks can and cannot compute.

    Start with `ivtheory verify`. Exit status: 0 done; 1 a claim did not get its expected verdict;
    2 bad input.
    """
