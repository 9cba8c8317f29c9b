"""The bytes of a data file, and the arrays in IDX, npy and npz files. No pickle is opened."""

import gzip
import io
import math
import tokenize
import warnings
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivtheory._support._errors import IVTheoryError, LimitError, show
from ivtheory._support._files import PathLike, read_bytes

Array = NDArray[Any]

MAX_DATA_BYTES = 2**30
"""For a data file, and for what it unpacks to."""
MAX_VALUES = 2**28
"""Numbers in one array or table."""
MAX_ARRAYS = 1_000

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NPY_MAGIC = b"\x93NUMPY"
_CHUNK = 2**24
_DAMAGE = (OSError, EOFError, zlib.error)


class PickleRefusal(IVTheoryError):
    """What to save instead depends on whether the file was to be data or a model."""


def read_content(path: PathLike) -> bytes:
    """The file's bytes, unpacked if it is gzip."""
    content = read_bytes(path, limit=MAX_DATA_BYTES)
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        # A first pass only counts, so that a file past the limit takes no memory.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(_CHUNK):
                if stream.tell() > MAX_DATA_BYTES:
                    raise LimitError(f"{path} unpacks to over {MAX_DATA_BYTES:,} bytes, the limit")
        return gzip.decompress(content)
    except _DAMAGE as error:
        raise IVTheoryError(f"{path} is a damaged or truncated gzip file: {error}") from error


def is_idx(content: bytes) -> bool:
    return len(content) >= 4 and content[:2] == b"\0\0" and content[2] in _IDX_TYPES


def read_arrays(content: bytes, path: PathLike) -> dict[str, Array] | None:
    """The arrays of an npz file by name, or of an IDX or npy file under "". None means text."""
    if is_idx(content):
        return {"": _read_idx(content, path)}
    if content.startswith(_NPY_MAGIC):
        return {"": _read_npy(content, str(path))}
    if content.startswith(b"PK") and content[2:4] in (b"\3\4", b"\5\6"):
        return _read_npz(content, path)
    if content[:1] == b"\x80" and content[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        raise _pickle_refusal(str(path))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise _workbook_refusal(path)
    return None


def require_values_within_limit(count: int, what: str) -> None:
    if count > MAX_VALUES:
        raise LimitError(f"{what} has over {MAX_VALUES:,} values, the limit")


def _read_idx(content: bytes, path: PathLike) -> Array:
    start = 4 + 4 * content[3]
    if not 1 <= content[3] <= 8 or len(content) < start:
        raise IVTheoryError(f"{path} starts like an IDX file, but its header is damaged")
    shape = tuple(int.from_bytes(content[at : at + 4]) for at in range(4, start, 4))
    return _view(content, start, np.dtype(_IDX_TYPES[content[2]]), shape, str(path))


def _read_npy(content: bytes, what: str) -> Array:
    stream = io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            major, _ = np.lib.format.read_magic(stream)
            read_header = (
                np.lib.format.read_array_header_1_0
                if major == 1
                else np.lib.format.read_array_header_2_0
            )
            shape, is_fortran, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise IVTheoryError(f"{what} has a damaged npy header; is it truncated?") from error
    if dtype.hasobject:
        raise _pickle_refusal(what)
    if dtype.kind not in "biufUS" or not dtype.itemsize:
        raise IVTheoryError(f"{what} holds values of type {dtype}, which are not real numbers")
    if is_fortran:
        return _view(content, stream.tell(), dtype, shape[::-1], what).T
    return _view(content, stream.tell(), dtype, shape, what)


def _view(
    content: bytes, start: int, dtype: np.dtype[Any], shape: tuple[int, ...], what: str
) -> Array:
    if len(shape) > 32 or any(size < 0 or isinstance(size, bool) for size in shape):
        raise IVTheoryError(f"{what} has the impossible shape {show(shape)}")
    require_values_within_limit(math.prod(max(size, 1) for size in shape), what)
    needed, found = math.prod(shape) * dtype.itemsize, len(content) - start
    if needed != found:
        raise IVTheoryError(
            f"{what} is {'truncated' if found < needed else 'too long'}: its shape {shape} needs "
            f"{needed:,} bytes, and it has {found:,}"
        )
    return np.frombuffer(content, dtype, math.prod(shape), start).reshape(shape)


def _read_npz(content: bytes, path: PathLike) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            _check_members(members, path)
            arrays = {}
            for member in members:
                name = member.filename.removesuffix(".npy")
                with archive.open(member) as stream:
                    unpacked = stream.read(member.file_size)
                arrays[name] = _read_npy(unpacked, f"the array {show(name)} of {path}")
            return arrays
    except (*_DAMAGE, zipfile.BadZipFile, RuntimeError, ValueError, OverflowError) as error:
        raise IVTheoryError(f"{path} is a damaged or truncated npz file: {error}") from error


def _check_members(members: list[zipfile.ZipInfo], path: PathLike) -> None:
    names = [member.filename for member in members]
    if any(name.endswith(".pkl") for name in names):
        raise _pickle_refusal(str(path))
    if {"[Content_Types].xml", "content.xml"} & set(names):
        raise _workbook_refusal(path)
    if not names or not all(name.endswith(".npy") for name in names):
        raise IVTheoryError(f"{path} is a zip archive, but not an npz file; unpack it first")
    if len(set(names)) < len(names):
        raise IVTheoryError(f"{path} holds two arrays of one name")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise IVTheoryError(f"{path} is compressed by a method that numpy.savez does not use")
    if len(members) > MAX_ARRAYS:
        raise LimitError(f"{path} has {len(members):,} arrays, over the limit of {MAX_ARRAYS:,}")
    if sum(member.file_size for member in members) > MAX_DATA_BYTES:
        raise LimitError(f"{path} unpacks to over {MAX_DATA_BYTES:,} bytes, the limit")


def _pickle_refusal(what: str) -> PickleRefusal:
    return PickleRefusal(
        f"{what} is a pickle, which could run code, so it is never opened. Save plain arrays "
        'instead: numpy.savez("data.npz", x=numpy.asarray(x, float), y=numpy.asarray(y, int))'
    )


def _workbook_refusal(path: PathLike) -> IVTheoryError:
    return IVTheoryError(f"{path} is a spreadsheet workbook; save its sheet as CSV")
