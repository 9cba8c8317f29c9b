"""`ivtheory teach --check`."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from ivtheory.lessons import open_lesson, script_of

RELEASED = Path(__file__).parents[1] / "released" / "lessons"


def test_a_folder_is_checked_again_and_no_file_is_believed_or_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lesson = open_lesson("spectral")

    def hand_in(name, width, encoding="utf-8", **changes):
        lesson["width"].value = width
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        lesson.save(path)
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding=encoding)

    hand_in("=1+1.json", 6, student='=HYPERLINK("x")\n\x1b[2J[bold]')
    hand_in("b/work.json.txt", 6, "utf-16", student="Zoë")
    hand_in("c.json", 5, solved=True, numbers={"I(h′)": "99"})
    hand_in("d.json", 6, lesson="trap.py")
    hand_in("e.json", 6, controls={"width": "6.5"})
    for ignored in ("c.png", ".DS_Store", "marks.csv"):
        Path(ignored).write_text("")
    Path("trap.py").write_text("open('ran', 'w')")
    result = run("teach", "--check", ".", "--csv", "marks.csv")
    assert result.exit_code == 0
    assert "2 solved, 1 not solved, 3 unchecked" in result.output
    assert r"\x1b[2J[bold]" in result.output
    assert not Path("ran").exists()
    with open("marks.csv", encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["file"], row["student"], row["solved"]) for row in rows] == [
        ("'=1+1.json", '\'=HYPERLINK("x") \\x1b[2J[bold]', "yes"),
        ("b/work.json.txt", "Zoë", "yes"),
        ("c.json", "", "no"),
        ("d.json", "", "unchecked"),
        ("e.json", "", "unchecked"),
        ("trap.py", "", "unchecked"),
    ]
    assert rows[2]["numbers"].endswith("I / 2k₂ = ≈0.8929")
    notes = ["says that it is solved", "no lesson 'trap.py'", "width is 13/2", "not valid JSON"]
    assert all(note in row["note"] for note, row in zip(notes, rows[2:], strict=True))


def test_released_files_are_checked_as_they_were_saved(run, tmp_path):
    for path in RELEASED.glob("*.json"):
        shutil.copy(path, tmp_path)
    marks = json.loads(run("teach", "--check", tmp_path, "--json").stdout)["files"]
    assert len(marks) == len([*RELEASED.glob("*.json")])
    for mark in marks:
        saved = json.loads((tmp_path / mark["file"]).read_bytes())
        assert (mark["solved"], mark["numbers"]) == (saved["solved"], saved["numbers"])


def test_a_released_copy_of_the_playground_still_marks_its_work(run, tmp_path):
    for path in RELEASED.glob("playground*.json"):
        shutil.copy(path, tmp_path)
    result = run("teach", RELEASED / "my_playground.py", "--check", tmp_path, "--json")
    assert [mark["solved"] for mark in json.loads(result.stdout)["files"]] == [False, True]


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        (
            {"exactly 8": "exactly 4", "kept == 8": "kept == 4"},
            "another challenge, “Lose exactly 4.",
        ),
        ({"kept == 8": "kept == 4"}, "another version of the lesson's script"),
    ],
)
def test_work_for_a_changed_copy_is_unchecked_without_its_script(run, tmp_path, changes, note):
    script, folder = tmp_path / "mine.py", tmp_path / "work"
    text = script_of("relu").read_text(encoding="utf-8")
    for old, new in changes.items():
        text = text.replace(old, new)
    script.write_text(text, encoding="utf-8")
    folder.mkdir()
    lesson = open_lesson(script)
    lesson["lift"].value = -1
    lesson.save(folder / "a.json")
    (alone,), (with_script,) = (
        json.loads(run("teach", *scripts, "--check", folder, "--json").stdout)["files"]
        for scripts in ([], [script])
    )
    assert (alone["solved"], with_script["solved"]) == (None, True)
    assert note in alone["note"]


def test_a_released_file_that_disagrees_is_neither_credited_nor_accused(run, tmp_path):
    saved = json.loads((RELEASED / "sums.json").read_bytes())
    (tmp_path / "a.json").write_text(json.dumps(saved | {"solved": True}))
    assert "0 solved, 0 not solved, 1 unchecked" in run("teach", "--check", tmp_path).output
