import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ivtheory import IVTheoryError
from ivtheory._support import (
    atomic_write,
    decode_text,
    read_document,
    require_writable,
    write_document,
)

KILLED_WRITER = """
import os, sys
from ivtheory._support import atomic_write
with atomic_write(sys.argv[1]):
    os._exit(1)
"""


def write(path, answer=1):
    write_document(path, {"answer": answer}, kind="test", version=1)


def test_a_read_only_file_is_kept(tmp_path):
    path = tmp_path / "kept.json"
    path.write_text("mine")
    path.chmod(0o444)
    for attempt in require_writable, write:
        with pytest.raises(IVTheoryError, match="read-only"):
            attempt(path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("mine", ["kept.json"])


def test_the_next_write_removes_what_a_killed_run_left(tmp_path):
    path, mine = tmp_path / "net[1].json", tmp_path / ".net[1].json.mine.tmp"
    subprocess.run([sys.executable, "-c", KILLED_WRITER, path], check=False)
    assert len(list(tmp_path.glob(".*.tmp"))) == 1
    mine.touch()
    write(path)
    assert set(tmp_path.iterdir()) == {path, mine}


def test_writers_of_one_file_leave_each_others_drafts_alone(tmp_path):
    path = tmp_path / "shared.json"
    with atomic_write(path) as stream, ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [path] * 100))
        stream.write(b"last")
    assert (path.read_text(), os.listdir(tmp_path)) == ("last", ["shared.json"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [1, 2,\n ]}', "trailing comma"),
        ('{"a": 1,}', "trailing comma"),
        ("{'a': 1}", "line 1, column 2 has .*double quotes"),
        ('{"a": 1 // one\n}', "line 1, column 9 has '// one"),
        ('{"a": 1}x', "Extra data"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
    ],
)
def test_bad_json_is_not_called_truncated(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(IVTheoryError, match=message) as caught:
        read_document(tmp_path / "bad.json", kind="test", version=1)
    assert "truncated" not in str(caught.value).replace(str(tmp_path), "")


def test_json_that_is_cut_anywhere_is_called_truncated(tmp_path):
    text = json.dumps({"a": [-1.5e-30, True, None], "b": {"c": 'é"'}})
    for length in range(len(text)):
        (tmp_path / "cut.json").write_text(text[:length])
        with pytest.raises(IVTheoryError, match=r"is it truncated\?"):
            read_document(tmp_path / "cut.json", kind="test", version=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["1", "1,7,é\n–2,1\xa0234,è\n", "é\tprix €\n1\t2\n"])
def test_text_is_decoded(text, encoding):
    for ending in "\n", "\r\n", "\r":
        assert decode_text(text.replace("\n", ending).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_by_name(encoding):
    with pytest.raises(IVTheoryError, match=r"a\.csv .* UTF-16 with no byte order mark"):
        decode_text("1,é\n".encode(encoding), "a.csv")
