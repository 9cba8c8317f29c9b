"""The command line of a benchmark that has several parts."""

import argparse
from collections.abc import Callable
from typing import TypeVar

_Part = TypeVar("_Part", bound=Callable[[], object])


def chosen(description: str | None, *parts: _Part) -> list[_Part]:
    """Those that the command line names, or all of them."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="PART", help=f"of {', '.join(named)}")
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in named]:
        parser.error(f"no part {', '.join(unknown)}; there are {', '.join(named)}")
    return [named[name] for name in names or named]
