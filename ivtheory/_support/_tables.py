"""Tables of text as CSV, LaTeX and Markdown, in which no cell can be taken for anything else."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

_Rows = Iterable[Sequence[str]]

_FORMULA_STARTS = ("=", "+", "-", "@")
_DIGITS = r"(?:[0-9]+(?:,[0-9]{3})*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"[+-]?{_DIGITS}(?:/[0-9]+|%)?|-inf|-")
_MATHS = (
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu "
    "νnu ξxi πpi ρrho σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta "
    "ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ≈approx ≤leq ≥geq ≠neq ∞infty √surd ‖| ∈in ℓell "
    "×times ÷div ±pm ·cdot →rightarrow ←leftarrow"
)
# LaTeX knows these letters, but its default encoding lacks them.
_T1 = (
    "Ąk{A} ąk{a} Ęk{E} ęk{e} Įk{I} įk{i} Ųk{U} ųk{u} Ǫk{O} ǫk{o} ÐDH ðdh ÞTH þth ĐDJ đdj ŊNG ŋng "
    "«guillemotleft »guillemotright ‹guilsinglleft ›guilsinglright „quotedblbase "
    "‚quotesinglbase ˛k{}"
)
# pdfLaTeX stops at a character that the document has not set up, so it gets the code instead.
_LETTER = (
    r"\providecommand\ivletter[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}%"
)
_LATEX = {
    **{word[0]: f"$\\{word[1:]}$" for word in _MATHS.split()},
    **{word[0]: rf"{{\fontencoding{{T1}}\selectfont\{word[1:]}}}" for word in _T1.split()},
    **{chr(ord("₀") + digit): f"$_{digit}$" for digit in range(10)},
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # After the \\ that ends a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
    "′": "$'$",
}
_MARKDOWN = {
    **{character: f"\\{character}" for character in "\\`*_[]|~$"},
    "<": "&lt;",
    ">": "&gt;",
    "&": "&amp;",
}


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that none reaches the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def csv_table(headers: Sequence[str], rows: _Rows) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_cells(headers, rows, _csv_cell))
    return text.getvalue()


def latex_table(headers: Sequence[str], rows: _Rows) -> str:
    """A tabular that needs no package."""
    head, *body = (" & ".join(row) + r" \\" for row in _cells(headers, rows, _latex_cell))
    lines = [rf"\begin{{tabular}}{{{'l' * len(headers)}}}", r"\hline", head, r"\hline", *body]
    table = "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
    return f"{_LETTER}\n{table}" if r"\ivletter" in table else table


def markdown_table(headers: Sequence[str], rows: _Rows) -> str:
    head, *body = _cells(headers, rows, lambda cell: cell.translate(str.maketrans(_MARKDOWN)))
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


TABLE_FORMATS = {"csv": csv_table, "latex": latex_table, "markdown": markdown_table}


def _cells(headers: Sequence[str], rows: _Rows, escape: Callable[[str], str]) -> list[list[str]]:
    return [
        [escape(printable(re.sub(r"\s", " ", cell))) for cell in row] for row in (headers, *rows)
    ]


def _csv_cell(cell: str) -> str:
    is_formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _latex_cell(cell: str) -> str:
    if _NUMBER.fullmatch(cell) and cell.startswith("-") and cell != "-":
        cell = f"−{cell[1:]}"
    cell = unicodedata.normalize("NFC", cell).translate(str.maketrans(_LATEX))
    cell = re.sub(r"[^\x00-\xff]", lambda c: rf"\ivletter{{{c[0]}}}{{{ord(c[0]):04X}}}", cell)
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", cell)
