"""The exact check that multiples of proved facts add up to a formula."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, islice, product
from typing import NamedTuple

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.formulas import (
    NET,
    Compared,
    Family,
    Formula,
    Measure,
    Norm,
    Statement,
    parse_formula,
)
from ivtheory.proving.checking._branches import (
    Branch,
    Inequality,
    Reading,
    Sizes,
    in_each_branch,
)
from ivtheory.proving.checking._facts import Fact, function_facts, net_facts
from ivtheory.proving.checking._polynomial import Monomial, Polynomial
from ivtheory.proving.checking._potential import FlawError

SCOPES = ("all", "depths", "shapes")
"""For which nets a derivation holds: of any size, of the family's depths, or of its shapes."""

HYPOTHESIS, ARITHMETIC = "a hypothesis", "arithmetic"
_MAX_SHAPES = 600


class Known(NamedTuple):
    source: str
    inequality: Inequality


class Task(NamedTuple):
    """An inequality to derive, in one branch and for some sizes, and what is known there."""

    sizes: Sizes
    assumptions: tuple[str, ...]
    target: Inequality
    known: Mapping[str, Known]


class Use(NamedTuple):
    """A known inequality, by its text, times a number and a product of names."""

    fact: str
    multiplier: Fraction
    cofactor: Monomial = ()


def check_derivation(task: Task, uses: Sequence[Use]) -> None:
    """Every name is at least 0, so it is enough that no coefficient is left negative."""
    left, has_margin = task.target.polynomial, False
    for fact, multiplier, cofactor in uses:
        if fact not in task.known or multiplier <= 0:
            raise FlawError("it uses something that is not a positive multiple of a known fact")
        polynomial, is_strict = task.known[fact].inequality
        left -= polynomial * Polynomial.product(*cofactor) * multiplier
        has_margin |= is_strict and not cofactor
    if any(factor < 0 for _, factor in left.terms):
        raise FlawError("its facts do not add up to the formula")
    if task.target.is_strict and not has_margin:
        raise FlawError("it does not show that the sides differ")


def sizes_in(scope: str, statement: Statement, family: Family) -> list[Sizes]:
    chains = family.chains
    if chains is None or scope == "all":
        return [Sizes()]
    if scope == "depths":
        return [Sizes(depth) for depth in chains.depths]
    if chains.shape is not None:
        return [Sizes(len(chains.shape), chains.shape)]
    is_ordered = any(re.fullmatch(r"n\d+", name) for name in statement.names) or any(
        isinstance(node, Norm) for node in statement.nodes
    )

    def shapes(depth: int) -> Iterator[tuple[int, ...]]:
        if chains.skip:
            return ((width,) * depth for width in chains.widths)
        if is_ordered:
            return product(chains.widths, repeat=depth)
        return combinations_with_replacement(chains.widths, depth)

    found = list(islice((s for depth in chains.depths for s in shapes(depth)), _MAX_SHAPES + 1))
    if len(found) > _MAX_SHAPES:
        raise LimitError(f"its family has more than {_MAX_SHAPES} shapes")
    return [Sizes(len(shape), shape) for shape in found]


def facts_for(statement: Statement, family: Family, depth: int | None) -> Iterator[Fact]:
    nodes, is_whole = statement.nodes, all(map(math.isinf, family.interval or ()))
    if family.chains is not None:
        yield from net_facts(family.chains, nodes, depth, is_on_whole_line=is_whole)
        nodes = (*nodes, Measure("I", NET))
    yield from function_facts(nodes, is_on_whole_line=is_whole)


def known_in(branch: Branch, facts: Sequence[Fact]) -> dict[str, Known]:
    known = {"0 < 1": Known(ARITHMETIC, Inequality(Polynomial.number(1), True))}
    for claim, text in facts:
        # A fact that is too long to read, or has no value at these sizes, is only left unused.
        with suppress(IVTheoryError):
            for side, inequality in enumerate(branch.inequalities(_comparison(text))):
                known.setdefault(text + ", reversed" * side, Known(claim, inequality))
    known |= {text: Known(HYPOTHESIS, premise) for text, premise in branch.premises().items()}
    for name, value in branch.constants.items():
        for scale in (10, 10**7):
            low, high = (
                Fraction(x, scale) for x in (value.low * scale // 1, math.ceil(value.high * scale))
            )
            root = Polynomial.product(name)
            known[f"{low} <= {name}"] = Known(ARITHMETIC, Inequality(root - Polynomial.number(low)))
            known[f"{name} <= {high}"] = Known(
                ARITHMETIC, Inequality(Polynomial.number(high) - root)
            )
    return known


def tasks_of(formula: Formula, family: Family, scope: str) -> Iterator[Task]:
    claim = Compared(formula.left.term, formula.relation, formula.right.term)
    for sizes in sizes_in(scope, formula, family):
        facts = list(facts_for(formula, family, sizes.depth))

        def read(branch: Branch, facts: list[Fact] = facts, sizes: Sizes = sizes) -> list[Task]:
            targets = [_without_roots(x, branch) for x in branch.inequalities(claim)]
            known = known_in(branch, facts)
            return [
                Task(sizes, branch.heading(claim.relation, side), target, known)
                for side, target in enumerate(targets)
            ]

        for tasks in in_each_branch(read, Reading(formula.hypotheses, sizes)):
            yield from tasks


@lru_cache(maxsize=1024)
def _comparison(text: str) -> Compared:
    fact = parse_formula(text)
    return Compared(fact.left.term, fact.relation, fact.right.term)


def _without_roots(target: Inequality, branch: Branch) -> Inequality:
    """a sqrt(x) >= b follows from a**2 x >= b**2."""
    larger = [term for term in target.polynomial.terms if term[1] > 0]
    if len(larger) != 1 or branch.squares.keys().isdisjoint(larger[0][0]):
        return target
    [(monomial, factor)] = larger
    square = Polynomial.number(factor**2)
    for name in monomial:
        square *= branch.squares.get(name, Polynomial.product(name, name))
    smaller = Polynomial.of(larger) - target.polynomial
    return target._replace(polynomial=square - smaller * smaller)
