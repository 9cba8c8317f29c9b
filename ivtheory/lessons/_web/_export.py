"""The course as a static site, in which Python runs in the student's browser."""

import ast
import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError, PathLike, atomic_write, make_folder, show
from ivtheory.lessons._catalogue import Course
from ivtheory.lessons._web._page import INDEX, digest_of, page_files
from ivtheory.lessons._web._runtime import PYODIDE, WHEELS, runtime_files
from ivtheory.lessons._web._trial import is_in_the_browser

_PACKAGE = Path(__file__).parents[2]
_RUNTIME = f"python/{PYODIDE.file.removesuffix('.tgz')}/"
_COURSE = "python/course.zip"
_OUR_INDEX = b'<meta name="generator" content="ivtheory">'
_STAND_INS = {
    # All of plots that needs no matplotlib.
    "ivtheory/plots.py": "from ivtheory.scenes import COLORS",
    # Its own imports all of its 40 libraries, which adds a third to the time that Python loads.
    "flint/__init__.py": """from importlib import import_module
def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module("flint.pyflint" if name == "ctx" else f"flint.types.{name}"), name)
""",
}


def export(course: Course, folder: PathLike, notify: Callable[[str], object]) -> int:
    """Write the site, and return its size in bytes. Nothing is written unless every lesson runs."""
    index = Path(folder, INDEX)
    if index.is_file() and _OUR_INDEX not in index.read_bytes():
        raise IVTheoryError(f"{index} is not from an earlier export; name another folder")
    outlines, bundle = outlines_in_trial(course), _bundle(_scripts(course))
    files = {_RUNTIME + name: content for name, content in runtime_files(notify).items()}
    files[_COURSE] = bundle
    # The query keeps a browser from pairing a new index with the lessons that it had cached.
    packages = [_RUNTIME + wheel.file for wheel in WHEELS] + [f"{_COURSE}?{digest_of(bundle)}"]
    files |= page_files(outlines, python={"runtime": _RUNTIME, "packages": packages})
    for name, content in files.items():
        make_folder(Path(folder, name).parent)
        with atomic_write(Path(folder, name)) as stream:
            stream.write(content)
    return sum(map(len, files.values()))


def _needs(node: ast.AST) -> Iterator[tuple[int, str]]:
    """What a script would lack in a browser, even on a branch that its trial does not take."""
    match node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return
        case ast.Attribute(attr="ax" | "figure" as name):
            yield node.lineno, f".{name}, which is matplotlib's"
        case ast.Import(names=names):
            yield from ((node.lineno, n.name) for n in names if not is_in_the_browser(n.name))
        case ast.ImportFrom(module=str(name)) if not is_in_the_browser(name):
            yield node.lineno, name
    for child in ast.iter_child_nodes(node):
        yield from _needs(child)


def _bundle(scripts: dict[str, Path]) -> bytes:
    """The package and the scripts. The same sources give the same bytes."""
    sources = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*.py"))
        if not path.is_relative_to(_PACKAGE / "plots")
    }
    sources |= {name: text.encode() for name, text in _STAND_INS.items()}
    sources |= {f"course/{name}.py": script.read_bytes() for name, script in scripts.items()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in sources.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def outlines_in_trial(course: Course) -> list[dict[str, Any]]:
    """The lessons' outlines, from a process that has only what a browser will."""
    scripts = _scripts(course)
    for name, script in scripts.items():
        for line, need in _needs(ast.parse(script.read_bytes())):
            raise _refusal(name, f"{script}, line {line}, uses {need}")
    with tempfile.TemporaryDirectory() as scratch:
        zipfile.ZipFile(io.BytesIO(_bundle(scripts))).extractall(scratch)
        shutil.rmtree(Path(scratch, "flint"))
        trial = Path(scratch, "ivtheory", "lessons", "_web", "_trial.py")
        command = [sys.executable, "-P", str(trial), "outlines.json", *scripts]
        run = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
        if run.returncode:
            raise IVTheoryError(f"the lessons' trial failed:\n{run.stderr}")
        outlines: list[dict[str, Any]] = json.loads(Path(scratch, "outlines.json").read_bytes())
    for (name, script), outline in zip(scripts.items(), outlines, strict=True):
        if "failure" in outline:
            raise _refusal(
                name, outline["failure"].replace(str(Path("course", f"{name}.py")), str(script))
            )
    return outlines


def _scripts(course: Course) -> dict[str, Path]:
    return {name: opened.script for name, opened in course.lessons.items() if opened.script}


def _refusal(name: str, reason: str) -> IVTheoryError:
    return IVTheoryError(
        f"cannot export the lesson {show(name)}: {reason}. An exported lesson has only its script, "
        "ivtheory, NumPy and the standard library. --browser can still serve it."
    )
