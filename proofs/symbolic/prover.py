"""Proves inequalities between piecewise polynomials, for all real values of their symbols.

Every fact and goal is an expression that is meant to be nonnegative. A proof splits on signs until
only polynomials are left, and closes each case with a certificate: a nonnegative combination of
products of the case's facts. A linear program suggests the certificate but is not trusted;
``certifies`` expands it exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp
from scipy.optimize import linprog

Certificate = dict[tuple[int, ...], sp.Rational]
"""The weight of each product of facts, keyed by the facts' positions. The empty product is 1."""

gate = sp.Function("gate")
"""``gate(y, s)`` is s if y > 0, and 0 otherwise. It is the only piecewise function needed."""


def relu(x: sp.Expr) -> sp.Expr:
    return gate(x, x)


def absolute(x: sp.Expr) -> sp.Expr:
    return 2 * relu(x) - x


def maximum(x: sp.Expr, y: sp.Expr) -> sp.Expr:
    return y + relu(x - y)


def equal(left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return left - right, right - left


class NotProvedError(Exception):
    """Some case has no certificate."""


@dataclass(frozen=True)
class Step:
    """Wherever all ``hypotheses`` are nonnegative, so are all ``goals``.

    The other fields guide the proof and assume nothing: ``splits`` are more signs to split on, the
    square of each of ``squares`` is a fact, and a product has at most ``factors`` facts.
    """

    goals: tuple[sp.Expr, ...]
    hypotheses: tuple[sp.Expr, ...] = ()
    splits: tuple[sp.Expr, ...] = ()
    squares: tuple[sp.Expr, ...] = ()
    factors: int = 1


@dataclass(frozen=True)
class ClosedCase:
    """``certificate`` expands to ``target``: the goal, or -1 if the facts contradict each other."""

    facts: tuple[sp.Expr, ...]
    target: sp.Expr
    certificate: Certificate


def prove(step: Step) -> list[ClosedCase]:
    """Close every case of every goal, or raise ``NotProvedError``."""
    facts = (*step.hypotheses, *(root**2 for root in step.squares))
    return [
        _close(case, goal, step.factors)
        for case, goals in _cases(sp.Tuple(*facts), sp.Tuple(*step.goals), step.splits)
        for goal in goals
    ]


def certifies(certificate: Certificate, facts: tuple[sp.Expr, ...], target: sp.Expr) -> bool:
    """Whether the weights are nonnegative rationals, and the combination is exactly ``target``."""
    if not all(weight.is_Rational and weight >= 0 for weight in certificate.values()):
        return False
    terms = (weight * _product(facts, chosen) for chosen, weight in certificate.items())
    return bool(sp.expand(sp.Add(*terms) - target) is sp.S.Zero)


def _cases(
    facts: sp.Tuple, goals: sp.Tuple, splits: tuple[sp.Expr, ...]
) -> Iterator[tuple[tuple[sp.Expr, ...], sp.Tuple]]:
    """Polynomial cases that cover all real values. A case y > 0 keeps only the fact y >= 0."""
    gates = sp.Tuple(facts, goals).atoms(gate)
    innermost = [found.args[0] for found in gates if not found.args[0].has(gate)]
    if not splits and not innermost:
        yield tuple(facts), goals
        return
    y = splits[0] if splits else min(innermost, key=sp.default_sort_key)
    for sign in (1, -1):
        decided = _decide(sp.Tuple(sp.Tuple(*facts, sign * y), goals), y, positive=sign > 0)
        yield from _cases(decided[0], decided[1], splits[1:])


def _decide(expression: sp.Tuple, y: sp.Expr, *, positive: bool) -> sp.Tuple:
    return expression.replace(
        lambda part: part.func == gate and part.args[0] == y,
        lambda part: part.args[1] if positive else sp.S.Zero,
    )


def _close(facts: tuple[sp.Expr, ...], goal: sp.Expr, factors: int) -> ClosedCase:
    for target in (sp.expand(goal), sp.S.NegativeOne):
        certificate = _suggest(facts, target, factors)
        if certificate is not None and certifies(certificate, facts, target):
            return ClosedCase(facts, target, certificate)
    raise NotProvedError(f"no certificate for {goal} >= 0 where each of {facts} is >= 0")


def _product(facts: tuple[sp.Expr, ...], chosen: tuple[int, ...]) -> sp.Expr:
    return sp.Mul(*(facts[position] for position in chosen))


def _suggest(facts: tuple[sp.Expr, ...], target: sp.Expr, factors: int) -> Certificate | None:
    if target == 0:
        return {}
    choices = [
        chosen
        for size in range(factors + 1)
        for chosen in combinations_with_replacement(range(len(facts)), size)
    ]
    polynomials = [*(sp.expand(_product(facts, chosen)) for chosen in choices), target]
    columns = [polynomial.as_coefficients_dict() for polynomial in polynomials]
    monomials = sorted({term for column in columns for term in column}, key=sp.default_sort_key)
    table = np.array([[float(column.get(term, 0)) for column in columns] for term in monomials])
    found = linprog(np.ones(len(choices)), A_eq=table[:, :-1], b_eq=table[:, -1])
    if found.x is None:
        return None
    weights = (sp.Rational(float(weight)).limit_denominator(1000) for weight in found.x)
    return {chosen: weight for chosen, weight in zip(choices, weights, strict=True) if weight}
