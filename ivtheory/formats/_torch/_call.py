"""One call of an operator of torch's dispatcher."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import torch

from ivtheory.formats._torch._recording import Recording, Value


class Call:
    """An operator's arguments by name, as they were before it ran."""

    result: Any

    def __init__(self, recording: Recording, arguments: Mapping[str, Any]) -> None:
        self.recording, self.node = recording, recording.node
        self._arguments = {key: self._kept(value) for key, value in arguments.items()}

    def _kept(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [*map(self._kept, value)]
        if not isinstance(value, torch.Tensor):
            return value
        if self.recording.varies(value):
            return self.recording.read(value)
        return value.detach().to_dense().clone()

    def __getitem__(self, key: str) -> Any:
        return self._arguments.get(key)

    def __call__(self, key: str, dtype: Any = None) -> Any:
        """An argument as a node's input, in the type of the result."""
        return self.typed(self[key], dtype)

    def typed(self, value: Any, dtype: Any = None) -> Any:
        dtype = dtype or self.result.dtype
        if isinstance(value, Value):
            return self.recording.cast(value, dtype)
        return torch.as_tensor(value, dtype=dtype)

    def times(self, key: str, factor: str) -> Any:
        return self(key) if self[factor] == 1 else self.node("Mul", self(key), self(factor))

    def reshaped(self, name: str, shape: Any = None) -> str:
        lengths = self.result.shape if shape is None else shape
        return self.node("Reshape", name, np.array(lengths, np.int64))


Operator: TypeAlias = Callable[[Call], str | tuple[str, ...]]
"""Records ONNX nodes, and returns the name of each result that is not an array of indices.

It raises NotImplementedError for an option that is not read. Numbers go into constants, never into
ONNX attributes, which would round them to float32.
"""
