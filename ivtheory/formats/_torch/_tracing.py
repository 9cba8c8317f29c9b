"""One run of a module, in which the input's values can reach only what is recorded.

Three things keep them from leaving the trace, as they would in `if x.sum() > 0`:

- Every operator of torch's dispatcher that meets them must be on a list. That covers scripted
  functions and torch's own compiled code too.
- A few of torch's Python functions, such as `tolist`, read memory with no operator. So a function
  that gets such a tensor must hand it to the dispatcher and give back only tensors, unless it is
  listed as asking only for sizes and types.
- The input is all NaN. Code that goes round all this, as a C extension or another thread would,
  finds no values to use, and a NaN among the constants is refused.
"""

import math
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from itertools import zip_longest
from typing import Any, NoReturn
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ivtheory._support import IVTheoryError, show
from ivtheory.formats._torch._call import Call
from ivtheory.formats._torch._moves import is_move, record_move
from ivtheory.formats._torch._operators import OPERATORS
from ivtheory.formats._torch._recording import Recording, leaves_of, tensors_in

_FUNCTIONS_OF_SIZES = {
    *("__hash__", "__len__", "dim", "ndim", "ndimension", "nelement", "numel", "shape", "size"),
    *("stride", "storage_offset", "is_contiguous", "layout", "is_nested", "is_sparse", "names"),
    *("dtype", "type", "element_size", "is_complex", "is_floating_point", "is_quantized"),
    *("device", "get_device", "is_cpu", "is_cuda", "is_meta", "is_mkldnn", "result_type"),
    *("grad_fn", "is_leaf", "requires_grad", "requires_grad_", "detach_", "__set__"),
}
_ARGUMENT_OF_SIZES = {
    **dict.fromkeys(("new", "new_tensor"), 0),
    **dict.fromkeys(("to", "type_as", "view_as", "expand_as", "reshape_as"), 1),
}
"""Functions that take only the size or the type of the argument in this place."""
_OPERATORS_OF_SIZES = {
    *("empty_like", "zeros_like", "ones_like", "full_like", "is_same_size"),
    *("new_empty", "new_empty_strided", "new_zeros", "new_ones", "new_full"),
}
_OTHER_VIEWS = {
    *("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "as_strided_", "detach_"),
    *("squeeze_", "unsqueeze_", "t_", "transpose_"),
}
_OF_FIXED_SIZE = {"all", "any", "argmax", "argmin", "std", "var"}
"""With the entrywise operators, these are refused only if an output depends on them."""
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_SCRIPTED_READERS = re.compile(r"(?:prim|aten)::(tolist|_tensor_to_list)\b")
_READING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def trace(module: Any, example: Any) -> Recording:
    inputs = torch.full_like(example, math.nan)
    tracer = _Tracer(Recording(inputs), module)
    try:
        with (
            _without_readers(torch._C.ScriptFunction, tracer),
            _without_readers(torch._C.ScriptMethod, tracer),
            torch.jit.optimized_execution(False),
            _Guard(tracer),
            tracer,
        ):
            outputs = list(tensors_in(module(inputs)))
    finally:
        # The module may have caught the refusal, or torch may have wrapped it.
        if tracer.refusal is not None:
            raise tracer.refusal
    if not outputs:
        raise IVTheoryError("it returns no tensor")
    tracer.recording.place = "its output"
    for output in outputs:
        tracer.recording.output(output)
    return tracer.recording


class _Tracer(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    def __init__(self, recording: Recording, module: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.recording = recording
        self.refusal: IVTheoryError | None = None
        self.met: set[int] = set()
        """The memory that operators have been given."""
        self._layers = ["it"]
        for name, layer in module.named_modules():
            if not isinstance(layer, torch.jit.ScriptModule):
                kind = type(layer).__name__
                self._follow(layer, f"its layer {show(name)} ({kind})" if name else f"it ({kind})")

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Spares the import of torch's compiler, which takes seconds."""
        return False

    def _follow(self, layer: Any, label: str) -> None:
        def leave(*_: Any) -> None:
            self._layers.pop()

        layer.register_forward_pre_hook(lambda *_: self._layers.append(label))
        layer.register_forward_hook(leave, always_call=True)

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or IVTheoryError(f"{self._layers[-1]} {reason}")
        raise self.refusal

    def refuse_reading(self, name: str) -> NoReturn:
        self.refuse(
            f"reads values that depend on the input, through {name}, as an `if` or `.item()` does. "
            "A network follows one path through the code, so it differs from the module on other "
            "inputs; write the choice with torch.where, maximum or clamp"
        )

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunction():
            try:
                return self._run(function, args, kwargs or {})
            except IVTheoryError as error:
                self.refusal = self.refusal or error
                raise

    def _run(self, function: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
        recording, full_name = self.recording, function.overloadpacket.__name__
        name = full_name.removesuffix("_") if function.namespace == "aten" else str(function)
        varying = [tensor for tensor in tensors_in([args, kwargs]) if recording.varies(tensor)]
        self.met.update(map(_memory, varying))
        if torch.Tag.nondeterministic_seeded in function.tags and name not in OPERATORS:
            self.refuse(f"draws random numbers, with {name}, even in eval mode")
        if not varying or name in _OPERATORS_OF_SIZES:
            return function(*args, **kwargs)
        if torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), _COMPOSITE):
            # Under inference_mode, operators arrive before torch has broken them down.
            with self:
                return function._op_dk(_COMPOSITE, *args, **kwargs)
        if function.is_view or full_name in _OTHER_VIEWS:
            return function(*args, **kwargs)
        recording.place = f"{name} in {self._layers[-1].removeprefix('its layer ')}".replace(
            "'", ""
        )
        formals = function._schema.arguments
        named = {formal.name: formal.default_value for formal in formals}
        named |= {formal.name: value for formal, value in zip(formals, args, strict=False)}
        named |= kwargs
        if is_move(recording, name, named):
            return record_move(recording, function, args, kwargs)
        unknown = f"calls {name}, which is not piecewise linear, or not one that ivtheory reads"
        if name not in OPERATORS and _READING_TAGS & {*function.tags}:
            self.refuse_reading("item" if name == "_local_scalar_dense" else name)
        if name not in (*OPERATORS, *_OF_FIXED_SIZE) and torch.Tag.pointwise not in function.tags:
            self.refuse(unknown)
        call = Call(recording, named)
        results = list(tensors_in(result := function(*args, **kwargs)))
        call.result = results[0]
        try:
            made = OPERATORS[name](call) if name in OPERATORS else ()
        except NotImplementedError as error:
            made, unknown = (), f"calls {name} {error}"
        names = [made] if isinstance(made, str) else made
        reason = (
            f"uses the indices from {name}, which are not piecewise linear" if made else unknown
        )
        for tensor, value in zip_longest(results, names):
            recording.write(tensor, value or recording.unreadable(f"{self._layers[-1]} {reason}"))
        return result


class _Guard(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    def __init__(self, tracer: _Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        tracer, options = self._tracer, kwargs or {}
        name = getattr(function, "__name__", "a function")
        name = getattr(function.__self__, "__name__", name) if name == "__get__" else name
        if name in _FUNCTIONS_OF_SIZES:
            return function(*args, **options)
        given = [x for place, x in enumerate(args) if place != _ARGUMENT_OF_SIZES.get(name)]
        with torch._C._DisableTorchDispatch():
            tensors = tensors_in([given, options])
            varying = {_memory(tensor) for tensor in tensors if tracer.recording.varies(tensor)}
        tracer.met.clear()
        result = function(*args, **options)
        if varying:
            leaves = [] if name == "__setitem__" else list(leaves_of(result))
            if not all(isinstance(leaf, torch.Tensor) for leaf in leaves):
                tracer.refuse_reading(name)
            # A function such as `contiguous` may hand its argument back untouched.
            returned = set() if name.endswith("_") else set(map(_memory, leaves))
            if varying - tracer.met - returned:
                tracer.refuse_reading(name)
        return result


def _without_readers(kind: Any, tracer: _Tracer) -> AbstractContextManager[object]:
    """Scripted code calls no Python function, so its text is searched for those that read."""
    call = kind.__call__

    def checked(script: Any, *args: Any, **kwargs: Any) -> Any:
        if found := _SCRIPTED_READERS.search(str(script.inlined_graph)):
            tracer.refuse_reading(f"a scripted {found[1]}")
        return call(script, *args, **kwargs)

    return patch.object(kind, "__call__", checked)


def _memory(tensor: Any) -> int:
    return int(tensor.untyped_storage()._cdata)
