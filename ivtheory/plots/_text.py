"""Numbers and names as short text."""

from ivtheory.scenes import equals as equals, number as number


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
