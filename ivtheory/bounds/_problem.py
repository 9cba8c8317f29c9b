"""The question that every method answers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.bounds._box import Box, require_box, require_overlap
from ivtheory.bounds._ranges import localized
from ivtheory.bounds._unfolding import Stage, as_chain, live_nodes, unfolded
from ivtheory.bounds._varying import without_constants
from ivtheory.linalg import LinearMap, Objects
from ivtheory.networks import Network, require_network

ALL: Final = "all"
Output: TypeAlias = int | tuple[int, int] | Literal["all"]

MAX_WIDTH = 4096
_OUTPUTS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Problem:
    """How fast can each of these outputs change, in the p-norm, within the box or anywhere?

    An output is i, or (i, j) for f_i - f_j, or "all" for the whole vector in the same norm.
    """

    net: Network
    p: float
    outputs: tuple[Output, ...] = ()
    box: Box | None = None
    _forms: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, net: Network, p: object, outputs: Iterable[object], box: object) -> "Problem":
        """From a user's arguments."""
        count = require_network(net).output_size
        chosen = tuple(_require_output(output, count) for output in outputs)
        within = None if box is None else require_box(box, net.input_size)
        if within is not None:
            require_overlap(within, net.limits)
        return cls(net, require_norm(p), chosen, within)

    def about(self, outputs: Iterable[Output]) -> "Problem":
        """The same question of other outputs. The two share their forms of the network."""
        return replace(self, outputs=tuple(outputs))

    def batches(self) -> Iterator[tuple[Output, ...]]:
        starts = range(0, len(self.outputs), _OUTPUTS_AT_ONCE)
        return (self.outputs[start : start + _OUTPUTS_AT_ONCE] for start in starts)

    def singles(self) -> Iterator["Problem"]:
        return (self.about([output]) for output in self.outputs)

    @property
    def local(self) -> Network:
        """The network, without the slopes that it cannot take in the box."""
        if "local" not in self._forms:
            self._forms["local"] = self._in_box(self.net)
        local: Network = self._forms["local"]
        return local

    @property
    def varying(self) -> Network:
        """`local` without the weights of what is constant in the box. It is another function."""
        if self.box is None:
            return self.net
        if "varying" not in self._forms:
            self._forms["varying"] = without_constants(self.local, self.box.low < self.box.high)
        varying: Network = self._forms["varying"]
        return varying

    @property
    def chain(self) -> tuple[list[Stage], LinearMap]:
        """`local` as a chain of layers and a last map. A large network is refused."""
        if "chain" not in self._forms:
            require_narrow(max(self.net.sizes[1:-1], default=0))
            plain, _ = unfolded(self.net)
            widths = [sum(plain.sizes[node] for node in live) for live in live_nodes(plain)]
            require_narrow(max(widths[:-1], default=0))
            self._forms["chain"] = as_chain(
                self.local if plain is self.net else self._in_box(plain)
            )
        chain: tuple[list[Stage], LinearMap] = self._forms["chain"]
        return chain

    @property
    def frame(self) -> tuple[Objects, Objects]:
        """The box's centre and half widths. Without a box, zeros and ones."""
        if self.box is None:
            origin = np.full(self.net.input_size, Fraction())
            return origin, origin + 1
        return (self.box.low + self.box.high) / 2, (self.box.high - self.box.low) / 2

    def _in_box(self, net: Network) -> Network:
        return net if self.box is None else localized(net, self.box)


def require_narrow(width: int) -> None:
    if width > MAX_WIDTH:
        raise LimitError(
            f"a layer has {width:,} units, counting those that skip it, but sdp and exact take at "
            f"most {MAX_WIDTH:,}"
        )


def require_norm(p: object) -> float:
    for known in (math.inf, 1, 2):
        if isinstance(p, Real) and not isinstance(p, bool) and p == known:
            return known
    raise IVTheoryError(f"p={show(p)} must be 1, 2 or math.inf")


def _require_output(output: object, count: int) -> Output:
    if isinstance(output, str) and output == ALL:
        return ALL if count > 1 else 0
    if output is None:
        if count == 1:
            return 0
        raise IVTheoryError(
            f"the network has {count:,} outputs, so choose one: output=i, or output=(i, j) for "
            "f_i - f_j, or output='all'"
        )
    is_pair = isinstance(output, tuple | list) and len(output) == 2
    indices = []
    for index in output if isinstance(output, tuple | list) and is_pair else [output]:
        if isinstance(index, bool) or not isinstance(index, Integral):
            raise IVTheoryError(
                f"output={show(output)} must be an index i, a pair (i, j) for f_i - f_j, or 'all'"
            )
        if not 0 <= int(index) < count:
            raise IVTheoryError(
                f"output={show(output)}, but the network's outputs are 0 to {count - 1}"
            )
        indices.append(int(index))
    return (indices[0], indices[1]) if is_pair else indices[0]
