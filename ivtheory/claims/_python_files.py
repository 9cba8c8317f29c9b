"""The claims that a user's Python file defines."""

import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType

from ivtheory._support import IVTheoryError, did_you_mean, read_bytes, show
from ivtheory.claims._claim import Claim

_MAX_BYTES = 2**26


def claims_in(path: Path, name: str | None = None) -> list[Claim]:
    """Run a file, and find its claims: all, or those in the variable or with the id `name`.

    A variable at the top level may hold a claim, or a list, tuple or dict of them.
    """
    held: dict[str, list[Claim]] = {}
    for variable, value in vars(_module(path, read_bytes(path, limit=_MAX_BYTES))).items():
        items = value.values() if isinstance(value, Mapping) else value
        items = items if isinstance(value, Mapping | list | tuple) else [value]
        if claims := [item for item in items if isinstance(item, Claim)]:
            held[variable] = claims
    everything = list({id(claim): claim for claims in held.values() for claim in claims}.values())
    if not everything:
        raise IVTheoryError(
            f"{path} defines no claim. Give one a name at the top level: guess = iv.Claim(...)"
        )
    if name is None:
        return everything
    if found := held.get(name) or [claim for claim in everything if claim.id == name]:
        return found
    ids = [claim.id for claim in everything]
    hint = did_you_mean(name, [*ids, *held], "Did you mean {}?") or f"It has {', '.join(ids)}"
    raise IVTheoryError(f"{path} has no claim {show(name)}. {hint}")


@cache
def _module(path: Path, source: bytes) -> ModuleType:
    """As `python path` would run it, beside its own imports, but not as `__main__`."""
    module = ModuleType(f"_ivtheory_claims_{len(sys.modules)}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.resolve().parent))
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == module.__file__]
        raise IVTheoryError(
            f"cannot run {path}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    return module
