import os
import socket
import subprocess
import sys

import pytest

from ivtheory.lessons import LESSONS, open_lesson


def test_lists_the_lessons(run):
    result = run("teach")
    assert result.exit_code == 0
    assert len(LESSONS) == 10
    assert all(name in result.output for name in LESSONS)


def test_without_a_display_it_says_what_to_do():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    if sys.platform != "linux":
        environment["MPLBACKEND"] = "Agg"
    command = [sys.executable, "-m", "ivtheory", "teach", "3"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert "add --browser" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_copy_can_be_changed_and_run_and_is_never_overwritten(run, tmp_path):
    script = tmp_path / "mine.py"
    assert run("teach", "variation", "--copy", script).exit_code == 0
    changed = script.read_text(encoding="utf-8").replace('"right slope", 1,', '"right slope", 2,')
    script.write_text(changed, encoding="utf-8")
    assert open_lesson(script).report.numbers["I(f′), their sum"] == 10
    again = run("teach", "variation", "--copy", script)
    assert (again.exit_code, script.read_text(encoding="utf-8")) == (2, changed)


def test_a_busy_port_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("teach", "sums", "--browser", "--port", port)
    assert result.exit_code == 2
    assert f"cannot listen on port {port}" in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sum"], "choose from variation, sums"),
        (["11"], "no lesson '11'"),
        (["--browser", "--only"], "name a lesson"),
        (["sums", "relu"], "name one lesson"),
        (["sums", "2", "--browser"], "a second lesson named 'sums'"),
        (["--browser", "--export", "site"], "cannot be used together"),
        (["sums", "--export", "site", "--restore", "a.json"], "cannot be used together"),
        (["a.json", "--export", "site"], "a.json is saved work"),
        (["--csv", "marks.csv"], "needs --check"),
        (["--check", "none"], "no such folder"),
        (["--check", ".", "--csv", "sums-1.json"], "must end in .csv"),
        (["sums", "--port", "8000"], "needs --browser"),
        (["sums", "--copy", "mine.txt"], "must end in .py"),
        (["sums", "--copy", "mine.py", "--browser"], "opens nothing"),
        (["sums", "--restore", "none.json"], "cannot read none.json"),
        (["none.py"], "no such file"),
        (["empty.py"], "must define build()"),
        (["broken.py"], "broken.py, line 2: ZeroDivisionError"),
        (["typo.py"], "typo.py, line 1: SyntaxError"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name, text in {"empty": "", "broken": "def build():\n    1 / 0", "typo": "def"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    result = run("teach", *arguments)
    assert result.exit_code == 2
    assert message in result.output
