"""Labels as integers, and which column of a table holds them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ivtheory._support import Array, IVTheoryError, show
from ivtheory.data._cells import is_missing, is_number
from ivtheory.data._scaling import is_image_size
from ivtheory.data._table import LABEL_NAMES, TextTable

Labels = NDArray[np.int64]


def labels_of_array(array: Array, source: str) -> tuple[Labels, tuple[str, ...]]:
    """The labels of a vector of whole numbers or words, or of one-hot rows; and their names."""
    if array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    if array.ndim == 1 and array.dtype.kind in "US":
        try:
            return _numbered([str(word) for word in array.astype(str)], source)
        except (ValueError, SystemError) as error:
            raise IVTheoryError(f"{source} holds labels that are not valid text") from error
    is_numeric = array.dtype.kind in "biuf"
    if array.ndim == 2 and is_numeric and array.size and _is_one_hot(array):
        return array.argmax(axis=1), ()
    if array.ndim != 1:
        raise IVTheoryError(
            f"{source} has shape {array.shape}, but labels must be (n,), or one-hot rows"
        )
    whole = _is_whole(array)
    if not whole.all():
        row = int(whole.argmin())
        raise IVTheoryError(f"{source}: label {row} is {array[row]}, but must be a whole number")
    return array.astype(np.int64), ()


def labels_of_column(
    table: TextTable, column: int, *, advice: str = ""
) -> tuple[Labels, tuple[str, ...]]:
    """The column's labels, and their names. `advice` ends the refusal of a column of fractions."""
    cells = table.column(column)
    where = table.describe_column(column)
    numeric = {cell: is_number(cell) for cell in set(cells)}
    for line, cell in zip(table.lines, cells, strict=True):
        is_stray = numeric[cell] != numeric[cells[0]]
        if is_stray or (is_missing(cell) and cell.lower() not in ("-", "none")):
            fault = f"{show(cell)}, unlike {show(cells[0])} above" if cell else "empty"
            fault = fault if is_stray else f"missing ({show(cell)})"
            raise IVTheoryError(f"{table.source}, line {line}: the label in {where} is {fault}")
    if not numeric[cells[0]]:
        return _numbered(cells, table.source)
    values = table.only_column(column).floats()[:, 0]
    whole = _is_whole(values)
    if not whole.all():
        row = int(whole.argmin())
        raise IVTheoryError(
            f"{table.source}, line {table.lines[row]}: the label in {where} is "
            f"{show(cells[row])}, but must be a whole number or a word{advice}"
        )
    return values.astype(np.int64), ()


def named_label_column(table: TextTable) -> int | None:
    named = [column for column, name in enumerate(table.names) if name.lower() in LABEL_NAMES]
    if len(named) > 1:
        raise IVTheoryError(
            f"{table.source}: both {table.describe_column(named[0])} and "
            f"{table.describe_column(named[1])} may be the labels; choose with --label-column"
        )
    return named[0] if named else None


def find_label_column(table: TextTable) -> int:
    """The column named like a label; else the one of words; else the last, or the first."""
    if (named := named_label_column(table)) is not None:
        return named
    ends = enumerate(zip(table.cells(0), table.cells(-1), strict=True))
    words = [column for column, cells in ends if all(cells) and not any(map(is_number, cells))]
    if len(words) == 1:
        return words[0]
    end = table.width - 1
    first, last = _classes_in(table, 0), _classes_in(table, end)
    if first and (table.names[0].lower() == "y" or not last):
        return 0
    if not first or table.names[end].lower() == "y":
        return end
    # A file may hold one class, and the corner of an image is often blank.
    if is_image_size(end) and {0} in (first, last) and len(first) + len(last) > 2:
        return 0 if last == {0} else end
    if not is_image_size(end) and (len(last) > 1 or len(first) == 1):
        return end
    raise IVTheoryError(
        f"{table.source} may have its labels in the first column or the last. Give --label-column "
        'first or --label-column last (in Python, label_column="first" or "last")'
    )


def chosen_column(choice: str | int, names: Sequence[str], source: str) -> int:
    """The column that the user named: by header, as "first" or "last", or counting from 1."""
    text = str(choice).strip().lower()
    named = [column for column, name in enumerate(names) if name and name.lower() == text]
    if len(named) == 1 and isinstance(choice, str):
        return named[0]
    number = {"first": 1, "last": len(names)}.get(text, 0)
    if re.fullmatch(r"[0-9]{1,9}", text):
        number = int(text)
    if not 1 <= number <= len(names):
        header = f"a name that stands once in {show(list(names))}, " if any(names) else ""
        raise IVTheoryError(
            f"the label column {show(choice)} is not in {source}: it must be {header}first, last, "
            f"or a number from 1 to {len(names)}"
        )
    return number - 1


def _classes_in(table: TextTable, column: int) -> set[float]:
    """The column's values, if they are whole numbers and few."""
    with suppress(IVTheoryError):
        values = np.unique(table.only_column(column).floats())
        if _is_whole(values).all() and len(values) <= max(10, len(table.rows) // 2):
            return set(values.tolist())
    return set()


def _is_whole(values: Array) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        floats = values.astype(np.float64)
        return np.asarray((np.abs(floats) < 2.0**53) & (floats == np.floor(floats)))


def _is_one_hot(array: Array) -> bool:
    return bool(((array == 0) | (array == 1)).all() and (array.sum(axis=1) == 1).all())


def _numbered(words: list[str], source: str) -> tuple[Labels, tuple[str, ...]]:
    if all(re.fullmatch(r"[+-]?[0-9]{1,15}", word) for word in set(words)):
        return np.array([int(word) for word in words], dtype=np.int64), ()
    words = [unicodedata.normalize("NFKC", word) for word in words]
    spellings: dict[str, str] = {}
    for word in dict.fromkeys(words):
        other = spellings.setdefault(" ".join(word.casefold().rstrip(".").split()), word)
        if other != word and len(word) > 1:
            raise IVTheoryError(
                f"{source} has the labels {show(other)} and {show(word)}. If they are one class, "
                "spell them alike; if not, make them differ by more than case or punctuation"
            )
    numbers = {word: number for number, word in enumerate(sorted(set(words)))}
    return np.array([numbers[word] for word in words], dtype=np.int64), tuple(numbers)


def notice_of_classes(names: Sequence[str], source: str) -> list[str]:
    listed = ", ".join(f"{show(name)} is {number}" for number, name in enumerate(names[:10]))
    ending = ", ..." if len(names) > 10 else "."
    return [f"{source}: the classes are numbered: {listed}{ending}"] if names else []
