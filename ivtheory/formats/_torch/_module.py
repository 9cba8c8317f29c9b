"""Copying a module, tracing it, and reading the trace as an ONNX model."""

import copy
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import torch

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.formats._onnx import read_model
from ivtheory.formats._torch._agreement import require_agreement
from ivtheory.formats._torch._recording import leaves_of, tensors_in
from ivtheory.formats._torch._tracing import trace
from ivtheory.networks import Network

_TRAINING = "The module is in training mode; it is read as it is in eval mode."
_NARROW = torch.float16, torch.bfloat16
_HEADS = ("LogSoftmax", "Sigmoid", "Softmax")


def read_module(module: Any, example: Any) -> Network:
    if not isinstance(module, torch.nn.Module):
        raise IVTheoryError(f"module={show(module)} must be a torch.nn.Module")
    with (
        torch.random.fork_rng(devices=[]),
        torch.inference_mode(False),
        torch.no_grad(),
        warnings.catch_warnings(action="ignore"),
        _uncompiled(),
    ):
        with _attempt("copied"):
            duplicate = _copied(module)
        with _attempt("given this example"):
            point = _as_input(example, duplicate)
        # This run also lets lazy layers and caches fill, which may take random numbers.
        with _attempt("run on the example"):
            duplicate(point.clone())
        with _attempt("read"):
            recording = trace(duplicate, point)
            model = recording.model()
            net = read_model(model, None, recording.arrays)
        has_head = any(node.op_type in _HEADS for node in model.graph.node)
        with _attempt("read"):
            require_agreement(net, duplicate, point, has_head)
    is_training = any(part.training for part in module.modules() if _trains_differently(part))
    return replace(net, notices=(*recording.notices, *net.notices, *[_TRAINING] * is_training))


def _uncompiled() -> AbstractContextManager[object]:
    """Makes `torch.compile` run the plain code, with the hooks on its wrapper."""
    is_in_use = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    return torch.compiler.set_stance("force_eager") if is_in_use else nullcontext()


def _trains_differently(module: Any) -> bool:
    return hasattr(module, "running_mean") or "Dropout" in type(module).__name__


@contextmanager
def _attempt(what: str) -> Iterator[None]:
    try:
        yield
    except IVTheoryError as error:
        raise type(error)(f"the module cannot be {what}: {error}") from error
    except MemoryError:
        raise LimitError(f"the module cannot be {what} in the memory that is free") from None
    except Exception as error:
        cause = textwrap.shorten(str(error), 300, placeholder="...")
        raise IVTheoryError(f"the module cannot be {what}: {cause!a}") from error


def _copied(module: Any) -> Any:
    # deepcopy refuses scripted functions, and the computed tensors that weight_norm keeps.
    copies: dict[int, Any] = {}
    for kept in leaves_of([vars(part) for part in module.modules()]):
        if isinstance(kept, torch.Tensor) and not kept.is_leaf:
            copies[id(kept)] = kept.detach().clone()
        elif isinstance(kept, torch.jit.ScriptFunction):
            copies[id(kept)] = kept
    duplicate = copy.deepcopy(module, copies)
    # It also leaves the hooks off a module that copies itself, as torch.compile's wrapper does.
    for part, copied in zip(module.modules(), duplicate.modules(), strict=True):
        hooks = {
            key: value
            for key, value in vars(part).items()
            if re.match(r"_forward_(pre_)?hooks", key)
        }
        vars(copied).update(copy.deepcopy(hooks, copies))
    is_narrow = any(p.dtype in _NARROW for p in duplicate.parameters())
    return (duplicate.float() if is_narrow else duplicate).cpu().eval()


def _as_input(example: Any, module: Any) -> Any:
    """In the module's precision. A module with no weights computes in that of its input."""
    stored = *module.parameters(), *module.buffers(), *tensors_in(example)
    kinds = (t.dtype for t in stored if t.dtype in (torch.float32, torch.float64))
    dtype = next(kinds, torch.get_default_dtype())
    point = torch.as_tensor(example).detach().cpu()
    return point.to(dtype, copy=True, memory_format=torch.contiguous_format)
