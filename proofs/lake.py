"""Runs Lean's build tool."""

import shutil
import subprocess
from pathlib import Path

PROJECT = Path(__file__).parent / "lean"
VERSION = (PROJECT / "lean-toolchain").read_text(encoding="utf-8").strip().rpartition(":v")[2]
LIBRARIES = {
    "IVCore": PROJECT.parents[1] / "ivtheory" / "lean",
    "IVTheory": PROJECT,
}


class CheckError(Exception):
    """A check of the proofs failed."""


def require_lean() -> None:
    advice = (
        f"The proofs need Lean {VERSION}. Either install elan (https://lean-lang.org/install),\n"
        "which fetches the pinned version, or run this with a DIR outside the checkout (3.7 GB):\n"
        f"  micromamba create -p DIR -c conda-forge lean4={VERSION}\n"
        '  export PATH="$PATH:DIR/bin"'
    )
    if shutil.which("lake") is None:
        raise CheckError(f"lake is not on PATH. {advice}")
    found = lake(PROJECT, "--version").strip()
    if f"Lean version {VERSION})" not in found:
        raise CheckError(f"PATH has {found}. {advice}")


def lake(project: Path, *arguments: str, stdin: str = "") -> str:
    """The command's standard output."""
    done = subprocess.run(
        ["lake", *arguments], cwd=project, input=stdin, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise CheckError(f"lake {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
