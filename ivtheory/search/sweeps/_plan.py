"""Which networks a sweep draws, cut into chunks that do not depend on who runs them."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ivtheory._support import IVTheoryError, LimitError, require_integer, show
from ivtheory.networks import WEIGHT_LAWS

# Each claim, with the name of the ratio that it keeps at or under 1.
SWEPT = {
    "theorem-4.9": "I / 2 k_inf",
    "path-ceiling": "I / path ceiling",
    "spectral-limit": "I / 2 k_2",
}

MAX_WIDTH, MAX_DEPTH, MAX_FAMILIES = 64, 8, 512

# These decide which nets a seed stands for, so a change needs a new checkpoint version.
_NETS_PER_CHUNK = 4096
_WEIGHTS_PER_CHUNK = 2**20


class Family(NamedTuple):
    """Chains with one input, `depth` hidden layers of `width` units, and one output."""

    law: str
    depth: int
    width: int

    @property
    def widths(self) -> tuple[int, ...]:
        return (1, *[self.width] * self.depth, 1)

    @property
    def chunk_size(self) -> int:
        return max(1, min(_NETS_PER_CHUNK, _WEIGHTS_PER_CHUNK // (self.depth * self.width**2)))

    def __str__(self) -> str:
        return f"{self.law} {'-'.join(map(str, self.widths))}"


class Chunk(NamedTuple):
    seed: int
    family: Family
    number: int
    nets: int


@dataclass(frozen=True)
class Plan:
    """`nets` networks, shared evenly among every law, depth and width. Order does not matter."""

    nets: int
    laws: tuple[str, ...]
    depths: tuple[int, ...]
    widths: tuple[int, ...]
    seed: int

    def __post_init__(self) -> None:
        require_integer(self.nets, "nets", least=1)
        require_integer(self.seed, "seed", least=0)
        for law in self.laws:
            if law not in WEIGHT_LAWS:
                nearest = difflib.get_close_matches(law, WEIGHT_LAWS, n=1)
                raise IVTheoryError(
                    f"the law {show(law)} must be one of {', '.join(WEIGHT_LAWS)}"
                    + (f"; did you mean {nearest[0]}?" if nearest else "")
                )
        vars(self).update(
            laws=tuple(law for law in WEIGHT_LAWS if law in self.laws),
            depths=_checked_sizes(self.depths, "depth", MAX_DEPTH),
            widths=_checked_sizes(self.widths, "width", MAX_WIDTH),
        )
        count = len(self.laws) * len(self.depths) * len(self.widths)
        if not 1 <= count <= MAX_FAMILIES:
            raise LimitError(
                f"the laws, depths and widths make {count:,} families of nets, but a sweep takes "
                f"1 to {MAX_FAMILIES}"
            )

    @cached_property
    def shares(self) -> dict[Family, int]:
        """How many nets each family gets. One that gets none is left out."""
        families = [Family(*parts) for parts in product(self.laws, self.depths, self.widths)]
        each, extra = divmod(self.nets, len(families))
        return {family: each + (i < extra) for i, family in enumerate(families[: self.nets])}

    def chunks(self) -> Iterator[Chunk]:
        """Every chunk, with the families taking turns, so that progress is steady."""
        shares, number = self.shares, 0
        while shares:
            for family, share in shares.items():
                size = family.chunk_size
                yield Chunk(self.seed, family, number, min(size, share - number * size))
            number += 1
            shares = {f: share for f, share in shares.items() if share > number * f.chunk_size}


def _checked_sizes(sizes: tuple[int, ...], name: str, most: int) -> tuple[int, ...]:
    for size in sizes:
        if require_integer(size, name, least=1) > most:
            raise LimitError(f"a {name} of {size:,} is over the limit of {most}")
    return tuple(sorted(set(sizes)))
