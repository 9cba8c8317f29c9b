"""Which files of a folder, and which arrays of an npz file, are the inputs and the labels."""

import re
from collections.abc import Iterable
from pathlib import Path

from ivtheory._support import IVTheoryError, show
from ivtheory.data._table import LABEL_NAMES

_INPUT_WORDS = {"x", "inputs", "input", "images", "image", "data", "features", "points"}
_LABEL_WORDS = {"y", *LABEL_NAMES}
_SPLITS = {"train": "train", "training": "train", "test": "test", "t10k": "test"}
_DATA_FILE = re.compile(r".*(?:ubyte|\.idx[0-9]?|\.npy|\.csv)(?:\.gz)?", re.IGNORECASE)


def choose_pair(
    names: Iterable[str], split: str | None, default: str, source: str
) -> tuple[str, str | None, list[str]]:
    """The names of the inputs and, if they are there, of the labels; and notices."""
    names = sorted(names)
    splits = {_split_of(name) for name in names if _role(name) == "inputs"}
    notices = []
    if split is None and splits and None not in splits:
        other = "train" if default == "test" else "test"
        split = default if default in splits else other
        notices.append(
            f"{source}: read the {split} split"
            + (f"; --split {other} reads the other." if {default, other} <= splits else ".")
        )
    chosen = [name for name in names if _split_of(name) == split]
    inputs = [name for name in chosen if _role(name) == "inputs"]
    labels = [name for name in chosen if _role(name) == "labels"]
    if len(inputs) != 1 or len(labels) > 1:
        which = f" for the {split} split" if split else ""
        raise IVTheoryError(
            f"{source} must hold one set of inputs and one of labels{which}, named like x and y, "
            f"x_test and y_test, or t10k-images and t10k-labels; it holds {show(names)}"
        )
    return inputs[0], labels[0] if labels else None, notices


def choose_labels(names: Iterable[str], split: str | None, source: str) -> str:
    names = sorted(names)
    found = [name for name in names if _role(name) == "labels" and _split_of(name) in (split, None)]
    if len(names) > 1 and len(found) != 1:
        raise IVTheoryError(f"{source} must hold one array of labels, but holds {show(names)}")
    return (found or names)[0]


def files_in(folder: Path) -> dict[str, Path]:
    """The data files of a folder, or of its `raw` folder as torchvision makes it, by name."""
    try:
        for place in (folder, folder / "raw", folder / "MNIST" / "raw"):
            paths = sorted(place.iterdir(), reverse=True) if place.is_dir() else []
            found = {
                path.name.removesuffix(".gz").replace(".idx", "-idx"): path
                for path in paths
                if _DATA_FILE.fullmatch(path.name) and path.is_file() and path.name[0] != "."
            }
            if found:
                return found
    except OSError as error:
        raise IVTheoryError(f"cannot read the folder {folder}: {error.strerror}") from error
    return {}


def labels_beside(path: Path) -> Path | None:
    """The labels of an IDX file of images, by MNIST's way of naming them."""
    name = path.name.replace("images", "labels").replace("idx3", "idx1").removesuffix(".gz")
    candidates = (path.with_name(name), path.with_name(f"{name}.gz"))
    return next((file for file in candidates if "images" in path.name and file.is_file()), None)


def _words(name: str) -> set[str]:
    return set(re.split(r"[^a-z0-9]+", name.lower()))


def _split_of(name: str) -> str | None:
    words = _words(name)
    if words & {"val", "valid", "validation"}:
        return "validation"
    return next((split for word, split in _SPLITS.items() if word in words), None)


def _role(name: str) -> str | None:
    words = _words(name)
    if "names" in words:
        return None
    if words & _LABEL_WORDS or name == "arr_1":
        return "labels"
    return "inputs" if words & _INPUT_WORDS or name == "arr_0" else None
