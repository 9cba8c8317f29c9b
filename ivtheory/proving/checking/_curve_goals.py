"""A formula as goals about curves, which together imply it.

A goal knows only measures of curves, so everything else becomes a coordinate of the curve:

- a positive number x times f is a function x*f of its own, as x I(f) = I(x*f);
- x inside a function is a coordinate that stands still, and x outside one is the slope of x*t;
- lip(e), where it helps the claim, is the slope of a line that is at least as steep as e;
- a number from 0 to 1 may be read as x, where x + y = 1, and then f is x*f + y*f.

The goal holds for every such curve, so it holds for those that the formula speaks of.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from math import isinf, prod
from typing import NamedTuple

from ivtheory import formulas
from ivtheory._support import LimitError
from ivtheory.algebra import Interval
from ivtheory.formulas import Compared, Condition, Formula, Function, nodes, written
from ivtheory.linalg import Enclosure
from ivtheory.proving.checking._branches import (
    Branch,
    Inequality,
    OutsideError,
    Reading,
    in_each_branch,
)
from ivtheory.proving.checking._goal import ONE, Expression, Goal, Maximum, Premise, Term, collected
from ivtheory.proving.checking._polynomial import Monomial, Polynomial

_MAX_LEAVES = 300


class Part(NamedTuple):
    """A goal, and what its branch assumes, in words."""

    assumptions: tuple[str, ...]
    goal: Goal


def parts_of(
    formula: Formula, interval: Interval | None, uses_ranges: bool = False
) -> Iterator[Part]:
    def read(branch: Branch) -> list[Part]:
        parts = []
        # The hypotheses name every number that has a range, so read them before any function.
        branch.premises()
        claims = branch.inequalities(
            Compared(formula.left.term, formula.relation, formula.right.term)
        )
        for side, (polynomial, is_strict) in enumerate(claims):
            reader = CurveReader(branch)
            goal = reader.goal(reader.terms(polynomial), formula.hypotheses, interval, is_strict)
            parts.append(Part(branch.heading(formula.relation, side), goal))
        return parts

    reading = Reading(formula.hypotheses, keeps_tails_signed=True, uses_ranges=uses_ranges)
    for parts in in_each_branch(read, reading):
        yield from parts


class CurveReader:
    def __init__(self, branch: Branch) -> None:
        self._branch = branch
        self._numbers: dict[Monomial, Expression] = {}
        self._lines: dict[Monomial, Expression] = {}
        self._nonnegative: list[Expression] = []
        self._increasing: list[Expression] = []
        self._convex: list[Expression] = []

    def terms(self, polynomial: Polynomial) -> tuple[Term, ...]:
        """Terms whose sum is at most the polynomial."""
        padded = Polynomial()
        for monomial, weight in polynomial.terms:
            measures = [x for name in monomial if (x := self._branch.measures.get(name))]
            inside = {node for measure in measures for node in nodes(measure)}
            padded += self._padded(monomial, inside) * weight
        return collected(self._term(*term) for term in padded.terms)

    def _padded(self, monomial: Monomial, inside: Container[object] = ()) -> Polynomial:
        """The same number, in the shares of each free number that it and `inside` both lack."""
        padded = Polynomial.product(*monomial)
        for number, shares in self._branch.shares.items():
            if number not in inside and set(shares).isdisjoint(monomial):
                padded *= Polynomial.of(((name,), 1) for name in shares)
        return padded

    def goal(
        self,
        terms: tuple[Term, ...],
        hypotheses: Iterable[Condition],
        interval: Interval | None,
        is_strict: bool = False,
    ) -> Goal:
        for hypothesis in hypotheses:
            self._assume(hypothesis)
        known = list(self._branch.premises().items())
        if is_strict and () in self._lines:
            known.append(("0 < 1", Inequality(Polynomial.number(1), True)))
        # Those with measures come first, as they settle which of the others are of any use.
        known.sort(key=lambda x: not x[1].polynomial.names & self._branch.measures.keys())
        premises = tuple(premise for x in known for premise in self._premise(*x, is_strict))
        numbers, lines = self._numbers.values(), self._lines.values()
        return Goal(
            terms,
            is_strict,
            premises,
            nonnegative=(*self._nonnegative, *numbers),
            increasing=(*self._increasing, *lines, *numbers, *(x * -1 for x in numbers)),
            convex=(*self._convex, *lines, *(line * -1 for line in lines)),
            has_tails=(isinf(interval[0]), isinf(interval[1])) if interval else (True, True),
        )

    def _assume(self, hypothesis: Condition) -> None:
        match hypothesis:
            case formulas.Pointwise(left, relation, right):
                gap = self._function(right, ()) - self._function(left, ())
                self._nonnegative += [gap] * (">" not in relation) + [gap * -1] * (
                    "<" not in relation
                )
            case formulas.Shaped(shape, function):
                sign = 1 if shape in ("convex", "increasing") else -1
                known = self._convex if shape in ("convex", "concave") else self._increasing
                known.append(self._function(function, ()) * sign)

    def _premise(
        self, text: str, inequality: Inequality, is_goal_strict: bool
    ) -> Iterator[Premise]:
        """Where it is about numbers and lips alone, it also limits the curve itself."""
        polynomial, measures = inequality.polynomial, self._branch.measures
        monomials = {monomial for monomial, _ in polynomial.terms}
        named = [measures[name] for name in polynomial.names if name in measures]
        if monomials - {()} <= self._numbers.keys():
            self._nonnegative.append(_sum(self._number(m) * x for m, x in polynomial.terms))
        is_margin = inequality.is_strict and is_goal_strict
        if self._branch.is_nonnegative(polynomial) and not is_margin:
            return
        if not named and not (monomials - {()} or monomials) & self._lines.keys():
            return
        if all(measure.name == "lip" for measure in named):
            self._increasing.append(_sum(self._slope(m) * x for m, x in polynomial.terms))
        negated = self.terms(-polynomial)
        yield Premise(
            tuple(t._replace(weight=-t.weight) for t in negated),
            inequality.is_strict,
            text.removesuffix(", reversed"),
        )

    def _term(self, monomial: Monomial, weight: Fraction) -> Term:
        branch = self._branch
        if branch.signed.isdisjoint(monomial):
            roots = [branch.constants[name] for name in monomial if name in branch.constants]
            weight = _simple_below(prod(roots, start=Enclosure.of(weight)))
            monomial = tuple(name for name in monomial if name not in branch.constants)
        measure, scale = self._split(monomial)
        if measure is None or (measure.name == "lip" and weight > 0):
            return Term(weight, "right", self._slope(monomial))
        return Term(weight, measure.name, self._function(measure.function, scale))

    def _split(self, monomial: Monomial) -> tuple[formulas.Measure | None, Monomial]:
        """One of its measures, if it has any, and the positive number that multiplies that."""
        measures = self._branch.measures
        names = [name for name in monomial if name in measures and measures[name].name != "pieces"]
        if not names:
            return None, monomial
        if len(names) > 1:
            raise OutsideError("it multiplies two measures")
        return measures[names[0]], tuple(name for name in monomial if name != names[0])

    def _slope(self, monomial: Monomial) -> Expression:
        """The line whose slope is the monomial."""
        line = self._line(monomial)
        measure, scale = self._split(monomial)
        if measure is not None:
            function = self._function(measure.function, scale)
            self._increasing += [line - function, line + function]
        return line

    def _line(self, monomial: Monomial) -> Expression:
        return self._lines.setdefault(monomial, _coordinate(*monomial, "t"))

    def _number(self, monomial: Monomial) -> Expression:
        if not monomial:
            return _coordinate(ONE)
        return self._numbers.setdefault(monomial, _coordinate(*monomial, ONE))

    def _scales(self, term: formulas.Term, scale: Monomial) -> Sequence[tuple[Monomial, Fraction]]:
        value = self._branch.number(term)
        if value.below.constant != 1 or value.above.names & self._branch.signed:
            raise OutsideError(f"it has {written(term)} inside a function")
        return (value.above * Polynomial.product(*scale)).terms

    def _function(self, function: Function, scale: Monomial) -> Expression:
        """The function times `scale`, which is positive, and so passes through a maximum."""
        match function:
            case formulas.Identity():
                return _sum(self._line(m) * x for m, x in self._padded(scale).terms)
            case formulas.Constant(value):
                return _sum(self._number(m) * x for m, x in self._scales(value, scale))
            case formulas.Scaled(factor, inner):
                return _sum(self._function(inner, m) * x for m, x in self._scales(factor, scale))
            case formulas.Sum(functions):
                return _sum(self._function(inner, scale) for inner in functions)
            case formulas.Maximum(functions):
                return reduce(_maximum, (self._function(x, scale) for x in functions))
            case formulas.Minimum(functions):
                return reduce(_maximum, (self._function(x, scale) * -1 for x in functions)) * -1
            case formulas.Absolute(inner):
                return _maximum(signed := self._function(inner, scale), signed * -1)
        return _sum(_coordinate(*m, written(function)) * x for m, x in self._padded(scale).terms)


def _coordinate(*factors: str) -> Expression:
    return Expression.of([("*".join(factors), 1)])


def _sum(expressions: Iterable[Expression]) -> Expression:
    return sum(expressions, Expression())


def _maximum(first: Expression, second: Expression) -> Expression:
    if len([*first.names(), *second.names()]) > _MAX_LEAVES:
        raise LimitError(f"written out, one of its functions has more than {_MAX_LEAVES} terms")
    return Expression.of([(Maximum(first, second), 1)])


def _simple_below(value: Enclosure) -> Fraction:
    """Few digits keep a certificate's numbers within reach of a solver in floats."""
    return value.low if value.is_exact else Fraction(value.low * 10_000 // 1, 10_000)
