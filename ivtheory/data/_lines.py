"""Lines, points, and samples of a function, from npy files, CSV files or typed numbers."""

import os
import re
from dataclasses import dataclass
from fractions import Fraction

from ivtheory._support import IVTheoryError, LimitError, PathLike, show
from ivtheory.algebra import to_fraction
from ivtheory.data._arrays import read_arrays, read_content
from ivtheory.data._cells import is_number, number_text
from ivtheory.data._csv import read_table
from ivtheory.data._labels import labels_of_column
from ivtheory.data._table import LABEL_NAMES, Table
from ivtheory.linalg import RationalArray

MAX_EXACT_VALUES = 2**21

_LINE_PARTS = ["point", "direction"]
_VALUE_NAMES = ("y", "f", "f(t)", "f(x)", "value", "values", *LABEL_NAMES)
_LINE_RULE = "a line is two rows, the point and then the direction"


@dataclass(frozen=True)
class Samples:
    """Pairs (t, value), in the file's order."""

    points: tuple[tuple[Fraction, Fraction], ...]
    notices: tuple[str, ...] = ()


def load_line(path: PathLike) -> tuple[RationalArray, RationalArray]:
    """The point and the direction, each flattened: the two rows of an npy or CSV file."""
    found = _read(path)
    if isinstance(found, dict):
        if sorted(found) != sorted(_LINE_PARTS):
            raise IVTheoryError(
                f"{path} holds {show(list(found))}, but a line's arrays are point and direction"
            )
        point, direction = (found[part].reshape(-1) for part in _LINE_PARTS)
        if len(point) != len(direction):
            raise IVTheoryError(
                f"{path} has a point of {len(point):,} values and a direction of {len(direction):,}"
            )
        return point, direction
    rows = _line_rows(found) if isinstance(found, Table) else found
    if rows.shape[:1] != (2,) or not rows.floats.size:
        raise IVTheoryError(f"{path} has shape {rows.shape}, but {_LINE_RULE}")
    return rows[0].reshape(-1), rows[1].reshape(-1)


def load_point(text_or_path: PathLike) -> RationalArray:
    """One flattened point: typed, as "0.5, 1/3, -2", or all the numbers of an npy or CSV file."""
    text = _name(text_or_path)
    cells = _typed_cells(text)
    is_typed = isinstance(text_or_path, str) and all(map(is_number, cells))
    if not is_typed and (os.path.exists(text) or re.search(r"\.[A-Za-z]{2,4}$|^[~/]", text)):
        return _point_in(text)
    mark = "," if ";" in text and "," in text else "."
    if mark == "." and re.search(r"[0-9],[0-9]", text) and re.search(r"[0-9]\s+[-+.0-9]", text):
        raise IVTheoryError(
            f"the point {show(text)} is ambiguous: put commas or spaces between its numbers, or "
            "semicolons if they have decimal commas"
        )
    numbers = []
    for index, cell in enumerate(cells, start=1):
        number = None if mark == "," and "." in cell else number_text(cell, mark)
        if number is None:
            raise IVTheoryError(
                f'the point {show(text)} is neither a file nor numbers like "0.5, 1/3, -2": entry '
                f"{index} is {show(cell)}"
            )
        numbers.append(to_fraction(number, f"entry {index} of the point"))
    return RationalArray.of(numbers)


def load_samples(path: PathLike, *, labelled: bool = False) -> Samples:
    """Two columns, t and then its value; with `labelled`, t and then its class."""
    found = _read(path)
    rule = f"it must have two columns: t, and its {'label' if labelled else 'value'}"
    if isinstance(found, dict):
        raise IVTheoryError(f"{path} holds several arrays, but {rule}")
    if isinstance(found, RationalArray):
        if len(found.shape) != 2 or found.shape[1] != 2 or not len(found):
            raise IVTheoryError(f"{path} has shape {found.shape}, but {rule}")
        return Samples(tuple((t, value) for t, value in found.fractions()))
    if found.width != 2:
        raise IVTheoryError(f"{path} has {found.width} column{'s' * (found.width > 1)}, but {rule}")
    first, second = (name.lower() in _VALUE_NAMES for name in found.names)
    column = 0 if first and not second else 1
    notices = list(found.notices)
    if not column:
        notices.append(f"{path}: by the header, t is in the second column.")
    if found.first_row_counts_columns() and all("." in row for row in found.rows[1:] or [""]):
        notices.append(f"{path}: the first row is read as a point; if it is a header, delete it.")
    if labelled:
        labels, numbering = labels_of_column(found, column)
        values = [Fraction(label) for label in labels.tolist()]
        notices += numbering
    else:
        values = found.column_values(column)
    places = found.column_values(1 - column)
    return Samples(tuple(zip(places, values, strict=True)), tuple(notices))


def _name(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise IVTheoryError(f"{show(path)} must be text, or the path of a file")
    return os.fspath(path)


def _read(path: PathLike) -> Table | RationalArray | dict[str, RationalArray]:
    content = read_content(_name(path))
    arrays = read_arrays(content, path)
    if arrays is None:
        return read_table(content, str(path), most_values=MAX_EXACT_VALUES)
    if (count := sum(array.size for array in arrays.values())) > MAX_EXACT_VALUES:
        raise LimitError(f"{path} has {count:,} values, over the limit of {MAX_EXACT_VALUES:,}")
    if any(array.dtype.kind in "US" for array in arrays.values()):
        raise IVTheoryError(f"{path} holds an array of text, but must hold numbers")
    exact = {name: RationalArray.of(array, str(path)) for name, array in arrays.items()}
    return exact if len(exact) > 1 else next(iter(exact.values()))


def _exact_rows(table: Table) -> RationalArray:
    return RationalArray.of([table.fractions(row) for row in range(len(table.rows))])


def _line_rows(table: Table) -> RationalArray:
    """The rows of a line. The words point and direction may name its rows or its columns."""
    if len(table.rows) == 3 and table.width > 1 and table.first_row_counts_columns():
        table = table.with_first_row_as_header()
    names = [name.lower() for name in table.names]
    if sorted(names) == sorted(_LINE_PARTS):
        columns = _exact_rows(table).fractions().T
        return RationalArray.of(columns[[names.index(part) for part in _LINE_PARTS]])
    names = [cell.lower().rstrip(":") for cell in table.column(0)]
    if sorted(names) == sorted(_LINE_PARTS) and table.width > 1:
        return _exact_rows(table.without_column(0))[[names.index(part) for part in _LINE_PARTS]]
    return _exact_rows(table)


def _point_in(path: str) -> RationalArray:
    found = _read(path)
    if isinstance(found, dict):
        raise IVTheoryError(f"{path} holds {show(list(found))}, but a point is one array")
    values = _exact_rows(found) if isinstance(found, Table) else found
    if not values.floats.size:
        raise IVTheoryError(f"{path} holds no numbers")
    return values.reshape(-1)


def _typed_cells(text: str) -> list[str]:
    inner = text.strip()
    if inner[:1] + inner[-1:] in ("[]", "()"):
        inner = inner[1:-1].strip()
    inner = re.sub(r"(?<=[0-9]) ?/ ?", "/", inner)
    delimiter = ";" if ";" in inner else ","
    cells = [cell.split() or [""] for cell in inner.removesuffix(delimiter).split(delimiter)]
    return [word for cell in cells for word in cell]
