"""The largest value that annealing finds for an expression, with a net that reaches it."""

import sys
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from ivtheory._support import IVTheoryError, Progress, Tabular, require_integer
from ivtheory.algebra import Number, brief, float_below, lower_column, to_fraction
from ivtheory.formulas import Expression, Family, family_for, parse_expression
from ivtheory.linalg import Undefined
from ivtheory.networks import Network
from ivtheory.search._budget import Budget
from ivtheory.search.annealing._run import Objective
from ivtheory.search.annealing._schedule import anneal

_SECONDS = 60


@dataclass(frozen=True, repr=False)
class Best(Tabular):
    """The expression is proved to be at least `value` on `net`.

    So `value` is a lower bound on its supremum. `examples` counts the nets that were tried.
    """

    expression: str
    width: int
    depth: int
    value: Fraction
    net: Network
    examples: int = 0
    interrupted: bool = False

    def __repr__(self) -> str:
        return (
            f"<Best of {self.examples:,} nets: {self.expression} reaches {brief(self.value)} "
            f"at width {self.width} and depth {self.depth}, a lower bound on its supremum>"
        )

    def __float__(self) -> float:
        return float_below(self.value)

    def _columns(self) -> dict[str, object]:
        return {
            "expression": [self.expression],
            "width": [self.width],
            "depth": [self.depth],
            "value": lower_column([self.value]),
            "examples": [self.examples],
            "interrupted": [self.interrupted],
        }


def maximize(
    expression: str,
    *,
    width: int = 4,
    depth: int = 2,
    activation: str = "relu",
    seconds: float | None = None,
    examples: int | None = None,
    target: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Best:
    """Search chains with `depth` hidden layers of `width` units for the expression's largest value.

    The search ends after `seconds`, after `examples` nets, or on reaching `target`. With neither
    budget it takes 60 seconds. An interrupt ends it too, and returns the best so far. `progress` is
    as for `check`.
    """
    parsed = parse_expression(expression)
    family = family_for(parsed, widths=[width], depths=[depth], activation=activation)
    if examples is None and seconds is None:
        seconds = _SECONDS
    budget = Budget(examples, seconds, progress)
    goal = None if target is None else to_fraction(target, "target")
    found = anneal(
        Objective(family, parsed.floats),
        family.starts(),
        nets=budget.examples,
        seconds=budget.seconds,
        seed=require_integer(seed, "seed", least=0),
        workers=None,
    )
    best: Best | None = None
    try:
        with closing(found):
            for tried, cases in found:
                for case in cases:
                    with suppress(Undefined):
                        new = reached(parsed, family, case["net"])
                        best = new if best is None or new.value > best.value else best
                budget.spend(tried)
                if best and goal is not None and best.value >= goal:
                    break
    except KeyboardInterrupt:
        if best is None:
            raise
        best = replace(best, interrupted=True)
    if best is None:
        raise IVTheoryError(
            f"{parsed.text} has no value on any net that was tried: it divides by zero, takes the "
            "root of a negative number, or overflows"
        )
    return replace(best, examples=budget.count)


def reached(expression: Expression, family: Family, net: Network) -> Best:
    """What the expression is proved to reach on one net."""
    member = family.member({"net": net})
    found = member.value(expression.term)
    low, high = found.low, found.high
    # The end of an enclosure has hundreds of digits, of which only the first mean anything.
    value = Fraction(float_below(low)) if low < high and abs(low) < sys.float_info.max else low
    return Best(expression.text, max(member.chain.widths), len(member.chain.widths), value, net)
