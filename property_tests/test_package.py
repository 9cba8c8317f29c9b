import doctest
import inspect
import os
import re
import shlex
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import ivtheory as iv
from ivtheory._support._files import atomic_write, read_document, write_document
from ivtheory.cli._app import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True
    ).stdout


def test_importing_the_package_loads_no_slow_library():
    loaded = set(python("-c", "import sys, ivtheory; print(*sys.modules)").split())
    assert "ivtheory" in loaded
    assert not loaded & {"matplotlib", "sympy", "hypothesis", "scipy", "onnx", "numba", "torch"}


def test_every_public_name_resolves_and_is_in_the_manual():
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in iv.__all__:
        assert getattr(iv, name) is not None
        assert f"`{name}" in manual


def test_every_type_that_a_public_function_returns_is_public():
    for function in filter(inspect.isfunction, (getattr(iv, name) for name in iv.__all__)):
        returned = function.__annotations__["return"]
        for kind in (returned, *typing.get_args(returned)):
            if inspect.isclass(kind) and kind.__module__.startswith("ivtheory"):
                assert getattr(iv, kind.__name__) is kind


def test_output_survives_a_narrow_encoding(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"|t|\u22121" in python("-m", "ivtheory", "synthesize", "|t|\N{MINUS SIGN}1")


def test_the_module_runs_as_a_command():
    usage = python("-m", "ivtheory", "--help")
    assert all(command in usage for command in COMMANDS)


def run_python(block, page, namespace):
    if block.startswith(">>>"):
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        test = doctest.DocTestParser().get_doctest(block, namespace, page.name, None, 0)
        assert runner.run(test, clear_globs=False).failed == 0
        namespace.update(test.globs)
    else:
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page != TUTORIAL and "```python" in page.read_text(encoding="utf-8")
    ],
    ids=lambda page: page.name,
)
def test_the_examples_in_the_manual_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, block in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            run_python(block, page, namespace)


def test_the_tutorial_runs_with_its_commands(run, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, block in EXAMPLE.findall(TUTORIAL.read_text(encoding="utf-8")):
        if language == "python":
            run_python(block, TUTORIAL, namespace)
            continue
        for line in block.splitlines():
            result = run(*shlex.split(line, comments=True)[1:])
            assert result.exit_code == line.endswith("# refuted"), result.stderr


def test_the_readme_shows_what_its_commands_print(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = re.findall(
        r"^\$ ivtheory ([^\n]*)\n(.*?)^```", PAGES[0].read_text("utf-8"), re.S | re.M
    )
    assert len(shown) == 2
    for command, output in shown:
        assert set(output.splitlines()) <= set(run(*shlex.split(command)).stdout.splitlines())


def test_links_between_pages_lead_somewhere():
    for page in [*PAGES, *ROOT.glob("proofs/**/*.md"), *ROOT.glob("figures/**/*.md")]:
        for target in re.findall(
            r"\]\((?!https?:|#)([\w./-]+)[#)]", page.read_text(encoding="utf-8")
        ):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.json"
    write_document(path, {"answer": 1}, kind="test", version=1)

    def fail_midway():
        with atomic_write(path) as stream:
            stream.write(b"{")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert read_document(path, kind="test", version=1)["answer"] == 1
    assert os.listdir(tmp_path) == ["kept.json"]


def test_a_document_from_a_later_release_is_refused(tmp_path):
    write_document(tmp_path / "later.json", {}, kind="test", version=2)
    with pytest.raises(iv.IVTheoryError, match="format version 2"):
        read_document(tmp_path / "later.json", kind="test", version=1)


def test_the_citation_names_this_version():
    assert f"\nversion: {iv.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
