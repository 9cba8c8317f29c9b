"""Finding multiples of known facts that add up to an inequality, by a linear program."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from ivtheory.proving.checking import (
    HYPOTHESIS,
    Cone,
    Known,
    Monomial,
    Polynomial,
    Task,
    Use,
    dot,
    vertices,
)

_MOST_ROWS, _MOST_USES = 250, 16
_HUGE = Fraction(10**14)


def find_derivation(task: Task) -> list[Use] | None:
    if all(factor > 0 for _, factor in task.target.polynomial.terms) and not task.target.is_strict:
        return []
    rows = _multiples(task.target.polynomial, task.known)
    margins = [int(task.known[use.fact].inequality.is_strict and not use.cofactor) for use in rows]
    # An early fact of the table is a plain one, so of two proofs it gives the one to print.
    places = {text: 1 + place / 1e3 for place, text in enumerate(task.known)}
    costs = [places[use.fact] + len(use.cofactor) for use in rows]
    for margin in (1e-2, 1e-6) if task.target.is_strict else (0,):
        if support := _support(task.target.polynomial, list(rows.values()), costs, margins, margin):
            break
    else:
        return None
    uses = [list(rows)[place] for place in support]
    corners = _corners(task.target.polynomial, [rows[use] for use in uses])
    if task.target.is_strict:
        corners = [x for x in corners if dot(x, (margins[place] for place in support))]
    if not corners:
        return None
    return [
        use._replace(multiplier=x) for use, x in zip(uses, min(corners, key=sum), strict=True) if x
    ]


def least_factor(
    above: Polynomial, below: Polynomial, known: Mapping[str, Known]
) -> Fraction | None:
    """The least c >= 0 for which the facts give above <= c below."""
    rows = [-below, *_multiples(-above, known, below.names).values()]
    costs = [1.0] + [1e-9] * (len(rows) - 1)
    support = _support(-above, rows, costs, [0] * len(rows), 0)
    if support is None:
        return None
    corners = _corners(-above, [rows[place] for place in sorted({0, *support})])
    return min((corner[0] for corner in corners), default=None)


def _multiples(
    target: Polynomial, known: Mapping[str, Known], spare: Iterable[str] = ()
) -> dict[Use, Polynomial]:
    """Each multiple of a fact that bounds a term which the target, or such a bound, needs bounded.

    A lower bound, such as 1 <= pieces, fits every term. So it is used only for a name that is to
    spare: one that is on the larger side.
    """
    strict = {text: x.inequality for text, x in known.items() if x.inequality.is_strict}
    rows = {Use(text, Fraction(1)): inequality.polynomial for text, inequality in strict.items()}
    spare = {*spare, *(name for monomial, x in target.terms if x > 0 for name in monomial)}
    uppers = [
        (text, polynomial, Counter(bounded))
        for text, (source, (polynomial, _)) in known.items()
        for bounded, factor in polynomial.terms
        if factor < 0 and (bounded or source == HYPOTHESIS or polynomial.names & spare)
    ]
    degree = max((len(monomial) for monomial, _ in target.terms), default=0) + 2
    needed = [monomial for monomial, factor in target.terms if factor < 0]
    for monomial in needed:
        powers = Counter(monomial)
        for text, polynomial, bounded in uppers if len(rows) < _MOST_ROWS else ():
            if bounded.keys() <= powers.keys() and bounded <= powers:
                cofactor = tuple((powers - bounded).elements())
                row = Polynomial.of((m + cofactor, factor) for m, factor in polynomial.terms)
                if all(len(m) <= degree for m, _ in row.terms):
                    rows[Use(text, Fraction(1), cofactor)] = row
                    needed += [m for m, factor in row.terms if factor > 0 and m not in needed]
    return rows


def _support(
    target: Polynomial,
    rows: Sequence[Polynomial],
    costs: Sequence[float],
    margins: Sequence[int],
    margin: float,
) -> list[int] | None:
    """Which rows the cheapest derivation uses, as floats judge it."""
    from scipy.optimize import linprog

    places: dict[Monomial, int] = {}
    for monomial, _ in (term for polynomial in (target, *rows) for term in polynomial.terms):
        places.setdefault(monomial, len(places))
    table = np.zeros((len(places) + 1, len(rows) + 1))
    for column, polynomial in enumerate((*rows, target)):
        for monomial, factor in polynomial.terms:
            table[places[monomial], column] = float(max(-_HUGE, min(factor, _HUGE)))
    table[-1] = [*(-x for x in margins), -margin]
    result = linprog(costs, A_ub=table[:, :-1], b_ub=table[:, -1])
    if not result.success or result.x is None:
        return None
    support: list[int] = np.flatnonzero(result.x > 0).tolist()
    return support if len(support) <= _MOST_USES else None


def _corners(target: Polynomial, rows: Sequence[Polynomial]) -> list[tuple[Fraction, ...]]:
    """The extreme multipliers of the rows that leave no coefficient of the target negative."""
    tables = [dict(polynomial.terms) for polynomial in (target, *rows)]
    limits = [(axis, Fraction()) for axis in Cone.whole(len(rows)).lines]
    sums = [
        ([-table.get(monomial, 0) for table in tables[1:]], -tables[0].get(monomial, Fraction()))
        for monomial in dict.fromkeys(monomial for table in tables for monomial in table)
    ]
    return vertices([*limits, *sums], len(rows))
