"""A last check of a traced network against its module. It finds state, which no one run shows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import Floats
from ivtheory.formats._torch._recording import tensors_in
from ivtheory.networks import Network

_TRIAL_SCALES = (0, 0.1, 1, 1, 1, 10)
_TOLERANCE, _ROUNDINGS = 1e-3, 64


def require_agreement(net: Network, run: Callable[[Any], Any], point: Any, has_head: bool) -> None:
    random, spread = np.random.default_rng(0), max(float(point.abs().max()), 1)
    moves = (scale * spread * random.standard_normal(point.shape) for scale in _TRIAL_SCALES)
    pairs = [_both_outputs(net, run, point + point.new_tensor(move), has_head) for move in moves]
    gaps, values = np.array([ours - theirs for ours, theirs in pairs]), np.array(pairs)
    sizes = np.abs(values).max(axis=(1, 2, 3), keepdims=True)[:, 0]
    # A large bias, or another large output, must not hide a wrong slope.
    ranges = np.ptp(values, axis=0).max(axis=(0, 1))
    rounding = _ROUNDINGS * np.finfo(point.numpy().dtype).eps * (sizes + sizes[0])
    is_close = np.abs(gaps) <= _TOLERANCE * sizes
    is_close &= np.abs(gaps - gaps[0]) <= _TOLERANCE * ranges + rounding
    if not is_close.all():
        raise _mismatch(np.abs(gaps[~is_close]).max())


def _both_outputs(
    net: Network, run: Callable[[Any], Any], trial: Any, has_head: bool
) -> tuple[Floats, Floats]:
    """The network's, through the softmax or sigmoid that it may have left off, and the module's."""
    from scipy.special import expit, log_softmax, softmax

    ours = net(trial.numpy().reshape(-1, net.input_size))
    results = tensors_in(run(trial.clone()))
    tensors = [result.double().numpy() for result in results]
    theirs = np.hstack([tensor.reshape(len(ours), -1) for tensor in tensors])
    if ours.shape != theirs.shape:
        raise _mismatch(np.inf)
    if has_head:
        logits = ours.reshape(tensors[0].shape) if len(tensors) == 1 else ours
        heads = (
            head(logits, axis) for head in (softmax, log_softmax) for axis in range(logits.ndim)
        )
        readings = [expit(ours), *(head.reshape(ours.shape) for head in heads)]
        ours = min(readings, key=lambda reading: float(np.abs(reading - theirs).max()))
    return ours, theirs


def _mismatch(gap: float) -> IVTheoryError:
    amount = f" by {gap:.3g}" * bool(np.isfinite(gap))
    return IVTheoryError(
        f"the network that was traced differs from the module{amount} on a random input; does the "
        "module keep state from one call to the next, or compute outside torch?"
    )
