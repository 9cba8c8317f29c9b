"""Numba, the extra `fast`. It is slow to import, so only a job that will use it does that."""

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def can_compile() -> bool:
    """Whether Numba loads, and `NUMBA_DISABLE_JIT` does not switch it off."""
    return os.environ.get("NUMBA_DISABLE_JIT", "0") in ("", "0") and _has_numba()


def compiled(function: _Function, **options: Any) -> _Function:
    """The function, compiled at its first call. Only for modules imported if `can_compile()`.

    Numba keeps the machine code beside the source or, if that is read-only, in the user's cache.
    """
    jit = import_module("numba").njit
    options = {"cache": True, "nogil": True, "error_model": "numpy", **options}
    try:
        return cast(_Function, jit(**options)(function))
    except RuntimeError:  # Neither folder can be written.
        return cast(_Function, jit(**options | {"cache": False})(function))


def is_ready(function: Any) -> bool:
    """Whether a call of a compiled function would find its machine code in memory or on disk."""
    folder = function.stats.cache_path
    saved = Path(folder).glob(f"*{function.py_func.__qualname__}*.nbc") if folder else ()
    return bool(function.signatures) or any(saved)


@cache
def _has_numba() -> bool:
    try:
        import_module("numba")
    except ImportError:
        return False
    return True
