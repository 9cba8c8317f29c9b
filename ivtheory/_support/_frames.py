"""Results as tables: a pandas DataFrame, and a display for notebooks that needs no pandas."""

import html
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ivtheory._support._errors import IVTheoryError
from ivtheory._support._tables import printable

if TYPE_CHECKING:
    import pandas

_ROWS_AT_EACH_END = 5
_MOST_LETTERS = 400


class Rounded(NamedTuple):
    """A column of numbers, with how each becomes a float and how it becomes text."""

    values: Any
    to_float: Callable[[Any], float]
    to_text: Callable[[Any], str]
    note: str = ""


class Tabular:
    """A result that gives its `_columns`, as lists or arrays of one length, or as `Rounded`."""

    __slots__ = ()
    _row_name: str | None = None

    def _columns(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def to_frame(self) -> "pandas.DataFrame":
        """The result as a DataFrame. A proved number is rounded so that it stays true."""
        try:
            import pandas
        except ImportError as error:
            raise IVTheoryError(
                f"to_frame needs pandas ({error}); install it with `pip install pandas`"
            ) from None
        columns = {name: _for_frame(column) for name, column in self._columns().items()}
        return pandas.DataFrame(columns).rename_axis(self._row_name)

    def _repr_html_(self) -> str:
        columns = self._columns()
        count = len(_values(next(iter(columns.values()))))
        is_indexed = self._row_name is not None or count != 1
        shown: list[int | None] = [*range(min(count, 2 * _ROWS_AT_EACH_END + 1))]
        if len(shown) < count:
            shown[_ROWS_AT_EACH_END:] = [None, *range(count - _ROWS_AT_EACH_END, count)]
        rows = [_row("th", [self._row_name or ""] * is_indexed + [*columns])]
        for index in shown:
            cells = [range(count)] * is_indexed + [*columns.values()]
            rows.append(_row("td", [_text(column, index) for column in cells]))
        notes = [
            f"{name} is {column.note}"
            for name, column in columns.items()
            if isinstance(column, Rounded) and column.note
        ]
        size = f", {count:,} row{'s' * (count != 1)}" if is_indexed else ""
        words = ["; ".join([type(self).__name__ + size, *notes]), *getattr(self, "notices", ())]
        lines = "<br>".join(map(_escaped, words[: 2 * _ROWS_AT_EACH_END]))
        # The classes keep MathJax away from dollar signs in users' text.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{rows[0]}</thead>'
            f"<tbody>{''.join(rows[1:])}</tbody></table><p>{lines}</p></div>"
        )


def _values(column: Any) -> Any:
    return column.values if isinstance(column, Rounded) else column


def _for_frame(column: Any) -> Any:
    values = _values(column)
    if not isinstance(column, Rounded) or getattr(values, "dtype", None) == np.float64:
        return values
    return np.array([np.nan if value is None else column.to_float(value) for value in values])


def _text(column: Any, index: int | None) -> str:
    if index is None:
        return "…"
    value = _values(column)[index]
    if value is None:
        return ""
    if isinstance(column, Rounded):
        return column.to_text(value)
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"


def _escaped(text: str) -> str:
    short = text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…"
    return html.escape(printable(short)).replace("\n", "<br>")
