"""A student's work, as Save writes it. It is data: values for the controls, and nothing to run."""

from dataclasses import dataclass
from typing import Any

from ivtheory._support import IVTheoryError, PathLike, parse_document, read_bytes, write_document

_KIND, _VERSION = "lesson", 2
MOST_BYTES = 2**20
LATER_CONTROLS = {"playground": {"f", "g"}}
"""Controls that our lessons have gained since version 1. Older work leaves them at the start."""


@dataclass(frozen=True)
class Work:
    """`numbers` and `solved` are what the file says. No credit is given on their word.

    `challenge` is the wording of what was asked, and `script` a digest of the code that judged the
    answer. A file of version 1 has neither.
    """

    lesson: str
    challenge: str | None
    script: str | None
    controls: dict[str, Any]
    numbers: object
    solved: bool
    student: str = ""

    def document(self) -> dict[str, Any]:
        return {"format": f"ivtheory-{_KIND}", "version": _VERSION, **vars(self)}


def write_work(path: PathLike, work: Work) -> None:
    write_document(path, vars(work), kind=_KIND, version=_VERSION)


def read_work(path: PathLike) -> Work:
    return parse_work(read_bytes(path, limit=MOST_BYTES), path)


def parse_work(content: bytes, path: PathLike) -> Work:
    document = parse_document(content, path, kind=_KIND, version=_VERSION)
    name, values = document.get("lesson"), document.get("controls")
    if not isinstance(name, str) or not isinstance(values, dict):
        raise IVTheoryError(f'{path} needs a name under "lesson" and an object under "controls"')
    for key in ("student", "challenge", "script"):
        if not isinstance(document.get(key, ""), str):
            raise IVTheoryError(f'{path} needs text under "{key}", or no such key')
    return Work(
        name,
        document.get("challenge"),
        document.get("script"),
        values,
        document.get("numbers"),
        document.get("solved") is True,
        document.get("student", ""),
    )
