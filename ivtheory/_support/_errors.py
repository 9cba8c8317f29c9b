"""The exceptions that ivtheory raises when it refuses an input."""

import reprlib
from numbers import Integral


class IVTheoryError(Exception):
    """A refusal. The message names the input and the rule that it breaks."""


class LimitError(IVTheoryError):
    """The input is valid, but past a stated limit on size or work."""


def show(value: object) -> str:
    """A repr that is short and printable, however large or odd the value."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return shortener.repr(value)
    except ValueError:  # Python refuses to print an integer of over 4,300 digits.
        return f"<a very long {type(value).__name__}>"


def require_integer(value: object, name: str, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise IVTheoryError(f"{name}={show(value)} must be an integer of at least {least}")
    return int(value)
