"""The hidden file that a write fills first, and the removal of those that killed runs left."""

import glob
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A new, empty file beside `target`. It is removed at the end, unless it has been renamed."""
    prefix = f".{target.name[:48]}."
    for old in target.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError), _claimed(old):
            old.unlink()
    with ExitStack() as stack:
        while True:
            draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.tmp")
            draft.touch(exist_ok=False)
            stack.callback(_remove, draft)
            # Until it is claimed, another writer may take it for an old one.
            with suppress(BlockingIOError, FileNotFoundError):
                stack.enter_context(_claimed(draft))
                draft.stat()
                break
        yield draft


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


@contextmanager
def _claimed(draft: Path) -> Iterator[None]:
    """A lock that ends with its process. Raises BlockingIOError if a live writer holds it."""
    try:
        from fcntl import LOCK_EX, LOCK_NB, flock
    except ImportError:  # Windows needs none: it refuses to remove a file that is open.
        yield
        return
    with draft.open("r+b") as held:
        try:
            flock(held, LOCK_EX | LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # Some network file systems have no locks.
            pass
        yield
