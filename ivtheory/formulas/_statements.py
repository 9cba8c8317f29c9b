"""What a line of text states: an expression, or a formula, with its hypotheses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._terms import (
    Condition,
    Fold,
    Measure,
    Node,
    Norm,
    Parameter,
    Quantity,
    Term,
    Variable,
    nodes,
)

_MOST_CLOSENESS = 1e12


class Statement:
    text: str
    hypotheses: tuple[Condition, ...]

    @property
    def terms(self) -> tuple[Term, ...]:
        raise NotImplementedError

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(node for part in (*self.terms, *self.hypotheses) for node in nodes(part))

    @cached_property
    def names(self) -> frozenset[str]:
        """The measures and quantities that it uses."""
        return frozenset(x.name for x in self.nodes if isinstance(x, Measure | Quantity))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The keys of its cases. One that has no free variable is about the net."""
        names = {x.name for x in self.nodes if isinstance(x, Variable | Parameter)}
        if not names or any(isinstance(x, Quantity | Norm | Fold) for x in self.nodes):
            names.add("net")
        return tuple(sorted(names))


@dataclass(frozen=True)
class Expression(Statement):
    text: str
    term: Term
    hypotheses: tuple[Condition, ...] = ()

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.term,)

    def floats(self, batch: Batch) -> Floats:
        """The value on each case: NaN if undefined, in doubt, or outside the hypotheses."""
        with np.errstate(all="ignore"):
            value = batch.value(self.term)
            return np.where(batch.shortfall(self.hypotheses) == 0, value, np.nan)


@dataclass(frozen=True)
class Formula(Statement):
    text: str
    left: Expression
    relation: str
    right: Expression
    hypotheses: tuple[Condition, ...] = ()

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.left.term, self.right.term

    @property
    def is_strict(self) -> bool:
        return self.relation in ("<", ">")

    @property
    def sides(self) -> tuple[Expression, Expression]:
        """The side that is said to be smaller, then the other."""
        return (self.right, self.left) if ">" in self.relation else (self.left, self.right)

    def closeness(self, batch: Batch) -> Floats:
        """How near each case is to breaking the formula: 1 at a tie, and more past it.

        It estimates `Comparison.ratio`, and is NaN where only exact arithmetic can tell. Outside
        the hypotheses it is negative, and rises as a case gets nearer to meeting them.
        """
        with np.errstate(all="ignore"):
            smaller, larger = batch.balanced(*(side.term for side in self.sides))
            if self.relation == "==":
                smaller, larger = np.maximum(smaller, larger), np.minimum(smaller, larger)
            ratio = np.minimum(smaller / np.abs(larger), _MOST_CLOSENESS)
            ratio = np.where((smaller == 0) & (larger == 0), float(self.is_strict), ratio)
            ratio = np.where(np.isfinite(smaller + larger), ratio, np.nan)
            if not self.hypotheses:
                return ratio
            shortfall = batch.shortfall(self.hypotheses)
            return np.where(shortfall == 0, ratio, -shortfall)
