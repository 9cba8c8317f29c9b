"""The options that settle how a table is read, and what to say where none does."""

from dataclasses import dataclass

from ivtheory._support import IVTheoryError, require_integer, show


@dataclass(frozen=True)
class Layout:
    """None leaves a matter to the reader.

    `header`: the first row names the columns. `row_names`: how many leading columns name the rows.
    `comments`: lines that start with "#" are left out.
    """

    header: bool | None = None
    row_names: int | None = None
    comments: bool | None = None

    def __post_init__(self) -> None:
        for name in ("header", "comments"):
            if not isinstance(value := getattr(self, name), bool | None):
                raise IVTheoryError(f"{name}={show(value)} must be True, False or None")
        if not isinstance(self.row_names, bool | None):
            require_integer(self.row_names, "row_names", least=0)


def refuse(doubt: str | None) -> None:
    """A doubt says which cells may be no data, and which option settles it."""
    if doubt:
        raise IVTheoryError(doubt)


HEADER_ADVICE = (
    "Give --header if it is a header, or --no-header if it is data (in Python, header=True or "
    "False)"
)
COMMENT_ADVICE = (
    "Give --comments to leave out such lines, or --no-comments to read them (in Python, "
    "comments=True or False)"
)


def row_names_advice(known: int = 0, doubtful: int = 1) -> str:
    """`known` counts the columns that are already taken as row names."""
    return (
        f"Give --row-names {known + doubtful} if so, or --row-names {known} if it is data (in "
        f"Python, row_names={known + doubtful} or {known})"
    )
