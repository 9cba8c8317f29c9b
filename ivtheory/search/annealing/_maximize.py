"""The largest value that annealing finds for an expression, with a net that reaches it."""

import sys
import time
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction

from ivtheory._support import IVTheoryError, Progress, require_integer
from ivtheory.algebra import Number, brief, float_below, to_fraction
from ivtheory.claims.formulas import Chains, Expression, Undefined, exact_value, parse_expression
from ivtheory.networks import Network
from ivtheory.search._budget import require_seconds
from ivtheory.search.annealing._proposals import random_starts
from ivtheory.search.annealing._run import Objective
from ivtheory.search.annealing._schedule import anneal

_SECONDS = 60


@dataclass(frozen=True, repr=False)
class Best:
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

    The search takes `seconds`, by default 60, or else tries `examples` nets, which is reproducible
    by seed. It ends early on reaching `target`. An interrupt ends it too, and returns the best so
    far. `progress` is called with the seconds or nets used, and the budget.
    """
    parsed = parse_expression(expression)
    family = Chains.of([width], [depth], activation)
    family.require_measurable(parsed.names)
    if examples is None:
        seconds = require_seconds(_SECONDS if seconds is None else seconds)
    elif seconds is None:
        examples = require_integer(examples, "examples", least=1)
    else:
        raise IVTheoryError("seconds and examples are two budgets; give only one")
    goal = None if target is None else to_fraction(target, "target")
    found = anneal(
        Objective(parsed.names, parsed.floats, family.nonlinearity),
        random_starts(family),
        nets=examples,
        seconds=seconds,
        seed=require_integer(seed, "seed", least=0),
        workers=None,
    )
    best: Best | None = None
    count, began = 0, time.monotonic()
    try:
        with closing(found):
            for tried, nets in found:
                count += tried
                for net in nets:
                    best = _better(best, parsed, family, net)
                if progress is not None:
                    total = examples or max(round(seconds or 0), 1)
                    progress(
                        count if examples else min(int(time.monotonic() - began), total), total
                    )
                if best and goal is not None and best.value >= goal:
                    break
    except KeyboardInterrupt:
        if best is None:
            raise
        best = replace(best, interrupted=True)
    if best is None:
        raise IVTheoryError(f"{parsed.text} is undefined on the best nets that floats found")
    return replace(best, examples=count)


def _better(best: Best | None, expression: Expression, family: Chains, net: Network) -> Best | None:
    try:
        low, high = exact_value(expression.term, family.member(net).quantities(expression.names))
    except Undefined:
        return best
    # The end of an enclosure has hundreds of digits, of which only the first mean anything.
    value = Fraction(float_below(low)) if low < high and abs(low) < sys.float_info.max else low
    if best and best.value >= value:
        return best
    return Best(expression.text, family.widths[0], family.depths[0], value, net)
