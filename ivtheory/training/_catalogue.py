"""The architectures by name. A new one is a file, and a line here."""

from typing import Any

from ivtheory._support import require_choice
from ivtheory.training._architecture import Architecture
from ivtheory.training._maxmin import MaxMin
from ivtheory.training._min_max import MinMax
from ivtheory.training._relu import Relu
from ivtheory.training._settings import Settings

ARCHITECTURES: dict[str, type[Architecture]] = {"relu": Relu, "maxmin": MaxMin, "min-max": MinMax}

_MANY = 10**6


def settings_for(architecture: str, *, samples: int = _MANY, **given: Any) -> Settings:
    """The given settings, and for the rest, what suits the architecture and this many samples."""
    family = ARCHITECTURES[require_choice(architecture, "architecture", ARCHITECTURES)]
    return Settings(
        architecture=architecture, **{**family.defaults(samples), **family.fixed, **given}
    )
