"""A formula, as it is typed, set as LaTeX mathematics."""

import re

_TOKEN = re.compile(r"\*\*|[<>=]=|[0-9.]+(?:[eE][-+]?[0-9]+)?|[A-Za-z][A-Za-z0-9_]*∞?|\S")
_SIGNS = {
    **dict.fromkeys(("<=", "≤"), r"\le "),
    **dict.fromkeys((">=", "≥"), r"\ge "),
    **dict.fromkeys(("inf", "∞"), r"\infty "),
    **{word: rf"\text{{ {word} }}" for word in ("if", "and")},
    **{name: rf"\{name} " for name in ("max", "min", "prod", "sum")},
    **{sign: sign for sign in "+-/()[],:<>|'"},
    "==": "=",
    "@": r"\,",
    "*": r"\,",
}


def formula_latex(text: str) -> str:
    """It needs amsmath, and has no dollar signs. A sign that formulas lack becomes a "?"."""
    return _all_of(_TOKEN.findall(text))


def _all_of(tokens: list[str]) -> str:
    pieces = []
    while tokens:
        if tokens[0] in ("**", "^"):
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
    if not token[0].isascii() or not token[0].isalpha() or token in _SIGNS or tokens[:1] != ["("]:
        return _word(token)
    inside = _bracketed(tokens)
    return {"sqrt": rf"\sqrt{{{inside}}}", "abs": rf"\lvert {inside}\rvert "}.get(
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
    if number := re.fullmatch(r"([0-9.]+)(?:[eE]\+?(-?[0-9]+))?", token):
        return rf"{number[1]}\times 10^{{{number[2]}}}" if number[2] else token
    if indexed := re.fullmatch(r"([kWbn])_?([0-9]+|inf|∞)", token):
        return f"{indexed[1]}_{{{_word(indexed[2])}}}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", token):
        return "?"
    return token if len(token) == 1 else rf"\mathrm{{{token}}}".replace("_", r"\_")
