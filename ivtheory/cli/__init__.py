"""The `ivtheory` command. Each subcommand is the `command` of the module of its name."""

from ivtheory.cli._app import main

__all__ = [
    "main",
]
