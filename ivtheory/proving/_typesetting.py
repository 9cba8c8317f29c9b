"""A proof's sentences as plain text, or as LaTeX."""

from collections.abc import Sequence
from itertools import groupby

from ivtheory._support import formula_latex
from ivtheory.proving._explaining import Paragraph


def as_text(paragraphs: Sequence[Paragraph]) -> str:
    return "\n".join("  " * x.is_item + x.words.format(*x.formulas) for x in paragraphs)


def as_latex(statement: Paragraph, proof: Sequence[Paragraph]) -> str:
    lines = [rf"\noindent\textbf{{Lemma.}} {_sentence(statement)}", r"\begin{proof}"]
    for is_item, run in groupby(proof, key=lambda paragraph: paragraph.is_item):
        sentences = [
            (r"\item " if is_item else r"\par " * x.words.endswith(":")) + _sentence(x) for x in run
        ]
        lines += [r"\begin{itemize}", *sentences, r"\end{itemize}"] if is_item else sentences
    return "\n".join([*lines, r"\end{proof}", ""])


def _sentence(paragraph: Paragraph) -> str:
    return paragraph.words.format(*(f"${formula_latex(text)}$" for text in paragraph.formulas))
