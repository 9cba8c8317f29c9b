"""Strategies whose values are made from tables of numbers, which a search can edit directly."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from hypothesis import strategies as st
from numpy.typing import NDArray

from ivtheory._support import IVTheoryError
from ivtheory.algebra import to_fraction
from ivtheory.claims._claim import require_strategy
from ivtheory.linalg import RationalArray

Numbers: TypeAlias = st.SearchStrategy[Fraction] | st.SearchStrategy[int]
DrawFn: TypeAlias = Callable[[st.SearchStrategy[Any]], Any]
Table: TypeAlias = NDArray[Any]
"""Rows of Fractions."""
Tables: TypeAlias = tuple[Table, ...]

_Value = TypeVar("_Value")


class TableStrategy(st.SearchStrategy[_Value]):
    """Draws `build(tables)`, for any rational tables of a shape that it `allows`.

    Where the user has chosen the `numbers` of a column, its entries are drawn from those.
    """

    def random_tables(self, draw: DrawFn) -> Tables:
        """Random tables."""
        raise NotImplementedError

    def allows(self, tables: Tables) -> bool:
        raise NotImplementedError

    def build(self, tables: Tables) -> _Value:
        raise NotImplementedError

    def tables_of(self, value: Any) -> Tables:
        """The inverse of `build`, as near as may be. Raises IVTheoryError if there is none."""
        raise NotImplementedError

    def numbers(self, *, last_column: bool) -> Numbers | None:
        return None

    def chosen(self, tables: Tables) -> Iterator[tuple[Numbers, Table, tuple[int, int]]]:
        """The places whose entries come from the user's numbers."""
        if self.numbers(last_column=False) is None and self.numbers(last_column=True) is None:
            return
        for table in tables:
            last = table.shape[1] - 1
            sources = ((j, self.numbers(last_column=j == last)) for j in range(last + 1))
            columns = [(j, numbers) for j, numbers in sources if numbers is not None]
            for i in range(len(table) if columns else 0):
                for j, numbers in columns:
                    yield numbers, table, (i, j)

    def filled(self, tables: Tables, draw: DrawFn) -> Tables:
        tables = tuple(table.copy() for table in tables)
        for numbers, table, place in self.chosen(tables):
            table[place] = to_fraction(draw(numbers), "a drawn number")
        return tables

    def do_draw(self, data: Any) -> _Value:
        return self.build(self.filled(self.random_tables(data.draw), data.draw))


def table_of(rows: object) -> Table:
    table = RationalArray.of(rows).fractions()
    if table.ndim != 2 or not table.size:
        raise IVTheoryError("a table needs rows of numbers")
    return table


def checked_numbers(numbers: Numbers | None, name: str) -> Numbers | None:
    if numbers is not None:
        require_strategy(numbers, name)
    return numbers
