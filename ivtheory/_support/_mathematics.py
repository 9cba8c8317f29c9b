"""A formula, as it is typed, set as LaTeX mathematics; and the formulas within our own prose."""

import re
from collections.abc import Iterator
from itertools import groupby

_TOKEN = re.compile(
    r"\*\*|[<>=]=|\.\.\.|[0-9.]+(?:[eE][-+]?[0-9]+)?|L_[0-9.]+|[A-Za-z][A-Za-z0-9_]*∞?|_[A-Za-z0-9]+|\S"
)
_SIGNS = {
    **dict.fromkeys(("<=", "≤"), r"\le "),
    **dict.fromkeys((">=", "≥"), r"\ge "),
    **dict.fromkeys(("inf", "∞"), r"\infty "),
    **{word: rf"\mbox{{ {word} }}" for word in ("if", "and")},
    **{name: rf"\{name} " for name in ("max", "min", "prod", "sum")},
    **{sign: sign for sign in "+-/()[],:<>=|'"},
    **dict.fromkeys("@*", r"\,"),
    "==": "=",
    "≈": r"\approx ",
    "~": r"{\approx}",
    "λ": r"\lambda ",
    "eps": r"\varepsilon ",
    "...": r"\cdots ",
    "R": r"\mathbf{R}",
}
_SYMBOL = re.compile(
    r"[(]*(?:[0-9.]*[b-zB-Zλ]'*|eps|inf|[kWbnL](?:-?inf|∞|[0-9][0-9.]*)|[0-9.]*[A-Za-z]_\w+)[)]*|\.\.\."
)
_OPERATOR = re.compile(r"[-+*/^@<>=≈≤≥]+")
_WORKING = re.compile(r"[+*/^@<>=≈≤≥|]|\w[(]")
_FIGURE = re.compile(r"[-~(]*[0-9.]+(?:e[-+]?[0-9]+)?[)]*")
_ALPHABET = re.compile(r"[-+*/^@<>=≈≤≥~∞λ|()\[\],.'_A-Za-z0-9]+")


class Notation(str):
    """Our own words, or a formula that has been parsed. LaTeX sets its mathematics as such."""


def formula_latex(text: str) -> str:
    """It needs no package, and has no dollar signs. A sign that formulas lack becomes a "?"."""
    text = re.sub(r"(?<![<>=])= *[~≈]", "≈", text)
    return _all_of(_TOKEN.findall(re.sub(r"\bL-?(inf|[0-9]+[.][0-9]+)", r"L_\1", text)))


def text_and_mathematics(prose: str) -> Iterator[tuple[str, bool]]:
    """The text in parts, each with whether it is mathematics.

    A word is if it is a symbol such as k_2, holds an operation, or stands beside an operator. So is
    a figure beside such a word.
    """
    # Punctuation, and the ending of "p-norm" or "(2/c)-Lipschitz", go between the words.
    pieces = re.split(
        r"((?:(?<=[0-9a-z)])-(?=[A-Za-z]{4,}\b(?![(*]))|[,;:]?(?: +|$)|(?<!\.)\.(?: +|$)))", prose
    )
    words, gaps = pieces[::2], [*pieces[1::2], ""]
    is_math = [
        bool(_SYMBOL.fullmatch(word) or _WORKING.search(word) or word == "-") for word in words
    ]
    for test in (
        lambda _, other: _OPERATOR.fullmatch(other),
        lambda own, _: _FIGURE.fullmatch(own),
    ):
        before = list(is_math)
        for at, word in enumerate(words):
            near = [n for n in (at - 1, at + 1) if 0 <= n < len(words) and gaps[min(at, n)] == " "]
            is_math[at] |= any(before[n] and test(word, words[n]) for n in near)
    parts, depth = [], 0
    for at, (word, gap) in enumerate(zip(words, gaps, strict=True)):
        is_number = (word == "a" and gap != " ") or re.match("-[0-9]", word)
        flag = bool((is_math[at] or depth > 0 or is_number) and _ALPHABET.fullmatch(word))
        depth = max(0, depth + word.count("(") - word.count(")")) * flag
        goes_on = depth > 0 or (gap == " " and any(is_math[at + 1 : at + 2]))
        if not depth and _FIGURE.fullmatch(word) and "".join(words[at + 1 : at + 2])[:1] == "(":
            goes_on = False
        parts += [(word, flag), (gap, flag and goes_on)]
    for flag, run in groupby((part for part in parts if part[0]), key=lambda part: part[1]):
        yield "".join(text for text, _ in run), flag


def _all_of(tokens: list[str]) -> str:
    pieces = []
    while tokens:
        if tokens[0] == "(" and tokens.count(")") < tokens.count("("):
            pieces.append(tokens.pop(0))
        elif tokens[0] in ("**", "^"):
            tokens.pop(0)
            pieces.append(f"^{{{_exponent(tokens)}}}")
        elif tokens[0] == "*" and tokens[1:] and tokens[1][0].isdigit():
            pieces.append(tokens.pop(0) and r"\cdot ")
        else:
            pieces.append(_atom(tokens))
    return "".join(pieces)


def _exponent(tokens: list[str]) -> str:
    if not tokens:
        return ""
    if tokens[0] in ("+", "-"):
        return tokens.pop(0) + _exponent(tokens)
    base = _bracketed(tokens) if tokens[0] == "(" else _atom(tokens)
    if tokens[:1] in (["**"], ["^"]):
        tokens.pop(0)
        return f"{base}^{{{_exponent(tokens)}}}"
    return base


def _atom(tokens: list[str]) -> str:
    if tokens[0] == "(":
        return f"({_bracketed(tokens)})"
    token = tokens.pop(0)
    if token[0].isalpha() and token not in _SIGNS and re.match("[A-Za-z]{2}", "".join(tokens[:1])):
        return rf"{_word(token)}\,"
    if not token[0].isascii() or not token[0].isalpha() or token in _SIGNS or tokens[:1] != ["("]:
        return _word(token)
    inside = _bracketed(tokens)
    return {"sqrt": rf"\sqrt{{{inside}}}", "abs": f"|{inside}|"}.get(
        token, f"{_word(token)}({inside})"
    )


def _bracketed(tokens: list[str]) -> str:
    """Takes a bracket and its contents off the tokens, and gives the contents."""
    inside, depth = [tokens.pop(0)], 1
    while tokens and (depth := depth + {"(": 1, ")": -1}.get(tokens[0], 0)):
        inside.append(tokens.pop(0))
    del tokens[:1]
    return _all_of(inside[1:])


def _word(token: str) -> str:
    if token in _SIGNS:
        return _SIGNS[token]
    if number := re.fullmatch(r"([0-9.]+)(?:[eE]\+?(-?)0*([0-9]+))?", token):
        return rf"{number[1]}\times 10^{{{number[2]}{number[3]}}}" if number[3] else token
    if indexed := re.fullmatch(
        r"([kWbnL])([0-9]+|inf|∞)|([A-Za-z]?|min|max|sum|prod)_([A-Za-z0-9.]+)", token
    ):
        letter, index = indexed[1] or indexed[3], indexed[2] or indexed[4]
        return f"{_word(letter) if letter else '{}'}_{{{_word(index)}}}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", token):
        return "?"
    return token if len(token) == 1 else rf"\mathrm{{{token}}}".replace("_", r"\_")
