"""Python for the browser: Pyodide, NumPy and python-flint, fetched once and checked."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ivtheory._support import IVTheoryError, atomic_write, make_folder

_PYTHON, _PLATFORM = "314", "pyemscripten_2026_0_wasm32"
_WHEEL = f"cp{_PYTHON}-cp{_PYTHON}-{_PLATFORM}.whl"
_PIP = (
    *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"),
    *("--implementation", "cp", "--python-version", _PYTHON, "--platform", _PLATFORM),
)
_MOST_QUOTED, _LONGEST_QUOTED = 25, 300
# Many hosts do not serve .mjs as JavaScript, and a browser then refuses to import it.
_FROM_PYODIDE = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide-lock.json": "pyodide-lock.json",
    "python_stdlib.zip": "python_stdlib.zip",
}


@dataclass(frozen=True)
class Package:
    file: str
    command: tuple[str, ...]
    sha256: str


PYODIDE = Package(
    "pyodide-314.0.7.tgz",
    ("npm", "pack", "pyodide@314.0.7"),
    "66b7949e5a0cba2250b586d7e368bf12fb482800748d182c4618254b685ffaa0",
)
WHEELS = (
    Package(
        f"numpy-2.6.0-{_WHEEL}",
        (*_PIP, "numpy==2.6.0"),
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    ),
    Package(
        f"python_flint-0.9.0-{_WHEEL}",
        (*_PIP, "python-flint==0.9.0"),
        "b31f5c00e0e36040ab58d00b3025156e20869b990d776e4bf90f870b1ee11ad3",
    ),
)


def runtime_files(notify: Callable[[str], object]) -> dict[str, bytes]:
    """Pyodide's files and the wheels, by name."""
    import pooch

    cache = Path(pooch.os_cache("ivtheory"), "pyodide")
    files = {wheel.file: fetched(wheel, cache, notify).read_bytes() for wheel in WHEELS}
    with tarfile.open(fetched(PYODIDE, cache, notify)) as archive:
        for source, name in _FROM_PYODIDE.items():
            member = archive.extractfile(f"package/{source}")
            assert member is not None
            files[name] = member.read()
    return files


def fetched(package: Package, cache: Path, notify: Callable[[str], object]) -> Path:
    """The package in the cache. One that is missing or damaged is fetched."""
    kept = make_folder(cache) / package.file
    if _is_whole(kept, package):
        return kept
    notify(f"Fetching {package.file}")
    with tempfile.TemporaryDirectory() as scratch:
        run(package.command, scratch, f"fetch {package.file} for {cache}")
        if not _is_whole(draft := Path(scratch, package.file), package):
            raise IVTheoryError(f"the {package.file} that was fetched has the wrong checksum")
        with atomic_write(kept) as stream:
            stream.write(draft.read_bytes())
    return kept


def run(command: Sequence[str], folder: str, purpose: str) -> None:
    if not (program := shutil.which(command[0])):
        raise IVTheoryError(f"cannot {purpose}: there is no {command[0]}. Install Node.js")
    ended = subprocess.run(
        [program, *command[1:]], cwd=folder, capture_output=True, errors="replace"
    )
    if ended.returncode:
        # An error in Node quotes its line of source, and Pyodide's are very long.
        said = [line for line in ended.stderr.splitlines() if 0 < len(line) < _LONGEST_QUOTED]
        raise IVTheoryError("\n".join([f"cannot {purpose}:", *said[-_MOST_QUOTED:]]))


def _is_whole(path: Path, package: Package) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == package.sha256
