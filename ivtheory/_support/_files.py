"""Atomic writes, text, and JSON documents that carry their kind and format version."""

import glob
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ivtheory._support._errors import IVTheoryError, LimitError, show

PathLike = str | os.PathLike[str]

MAX_DOCUMENT_BYTES = 2**29


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only once it is whole and on disk."""
    target = Path(os.path.realpath(path))
    try:
        _require_replaceable(path)
        with _draft_of(target) as draft:
            with draft.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise IVTheoryError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A path in a hidden folder beside `target`. Those that killed runs left are removed."""
    prefix = f".{target.name[:48]}."
    for old in target.parent.glob(f"{glob.escape(prefix)}*-*.tmp"):
        import psutil

        owner = old.name.removeprefix(prefix).partition("-")[0]
        if re.fullmatch("[0-9]{1,9}", owner) and not psutil.pid_exists(int(owner)):
            shutil.rmtree(old, ignore_errors=True)
    # A file that `tempfile` made itself would be unreadable to the user's colleagues.
    with tempfile.TemporaryDirectory(".tmp", f"{prefix}{os.getpid()}-", target.parent) as folder:
        yield Path(folder, "draft")


def _require_replaceable(path: PathLike) -> None:
    """Renaming over a file needs no leave to write it, so its own permissions are checked here."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise IVTheoryError(f"cannot write {path}: it exists, and is not a regular file")
    if not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise IVTheoryError(f"cannot write {path}: it is read-only")


def make_folder(path: PathLike) -> Path:
    """Create the folder if need be. Call it before a long job, so that a bad path fails early."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise IVTheoryError(f"cannot use {path} as a folder: it is a file") from None
    except OSError as error:
        raise IVTheoryError(f"cannot create the folder {path}: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise IVTheoryError(f"cannot write in the folder {path}: permission denied")
    return folder


def require_writable(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before the work, a file that cannot be written or that is one of the job's inputs."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    if not os.path.isdir(folder):
        raise IVTheoryError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if os.path.isdir(target) or not os.access(folder, os.W_OK):
        reason = "it is a folder" if os.path.isdir(target) else "permission denied"
        raise IVTheoryError(f"cannot write {path}: {reason}")
    if any(source and os.path.realpath(source) == target for source in inputs):
        raise IVTheoryError(f"cannot write {path}: it is this command's input")
    _require_replaceable(path)


def read_bytes(path: PathLike, *, limit: int) -> bytes:
    """The whole of a regular file, refused unread if it has more than `limit` bytes."""
    source = Path(path)
    try:
        size = source.stat().st_size
        if not source.is_file():
            kind = "a folder" if source.is_dir() else "not a regular file"
            raise IVTheoryError(f"cannot read {path}: it is {kind}")
        if size > limit:
            raise LimitError(f"{path} has {size:,} bytes, over the limit of {limit:,}")
        return source.read_bytes()
    except OSError as error:
        raise IVTheoryError(f"cannot read {path}: {error.strerror}") from error


def decode_text(content: bytes, name: str = "the file") -> str:
    """The text, by its BOM, or else as UTF-8 or Windows-1252, with "\\n" between its lines."""
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8", "windows-1252", "latin-1"]
    text = (content and UnicodeDammit(content, user_encodings=encodings).unicode_markup) or ""
    if "\0" in text:
        raise IVTheoryError(
            f"{name} is not plain text, or it is UTF-16 with no byte order mark; save it as UTF-8"
        )
    return text.rstrip("\x1a").replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def write_document(path: PathLike, body: Mapping[str, Any], *, kind: str, version: int) -> None:
    document = {"format": f"ivtheory-{kind}", "version": version, **body}
    text = json.dumps(document, allow_nan=False)
    if len(text) >= MAX_DOCUMENT_BYTES:
        raise LimitError(
            f"{path} would have {len(text):,} bytes, over the limit of {MAX_DOCUMENT_BYTES:,}"
        )
    with atomic_write(path) as stream:
        stream.write(text.encode() + b"\n")


def read_document(
    path: PathLike, *, kind: str, version: int, others: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """A document of this kind, of format `version` or older. Decimals come back as text.

    `others` gives further kinds that will do, each with its version.
    """
    content = read_bytes(path, limit=MAX_DOCUMENT_BYTES)
    return parse_document(content, path, kind=kind, version=version, others=others)


def is_of_kind(document: object, kind: str) -> bool:
    return isinstance(document, dict) and document.get("format") == f"ivtheory-{kind}"


def parse_document(
    content: bytes,
    path: PathLike,
    *,
    kind: str,
    version: int,
    others: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """As `read_document`, from the file's bytes. `path` is only for messages."""
    try:
        document: dict[str, Any] = json.loads(
            content, parse_float=str, object_pairs_hook=_without_repeats
        )
    except RecursionError:
        raise LimitError(f"{path} is nested too deeply to be an ivtheory {kind} file") from None
    except ValueError as error:
        raise IVTheoryError(f"{path} is not valid JSON: {_json_fault(error)}") from error
    for other, its_version in (others or {}).items():
        if is_of_kind(document, other):
            kind, version = other, its_version
    if not is_of_kind(document, kind):
        raise IVTheoryError(
            f'{path} is not an ivtheory {kind} file: it lacks "format": "ivtheory-{kind}"'
        )
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise IVTheoryError(f"{path} has format version {show(found)}, not a count such as 1")
    if found > version:
        raise IVTheoryError(
            f"{path} has format version {show(found)}, and this ivtheory reads up to version "
            f"{version}; a later release may read it"
        )
    return document


def _json_fault(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].rstrip()
    place = f"line {error.lineno}, column {error.colno}"
    if re.match(r",\s*[]}]", before[-1:] + after) or re.match(r",\s*[]}]", after):
        return f"it has a trailing comma, near {place}; remove it"
    # The parser gives the start of the string, number or word that the text ends in.
    is_last = error.msg != "Extra data" and re.fullmatch(r"[-+.\\\w]*", after)
    if is_last or error.msg.startswith("Unterminated"):
        return f"it ends too soon, at {place}; is it truncated?"
    return f"{place} has {show(after[:20])} ({error.msg})"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {show(key)} appears twice")
        members[key] = value
    return members
