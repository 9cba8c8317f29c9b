import os
import re
from pathlib import Path

from ivtheory.claims import CLAIMS

PAGE = Path(__file__).parents[2] / "docs" / "catalogue.md"


def table():
    rows = ["| Id | Statement | Source | Expected | Cases | Proof |", "| --- " * 6 + "|"]
    for claim in CLAIMS.values():
        statement = re.sub(r"([|_<])", r"\\\1", claim.statement)
        page = claim.written
        cells = [f"`{claim.id}`", statement, claim.source, claim.expected, f"{claim.examples:,}"]
        rows.append(f"| {' | '.join(cells)} | [{Path(page).stem}](../{page}) |")
    return "\n".join(rows) + "\n"


def test_the_table_in_the_docs_is_fresh():
    text = PAGE.read_text(encoding="utf-8")
    fresh = re.sub(r"(?m)^\| Id \|.*\n(\|.*\n)*", lambda _: table(), text)
    if os.environ.get("IVTHEORY_UPDATE_DOCS"):
        PAGE.write_text(text := fresh, encoding="utf-8")
    assert table() in text, "run this test with IVTHEORY_UPDATE_DOCS=1 to rewrite the table"
