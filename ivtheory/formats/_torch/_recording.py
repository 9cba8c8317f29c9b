"""An ONNX graph in the making, and which of its values each entry of a torch tensor holds.

The entries of the graph's values are numbered from 1, and called cells. Each piece of torch's
memory that the input has reached has a shadow of the same length, which holds a cell for each
entry, or 0 where the entry is a constant. A tensor's cells are its own strides over that shadow.
So views, aliases and edits in place need no rules: after `y.view(-1)[2] = v`, the third entry of
every tensor that shares memory with y has the cell of v.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import ModelProto, NodeProto, TensorProto, helper
from torch.utils.weak import WeakIdKeyDictionary

from ivtheory._support import Array, IVTheoryError
from ivtheory.formats._limits import MAX_NODES, MAX_UNITS
from ivtheory.formats._lowering import by_step
from ivtheory.formats._onnx import needed_nodes
from ivtheory.linalg import require_at_most

_OPSET = 19
_ELEMENT_NAMES = {"float32": "FLOAT", "float64": "DOUBLE"}


def tensors_in(value: Any) -> Iterator[Any]:
    return (leaf for leaf in leaves_of(value) if isinstance(leaf, torch.Tensor))


def leaves_of(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from leaves_of(part)
    else:
        yield value


class Value(NamedTuple):
    """A value of the graph."""

    name: str
    shape: tuple[int, ...]
    dtype: Any


class Recording:
    def __init__(self, inputs: Any) -> None:
        self.arrays: dict[str, Array] = {}
        self.notices: dict[str, None] = {}
        self.place = "its input"
        """Where in the module the next nodes come from."""
        self.convolutions: dict[str, Any] = {}
        """The call that made each value that is a convolution's result."""
        self._nodes: list[NodeProto] = []
        self._outputs: list[str] = []
        self._refusals: dict[str, str] = {}
        self._values: list[Value] = []
        self._starts = [1]
        self._shadows = WeakIdKeyDictionary()  # type: ignore[no-untyped-call, unused-ignore]
        self.write(inputs, "input")

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """The name of a new node's result. An input is a name, or else a constant."""
        require_at_most(len(self._nodes), MAX_NODES, "operations")
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        name = f"value {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [name], self.place, **attributes))
        return name

    def unreadable(self, reason: str) -> str:
        """A value that is refused only if an output depends on it."""
        self._refusals[name := self.node("Unreadable")] = reason
        return name

    def cast(self, value: Value, dtype: Any) -> str:
        if value.dtype == dtype:
            return value.name
        return self.node("Cast", value.name, to=_element_type(dtype))

    def varies(self, tensor: Any) -> bool:
        cells = self.cells(tensor)
        return cells is not None and bool(cells.any())

    def cells(self, tensor: Any, *, create: bool = False) -> Any:
        """The tensor's view of its shadow, or None. Cells are floats, which all operators move."""
        if tensor.layout != torch.strided:
            return None
        storage = tensor.untyped_storage()
        if create and storage not in self._shadows:
            length = storage.nbytes() // tensor.element_size()
            require_at_most(length, MAX_UNITS, "units in one tensor")
            self._shadows[storage] = tensor.dtype, torch.zeros(length, dtype=torch.float64)
        if storage not in self._shadows:
            return None
        dtype, shadow = self._shadows[storage]
        if dtype != tensor.dtype or tensor.is_neg():
            raise IVTheoryError(f"it reads the memory of a {dtype} tensor as {tensor.dtype}")
        return shadow.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def new_cells(self, value: Value) -> Any:
        start, count = self._starts[-1], int(np.prod(value.shape))
        self._values.append(value)
        self._starts.append(start + count)
        return torch.arange(start, start + count, dtype=torch.float64).reshape(value.shape)

    def write(self, tensor: Any, name: str) -> None:
        cells = self.cells(tensor, create=True)
        cells.copy_(self.new_cells(Value(name, tuple(tensor.shape), tensor.dtype)))

    def read(self, tensor: Any) -> Value:
        """A tensor that varies, as it now stands."""
        cells = self.cells(tensor).numpy().astype(np.intp)
        starts, parts, orders = np.array([0, *self._starts]), [], []
        for index, places in by_step(starts, cells.ravel()):
            if not index:
                parts.append(tensor.reshape(-1)[torch.from_numpy(places)])
            else:
                value, picks = self._values[index - 1], cells.ravel()[places] - starts[index]
                is_whole = np.array_equal(picks, np.arange(starts[index + 1] - starts[index]))
                if is_whole and len(picks) == cells.size and value.shape == cells.shape:
                    return value
                flat = self.node("Reshape", value.name, [-1])
                parts.append(flat if is_whole else self.node("Gather", flat, picks))
            orders.append(places)
        name = parts[0]
        if len(parts) > 1:
            joined = self.node("Concat", *parts, axis=0)
            name = self.node("Gather", joined, np.argsort(np.concatenate(orders)))
        shape = np.array(cells.shape, np.int64)
        return Value(self.node("Reshape", name, shape), cells.shape, tensor.dtype)

    def output(self, tensor: Any) -> None:
        source = self.read(tensor).name if self.varies(tensor) else tensor
        self.node("Identity", source)
        self._nodes[-1].output[0] = f"output {len(self._outputs)}"
        self._outputs.append(self._nodes[-1].output[0])

    def model(self) -> ModelProto:
        nodes = needed_nodes(self._nodes, self._outputs)
        for node in nodes:
            if reason := self._refusals.get(node.output[0]):
                raise IVTheoryError(reason)
        _, shape, dtype = self._values[0]
        graph = helper.make_graph(
            nodes,
            "module",
            [helper.make_tensor_value_info("input", _element_type(dtype), shape)],
            [helper.make_empty_tensor_value_info(name) for name in self._outputs],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)])

    def _constant(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            value = (value.float() if value.dtype == torch.bfloat16 else value).detach().numpy()
        self.arrays[name := f"constant {len(self.arrays)} of {self.place}"] = np.asarray(value)
        return name


def _element_type(dtype: Any) -> int:
    name = str(dtype).removeprefix("torch.")
    code = getattr(TensorProto, _ELEMENT_NAMES.get(name, name.upper()), None)
    if code is None:
        raise IVTheoryError(f"it computes with numbers of type {dtype}")
    return int(code)
