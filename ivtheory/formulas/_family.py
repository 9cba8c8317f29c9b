"""The networks that a formula speaks of."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

from ivtheory._support import IVTheoryError, LimitError, require_integer, show
from ivtheory.formulas._quantities import ExactNet
from ivtheory.linalg import LinearMap
from ivtheory.networks import (
    Network,
    Nonlinearity,
    chain_layers,
    chain_network,
    describe,
    parse_activation,
    require_network,
)

WIDTHS, DEPTHS = (2, 3, 4), (1, 2, 3)

_MAX_WIDTH, _MAX_DEPTH = 64, 8
_MAX_PAIRED_WIDTH = 12


@dataclass(frozen=True)
class Chains:
    """Chains with one input and one output, whose depth and every hidden width are listed."""

    widths: tuple[int, ...]
    depths: tuple[int, ...]
    activation: str

    @classmethod
    def of(cls, widths: object, depths: object, activation: object) -> "Chains":
        if not isinstance(activation, str):
            raise IVTheoryError(
                f'activation={show(activation)} must be a name, such as "leaky_relu:0.1"'
            )
        sizes = _checked_sizes(widths, "width", _MAX_WIDTH)
        if parse_activation(activation) == "maxmin":
            even = tuple(size for size in sizes if size % 2 == 0)
            if sizes not in (even, WIDTHS):
                raise IVTheoryError(
                    f"MaxMin sorts pairs of units, so each width must be even, not {_listed(sizes)}"
                )
            sizes = even
        return cls(sizes, _checked_sizes(depths, "depth", _MAX_DEPTH), activation.strip())

    @cached_property
    def nonlinearity(self) -> Nonlinearity:
        return parse_activation(self.activation)

    def require_measurable(self, names: Collection[str]) -> None:
        if "paired" not in names:
            return
        if self.nonlinearity == "maxmin":
            raise IVTheoryError("the paired bound is not defined for MaxMin nets")
        if max(self.depths) > 1 and max(self.widths) > _MAX_PAIRED_WIDTH:
            raise LimitError(
                "paired tries every pattern of signs, so past one hidden layer the limit on the "
                f"width is {_MAX_PAIRED_WIDTH}"
            )

    def __contains__(self, net: Network) -> bool:
        return self._weights(net) is not None

    def member(self, net: Network) -> ExactNet:
        """A net from outside is refused, as it would otherwise pass for a counterexample."""
        weights = self._weights(require_network(net))
        if weights is None:
            raise IVTheoryError(
                f"the formula is about {self}, with one input and one output, but the net is "
                f"{describe(net)}"
            )
        return ExactNet(net, weights)

    def _weights(self, net: Network) -> list[LinearMap] | None:
        layers = chain_layers(net) or ()
        weights, biases = [layer.weights[0] for layer in layers], [layer.bias for layer in layers]
        is_member = (
            len(layers) - 1 in self.depths
            and net.input_size == net.output_size == 1
            and all(len(bias) in self.widths for bias in biases[:-1])
            and chain_network(weights, biases, self.nonlinearity) == net
        )
        return weights if is_member else None

    def __str__(self) -> str:
        return (
            f"{self.activation} chains of width {_listed(self.widths)} and depth "
            f"{_listed(self.depths)}"
        )


def _checked_sizes(sizes: object, name: str, most: int) -> tuple[int, ...]:
    listed = [sizes] if isinstance(sizes, Integral) else sizes
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise IVTheoryError(f"{name}s={show(sizes)} must be whole numbers, such as (2, 3)")
    checked = set()
    for size in listed:
        checked.add(require_integer(size, name, least=1))
        if size > most:
            raise LimitError(f"a {name} of {show(size)} is over the limit of {most}")
    if not checked:
        raise IVTheoryError(f"{name}s is empty, but must hold at least one {name}")
    return tuple(sorted(checked))


def _listed(sizes: tuple[int, ...]) -> str:
    *others, last = map(str, sizes)
    return f"{', '.join(others)} or {last}" if others else last
