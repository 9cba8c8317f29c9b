"""Numbers and names as short text, and text as matplotlib must be given it."""

import re
import textwrap

from matplotlib.mathtext import MathTextParser

from ivtheory._support import IVTheoryError, show

_FORMULA = re.compile(r"(?<!\\)\$.*?(?<!\\)\$")
_MARKUP = re.compile(r"\\[A-Za-z]+|[$^_{}\s]")
_NOTATION = {"<=": "≤", ">=": "≥", "= ~": "≈ ", "')": "′)", "_inf": "∞", "_2": "₂", "_1": "₁"}


class Math(str):
    """Text whose parts between dollar signs are typeset. Joined to other text, it is plain."""


def as_label(text: str, *, math: bool) -> str:
    if not math:
        return text
    for row in text.split("\n"):
        try:
            if not row.isprintable():
                raise ValueError("it has a control character; write it as a raw string, r'...'")
            MathTextParser("path").parse(row or " ")
        except ValueError as error:
            cause = str(error).strip().split("\n")[-1]
            raise IVTheoryError(f"cannot typeset {show(row)}: {cause}") from None
    return Math(text)


def plain(text: str) -> str:
    """The text as matplotlib will show it letter for letter: no mathtext, no control characters."""
    if isinstance(text, Math):
        return str(text)
    printable = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return printable.replace("$", r"\$")


def wrapped(text: str, letters: float, *, lines: int | None = None) -> str:
    """Plain text in lines of at most `letters`, with each paragraph cut to `lines` of them."""
    width = max(int(letters), 12)
    if not isinstance(text, Math):
        rows = (textwrap.fill(row, width, max_lines=lines) for row in text.split("\n"))
        return plain("\n".join(rows))
    # Each formula is wrapped as one word of about its printed length.
    words = _FORMULA.sub(lambda found: f"${'x' * len(_MARKUP.sub('', found[0]))}$", text)
    rows = (textwrap.fill(row, width, break_long_words=False) for row in words.split("\n"))
    formulas = iter(_FORMULA.findall(text))
    return _FORMULA.sub(lambda _: next(formulas), "\n".join(rows))


def typeset(text: str) -> str:
    """The claims' plain notation, as in "I(h') <= 2 k_2", with proper symbols."""
    pattern = r"[<>]=|= ~|'\)|(?:(?<=\bk)|(?<=\|))_(?:inf|1|2)\b"
    return re.sub(pattern, lambda match: _NOTATION[match[0]], text)


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
