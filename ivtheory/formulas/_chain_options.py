"""Which chains a formula speaks of: their sizes, their activation, and what their layers meet."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np

from ivtheory._support import (
    IVTheoryError,
    LimitError,
    listed,
    require_choice,
    require_integer,
    show,
)
from ivtheory.algebra import RELU, Floats, Interval, PiecewiseLinear
from ivtheory.formulas._writing import function_text
from ivtheory.networks import (
    Nonlinearity,
    parse_activation,
)

WIDTHS, DEPTHS = (2, 3, 4), (1, 2, 3)

_MAX_WIDTH, _MAX_DEPTH, _MAX_KNOTS = 64, 8, 64


@dataclass(frozen=True)
class ChainOptions:
    """The keywords of `conjecture`, checked. A `shape` sets the widths and the depth too."""

    widths: tuple[int, ...]
    depths: tuple[int, ...]
    activation: str
    shape: tuple[int, ...] | None = None
    biases: str = "any"
    layers: str = "any"
    skip: bool = False
    interval: Interval | None = None

    @classmethod
    def of(
        cls,
        widths: object = WIDTHS,
        depths: object = DEPTHS,
        activation: object = "relu",
        *,
        shape: object = None,
        biases: str = "any",
        layers: str = "any",
        skip: bool = False,
        interval: Interval | None = None,
    ) -> Self:
        require_choice(biases, "biases", ("any", "zero"))
        require_choice(layers, "layers", ("any", "orthogonal"))
        if not isinstance(skip, bool):
            raise IVTheoryError(f"skip={show(skip)} must be True or False")
        sizes = tuple(sorted(set(_checked_sizes(widths, "widths", "width", _MAX_WIDTH))))
        counts = tuple(sorted(set(_checked_sizes(depths, "depths", "depth", _MAX_DEPTH))))
        hidden = None
        if shape is not None:
            hidden = _checked_sizes(shape, "shape", "width", _MAX_WIDTH)
            own = tuple(sorted(set(hidden))), _checked_sizes(len(hidden), "", "depth", _MAX_DEPTH)
            if sizes not in (WIDTHS, own[0]) or counts not in (DEPTHS, own[1]):
                raise IVTheoryError("shape gives the widths and the depth, so leave those out")
            if skip and len(own[0]) > 1:
                raise IVTheoryError(f"skip needs hidden layers of one width, not {hidden}")
            sizes, counts = own
        if parse_activation(activation) == "maxmin":
            even = tuple(size for size in sizes if size % 2 == 0)
            if sizes != even and (hidden or sizes != WIDTHS):
                raise IVTheoryError(
                    "MaxMin sorts pairs of units, so each width must be even, not "
                    f"{listed(sizes, 'or')}"
                )
            sizes = even
        return cls(sizes, counts, _as_text(activation), hidden, biases, layers, skip, interval)

    @cached_property
    def nonlinearity(self) -> Nonlinearity:
        return parse_activation(self.activation)

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The hidden widths to search, the fewest units first."""
        even = [(width,) * depth for depth in self.depths for width in self.widths]
        return [self.shape] if self.shape else sorted(even, key=sum)

    def conformed(self, layer: Floats) -> Floats:
        """One layer of a population, changed in place so that it meets the options."""
        if self.biases == "zero":
            layer[..., -1] = 0
        if self.layers == "orthogonal":
            weights = layer[..., :-1]
            tall = weights if weights.shape[1] >= weights.shape[2] else weights.swapaxes(1, 2)
            q, r = np.linalg.qr(tall)
            tall[:] = q * np.copysign(1.0, np.einsum("nii->ni", r))[:, None]
        return layer

    @property
    def description(self) -> str:
        sizes = f"width {listed(self.widths, 'or')} and depth {listed(self.depths, 'or')}"
        if self.shape:
            sizes = f"shape {'-'.join(map(str, (1, *self.shape, 1)))}"
        extras = {
            "zero biases": self.biases == "zero",
            "orthogonal layers": self.layers == "orthogonal",
            "skip connections": self.skip,
        }
        chosen = " and ".join(name for name, is_chosen in extras.items() if is_chosen)
        return f"{self.activation} chains of {sizes}{chosen and ', with '}{chosen}"


def _as_text(activation: object) -> str:
    """Saved files and messages hold an activation as text."""
    function = parse_activation(activation)
    if isinstance(function, PiecewiseLinear) and len(function.knots) > _MAX_KNOTS:
        raise LimitError(
            f"the activation has {len(function.knots):,} knots, over the limit of {_MAX_KNOTS}"
        )
    if not isinstance(activation, PiecewiseLinear):
        return str(activation).strip()
    text = "relu" if activation == RELU else function_text(activation)
    parse_activation(text)
    return text


def _checked_sizes(sizes: object, option: str, name: str, most: int) -> tuple[int, ...]:
    listed = [sizes] if isinstance(sizes, Integral) else sizes
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise IVTheoryError(f"{option}={show(sizes)} must be whole numbers, such as (2, 3)")
    checked = []
    for size in listed:
        checked.append(require_integer(size, name, least=1))
        if size > most:
            raise LimitError(f"a {name} of {show(size)} is over the limit of {most}")
    if not checked:
        raise IVTheoryError(f"{option} is empty, but must hold at least one {name}")
    return tuple(checked)
