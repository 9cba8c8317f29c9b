"""Lines, points, and samples of a function, from npy files, CSV files or typed numbers."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ivtheory._support import (
    IVTheoryError,
    LimitError,
    PathLike,
    read_arrays,
    read_content,
    require_choice,
    show,
)
from ivtheory.algebra import Number, to_fraction
from ivtheory.data._cells import is_number, number_text
from ivtheory.data._csv import read_table
from ivtheory.data._labels import labels_of_column, notice_of_classes
from ivtheory.data._layout import (
    Layout,
    doubt_about_first_column,
    doubt_about_first_label,
    doubt_about_first_row,
    refuse,
    row_names_advice,
)
from ivtheory.data._scaling import SCALE_ADVICE, may_be_pixels, require_divisor
from ivtheory.data._table import GAP, LABEL_NAMES, TextTable
from ivtheory.linalg import RationalArray

MAX_EXACT_VALUES = 2**21

_LINE_PARTS = ["point", "direction"]
_VALUE_NAMES = ("y", "f", "f(t)", "f(x)", "value", "values", *LABEL_NAMES)
_WHOLE_FLOAT = re.compile(r"[.,]0(?![0-9])")
_LINE_RULE = "a line is two rows, the point and then the direction"
_ALONG_ADVICE = (
    "Name them point and direction, or say where they lie with --along rows or --along columns (in "
    'Python, along="rows" or "columns")'
)


@dataclass(frozen=True)
class Samples:
    """Pairs (t, value), in the file's order."""

    points: tuple[tuple[Fraction, Fraction], ...]
    notices: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """The labels' names, if they were words."""


@dataclass(frozen=True)
class Coordinates:
    """A point, or a line's two rows. `doubts` are about cells that may not be data."""

    values: RationalArray
    notices: tuple[str, ...] = ()
    doubts: tuple[str | None, ...] = ()

    def settled(self, size: int, divide_by: Number | None) -> RationalArray:
        """The values, for a network. A doubt falls if each point has the `size` that it takes."""
        values = self.values if self.values.shape[-1] == size else self.undoubted()
        if divisor := require_divisor(divide_by):
            return RationalArray.of(values.fractions() / divisor)
        if may_be_pixels(values.floats):
            raise IVTheoryError(f"the values of a point look like pixels to 255. {SCALE_ADVICE}")
        return values

    def undoubted(self) -> RationalArray:
        for doubt in self.doubts:
            refuse(doubt)
        return self.values


def load_line(
    path: PathLike,
    *,
    along: str | None = None,
    header: bool | None = None,
    row_names: int | None = None,
    comments: bool | None = None,
) -> tuple[RationalArray, RationalArray]:
    """The point and the direction, each flattened: the two rows of an npy or CSV file.

    With `along="columns"` they are its two columns. The other options are those of `load_dataset`.
    """
    rows = read_line(path, along, Layout(header, row_names, comments)).undoubted()
    return rows[0], rows[1]


def load_point(
    text_or_path: PathLike,
    *,
    header: bool | None = None,
    row_names: int | None = None,
    comments: bool | None = None,
) -> RationalArray:
    """One flattened point: typed, as "0.5, 1/3, -2", or all the numbers of an npy or CSV file.

    The options are those of `load_dataset`.
    """
    return read_point(text_or_path, Layout(header, row_names, comments)).undoubted()


def read_line(path: PathLike, along: str | None, layout: Layout) -> Coordinates:
    if along is not None:
        require_choice(along, "along", ("rows", "columns"))
    found = _read(path, layout)
    if isinstance(found, TextTable):
        return _line_in(found, along, layout)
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
        return Coordinates(RationalArray.of([point.fractions(), direction.fractions()]))
    return Coordinates(_two_rows(found, along, str(path)))


def read_point(text_or_path: PathLike, layout: Layout) -> Coordinates:
    text = _name(text_or_path)
    cells = _typed_cells(text)
    is_typed = isinstance(text_or_path, str) and all(map(is_number, cells))
    if not is_typed and (os.path.exists(text) or re.search(r"\.[A-Za-z]{2,4}$|^[~/]", text)):
        return _point_in(text, layout)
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
    return Coordinates(RationalArray.of(numbers))


def load_samples(
    path: PathLike, *, labelled: bool = False, layout: Layout | None = None
) -> Samples:
    """Two columns, t and then its value; with `labelled`, t and then its class."""
    layout = layout or Layout()
    found = _read(path, layout)
    rule = f"it must have two columns: t, and its {'label' if labelled else 'value'}"
    if labelled:
        rule += "; for several inputs, give the file with --data"
    if isinstance(found, dict):
        raise IVTheoryError(f"{path} holds several arrays, but {rule}")
    if isinstance(found, RationalArray):
        if len(found.shape) != 2 or found.shape[1] != 2 or not len(found):
            raise IVTheoryError(f"{path} has shape {found.shape}, but {rule}")
        return Samples(tuple((t, value) for t, value in found.fractions()))
    if found.width != 2:
        if found.width == 3 and layout.row_names is None:
            rule += f". The first may name the rows. {row_names_advice(len(found.row_names))}"
        elif found.row_names:
            rule += ". The first column was taken as row names; --row-names 0 keeps it"
        raise IVTheoryError(f"{path} has {found.width} column{'s' * (found.width > 1)}, but {rule}")
    first, second = (name.lower() in _VALUE_NAMES for name in found.names)
    column = 0 if first and not second else 1
    notices = list(found.notices)
    if not column:
        notices.append(f"{path}: by the header, t is in the second column.")
    places = _column_values(found, 1 - column)
    # Many a function starts at (0, 1). But then t is 0 only once, and 2 is not written 2.0.
    if 0 in places[1:] or any(map(_WHOLE_FLOAT.search, found.rows)):
        refuse(doubt_about_first_row(found, layout))
    classes: tuple[str, ...] = ()
    if labelled:
        labels, classes = labels_of_column(found, column)
        refuse(doubt_about_first_label(found, column, layout))
        values = [Fraction(label) for label in labels.tolist()]
    else:
        values = _column_values(found, column)
    notices += notice_of_classes(classes, str(path))
    return Samples(tuple(zip(places, values, strict=True)), tuple(notices), classes)


def _name(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise IVTheoryError(f"{show(path)} must be text, or the path of a file")
    return os.fspath(path)


def _read(path: PathLike, layout: Layout) -> TextTable | RationalArray | dict[str, RationalArray]:
    content = read_content(_name(path))
    arrays = read_arrays(content, path)
    if arrays is None:
        return read_table(content, str(path), layout, MAX_EXACT_VALUES)
    if (count := sum(array.size for array in arrays.values())) > MAX_EXACT_VALUES:
        raise LimitError(f"{path} has {count:,} values, over the limit of {MAX_EXACT_VALUES:,}")
    if any(array.dtype.kind in "US" for array in arrays.values()):
        raise IVTheoryError(f"{path} holds an array of text, but must hold numbers")
    exact = {name: RationalArray.of(array, str(path)) for name, array in arrays.items()}
    return exact if len(exact) > 1 else next(iter(exact.values()))


def _column_values(table: TextTable, column: int) -> list[Fraction]:
    alone = table.only_column(column)
    return [alone.fractions(row)[0] for row in range(len(table.rows))]


def _exact_rows(table: TextTable) -> RationalArray:
    return RationalArray.of([table.fractions(row) for row in range(len(table.rows))])


def _line_in(table: TextTable, along: str | None, layout: Layout) -> Coordinates:
    """The words point and direction may name the rows or the columns."""
    has_extra_row = len(table.rows) == 3 and along != "columns"
    if has_extra_row and doubt_about_first_row(table, layout):
        table = table.with_first_row_as_header()
    if order := _order_of_parts(table.names):
        return Coordinates(
            _two_rows(_exact_rows(table), "columns", table.source)[order], table.notices
        )
    if _order_of_parts(table.names[1:]):
        raise IVTheoryError(
            f"{table.source}: {table.describe_column(0)} is neither the point nor the direction. "
            f"If it names the rows, give --row-names {len(table.row_names) + 1}"
        )
    if table.width > 1 and (order := _order_of_parts(table.column(0))):
        return Coordinates(_exact_rows(table.without_column(0))[order], table.notices)
    for names in table.row_names:
        if order := _order_of_parts(names):
            return Coordinates(_exact_rows(table)[order], table.notices)
        if along is None and layout.row_names is None and not names[0].isdecimal():
            raise IVTheoryError(
                f"{table.source} has the rows {show(list(names))}, but {_LINE_RULE}. "
                f"{_ALONG_ADVICE}"
            )
    if along is None and table.width == len(table.rows) == 2 and _may_name_parts(table.names):
        raise IVTheoryError(
            f"{table.source} has the columns {show(list(table.names))}, which may be two "
            f"coordinates, or the point and the direction. {_ALONG_ADVICE}"
        )
    doubt = (doubt_about_first_row if along == "columns" else doubt_about_first_column)(
        table, layout
    )
    rows = _two_rows(_exact_rows(table), along, table.source)
    return Coordinates(rows, table.notices, (doubt,))


def _order_of_parts(names: Sequence[str]) -> list[int]:
    """Where the point and the direction stand, if they are all that is named."""
    words = [name.lower().rstrip(":") for name in names]
    return list(map(words.index, _LINE_PARTS)) if sorted(words) == sorted(_LINE_PARTS) else []


def _may_name_parts(names: Sequence[str]) -> bool:
    """False for no names, and for those of coordinates: x and y, or x1 and x2."""
    first, second = (re.sub("[0-9₀-₉]+", "", name.lower()) for name in names)
    return first != second and (first, second) != ("x", "y")


def _two_rows(array: RationalArray, along: str | None, source: str) -> RationalArray:
    has_two_columns = len(array.shape) == 2 and array.shape[1] == 2 and len(array) > 0
    if along == "columns":
        if not has_two_columns:
            raise IVTheoryError(
                f"{source} has shape {array.shape}, but a line along columns has two of them. If "
                "one more names the rows, give --row-names 1"
            )
        return RationalArray.of(array.fractions().T)
    if array.shape[:1] != (2,) or not array.floats.size:
        advice = f". {_ALONG_ADVICE}" if has_two_columns else ""
        raise IVTheoryError(f"{source} has shape {array.shape}, but {_LINE_RULE}{advice}")
    return array.reshape(2, -1)


def _point_in(path: str, layout: Layout) -> Coordinates:
    found = _read(path, layout)
    if isinstance(found, dict):
        raise IVTheoryError(f"{path} holds {show(list(found))}, but a point is one array")
    if isinstance(found, RationalArray):
        if not found.floats.size:
            raise IVTheoryError(f"{path} holds no numbers")
        return Coordinates(found.reshape(-1))
    doubts = [doubt(found, layout) for doubt in (doubt_about_first_row, doubt_about_first_column)]
    values = _exact_rows(found).reshape(-1)
    return Coordinates(values, found.notices, (*doubts, _doubt_about_commas(found)))


def _doubt_about_commas(table: TextTable) -> str | None:
    """One column of decimal commas has no delimiter that would show them for what they are."""
    are_halves = len(table.rows) > 1 and all(
        re.fullmatch(f"-?[0-9]+{GAP}[0-9]+([eE].*)?", row) for row in table.rows
    )
    if table.guessed_delimiter != "," or any(table.names) or not are_halves:
        return None
    return (
        f"{table.source} may be one column with decimal commas, not two. Start it with the line "
        "'sep=;' if so, or 'sep=,' if not"
    )


def _typed_cells(text: str) -> list[str]:
    inner = text.strip()
    if inner[:1] + inner[-1:] in ("[]", "()"):
        inner = inner[1:-1].strip()
    inner = re.sub(r"(?<=[0-9]) ?/ ?", "/", inner)
    delimiter = ";" if ";" in inner else ","
    cells = [cell.split() or [""] for cell in inner.removesuffix(delimiter).split(delimiter)]
    return [word for cell in cells for word in cell]
