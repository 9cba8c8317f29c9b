"""Runs under Pyodide, in an unpacked course: tries each lesson, and compiles what that imports."""

import json
import marshal
import sys
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError
from ivtheory.lessons._catalogue import blaming, open_lesson
from ivtheory.lessons._web._page import outline_of
from ivtheory.lessons._web._picture import own_picture

# The flags of bytecode that is never compared with its source, and the hash that it thus ignores.
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)


def main(outlines: str, standard: str, ours: str) -> None:
    """Write the lessons' outlines, and add bytecode to the standard library's archive and ours."""
    found = {script.stem: _outline(script) for script in Path("course").glob("*.py")}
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


def _outline(script: Path) -> dict[str, Any]:
    try:
        lesson = open_lesson(script)
        with blaming(script):
            for panel in lesson._panels:
                own_picture(lesson, panel, (300, 200))
            return outline_of(lesson)
    except IVTheoryError as refusal:
        return {"failure": str(refusal)}


def _compiled() -> Iterator[tuple[str, bytes]]:
    """Without this, a browser spends longer compiling Python than running it."""
    specs: list[Any] = [getattr(module, "__spec__", None) for module in sys.modules.values()]
    for source, spec in {s.origin: s for s in specs if s and str(s.origin).endswith(".py")}.items():
        yield source, MAGIC_NUMBER + _UNCHECKED + marshal.dumps(spec.loader.get_code(spec.name))
