"""Checking again the files that students hand in."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ivtheory._support import IVTheoryError, PathLike, atomic_write, csv_table
from ivtheory.lessons._catalogue import Course
from ivtheory.lessons.model import read_work, shown_numbers


@dataclass(frozen=True)
class Mark:
    """What a file's controls give when they are set again. `solved` is None if they cannot be."""

    file: str
    student: str = ""
    lesson: str = ""
    solved: bool | None = None
    numbers: dict[str, str] = field(default_factory=dict)
    note: str = ""

    def cells(self) -> dict[str, str]:
        solved = {True: "yes", False: "no", None: "unchecked"}[self.solved]
        numbers = "; ".join(f"{name} = {value}" for name, value in self.numbers.items())
        return vars(self) | {"solved": solved, "numbers": numbers}


def mark_folder(folder: PathLike, course: Course, *, but: PathLike | None = None) -> list[Mark]:
    """A mark for each file in the folder or below it. Hidden files and pictures get none."""
    if not os.path.isdir(folder):
        raise IVTheoryError(f"cannot check {folder}: there is no such folder")
    skipped = but and os.path.realpath(but)
    files = (
        file for file in _handed_in(Path(folder)) if os.path.realpath(Path(folder, file)) != skipped
    )
    marks = [_mark(Path(folder), file, course) for file in sorted(files)]
    if not marks:
        raise IVTheoryError(f"there are no files to check in {folder}")
    return marks


def write_marks(path: PathLike, marks: Iterable[Mark]) -> None:
    """Write CSV that a spreadsheet opens as it is, and in which it finds no formula."""
    text = csv_table([*Mark("").cells()], ([*mark.cells().values()] for mark in marks))
    with atomic_write(path) as stream:
        stream.write(text.encode("utf-8-sig"))


def _handed_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        file = path.relative_to(folder)
        is_picture = path.suffix == ".png" and path.with_suffix(".json").exists()
        if not (path.is_dir() or is_picture or any(part[0] == "." for part in file.parts)):
            yield file


def _mark(folder: Path, file: Path, course: Course) -> Mark:
    mark = Mark(file.as_posix())
    try:
        work = read_work(folder / file)
        mark = replace(mark, student=work.student, lesson=work.lesson)
        lesson = course.build(work.lesson)
        if not (doubt := lesson.other_challenge(work)):
            lesson.resume(work, "the file")
            doubt = lesson.doubt_about(work)
    except IVTheoryError as refusal:
        return replace(mark, note=str(refusal).replace(str(folder / file), "the file"))
    if doubt:
        return replace(mark, note=f"the file {doubt}. Name the script that it was made with")
    report = lesson.report
    note = report.remark if lesson.refusal else ""
    if work.solved and not report.solved:
        note = f"the file says that it is solved, but it is not. {note}".strip()
    return replace(mark, solved=report.solved, numbers=shown_numbers(report), note=note)
