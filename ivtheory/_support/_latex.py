"""Tables as LaTeX that needs no package. Numbers line up, and users' text stays text."""

import re
import unicodedata
from collections.abc import Sequence

from ivtheory._support._mathematics import Notation, formula_latex, text_and_mathematics

# pylatexenc's table is no use here: most of its commands need a package.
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
_NUMBER = re.compile(
    r"(?P<whole>[~≈]?-?(?:[0-9]+(?:,[0-9]{3})*|inf))(?P<places>\.[0-9]+)?"
    r"(?P<rest>(?:e[+-]?[0-9]+|/[0-9]+)?%?)"
)
_RATIO = re.compile(r"(.*) \(([0-9.e+]+)x\)")
_WIDEST_CELL = 44
# In letters: a column of a two-column page, and the space around a cell.
_PAGE_COLUMN, _PADDING = 46, 2.5


def latex_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(len(headers))]
    wide = [max(map(len, column), default=0) > _WIDEST_CELL for column in columns]
    # Long text is wrapped, in the share of the line that the other columns are likely to leave.
    share = max(0.25, 0.95 - 0.13 * wide.count(False)) / max(sum(wide), 1)
    aligned, kinds = [], ""
    for column, is_wide in zip(columns, wide, strict=True):
        numbers = _numbers(column)
        cells = numbers or [*map(_cell, column)]
        if is_wide and not numbers:
            box = rf"\parbox[t]{{{share:.2f}\linewidth}}"
            cells = [rf"{box}{{\raggedright {cell}\strut}}" for cell in cells]
        aligned.append(cells)
        kinds += "r" if numbers else "l"
    headings = _headings(headers, columns, kinds)
    head, *body = (" & ".join(row) + r" \\" for row in (headings, *zip(*aligned, strict=True)))
    lines = [rf"\begin{{tabular}}{{{kinds}}}", r"\hline", head, r"\hline", *body]
    table = "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
    return f"{_LETTER}\n{table}" if r"\ivletter" in table else table


def _headings(headers: Sequence[str], columns: Sequence[Sequence[str]], kinds: str) -> list[str]:
    """In a table too wide for a column of a page, those wider than their cells take two lines."""
    widths = [max(map(len, column), default=0) for column in columns]
    whole = sum(map(max, widths, map(len, headers))) + _PADDING * len(headers)
    headings = []
    for header, width, kind in zip(headers, widths, kinds, strict=True):
        lines = _halves(header) if whole > _PAGE_COLUMN and len(header) > width + 2 else [header]
        stacked = r"\\".join(rf"\strut {_cell(line)}" for line in lines)
        headings.append(rf"\shortstack[{kind}]{{{stacked}}}" if lines[1:] else _cell(header))
    return headings


def _halves(header: str) -> list[str]:
    """Cut at the space nearest to the middle, but never within mathematics."""
    parts = text_and_mathematics(header) if isinstance(header, Notation) else [(header, False)]
    masked = "".join("$" * len(part) if is_math else part for part, is_math in parts)
    spaces = [at for at, letter in enumerate(masked) if letter == " "]
    if not spaces:
        return [header]
    at = min(spaces, key=lambda at: abs(2 * at + 1 - len(header)))
    return [type(header)(header[:at]), type(header)(header[at + 1 :])]


def _numbers(column: Sequence[str]) -> list[str]:
    """The cells, padded so that their decimal points line up; or none, if one is no number."""
    ratios = [_RATIO.fullmatch(cell) for cell in column]
    if any(ratios):
        values = _numbers([m[1] if m else cell for m, cell in zip(ratios, column, strict=True)])
        factors = [rf"({formula_latex(m[2])}{{\times}})" if m else "" for m in ratios]
        pairs = zip(values, _padded(factors), strict=False)
        return [rf"{value}~${factor}$" for value, factor in pairs]
    found = [_NUMBER.fullmatch(cell) for cell in column]
    if not any(found) or any(
        not m and cell not in ("", "-") for m, cell in zip(found, column, strict=True)
    ):
        return []
    tails = _padded([_tail(m) if m else "" for m in found])
    heads = (m and re.sub("[~≈]", r"{\\approx}", m["whole"]).replace(",", "{,}") for m in found)
    return [
        "$" + head.replace("inf", r"\infty ") + f"{tail}$" if head else "--" * bool(cell)
        for head, tail, cell in zip(heads, tails, column, strict=True)
    ]


def _tail(number: re.Match[str]) -> str:
    rest = re.sub(r"e\+?(-?)0*([0-9]+)", r"{\\times}10^{\1\2}", number["rest"])
    return (number["places"] or "") + rest.replace("%", r"\%")


def _padded(tails: Sequence[str]) -> list[str]:
    """Each takes the width of the longest. A full stop is narrower than a digit or a slash."""
    longest = max(tails, key=lambda tail: (len(tail), "." not in tail))
    shape = re.sub("[0-9]", "0", longest)
    padded = []
    for tail in tails:
        own = re.sub("[0-9]", "0", tail)
        if own == shape:
            padded.append(tail)
        elif re.fullmatch(r"[.0]*", shape) and shape.startswith(own):
            padded.append(rf"{tail}\phantom{{{shape[len(own) :]}}}")
        else:
            padded.append((rf"\rlap{{${tail}$}}" if tail else "") + rf"\phantom{{{shape}}}")
    return padded


def _cell(cell: str) -> str:
    if not isinstance(cell, Notation):
        return _text(cell)
    parts = text_and_mathematics(cell)
    return "".join(
        f"${formula_latex(part)}$" if is_math else _text(part) for part, is_math in parts
    )


def _text(text: str) -> str:
    text = re.sub(r"^-(?=[0-9][0-9.]*$)", "−", unicodedata.normalize("NFC", text))
    text = text.translate(str.maketrans(_LATEX))
    text = re.sub(r"[^\x00-\xff]", lambda c: rf"\ivletter{{{c[0]}}}{{{ord(c[0]):04X}}}", text)
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", text)
