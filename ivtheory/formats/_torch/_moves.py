"""Operators that only move, copy and drop entries. torch itself runs them on the cells."""

import re
from collections.abc import Mapping
from typing import Any

import torch

from ivtheory.formats._torch._recording import Recording, Value, tensors_in

_MOVES = re.compile(
    r"clone|_to_copy|copy|fill|zero|cat|stack|flip|roll|rot90|repeat|take|gather|where"
    r"|index|_unsafe_index|index_(select|put|copy|fill)|_index_put_impl|masked_(fill|select|scatter)"
    r"|((select|slice|diagonal)_)?scatter|tril|triu|diag_embed|diagonal_copy|im2col"
    r"|constant_pad_nd|(reflection|replication)_pad[123]d|_?upsample_nearest(_exact)?[123]d"
    r"|(pixel_un|pixel_|channel_)shuffle"
)
_PLACES = ("index", "indices", "mask", "condition")


def is_move(recording: Recording, name: str, arguments: Mapping[str, Any]) -> bool:
    """It is none if it adds entries up, or if where they go depends on the input."""
    places = tensors_in([arguments.get(key) for key in _PLACES])
    return (
        _MOVES.fullmatch(name) is not None
        and not (arguments.get("accumulate") or arguments.get("reduce"))
        and not any(map(recording.varies, places))
    )


def record_move(recording: Recording, function: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Run the operator, and then again on the cells, where constants are 0."""
    formals = [formal.name for formal in function._schema.arguments]
    result = function(*args, **kwargs)

    def cells_of(key: str, value: Any) -> Any:
        if key in _PLACES or value is None:
            return value
        if isinstance(value, list | tuple):
            return [cells_of(key, part) for part in value]
        if not isinstance(value, torch.Tensor):
            return {"value": 0, "dtype": torch.float64}.get(key, value)
        if value is result:
            return recording.cells(result, create=True)
        if not recording.varies(value):
            return torch.zeros(value.shape, dtype=torch.float64)
        if value.dtype == result.dtype:
            return recording.cells(value)
        name = recording.cast(recording.read(value), result.dtype)
        return recording.new_cells(Value(name, tuple(value.shape), result.dtype))

    if "upsample" in str(function):
        # torch finds the nearest entry in the tensor's own precision, which cells may not fit.
        places = torch.empty_like(args[0]).copy_(torch.arange(args[0].numel()).view(args[0].shape))
        cells = recording.cells(args[0]).take(function(places, *args[1:]).long())
    else:
        options = {key: cells_of(key, value) for key, value in kwargs.items()}
        cells = function(*map(cells_of, formals, args), **options)
    recording.cells(result, create=True).copy_(cells)
    return result
