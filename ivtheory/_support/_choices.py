"""Names that must be one of a few, and what to suggest when one is mistyped."""

import difflib
from collections.abc import Collection, Iterable

from ivtheory._support._errors import IVTheoryError, show

_LONGEST_COMPARED = 100
_SHORTEST_PART = 3


def listed(items: Iterable[object], word: str) -> str:
    """As in "1, 2 or 3", where `word` is "or"."""
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def did_you_mean(typed: str, choices: Collection[str], form: str = "; did you mean {}?") -> str:
    """`form` filled with the likely choices, or "" if there are none."""
    likely = _likely(typed, choices)
    return form.format(" or ".join(likely)) if likely else ""


def require_choice(value: object, name: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    likely = _likely(value, choices) if isinstance(value, str) else []
    hint = f"; did you mean {' or '.join(map(repr, likely))}?" if likely else ""
    raise IVTheoryError(f"{name}={show(value)} must be one of {', '.join(choices)}{hint}")


def _likely(typed: str, choices: Collection[str]) -> list[str]:
    """The choice that differs only in case; else those that hold the text; else the nearest."""
    word = typed.strip().lower()[:_LONGEST_COMPARED]
    known = {choice.lower(): choice for choice in choices}
    if word in known:
        return [known[word]]
    holding = [name for name in known if len(word) >= _SHORTEST_PART and word in name]
    return [known[name] for name in holding or difflib.get_close_matches(word, known, n=1)]
