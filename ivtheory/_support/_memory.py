"""Refusing a step that memory cannot hold. FLINT aborts the process if an allocation fails."""

from contextlib import suppress
from pathlib import Path

from ivtheory._support._errors import LimitError

_TOO_SMALL_TO_CHECK = 2**26
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: float, step: str) -> None:
    """Refuse `step` if it would take more bytes than this process can still get."""
    if needed > _TOO_SMALL_TO_CHECK and needed > (free := _free_bytes()):
        raise LimitError(
            f"{step} needs about {needed / 2**30:.2g} GiB more memory, but only "
            f"{max(free, 0) / 2**30:.2g} GiB is free"
        )


def _free_bytes() -> int:
    import psutil

    free: int = psutil.virtual_memory().available
    process = psutil.Process()
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - process.memory_info().vms)
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(name).read_text()) - process.memory_info().rss)
    return free
