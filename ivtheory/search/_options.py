"""Why saved work cannot go on with the options that were given."""

from collections.abc import Mapping
from typing import Any


def difference(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    """The first saved option that differs, as the command would take it."""
    name = next(key for key in (*saved, *wanted) if saved.get(key) != wanted.get(key))
    value = saved.get(name)
    if name in ("formula", "expression"):
        return f"no {name}" if value is None else f'the {name} "{value}"'
    if value is None or value is True:
        return f"--{name}" if value else f"no --{name}"
    return f"--{name} {','.join(map(str, value)) if isinstance(value, list) else value}"
