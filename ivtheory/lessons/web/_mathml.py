"""Mathematics written in Unicode, such as I ≤ 2k₂, as MathML."""

import re
import unicodedata
from html import escape

from ivtheory.lessons.model import MATHEMATICS

_SUBSCRIPTS = "₀-₉ₐ-ₜᵢ-ᵪⱼ"
_TOKEN = re.compile(
    rf"""(?P<top>\d+)/(?P<bottom>\d+)(?!\.?\d)
    | (?P<number>\d+(?:[.,]\d+)*(?:e[+−-]\d+)?)
    | (?P<name>[^\W\d_{_SUBSCRIPTS}]+) (?P<index>[{_SUBSCRIPTS}]+|∞)?
    | (?P<other>\S)""",
    re.VERBOSE,
)
_TIGHT = "()[]{}|/′"
_BEFORE_A_SIGN = "([{=<>≤≥≈,"


def typeset(text: str) -> str:
    """A sentence as HTML. What stands between backticks is mathematics, and the rest stays text."""
    parts = MATHEMATICS.split(text)
    return "".join((mathml if index % 2 else escape)(part) for index, part in enumerate(parts))


def mathml(formula: str) -> str:
    elements, before = [], "("
    for token in _TOKEN.finditer(formula):
        elements.append(_element(token, is_first=before in _BEFORE_A_SIGN))
        before = token[0]
    return f'<math alttext="{escape(formula)}">{"".join(elements)}</math>'


def _element(token: re.Match[str], *, is_first: bool) -> str:
    text = escape(token[0])
    if token["top"]:
        return f"<mfrac><mn>{token['top']}</mn><mn>{token['bottom']}</mn></mfrac>"
    if token["number"] or text == "∞":
        return f"<mn>{text}</mn>"
    if token["index"]:
        index = unicodedata.normalize("NFKC", token["index"])
        kind = "mi" if index.isalpha() else "mn"
        return f"<msub><mi>{token['name']}</mi><{kind}>{index}</{kind}></msub>"
    if token["name"]:
        return f"<mi>{text}</mi>"
    if token[0] in _TIGHT or is_first:
        return f'<mo stretchy="false" lspace="0" rspace="0">{text}</mo>'
    return f"<mo>{text}</mo>"
