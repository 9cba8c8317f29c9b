"""Many chains of one shape."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError
from ivtheory.algebra import RELU, PiecewiseLinear
from ivtheory.linalg import RationalArray
from ivtheory.networks._chains import Nonlinearity, chain_network, parse_activation
from ivtheory.networks._network import Network, paired_layers


@dataclass(frozen=True, repr=False)
class NetworkStack:
    """n chains with the same widths. In `batch_variability`, line i goes through net i."""

    _weights: tuple[RationalArray, ...]
    _biases: tuple[RationalArray, ...]
    activation: Nonlinearity = RELU

    @classmethod
    def from_weights(
        cls,
        weights: Iterable[Any],
        biases: Iterable[Any] | None = None,
        *,
        activation: PiecewiseLinear | str = RELU,
    ) -> "NetworkStack":
        """Each weight is (n, out, in), and each bias is (n, out) or None for zero.

        The activation is a function, a name as for `load_network`, or "maxmin".
        """
        nonlinearity = parse_activation(activation)
        matrices: list[RationalArray] = []
        offsets: list[RationalArray] = []
        for index, (weight, bias) in enumerate(paired_layers(weights, biases)):
            matrix = RationalArray.of(weight, f"weights[{index}]")
            if len(matrix.shape) != 3 or 0 in matrix.shape[1:]:
                raise IVTheoryError(
                    f"weights[{index}] has shape {matrix.shape}, but must be (n, out, in)"
                )
            if matrices and matrix.shape[::2] != matrices[-1].shape[:2]:
                count, width = matrices[-1].shape[:2]
                raise IVTheoryError(
                    f"weights[{index}] has shape {matrix.shape}, but after the layer before it "
                    f"must be ({count}, out, {width})"
                )
            if matrices and nonlinearity == "maxmin" and matrix.shape[2] % 2:
                raise IVTheoryError(
                    f"MaxMin sorts pairs of units, but a hidden layer has {matrix.shape[2]}"
                )
            needed = matrix.shape[:2]
            offset = RationalArray.of(
                np.zeros(needed) if bias is None else bias, f"biases[{index}]"
            )
            if offset.shape != needed:
                raise IVTheoryError(
                    f"biases[{index}] has shape {offset.shape}, but must be {needed}"
                )
            matrices.append(matrix)
            offsets.append(offset)
        return cls(tuple(matrices), tuple(offsets), nonlinearity)

    @property
    def input_size(self) -> int:
        return self._weights[0].shape[2]

    @property
    def output_size(self) -> int:
        return self._weights[-1].shape[1]

    def __len__(self) -> int:
        return len(self._weights[0])

    def __getitem__(self, index: int) -> Network:
        weights, biases = ([a[index] for a in arrays] for arrays in (self._weights, self._biases))
        return chain_network(weights, biases, self.activation)

    def __repr__(self) -> str:
        widths = "-".join(map(str, [self.input_size, *(bias.shape[1] for bias in self._biases)]))
        name = {RELU: "ReLU", "maxmin": "MaxMin"}.get(self.activation, self.activation)
        return f"<NetworkStack: {len(self):,} nets, {widths}, {name}>"
