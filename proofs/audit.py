"""Finds what a successful Lean build lets through: gaps, extra axioms and missing theorems."""

import json
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from proofs.lake import PROJECT, CheckError, lake

STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})

# An `example` leaves no declaration whose axioms could be read, so the text is searched too.
_FORBIDDEN = re.compile(r"\b(sorry|admit|native_decide|native)\b")

_PLANTED_PROJECT = 'name = "planted"\n[[lean_lib]]\nname = "IVCore"\n'
_PLANTED = """\
namespace IVTheory
theorem gap : 1 = 2 := sorry
theorem compiled : 2 + 2 = 4 := by native_decide
axiom assumed : 1 = 2
theorem borrowed : 2 = 1 := assumed.symm
def not_a_theorem := 0
end IVTheory
"""
_PLANTED_FINDINGS = (
    "Planted.lean:2 has `sorry`",
    "Planted.lean:3 has `native_decide`",
    "IVTheory.gap rests on the axiom sorryAx",
    "IVTheory.compiled rests on the axiom",
    "IVTheory.borrowed rests on the axiom IVTheory.assumed",
    "names absent, but Lean has no such theorem",
    "names not_a_theorem, but Lean has no such theorem",
)


def forbidden_words(libraries: Mapping[str, Path]) -> list[str]:
    return [
        f"{path.name}:{number} has `{word}`"
        for path in sources(libraries).values()
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
        for word in _FORBIDDEN.findall(line)
    ]


def audit(project: Path, libraries: Mapping[str, Path], named: Collection[str]) -> list[str]:
    """Every fault in a built project, which should hold the ``named`` theorems.

    ``libraries`` gives the folder in which each library's own folder lies.
    """
    imports = "".join(f"import {module}\n" for module in sources(libraries))
    script = imports + (PROJECT / "Audit.lean").read_text(encoding="utf-8")
    report = lake(project, "env", "lean", "--stdin", stdin=script)
    declarations = [json.loads(line) for line in report.splitlines()]
    theorems = {found["name"] for found in declarations if found["is_theorem"]}
    extra_axioms = [
        f"{found['name']} rests on the axiom {axiom}"
        for found in declarations
        for axiom in found["axioms"]
        if axiom not in STANDARD_AXIOMS
    ]
    missing = [
        f"the index names {name}, but Lean has no such theorem"
        for name in named
        if f"IVTheory.{name}" not in theorems
    ]
    return forbidden_words(libraries) + extra_axioms + missing


def check_that_audit_can_fail() -> int:
    """Audit a project that has each kind of fault, and return how many were found."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(PROJECT / "lean-toolchain", folder)
        (folder / "lakefile.toml").write_text(_PLANTED_PROJECT, encoding="utf-8")
        (folder / "IVCore").mkdir()
        (folder / "IVCore" / "Planted.lean").write_text(_PLANTED, encoding="utf-8")
        lake(folder, "build", "IVCore.Planted")
        findings = "\n".join(audit(folder, {"IVCore": folder}, ["absent", "not_a_theorem"]))
    missed = [finding for finding in _PLANTED_FINDINGS if finding not in findings]
    if missed:
        raise CheckError(f"the audit missed planted faults: {missed}")
    return len(_PLANTED_FINDINGS)


def sources(libraries: Mapping[str, Path]) -> dict[str, Path]:
    """The file of each module."""
    return {
        ".".join(path.relative_to(folder).with_suffix("").parts): path
        for library, folder in libraries.items()
        for path in sorted((folder / library).rglob("*.lean"))
    }
