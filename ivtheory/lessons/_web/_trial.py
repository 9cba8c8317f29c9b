"""Run as a program in an unpacked course: outline each lesson, with only a browser's modules."""

import json
import sys
from pathlib import Path
from typing import Any

_SHIPPED = {"ivtheory", "numpy", "flint"}
_LEFT_OUT = {"_multiprocessing", "curses", "tkinter", "turtle"}


def is_in_the_browser(module: str) -> bool:
    top = module.partition(".")[0]
    is_standard = top in sys.stdlib_module_names or top.startswith("_sysconfigdata")
    return top in _SHIPPED or (is_standard and top not in _LEFT_OUT)


class _Guard:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if not is_in_the_browser(name):
            raise ModuleNotFoundError(f"it needs {name}", name=name)


def _outline(name: str) -> dict[str, Any]:
    from ivtheory._support import IVTheoryError
    from ivtheory.lessons._catalogue import blaming, open_lesson
    from ivtheory.lessons._web._page import outline_of
    from ivtheory.lessons._web._picture import own_picture

    script = Path("course", f"{name}.py")
    try:
        lesson = open_lesson(script)
        with blaming(script):
            for panel in lesson._panels:
                own_picture(lesson, panel, (300, 200))
            return outline_of(lesson)
    except IVTheoryError as refusal:
        return {"failure": str(refusal)}


if __name__ == "__main__":
    guard: Any = _Guard()
    sys.meta_path.insert(0, guard)
    sys.path.insert(0, str(Path.cwd()))
    target, *names = sys.argv[1:]
    Path(target).write_text(json.dumps([*map(_outline, names)]))
