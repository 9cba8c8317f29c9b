"""Which cases a sweep draws, cut into chunks that do not depend on who runs them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ivtheory._support import IVTheoryError, LimitError, did_you_mean, require_integer, show
from ivtheory.algebra import RELU
from ivtheory.claims import Conjecture
from ivtheory.formulas import (
    Chains,
    Expression,
    Family,
    Formula,
    Stratum,
    family_for,
    parse_expression,
    parse_formula,
)
from ivtheory.networks import WEIGHT_LAWS
from ivtheory.search.sweeps._swept import Swept, built_in

WIDTHS = (2, 4, 8)
_MAX_STRATA = 512

# These decide which nets a seed stands for, so a change needs a new checkpoint version.
_NETS_PER_CHUNK = 4096
_WEIGHTS_PER_CHUNK = 2**20


def chunk_size(stratum: Stratum) -> int:
    weights = len(stratum.shape) * max(stratum.shape) ** 2
    return max(1, min(_NETS_PER_CHUNK, _WEIGHTS_PER_CHUNK // weights))


class Chunk(NamedTuple):
    plan: "SweepPlan"
    stratum: Stratum
    number: int
    nets: int


@dataclass(frozen=True)
class SweepPlan:
    """`nets` cases, shared evenly among the strata. With no statement, the built-in claims."""

    statement: Formula | Expression | None
    family: Family
    nets: int
    laws: tuple[str, ...]
    seed: int

    @classmethod
    def of(
        cls,
        formula: str | None = None,
        *,
        nets: int,
        laws: Sequence[str] | str | None = None,
        seed: int = 0,
        **options: Any,
    ) -> "SweepPlan":
        """The order of the laws, widths and depths does not matter."""
        statement = None if formula is None else _parsed(formula)
        about = statement or built_in()["theorem-4.9"].formula
        if "net" in about.variables and options.get("shape") is None:
            options.setdefault("widths", WIDTHS)
        family = family_for(about, **options)
        if statement is None:
            _require_plain(family)
        nets, seed = require_integer(nets, "nets", least=1), require_integer(seed, "seed", least=0)
        plan = cls(statement, family, nets, _checked_laws(laws, family), seed)
        if not 1 <= (count := len(family.strata(plan.laws))) <= _MAX_STRATA:
            raise LimitError(
                f"the laws, depths and widths make {count:,} families of nets, but a sweep takes "
                f"1 to {_MAX_STRATA}"
            )
        return plan

    @property
    def formula(self) -> str | None:
        return None if self.statement is None else self.statement.text

    @property
    def noun(self) -> str:
        return "case" if self.family.chains is None else "net"

    def to_json(self) -> dict[str, Any]:
        """Keywords for `of`."""
        chosen = {"nets": self.nets, "laws": list(self.laws), "seed": self.seed}
        return {"formula": self.formula, **chosen, **self.family.options()}

    @cached_property
    def claims(self) -> Mapping[str, Swept]:
        """An expression has none."""
        if not isinstance(self.statement, Formula):
            return built_in() if self.statement is None else {}
        claim = Conjecture(self.statement, self.family)
        return {claim.id: Swept(claim, self.statement)}

    @cached_property
    def shares(self) -> dict[Stratum, int]:
        """How many cases each stratum gets. One that gets none is left out."""
        strata = self.family.strata(self.laws)
        each, extra = divmod(self.nets, len(strata))
        return {stratum: each + (i < extra) for i, stratum in enumerate(strata[: self.nets])}

    def chunks(self) -> Iterator[Chunk]:
        """Every chunk, with the strata taking turns, so that progress is steady."""
        shares, number = self.shares, 0
        while shares:
            for stratum, share in shares.items():
                size = chunk_size(stratum)
                yield Chunk(self, stratum, number, min(size, share - number * size))
            number += 1
            shares = {s: share for s, share in shares.items() if share > number * chunk_size(s)}

    def __reduce__(self) -> tuple[Any, ...]:
        return SweepPlan, (self.statement, self.family, self.nets, self.laws, self.seed)


def _parsed(text: str) -> Formula | Expression:
    is_formula = not isinstance(text, str) or re.search("[<>=≤≥]", re.split(r"\bif\b", text)[0])
    return parse_formula(text) if is_formula else parse_expression(text)


def _require_plain(family: Family) -> None:
    assert isinstance(family, Chains)
    unusual = {
        "activation": family.nonlinearity != RELU,
        "skip": family.skip,
        "interval": family.interval is not None,
    }
    for option in filter(unusual.get, unusual):
        raise IVTheoryError(
            f"the built-in claims are about ReLU chains on all of R, so --{option} needs a formula"
        )


def _checked_laws(laws: Sequence[str] | str | None, family: Family) -> tuple[str, ...]:
    if laws is None:
        return tuple(law for law in family.laws if law != "he")
    chosen = list(laws) if isinstance(laws, list | tuple | set) else [laws]
    for law in chosen:
        if law not in family.laws:
            raise IVTheoryError(
                f"the law {show(law)} must be one of {', '.join(family.laws)}"
                + (f", for {family}" if law in WEIGHT_LAWS else did_you_mean(str(law), family.laws))
            )
    return tuple(law for law in family.laws if law in chosen)
