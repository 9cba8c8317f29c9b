"""A value that an expression is proved to reach."""

import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from ivtheory._support import IVTheoryError, LimitError, Tabular
from ivtheory.algebra import (
    Extended,
    Interval,
    PiecewiseLinear,
    brief,
    float_above,
    float_below,
    lower_column,
)
from ivtheory.claims import Case
from ivtheory.formulas import Expression, Family, functions_to_show
from ivtheory.linalg import Undefined
from ivtheory.networks import Network
from ivtheory.proving import Proof


@dataclass(frozen=True, repr=False)
class Best(Tabular):
    """The expression is proved to be at least `value` on `case`.

    So `value` is a lower bound on its supremum. `upper` is an upper bound by the `proof`, or is
    infinite. `width` is the widest hidden layer of the case's net, and like `depth` is None if it
    has no net. `examples` counts the cases that were annealed.
    """

    expression: str
    width: int | None
    depth: int | None
    value: Fraction
    case: Case
    examples: int = 0
    interrupted: bool = False
    upper: Extended = math.inf
    proof: Proof | None = None
    functions: Mapping[str, PiecewiseLinear] = field(default_factory=dict)
    interval: Interval | None = None
    file: Path | None = None

    @property
    def net(self) -> Network:
        if "net" not in self.case:
            raise IVTheoryError(f"{self.expression} is about no net; read .case instead")
        net: Network = self.case["net"]
        return net

    def __repr__(self) -> str:
        size = f" at width {self.width} and depth {self.depth}" if self.width else ""
        above = "" if self.proof is None else f", which is at most {brief(self.upper)}"
        return (
            f"<Best of {self.examples:,} {'nets' if self.width else 'cases'}: {self.expression} "
            f"reaches {brief(self.value)}{size}, a lower bound on its supremum{above}>"
        )

    def __float__(self) -> float:
        return float_below(self.value)

    def _columns(self) -> dict[str, object]:
        return {
            "expression": [self.expression],
            "width": [self.width],
            "depth": [self.depth],
            "value": lower_column([self.value]),
            "upper": [float_above(self.upper)],
            "examples": [self.examples],
            "interrupted": [self.interrupted],
        }


def reached(expression: Expression, family: Family, case: Case) -> Best | None:
    """What the expression is proved to reach on one case, if it has a value there."""
    member = family.member(case)
    with suppress(Undefined, LimitError):
        if member.meets(expression.hypotheses):
            found = member.value(expression.term)
            value = found.low
            # The end of an enclosure has hundreds of digits, of which only the first mean anything.
            if value < found.high and abs(value) < sys.float_info.max:
                value = Fraction(float_below(value))
            widths = member.chain.widths if family.chains else ()
            shown = {name: member.function(f) for name, f in functions_to_show(expression).items()}
            size = max(widths, default=None), len(widths) or None
            return Best(
                expression.text, *size, value, case, functions=shown, interval=family.interval
            )
    return None
