"""A torch module as a network, by way of ONNX, with the weights that it really uses."""

import copy
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import Floats
from ivtheory.formats._models import load_network
from ivtheory.networks import Network

_OPSET = 17
_TRIAL_SCALES = (0, 0.1, 1, 1, 1, 10)
_TOLERANCE, _ROUNDINGS = 1e-3, 64
_VALUE_READERS = (
    "__bool__",
    "__float__",
    "__int__",
    "__index__",
    "__array__",
    "item",
    "tolist",
    "numpy",
)
_OTHER_ROUTE = (
    ". Try load_network on a file from torch.onnx.export, whose newer exporter takes more"
)
_TRAINING = "The module is in training mode; it is read as it is in eval mode."
_ONE_PATH = (
    "The module's Python code reads values that depend on its input, as an `if` or `.item()` does. "
    "The network is right only on inputs for which they come out as for the example."
)


def from_torch(module: Any, example: Any) -> Network:
    """The function that the module computes in eval mode, on inputs shaped like `example`.

    Whatever the module works out from its parameters alone, as `orthogonal`, `spectral_norm` and
    Cayley layers do, torch computes once. The module is left as it was. The network is compared
    with it on random inputs, and a mismatch is refused.
    """
    try:
        import torch
    except ImportError:
        raise IVTheoryError("from_torch needs torch: pip install torch") from None
    if not isinstance(module, torch.nn.Module):
        raise IVTheoryError(f"module={show(module)} must be a torch.nn.Module")
    with (
        torch.random.fork_rng(devices=[]),
        torch.no_grad(),
        warnings.catch_warnings(action="ignore"),
    ):
        twin = _attempt("copied", lambda: _copy_for_export(module))
        dtype = next((p.dtype for p in twin.parameters() if p.is_floating_point()), None)
        point = _attempt("given this example", lambda: torch.as_tensor(example).detach().cpu())
        point = point.to(dtype or torch.get_default_dtype(), copy=True)
        reads_values = _attempt("run on the example", lambda: _reads_values(twin, point))
        exported = _attempt("exported", lambda: _exported(twin, point), _OTHER_ROUTE)
        net = load_network(io.BytesIO(exported))
        _require_agreement(net, twin, point)
    if reads_values:
        warnings.warn(_ONE_PATH, stacklevel=2)
    is_training = any(part.training for part in module.modules() if _trains_differently(part))
    notices = [_ONE_PATH] * reads_values + [_TRAINING] * is_training
    return replace(net, notices=(*net.notices, *notices))


def _trains_differently(module: Any) -> bool:
    return hasattr(module, "running_mean") or "Dropout" in type(module).__name__


def _attempt(what: str, action: Callable[[], Any], advice: str = "") -> Any:
    try:
        return action()
    except Exception as error:
        cause = textwrap.shorten(str(error), 300, placeholder="...")
        raise IVTheoryError(f"the module cannot be {what}: {cause!a}{advice}") from error


def _tensors(value: Any) -> Iterator[Any]:
    if hasattr(value, "untyped_storage"):
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _tensors(part)


def _copy_for_export(module: Any) -> Any:
    # torch.compile wraps a module in one that cannot be traced.
    module = getattr(module, "_orig_mod", module)
    # deepcopy refuses computed tensors, which weight_norm keeps as attributes.
    kept = (tensor for part in module.modules() for tensor in _tensors(vars(part)))
    twin = copy.deepcopy(module, {id(t): t.detach().clone() for t in kept if not t.is_leaf})
    is_narrow = any(p.is_floating_point() and p.element_size() < 4 for p in twin.parameters())
    return (twin.float() if is_narrow else twin).cpu().eval()


def _reads_values(module: Any, point: Any) -> bool:
    """Sizes are tensors in a trace, so only a plain run tells them from the input's values."""
    called: set[str] = set()
    _frozen(module, called)(point.clone())
    return not called.isdisjoint(_VALUE_READERS)


def _exported(module: Any, point: Any) -> bytes:
    import torch

    stream: Any = io.BytesIO()
    frozen = _frozen(module, set())
    torch.onnx.export(frozen, (point.clone(),), stream, dynamo=False, opset_version=_OPSET)
    return bytes(stream.getvalue())


def _frozen(module: Any, called: set[str]) -> Any:
    """Each computed tensor that does not depend on the input is swapped for a plain constant.

    The steps that made it are then unused, and the exporter drops them before it meets them.
    `called` gains the name of each function that gets a tensor which does depend on the input.
    """
    import torch

    varying: dict[int, Any] = {}

    def mark(value: Any) -> None:
        # Views share a storage. Holding the tensor keeps that address from being used again.
        varying.update({tensor.untyped_storage().data_ptr(): tensor for tensor in _tensors(value)})

    def varies(tensor: Any) -> bool:
        return tensor.untyped_storage().data_ptr() in varying

    def frozen(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(frozen, value))
        if not torch.is_tensor(value) or varies(value) or id(value) in stored:
            return value
        return torch.from_numpy(np.array(value.detach().numpy()))

    class Freezing(torch.overrides.TorchFunctionMode):  # type: ignore[misc, unused-ignore]
        def __torch_function__(
            self, function: Any, _: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            options = kwargs or {}
            if not any(map(varies, _tensors([args, options]))):
                return function(*args, **options)
            called.add(name := getattr(function, "__name__", ""))
            is_in_place = name.startswith(("__setitem", "__i")) or name.rstrip("_") + "_" == name
            mark(args[:1] if is_in_place else ())
            result = function(*frozen(args), **{key: frozen(x) for key, x in options.items()})
            mark(result)
            return result

    class Exported(torch.nn.Module):  # type: ignore[misc, unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.inner = module

        def forward(self, inputs: Any) -> Any:
            mark(inputs)
            with Freezing():
                return self.inner(inputs)

    stored = set(map(id, [*module.parameters(), *module.buffers()]))
    return Exported().eval()


def _require_agreement(net: Network, module: Any, point: Any) -> None:
    """A trace follows one path through the module's code, and the exporter has its faults."""
    random, spread = np.random.default_rng(0), max(float(point.abs().max()), 1)
    moves = (scale * spread * random.standard_normal(point.shape) for scale in _TRIAL_SCALES)
    pairs = [_both_outputs(net, module, point + point.new_tensor(move)) for move in moves]
    gaps, values = np.array([ours - theirs for ours, theirs in pairs]), np.array(pairs)
    sizes = np.abs(values).max(axis=(1, 2, 3), keepdims=True)[:, 0]
    # A large bias, or another large output, must not hide a wrong slope.
    ranges = np.ptp(values, axis=0).max(axis=(0, 1))
    rounding = _ROUNDINGS * np.finfo(point.numpy().dtype).eps * (sizes + sizes[0])
    is_close = np.abs(gaps) <= _TOLERANCE * sizes
    is_close &= np.abs(gaps - gaps[0]) <= _TOLERANCE * ranges + rounding
    if not is_close.all():
        raise _mismatch(np.abs(gaps[~is_close]).max())


def _both_outputs(net: Network, module: Any, trial: Any) -> tuple[Floats, Floats]:
    """The network's, through the softmax or sigmoid that it may have left off, and the module's."""
    from scipy.special import expit, log_softmax, softmax

    ours = net(trial.numpy().reshape(-1, net.input_size))
    results = _tensors(_attempt("run on random inputs", partial(module, trial.clone())))
    tensors = [result.double().numpy() for result in results]
    theirs = np.hstack([tensor.reshape(len(ours), -1) for tensor in tensors])
    if ours.shape != theirs.shape:
        raise _mismatch(np.inf)
    if any("logits" in notice for notice in net.notices):
        logits = ours.reshape(tensors[0].shape) if len(tensors) == 1 else ours
        heads = (
            head(logits, axis) for head in (softmax, log_softmax) for axis in range(logits.ndim)
        )
        readings = [expit(ours), *(head.reshape(ours.shape) for head in heads)]
        ours = min(readings, key=lambda reading: float(np.abs(reading - theirs).max()))
    return ours, theirs


def _mismatch(gap: float) -> IVTheoryError:
    return IVTheoryError(
        f"the exported network differs from the module by {gap:.3g} on a random input; does the "
        "module branch on its input's values, keep state, give labels, or use an option that "
        "torch's exporter drops?"
    )
