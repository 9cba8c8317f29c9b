import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "data.csv").write_text("x,label\n0.5,0\n1.5,1\n")

    def run(line, **options):
        command = ["sh", "-c", f'exec "$0" -m ivtheory {line}', sys.executable]
        return subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)

    return run


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--version >/dev/full", "No space left on device"),
        ("separation data.csv >/dev/full", "No space left on device"),
        ("separation data.csv --json >&-", "it is closed"),
    ],
)
def test_output_that_cannot_be_written_gets_one_message(shell, line, reason):
    result = shell(line)
    assert result.returncode == 2
    assert result.stderr.endswith(f"Error: cannot write to standard output: {reason}\n")
    assert "Traceback" not in result.stderr


def test_a_reader_that_has_gone_is_no_verdict_and_the_files_are_saved(shell, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    result = shell("separation data.csv --out distances.csv 2>/dev/full", stdout=writing)
    os.close(writing)
    assert result.returncode == 141
    assert (tmp_path / "distances.csv").exists()
