"""The options that name a data set, for every command that reads one."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivtheory._support import IVTheoryError
from ivtheory.cli._options import PATH
from ivtheory.cli._output import notify
from ivtheory.cli._table_options import given_divisor, given_layout, table_options
from ivtheory.networks import Network

if TYPE_CHECKING:
    from ivtheory.data import Dataset

_Command = Callable[..., Any]

_DATA_HELP = "A data set: IDX, npz, npy, CSV, or a folder laid out like MNIST's."


@dataclass(frozen=True)
class DataSource:
    """What the options said. `load` reads the data set, and prints its notices."""

    path: Path
    default_split: str
    labels: Path | None
    split: str | None
    label_column: str | None
    classes: str | None

    def load(self, net: Network | None = None) -> "Dataset":
        from ivtheory.data import load_dataset

        dataset = load_dataset(
            self.path,
            labels=self.labels,
            split=self.split,
            default_split=self.default_split,
            label_column=self.label_column,
            divide_by=given_divisor(),
            classes=self.classes,
            network=net,
            **asdict(given_layout()),
        )
        notify(dataset.notices)
        return dataset


def data_options(
    *, required: bool, positional: bool = False, default_split: str = "test"
) -> Callable[[_Command], _Command]:
    """Add `--data` and its details. The command gets one argument, `data`: a DataSource or None.

    With `positional`, the data set may be given as an argument too.
    """

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def gathered(*, data: Path | None, dataset: Path | None = None, **options: Any) -> Any:
            names = ("labels", "split", "label_column", "classes")
            details = {name: options.pop(name) for name in names}
            if data is not None and dataset is not None:
                raise IVTheoryError("give the data set once: as an argument, or with --data")
            path = data or dataset
            if path is not None:
                return command(data=DataSource(path, default_split, **details), **options)
            if required:
                raise IVTheoryError("this command needs a data set; give it with --data")
            for name, value in details.items():
                if value is not None:
                    raise IVTheoryError(f"--{name.replace('_', '-')} needs --data")
            return command(data=None, **options)

        decorated = table_options(gathered)
        for option in reversed(_details(default_split)):
            decorated = option(decorated)
        decorated = click.option("--data", type=PATH, help=_DATA_HELP)(decorated)
        if positional:
            decorated = click.argument("dataset", type=PATH, required=False)(decorated)
        return decorated

    return decorate


def _details(default_split: str) -> list[Callable[[_Command], _Command]]:
    return [
        click.option("--labels", type=PATH, help="The labels' file, if the data has none."),
        click.option(
            "--split",
            type=click.Choice(["train", "test"]),
            help=f"For a folder or npz file that has both. By default, {default_split}.",
        ),
        click.option(
            "--label-column",
            metavar="COLUMN",
            help="The labels' column: its name, first, last, or its number from 1.",
        ),
        click.option(
            "--classes",
            metavar="A,B,...",
            help="The classes, in the order of the outputs. By default, as the model records.",
        ),
    ]
