"""The options that give a box of inputs."""

from collections.abc import Callable
from typing import Any

import click
import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.bounds import Box, require_box
from ivtheory.cli._bound_options import parse_radius
from ivtheory.cli._table_options import point_from, table_options
from ivtheory.data import load_box
from ivtheory.networks import as_vector

_Command = Callable[..., Any]


def box_options(command: _Command) -> _Command:
    """Add the arguments of `chosen_box`."""
    for option in (
        table_options,
        click.option(
            "--clip", metavar="LOW,HIGH", help="Keep every input in this range, as in 0,1."
        ),
        click.option("--box", metavar="FILE", help="Keep to the input box of this VNN-LIB file."),
        click.option("--radius", metavar="NUMBER", help="How far each input may be from --around."),
        click.option("--around", metavar="POINT", help="Keep near this point: a file, or numbers."),
    ):
        command = option(command)
    return command


def chosen_box(
    size: int, *, around: str | None, radius: str | None, box: str | None, clip: str | None
) -> Box | None:
    """What all the given options allow, or None if there are none."""
    if (around is None) != (radius is None):
        raise IVTheoryError("--around and --radius go together: give both, or neither")
    pairs: list[Any] = []
    if around is not None and radius is not None:
        centre = as_vector(point_from(around, size), size, "--around").fractions()
        pairs.append((centre - parse_radius(radius), centre + parse_radius(radius)))
    if box is not None:
        pairs.append(load_box(box))
    if clip is not None:
        pairs.append(clip.split(","))
        if len(pairs[-1]) != 2:
            raise IVTheoryError(f"--clip {show(clip)} must be two numbers, as in 0,1")
    if not pairs:
        return None
    lows, highs = zip(*(require_box(pair, size) for pair in pairs), strict=True)
    return require_box((np.max(lows, axis=0), np.min(highs, axis=0)), size)
