"""What every package needs: refusals, files, tables, workers and progress."""

from ivtheory._support._arrays import (
    MAX_DATA_BYTES,
    MAX_VALUES,
    Array,
    PickleRefusal,
    is_idx,
    read_arrays,
    read_content,
)
from ivtheory._support._choices import did_you_mean, listed, require_choice
from ivtheory._support._compiler import can_compile, compiled, is_ready
from ivtheory._support._errors import IVTheoryError, LimitError, require_integer, show
from ivtheory._support._files import (
    PathLike,
    atomic_write,
    decode_text,
    is_of_kind,
    make_folder,
    parse_document,
    read_bytes,
    read_document,
    require_writable,
    write_document,
)
from ivtheory._support._frames import Rounded, Tabular
from ivtheory._support._mathematics import Notation, formula_latex
from ivtheory._support._memory import require_memory
from ivtheory._support._progress import Progress
from ivtheory._support._tables import TABLE_FORMATS, csv_table, printable
from ivtheory._support._workers import core_count, one_blas_thread, process_pool, thread_pool

__all__ = [
    "MAX_DATA_BYTES",
    "MAX_VALUES",
    "TABLE_FORMATS",
    "Array",
    "IVTheoryError",
    "LimitError",
    "Notation",
    "PathLike",
    "PickleRefusal",
    "Progress",
    "Rounded",
    "Tabular",
    "atomic_write",
    "can_compile",
    "compiled",
    "core_count",
    "csv_table",
    "decode_text",
    "did_you_mean",
    "formula_latex",
    "is_idx",
    "is_of_kind",
    "is_ready",
    "listed",
    "make_folder",
    "one_blas_thread",
    "parse_document",
    "printable",
    "process_pool",
    "read_arrays",
    "read_bytes",
    "read_content",
    "read_document",
    "require_choice",
    "require_integer",
    "require_memory",
    "require_writable",
    "show",
    "thread_pool",
    "write_document",
]
