"""A peer: the method of SyReNN (Sotoudeh and Thakur) for lines, in PyTorch, with no guard.

It pushes a segment's vertices through each layer, and interpolates new ones at every ReLU.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

import ivtheory as iv
from ivtheory.algebra import Floats
from ivtheory.linalg import Convolution, LinearMap, is_identity
from ivtheory.networks import Activation, Affine, last_readers

_VERTICES_AT_ONCE = 384


class Tracer:
    """For graphs of ReLUs, two-dimensional convolutions, skip connections and dense layers."""

    def __init__(self, net: iv.Network) -> None:
        self.nodes, self.last_readers = net.nodes, last_readers(net.nodes)
        self.layers = {
            index: ([*map(_function, node.weights)], torch.tensor(node.bias.floats))
            for index, node in enumerate(net.nodes)
            if isinstance(node, Affine)
        }

    def intrinsic(self, point: Floats, direction: Floats) -> Floats:
        """I of each output on [0, 1]."""
        times = torch.tensor([0, 1], dtype=torch.float64)
        ends = torch.tensor(np.array([point, point + direction]))
        with torch.inference_mode():
            slopes = torch.cat(list(self._slopes(1, times, {0: ends}))).numpy()
        return np.asarray(np.abs(np.diff(slopes, axis=0, prepend=0, append=0)).sum(axis=0))

    def _slopes(self, index: int, times: Any, values: dict[int, Any]) -> Iterator[Any]:
        while index in self.layers:
            functions, bias = self.layers[index]
            first, *others = (
                function(values[parent])
                for function, parent in zip(functions, self.nodes[index].parents, strict=True)
            )
            values = self._read_after(index, values) | {index: sum(others, first + bias)}
            index += 1
        if index == len(self.nodes):
            yield values[index - 1].diff(dim=0) / times.diff()[:, None]
            return
        node = self.nodes[index]
        assert isinstance(node, Activation)
        assert node.is_relu
        inputs = values[node.parent]
        is_on = inputs > 0
        rows, units = (is_on[1:] != is_on[:-1]).nonzero().T
        shares = inputs[rows, units] / (inputs[rows, units] - inputs[rows + 1, units])
        lefts = torch.cat([torch.arange(len(times)), rows])
        rights = torch.cat([torch.arange(len(times)), rows + 1])
        shares = torch.cat([torch.zeros_like(times), shares])
        times, order = torch.lerp(times[lefts], times[rights], shares).sort()
        values = self._read_after(index, values) | {index: inputs}
        count = -(-len(times) // _VERTICES_AT_ONCE)
        for start, end in pairwise((len(times) - 1) * i // count for i in range(count + 1)):
            part = slice(start, end + 1)
            left, right, share = (array[order[part]] for array in (lefts, rights, shares))
            made = {key: x[left].lerp_(x[right], share[:, None]) for key, x in values.items()}
            made[index].relu_()
            yield from self._slopes(index + 1, times[part], made)

    def _read_after(self, index: int, values: dict[int, Any]) -> dict[int, Any]:
        return {key: x for key, x in values.items() if self.last_readers[key] > index}


def _function(weight: LinearMap) -> Callable[[Any], Any]:
    if isinstance(weight, Convolution):
        kernel, axes = torch.tensor(weight.coefficients.floats), weight.axes
        shape = -1, weight.channels[1], *(axis.length for axis in axes)
        strides, padding = [axis.stride for axis in axes], [axis.before for axis in axes]
        return lambda x: torch.conv2d(x.reshape(shape), kernel, None, strides, padding).flatten(1)
    if is_identity(weight):
        return lambda x: x
    return partial(torch.nn.functional.linear, weight=torch.tensor(weight.to_array().floats))
