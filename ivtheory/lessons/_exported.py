"""What runs under Pyodide, in an unpacked course: a tab's session, and the trial at export."""

import json
import marshal
import sys
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError
from ivtheory.lessons._catalogue import open_lesson
from ivtheory.lessons._lesson import Lesson
from ivtheory.lessons.web import Session, outline_of

# The flags of bytecode that is never compared with its source, and the hash that it thus ignores.
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)


def session() -> Session:
    return Session(_lesson)


def _lesson(name: str) -> Lesson:
    (script,) = Path("course", name).iterdir()
    return open_lesson(script)


def try_course(outlines: str, standard: str, ours: str) -> None:
    """Write the lessons' outlines, and add bytecode to the standard library's archive and ours."""
    found = {folder.name: _outline(folder.name) for folder in Path("course").iterdir()}
    Path(outlines).write_text(json.dumps(found))
    if any("failure" in outline for outline in found.values()):
        return
    with zipfile.ZipFile(standard, "a") as library, zipfile.ZipFile(ours, "a") as course:
        for source, bytecode in _compiled():
            _, in_library, member = source.partition(".zip/")
            name = (
                f"{member}c"
                if in_library
                else cache_from_source(source.removeprefix(f"{Path.cwd()}/"))
            )
            archive = library if in_library else course
            archive.writestr(zipfile.ZipInfo(name), bytecode, zipfile.ZIP_DEFLATED)


def _outline(name: str) -> dict[str, Any]:
    try:
        return outline_of(_lesson(name))
    except IVTheoryError as refusal:
        return {"failure": str(refusal)}


def _compiled() -> Iterator[tuple[str, bytes]]:
    """Without this, a browser spends longer compiling Python than running it."""
    specs: list[Any] = [getattr(module, "__spec__", None) for module in sys.modules.values()]
    for source, spec in {s.origin: s for s in specs if s and str(s.origin).endswith(".py")}.items():
        yield source, MAGIC_NUMBER + _UNCHECKED + marshal.dumps(spec.loader.get_code(spec.name))
