"""Stored tensors: in the model, or in a file beside it."""

import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import SparseTensorProto, TensorProto, helper, numpy_helper

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._limits import MAX_COMPUTED, MAX_FILE_BYTES
from ivtheory.formats._onnx._values import Constant, is_real
from ivtheory.linalg import require_at_most

_COPIES_OF_STORED = 4
_KNOWS_NARROW_TYPES = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16).name == "bfloat16"


def element_type(code: int) -> np.dtype[Any]:
    try:
        dtype = np.dtype(helper.tensor_dtype_to_np_dtype(code))
    except KeyError:
        raise IVTheoryError(f"{code} is not an ONNX element type") from None
    if dtype.kind == "c":
        raise IVTheoryError("complex numbers are not supported")
    if code >= TensorProto.BFLOAT16 and not _KNOWS_NARROW_TYPES:
        raise IVTheoryError(
            f"{TensorProto.DataType.Name(code).lower()} needs onnx 1.19 or later, as older "
            "versions misread it: pip install --upgrade onnx"
        )
    return dtype


class Store:
    """Reads a model's tensors, and keeps count of their size and of what is computed from them."""

    def __init__(self, model_path: Path | None) -> None:
        self._model_path = model_path
        self._external_bytes = 0
        self._computed = 0
        self._stored = 0

    def require_room(self, count: int) -> None:
        limit = MAX_COMPUTED + _COPIES_OF_STORED * self._stored
        require_at_most(self._computed + count, limit, "entries in computed constants")

    def count_computed(self, count: int) -> None:
        self.require_room(count)
        self._computed += count

    def read(self, tensor: TensorProto | SparseTensorProto) -> Constant:
        named = tensor if isinstance(tensor, TensorProto) else tensor.values
        name = f"the tensor {show(named.name)}"
        try:
            if min(tensor.dims, default=0) < 0:
                raise ValueError("a length is negative")
            array = self._dense(tensor) if isinstance(tensor, TensorProto) else self._sparse(tensor)
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise IVTheoryError(
                f"{name} of shape {show(list(tensor.dims))} is damaged: {show(str(error))}"
            ) from error
        except IVTheoryError as error:
            raise type(error)(f"{name}: {error}") from error
        return Constant(array, name=name)

    def _dense(self, tensor: TensorProto) -> NDArray[Any]:
        dtype = element_type(tensor.data_type)
        require_at_most(math.prod(tensor.dims), MAX_FILE_BYTES, "entries")
        if tensor.data_location == TensorProto.EXTERNAL:
            content = self._external({entry.key: entry.value for entry in tensor.external_data})
            tensor = TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=content)
        array = numpy_helper.to_array(tensor)
        self._stored += array.size
        is_narrow_integer = dtype.kind == "V" and not is_real(dtype)
        return array.astype(np.int8) if is_narrow_integer else array

    def _sparse(self, tensor: SparseTensorProto) -> NDArray[Any]:
        self.count_computed(math.prod(tensor.dims))
        values, indices = self._dense(tensor.values), self._dense(tensor.indices)
        array = np.zeros(tuple(tensor.dims), values.dtype)
        flat = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), array.shape)
        if flat.shape != values.shape or (np.diff(flat, prepend=-1) <= 0).any():
            raise ValueError("it needs one index for each value, in order")
        array.reshape(-1)[flat] = values
        return array

    def _external(self, entries: dict[str, str]) -> bytes:
        location = entries.get("location", "")
        if self._model_path is None:
            raise IVTheoryError(f"its data is in the file {show(location)}; give the model's path")
        named = self._model_path.parent / location.replace("\\", "/")
        # In a Hugging Face cache the model and its data are both links, into one folder of blobs.
        path, folder, blobs = (
            Path(os.path.realpath(x)) for x in (named, self._model_path.parent, self._model_path)
        )
        is_linked_alike = named.is_symlink() and path.parent == blobs.parent
        if not (path.is_relative_to(folder) or is_linked_alike):
            raise IVTheoryError(
                f"its data is at {show(location)}, outside the model's folder, and is not read"
            )
        try:
            if not path.is_file():
                raise IVTheoryError(
                    f"its data is in the file {show(location)}, which must be beside the model"
                )
            size = path.stat().st_size
            offset = _byte_count(entries, "offset", 0)
            length = _byte_count(entries, "length", max(size - offset, 0))
            if offset + length > size:
                raise IVTheoryError(
                    f"its data ends at byte {offset + length:,} of {show(location)}, which has "
                    f"{size:,}; is that file truncated?"
                )
            self._external_bytes += length
            require_at_most(self._external_bytes, MAX_FILE_BYTES, "bytes of external data")
            with path.open("rb") as stream:
                stream.seek(offset)
                return stream.read(length)
        except OSError as error:
            raise IVTheoryError(f"cannot read {show(location)}: {error.strerror}") from error


def _byte_count(entries: dict[str, str], key: str, default: int) -> int:
    if key not in entries:
        return default
    if not re.fullmatch(r"[0-9]{1,20}", entries[key]):
        raise IVTheoryError(f"its external data has the {key} {show(entries[key])}")
    return int(entries[key])
