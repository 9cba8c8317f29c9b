"""What the reports share: shares as text, tables, and their two files."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ivtheory._support import atomic_write, write_document

_VERSION = 1


def percent(share: float) -> str:
    """Rounded down, so that a certified share is never overstated."""
    return f"{math.floor(share * 10_000 + 1e-7) / 100:.2f}%"


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def picture(description: str, file: str) -> str:
    """Markdown cannot show a PDF, so that gets a link."""
    return f"{'' if file.endswith('.pdf') else '!'}[{description}]({file})"


def write_pages(stem: Path, sections: Iterable[str], body: dict[str, Any], *, kind: str) -> None:
    write_document(stem.with_suffix(".json"), body, kind=kind, version=_VERSION)
    with atomic_write(stem.with_suffix(".md")) as stream:
        stream.write(("\n\n".join(sections) + "\n").encode())
