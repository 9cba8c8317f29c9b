"""What `bounds` and `certify` share: the norm, the methods, and numbers rounded the safe way."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

import click

from ivtheory._support import IVTheoryError, Progress, show
from ivtheory.algebra import Extended, float_below, to_float, to_fraction
from ivtheory.bounds import METHODS, TIMED_METHODS
from ivtheory.cli._output import progress_bar

METHOD = click.Choice(METHODS + TIMED_METHODS)

_NORMS = {"1": 1, "2": 2, "inf": math.inf}
_QUIET_SECONDS = 3

norm_option = click.option(
    "--p",
    "-p",
    type=click.Choice(list(_NORMS), case_sensitive=False),
    default="inf",
    show_default=True,
    callback=lambda _context, _parameter, name: _NORMS[name],
    help="The norm on the inputs.",
)


@contextmanager
def late_progress_bar(description: str) -> Iterator[Progress]:
    """Most bounds take moments, so progress is reported only once a job has proved slow."""
    quiet_until = time.monotonic() + _QUIET_SECONDS
    with progress_bar(description) as report:
        yield lambda done, total: report(done, total) if time.monotonic() > quiet_until else None


def parse_radius(text: str, option: str = "--radius") -> Fraction:
    radius = to_fraction(text, option)
    if radius < 0:
        raise IVTheoryError(f"{option} {show(text)} must not be negative")
    return radius


def json_below(value: Extended) -> float:
    """A nonnegative number rounded down, unless it overflows, which JSON shows as null."""
    return math.inf if to_float(value) == math.inf else float_below(value)
