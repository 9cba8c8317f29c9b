"""The claim that a piece of text stands for."""

import re
from typing import Any

from ivtheory.claims._claim import Claim
from ivtheory.claims._conjecture import conjecture
from ivtheory.claims._literature import LITERATURE


def is_formula(text: str) -> bool:
    """Whether it has a relation or an operator, which no id has. It may still not parse."""
    return bool(re.search(r"[<>=≤≥*^+(]", text))


def claim_named(text: str, **family: Any) -> Claim:
    """A built-in or published claim by its id, or a formula on a family."""
    if is_formula(text):
        return conjecture(text, **family)
    if text in LITERATURE:
        return LITERATURE[text]
    from ivtheory.claims.catalogue import find_claim

    return find_claim(text)
