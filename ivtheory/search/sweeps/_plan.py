"""Which networks a sweep draws, cut into chunks that do not depend on who runs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ivtheory._support import IVTheoryError, LimitError, did_you_mean, require_integer, show
from ivtheory.algebra import RELU
from ivtheory.claims import Conjecture, conjecture
from ivtheory.formulas import Chains
from ivtheory.networks import WEIGHT_LAWS
from ivtheory.search.sweeps._swept import Swept, swept_claims

MAX_FAMILIES = 512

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
    conjecture: Conjecture | None


@dataclass(frozen=True)
class SweepPlan:
    """`nets` networks, shared evenly among every law, depth and width. Order does not matter.

    With no `formula`, the built-in claims are tested.
    """

    nets: int
    laws: tuple[str, ...]
    depths: tuple[int, ...]
    widths: tuple[int, ...]
    seed: int
    formula: str | None = None
    activation: str = "relu"

    def __post_init__(self) -> None:
        require_integer(self.nets, "nets", least=1)
        require_integer(self.seed, "seed", least=0)
        for law in self.laws:
            if law not in WEIGHT_LAWS:
                raise IVTheoryError(
                    f"the law {show(law)} must be one of {', '.join(WEIGHT_LAWS)}"
                    + did_you_mean(law, WEIGHT_LAWS)
                )
        chains = Chains.of(self.widths, self.depths, self.activation)
        if self.formula is None and chains.nonlinearity != RELU:
            raise IVTheoryError(
                "the built-in claims are about ReLU, so --activation needs a formula"
            )
        vars(self).update(
            laws=tuple(law for law in WEIGHT_LAWS if law in self.laws),
            depths=chains.depths,
            widths=chains.widths,
            formula=None if self.conjecture is None else self.conjecture.statement,
        )
        count = len(self.laws) * len(self.depths) * len(self.widths)
        if not 1 <= count <= MAX_FAMILIES:
            raise LimitError(
                f"the laws, depths and widths make {count:,} families of nets, but a sweep takes "
                f"1 to {MAX_FAMILIES}"
            )

    @cached_property
    def conjecture(self) -> Conjecture | None:
        if self.formula is None:
            return None
        return conjecture(
            self.formula, widths=self.widths, depths=self.depths, activation=self.activation
        )

    @cached_property
    def claims(self) -> Mapping[str, Swept]:
        return swept_claims(self.conjecture)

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
                nets = min(family.chunk_size, share - number * family.chunk_size)
                yield Chunk(self.seed, family, number, nets, self.conjecture)
            number += 1
            shares = {f: share for f, share in shares.items() if share > number * f.chunk_size}
