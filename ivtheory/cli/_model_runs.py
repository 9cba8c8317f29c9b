"""Several models on one command line, which may be the steps of a training run."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ivtheory._support import IVTheoryError

_MODEL_FILE = re.compile(r"[^.].*\.(?:json|onnx|nnet|npz|safetensors|mat)(?:\.gz)?", re.IGNORECASE)


class Model(NamedTuple):
    """`name` tells it from the others. `step` is its number, if it is one of a run."""

    path: Path
    name: str
    step: int | None


def listed_models(paths: Sequence[Path]) -> tuple[list[Model], str]:
    """The files, with a folder standing for its models; and the word before a run's numbers.

    Names that differ in one whole number are a run, and go in its order: a shell puts 10 before 2.
    """
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path)))
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        whole = [os.path.abspath(file) for file in files]
        names = [os.path.relpath(file, os.path.commonpath(whole)) for file in whole]
    parts = [re.split("([0-9]+)", name) for name in names]
    varying = [at for at, column in enumerate(zip(*parts, strict=False)) if len(set(column)) > 1]
    if len({len(each) for each in parts}) == 1 == len(varying) and (at := varying[0]) % 2:
        steps = [int(each[at]) for each in parts]
        is_decimal = at > 1 and parts[0][at - 1] == "."
        if len(set(steps)) == len(steps) and not is_decimal and max(steps) < 2**53:
            words = re.findall(r"[^\W\d_]+", parts[0][at - 1])
            run = sorted(map(Model, files, names, steps), key=lambda model: model.step or 0)
            return run, words[-1] if words else "number"
    return [Model(file, name, None) for file, name in zip(files, names, strict=True)], ""


def _files_at(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    if files := sorted(file for file in path.glob("*") if _MODEL_FILE.fullmatch(file.name)):
        return files
    raise IVTheoryError(f"{path} is a folder with no model files, such as .onnx or .json ones")
