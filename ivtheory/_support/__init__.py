"""What every package needs: refusals, files and progress."""

from ivtheory._support._errors import IVTheoryError, LimitError, require_integer, show
from ivtheory._support._files import (
    PathLike,
    atomic_write,
    make_folder,
    read_bytes,
    read_document,
    require_writable,
    write_document,
)
from ivtheory._support._progress import Progress

__all__ = [
    "IVTheoryError",
    "LimitError",
    "PathLike",
    "Progress",
    "atomic_write",
    "make_folder",
    "read_bytes",
    "read_document",
    "require_integer",
    "require_writable",
    "show",
    "write_document",
]
