"""Text, split into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from ivtheory._support import IVTheoryError, LimitError, decode_text
from ivtheory.data._table import GAP

MAX_LINES = 2**22
_DELIMITERS = ";\t| ,"
_SAMPLED_ROWS, _LONGEST_SAMPLE = 20, 100_000
# A spreadsheet's error, and a column named "#", begin no comment.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#*[,;\t])")

Rows = dict[int, str]
"""Text by the number of its line."""


class Sheet:
    """The `rows` that are not blank, with `GAP` between their cells, and the `comments`."""

    def __init__(self, content: bytes, source: str, has_comments: bool, limit: int) -> None:
        text = decode_text(content, source)
        if control := re.search(r"[\x00-\x08\x0e-\x1f]", text):
            raise IVTheoryError(
                f"{source} is not an IDX, npy or npz file, nor plain text: it has {control[0]!r}"
            )
        if text.count("\n") > MAX_LINES:
            raise LimitError(f"{source} has over {MAX_LINES:,} lines, the limit")
        self.source, self.lines = source, re.sub(r"(?m)^ *```.*", "", text).split("\n")
        self.declared = re.fullmatch(r'"?sep=([^"])"?[,;\t]*', self.lines[0], re.IGNORECASE)
        numbered = enumerate(self.lines, 1)
        self.comments = {n: x.strip() for n, x in numbered if has_comments and _COMMENT.match(x)}
        for line in self.comments:
            self.lines[line - 1] = ""
        if self.declared:
            self.lines[0] = ""
        self.delimiter = self.declared[1] if self.declared else _sniff(self.lines)
        mark, filled = self.delimiter, filter(None, self.lines)
        sizes = (len(x.split(None, limit)) if mark == " " else x.count(mark) + 1 for x in filled)
        if any(size > limit for size in accumulate(sizes)):
            raise LimitError(f"{source} has over {limit:,} cells, the limit")
        self.rows = {line: row for line, row in self._split(self.lines) if row}
        if not any(GAP in row for row in self.rows.values()):
            # In a lone column, pandas writes a missing value as "".
            gaps = {n: "" for n, line in enumerate(self.lines, 1) if line == '""'}
            self.rows = dict(sorted((self.rows | gaps).items()))

    def cells_of_comment(self, line: int) -> list[str]:
        return next(self._split([self.comments[line].lstrip("# ")[:_LONGEST_SAMPLE]]))[1].split(GAP)

    def quotes_first_cell(self, line: int) -> bool:
        text = self.lines[line - 1]
        return text.startswith('"') and bool(re.search("[0-9]", re.sub('"[^"]*"', "", text)))

    def _split(self, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Each row's first line, and its cells, less the empty ones at its end."""
        if self.delimiter == " ":
            lines = (" ".join(line.split()) for line in lines)
        ended = (f"{line}\n" for line in lines)
        reader, line = csv.reader(ended, delimiter=self.delimiter, skipinitialspace=True), 1
        try:
            for cells in reader:
                yield line, GAP.join(map(str.strip, cells)).rstrip(GAP)
                line = reader.line_num + 1
        except csv.Error as error:
            fault = f"{self.source}, line {line} cannot be split into cells"
            raise IVTheoryError(f"{fault}; is a quote left open? {error}") from error


def usual_width(rows: Rows) -> int:
    return Counter(row.count(GAP) + 1 for row in rows.values()).most_common(1)[0][0]


def _sniff(lines: list[str]) -> str:
    """The delimiter, by the later rows of a sample, as titles come first."""
    rows = list(islice(filter(re.compile("[0-9]").search, lines), _SAMPLED_ROWS))
    later = rows[len(rows) // 2 :]
    if any(len(row) > _LONGEST_SAMPLE for row in later):
        later = [max(later, key=len)[:_LONGEST_SAMPLE]]
    # The sniffer takes any quote or padding for a sign of the delimiter, so it is shown none.
    sample = re.sub('"[^"\n]*"|["\']', "0", "\n".join(row.strip(" ") for row in later))
    sample = re.sub(r" ?([;\t|,]) ?", r"\1", re.sub(" +", " ", sample))
    if "," in sample:
        sample = re.sub(r"(?<![0-9]) | (?![-+]?[0-9]+(?:[, \n]|$))", "", sample)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(sample, _DELIMITERS).delimiter
    except csv.Error:
        # The rows are uneven, which the reader reports, or there is one column.
        return next((mark for mark in ";\t|, " if mark in sample), ",")
