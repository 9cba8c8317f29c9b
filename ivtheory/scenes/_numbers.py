"""Numbers as short text."""

from fractions import Fraction

from ivtheory.algebra import Extended, brief, to_float

_LONGEST_EXACT = 9


def number(value: Extended | int) -> str:
    """Exact text where that is short. A rounded value, and any float, is marked "≈"."""
    if isinstance(value, float):
        text = _rounded(value)
        return _typeset(text if "inf" in text else f"≈{text}")
    exact = Fraction(value)
    text = brief(exact)
    if "~" in text or len(text) > _LONGEST_EXACT:
        rounded = to_float(exact)
        text = f"~{_rounded(rounded)}" if 1e-300 < abs(rounded) < 1e300 else text
    return _typeset(text)


def equals(value: Extended | int) -> str:
    """The text "= 3/2" or "≈ 1.414", to follow a name."""
    text = number(value)
    return f"≈ {text[1:]}" if text.startswith("≈") else f"= {text}"


def tick_text(value: float) -> str:
    return _typeset(f"{value + 0.0:g}")


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"


def _typeset(text: str) -> str:
    return text.replace("~", "≈").replace("-", "−").replace("inf", "∞")
