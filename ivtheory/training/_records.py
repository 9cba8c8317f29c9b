"""Saved arrays that say what made them: checkpoints, and a reproduction's finished jobs.

A record is a safetensors file, so reading one runs no code. Its header holds a format version, a
checksum of the arrays, and its identity: the settings and a digest of the data.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ivtheory._support import Array, IVTheoryError, atomic_write, show

# Raise it whenever the same identity would give other numbers.
VERSION = 1


def digest(arrays: Iterable[Array]) -> str:
    state = hashlib.sha256()
    for array in arrays:
        state.update(f"{array.dtype.name}{array.shape}".encode())
        state.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)
    return state.hexdigest()


def write_record(
    path: Path, kind: str, identity: Mapping[str, str], arrays: Mapping[str, Array]
) -> None:
    packed = {name: np.ascontiguousarray(arrays[name]) for name in sorted(arrays)}
    header = {
        "format": f"ivtheory-{kind}",
        "version": str(VERSION),
        "identity": json.dumps(identity),
        "checksum": digest(packed.values()),
    }
    with atomic_write(path) as stream:
        stream.write(safetensors.numpy.save(packed, header))


def read_record(
    path: Path, kind: str, identity: Mapping[str, str], *, remedy: str
) -> dict[str, Array] | None:
    """The arrays, or None if there is no file. Anything else that is there is refused."""
    if not path.exists():
        return None
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != f"ivtheory-{kind}":
                raise IVTheoryError(f"{path} is not an ivtheory {kind} file; {remedy}")
            if header.get("version") != str(VERSION):
                raise IVTheoryError(
                    f"{path} has format version {show(header.get('version'))}, and this ivtheory "
                    f"reads version {VERSION}; {remedy}"
                )
            found = dict(json.loads(header["identity"]))
            arrays = {name: file.get_tensor(name) for name in sorted(file.keys())}
    except (OSError, KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise IVTheoryError(f"cannot read {path} as a {kind} file ({error}); {remedy}") from error
    if header.get("checksum") != digest(arrays.values()):
        raise IVTheoryError(f"{path} is damaged: its checksum does not match; {remedy}")
    if found != identity:
        raise IVTheoryError(f"{path} was made with {_differences(found, identity)}; {remedy}")
    return arrays


def _differences(found: Mapping[str, str], wanted: Mapping[str, str]) -> str:
    def value(identity: Mapping[str, str], name: str) -> str:
        return show(identity[name]) if name in identity else "at its default"

    return " and ".join(
        "other data"
        if name == "data"
        else f"{name} {value(found, name)}, not {value(wanted, name)}"
        for name in {**wanted, **found}
        if found.get(name) != wanted.get(name)
    )
