"""The course as a static site, in which Python runs in the student's browser."""

import ast
import io
import json
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ivtheory._support import IVTheoryError, PathLike, atomic_write, make_folder, show
from ivtheory.lessons.web._page import INDEX, page_files
from ivtheory.lessons.web._runtime import PYODIDE, WHEELS, run, runtime_files

_PACKAGE = Path(__file__).parents[2]
_RUNTIME = f"python/{PYODIDE.file.removesuffix('.tgz')}/"
_COURSE = "python/course.zip"
_LIBRARY = f"{_RUNTIME}python_stdlib.zip"
_WHEELS = [_RUNTIME + wheel.file for wheel in WHEELS]
_IN_THE_BROWSER = {"ivtheory", "numpy", *sys.stdlib_module_names}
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
_TRIAL = f"""
import {{ loadPyodide }} from "./{_RUNTIME}pyodide.js";
import createPyodideModule from "./{_RUNTIME}pyodide.asm.js";
const pyodide = await loadPyodide({{ indexURL: "{_RUNTIME}", createPyodideModule }});
pyodide.mountNodeFS("/site", ".");
pyodide.FS.chdir("/site/unpacked");
pyodide.runPython(`from ivtheory.lessons._exported import try_course
try_course("../outlines.json", "../{_LIBRARY}", "../{_COURSE}")`);
"""


def export(scripts: dict[str, Path], folder: PathLike, notify: Callable[[str], object]) -> int:
    """Write the site, and return its size in bytes. Nothing is written unless every lesson runs."""
    index = Path(folder, INDEX)
    if index.is_file() and _OUR_INDEX not in index.read_bytes():
        raise IVTheoryError(f"{index} is not from an earlier export; name another folder")
    for name, script in scripts.items():
        for line, need in _needs(ast.parse(script.read_bytes())):
            raise _refusal({name: f"{script}, line {line}, uses {need}"})
    files = {_RUNTIME + name: content for name, content in runtime_files(notify).items()}
    files[_COURSE] = _bundle(scripts)
    notify("Trying the lessons under Pyodide")
    outlines = _tried(files, scripts)
    # The query keeps a browser from pairing a new index with files that it had cached.
    library, *packages = (
        f"{path}?{zlib.crc32(files[path]):x}" for path in (_LIBRARY, *_WHEELS, _COURSE)
    )
    sizes = {path: len(content) for path, content in files.items()}
    files |= page_files(
        outlines,
        python={"runtime": _RUNTIME, "library": library, "packages": packages, "sizes": sizes},
    )
    _write(files, folder)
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
            yield from ((node.lineno, n.name) for n in names if _is_missing(n.name))
        case ast.ImportFrom(module=str(name)) if _is_missing(name):
            yield node.lineno, name
    for child in ast.iter_child_nodes(node):
        yield from _needs(child)


def _is_missing(module: str) -> bool:
    return module.partition(".")[0] not in _IN_THE_BROWSER


def _in_bundle(name: str, script: Path) -> str:
    """A script keeps its file's name, by which a mistake in it is reported."""
    return f"course/{name}/{script.name}"


def _bundle(scripts: dict[str, Path]) -> bytes:
    """The package and the scripts."""
    sources = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*.py"))
        if not path.is_relative_to(_PACKAGE / "plots")
    }
    sources |= {name: text.encode() for name, text in _STAND_INS.items()}
    sources |= {_in_bundle(name, script): script.read_bytes() for name, script in scripts.items()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in sources.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _tried(files: dict[str, bytes], scripts: dict[str, Path]) -> list[dict[str, Any]]:
    """The lessons' outlines, from the site's own Python under Node. `files` gain its bytecode."""
    with tempfile.TemporaryDirectory() as scratch:
        _write(
            files | {"package.json": b'{"type": "module"}', "trial.js": _TRIAL.encode()}, scratch
        )
        for package in (*_WHEELS, _COURSE):
            zipfile.ZipFile(io.BytesIO(files[package])).extractall(Path(scratch, "unpacked"))
        run(["node", "trial.js"], scratch, "run Pyodide under Node.js")
        files |= {name: Path(scratch, name).read_bytes() for name in (_LIBRARY, _COURSE)}
        outlines = json.loads(Path(scratch, "outlines.json").read_bytes())
    failures = {
        name: outlines[name]["failure"].replace(_in_bundle(name, script), str(script))
        for name, script in scripts.items()
        if "failure" in outlines[name]
    }
    if failures:
        raise _refusal(failures)
    return [outlines[name] for name in scripts]


def _write(files: dict[str, bytes], folder: PathLike) -> None:
    for name, content in files.items():
        make_folder(Path(folder, name).parent)
        with atomic_write(Path(folder, name)) as stream:
            stream.write(content)


def _refusal(reasons: dict[str, str]) -> IVTheoryError:
    lines = [
        f"cannot export the lesson {show(name)}: {reason.splitlines()[0]}"
        for name, reason in reasons.items()
    ]
    rule = "An exported lesson has only its script, ivtheory, NumPy and the standard library."
    return IVTheoryError("\n".join([*lines, f"{rule} --browser can still serve it."]))
