"""A claim as data."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

from ivtheory._support import IVTheoryError, require_integer, show
from ivtheory.claims._comparison import Comparison
from ivtheory.formulas import Case

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


# An id also names the claim's files.
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True, repr=False)
class Claim:
    """A statement, with a way to draw its cases and to check one exactly.

    `strategy` is a dict of Hypothesis strategies, or a strategy that draws dicts; either way a case
    is a dict, and `check` takes it as keyword arguments. Any other value that a strategy draws is
    the check's one argument. `check` returns a `Comparison`, or several, all of which must hold.

    `examples` is the number of cases that a search tries unless it is told otherwise.
    """

    id: str
    statement: str
    _: KW_ONLY
    strategy: "SearchStrategy[Any] | Mapping[str, SearchStrategy[Any]]"
    check: Callable[..., Comparison | Iterable[Comparison]]
    source: str = "conjecture"
    expected: Literal["true", "false"] = "true"
    depends_on: tuple[str, ...] = ()
    examples: int = 1000

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not _ID.fullmatch(self.id):
            raise IVTheoryError(
                f"id={show(self.id)} must be up to 64 letters, digits, dots, hyphens and "
                "underscores, and start with a letter or digit"
            )
        for name in ("statement", "source"):
            if not isinstance(getattr(self, name), str):
                raise IVTheoryError(f"{name}={show(getattr(self, name))} must be a string")
        if self.expected not in ("true", "false"):
            raise IVTheoryError(f'expected={show(self.expected)} must be "true" or "false"')
        if not callable(self.check):
            raise IVTheoryError(f"check={show(self.check)} must be a function")
        if not isinstance(self.depends_on, tuple | list):
            raise IVTheoryError(f"depends_on={show(self.depends_on)} must be a tuple of ids")
        object.__setattr__(self, "depends_on", tuple(self.depends_on))
        require_integer(self.examples, "examples", least=1)
        strategy = self.strategy
        for part in strategy.values() if isinstance(strategy, Mapping) else [strategy]:
            require_strategy(part, "strategy")

    def __repr__(self) -> str:
        return f"<Claim {self.id}: {self.statement}>"


def require_strategy(value: object, name: str) -> None:
    from hypothesis.strategies import SearchStrategy

    if not isinstance(value, SearchStrategy):
        hint = "; call it, as in functions()" if callable(value) else ""
        raise IVTheoryError(f"{name} has {show(value)} where a Hypothesis strategy belongs{hint}")


def compare(claim: Claim, case: Case) -> list[Comparison]:
    """Everything that the claim asserts of the case."""
    returned = claim.check(**case)
    found = list(returned) if isinstance(returned, Iterable) else [returned]
    if not all(isinstance(comparison, Comparison) for comparison in found):
        raise IVTheoryError(
            f'the check returned {show(returned)}, but must return Comparison(left, "<=", right), '
            "or a list of comparisons"
        )
    return found
