"""Chains of dense layers, whose parameters are W_1, b_1, W_2, b_2 and so on."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from ivtheory._support import Array
from ivtheory.networks import Affine, Input, Node, float_values, pull_back


class ChainPass:
    """A batch's way through a chain. `between(parent, width)` follows each hidden layer."""

    def __init__(
        self, parameters: Sequence[Array], between: Callable[[int, int], Node], inputs: Array
    ) -> None:
        self._nodes: list[Node] = [Input(inputs.shape[1])]
        for layer, (weight, bias) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
            if layer:
                self._nodes.append(between(2 * layer - 1, weight.shape[1]))
            self._nodes.append(Affine.of_floats(2 * layer, weight, bias))
        self._values = float_values(self._nodes, inputs)
        self.logits = self._values[-1]

    def gradients(self, outer: Array) -> list[Array]:
        """The gradient in each parameter, from that in the logits."""
        pulls = pull_back(self._nodes, self._values, outer, stop=1)
        return [
            gradient
            for node in range(1, len(self._nodes), 2)
            for gradient in (pulls[node].T @ self._values[node - 1], pulls[node].sum(axis=0))
        ]


def chain_sizes(widths: Sequence[int], batch: int) -> dict[str, int]:
    return {
        "weights": sum(width * height for width, height in pairwise(widths)),
        "activations in a batch": batch * sum(widths[1:-1]),
    }


def named_layers(weights: Sequence[Array], biases: Sequence[Array]) -> dict[str, Array]:
    arrays = {f"weight{index}": weight for index, weight in enumerate(weights)}
    return arrays | {f"bias{index}": bias for index, bias in enumerate(biases)}


def layers_of(arrays: Mapping[str, Array]) -> tuple[list[Array], list[Array]]:
    """The inverse of `named_layers`."""
    indices = range(sum(name.startswith("weight") for name in arrays))
    return [arrays[f"weight{i}"] for i in indices], [arrays[f"bias{i}"] for i in indices]
