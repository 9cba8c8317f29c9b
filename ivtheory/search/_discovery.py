"""All the linear inequalities among a few measures.

The measures of all cases span a cone. Witnesses span a cone inside it, and each facet of that is
either proved, or broken by a further witness. When every facet is proved, the two cones are one.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from operator import itemgetter, mul
from typing import Any, NamedTuple

from ivtheory._support import IVTheoryError, LimitError, Progress, Tabular, require_integer, show
from ivtheory.algebra import affine
from ivtheory.claims import Case, Conjecture, conjecture
from ivtheory.formulas import (
    FUNCTION_NAMES,
    NUMBER_NAMES,
    Expression,
    Family,
    Identity,
    Measure,
    parse_expression,
    written,
)
from ivtheory.proving import (
    Cone,
    Effort,
    Proof,
    approach,
    is_about_curves,
    primitive,
    prove,
    proved_bound,
    ratio_of,
    sum_text,
)
from ivtheory.search._budget import Budget
from ivtheory.search._search import search
from ivtheory.search._trials import comparisons_of

_MAX_MEASURES, _MOST_WITNESSES = 5, 60
_CASES_FOR_A_FACET, _AMPLE_RATIO = 20_000, 20

Coefficients = tuple[int, ...]


class Witness(NamedTuple):
    """The measures of a case. If `is_repeated`, they are what each further copy of it adds."""

    case: Case
    values: tuple[Fraction, ...]
    is_repeated: bool = False


@dataclass(frozen=True, repr=False)
class Discovery(Tabular):
    """For each c in `inequalities`, the sum of c[i] * measures[i] is proved to be at least 0.

    Every linear inequality that holds on the `witnesses` follows from those and the ones in `open`,
    which were neither proved nor refuted. So if there are none of those, the list is `complete`.
    """

    measures: tuple[str, ...]
    proofs: Mapping[Coefficients, Proof] = field(hash=False)
    open: tuple[Coefficients, ...]
    witnesses: tuple[Witness, ...]

    @property
    def inequalities(self) -> tuple[Coefficients, ...]:
        return tuple(self.proofs)

    @property
    def complete(self) -> bool:
        return not self.open

    def formula(self, coefficients: Coefficients) -> str:
        return _formula(self.measures, coefficients)

    def __str__(self) -> str:
        lines = [self.formula(c) for c in self.inequalities]
        lines += [f"open: {self.formula(c)}" for c in self.open]
        return "\n".join(
            [*lines, "The list is complete." if self.complete else "There may be more."]
        )

    def __repr__(self) -> str:
        state = "complete" if self.complete else f"{len(self.open)} open"
        return f"<Discovery among {', '.join(self.measures)}: {len(self.proofs)} proved, {state}>"

    def _columns(self) -> dict[str, object]:
        every = (*self.inequalities, *self.open)
        return {
            "inequality": [*map(self.formula, every)],
            "proved": [c in self.proofs for c in every],
        }


def discover(
    measures: Sequence[str],
    *,
    seconds: float = 120,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Discovery:
    """Find and prove the linear inequalities among up to five measures, such as "I(relu(f))".

    `options` are those of `conjecture`. `progress` is called with the seconds spent, and in all.
    """
    parsed = _parsed(measures)
    texts = tuple(_factor(expression) for expression in parsed)
    family = conjecture(f"0 <= {' + '.join(texts)}", **options).family
    budget, seed = Budget(None, seconds, progress), require_integer(seed, "seed", least=0)
    witnesses: list[Witness] = []
    proofs: dict[Coefficients, Proof | None] = {}
    while True:
        facets = Cone.whole(len(texts)).cut(primitive(x.values) for x in witnesses).generators
        waiting = [c for c in sorted(facets, key=_plainness) if c not in proofs]
        if not waiting or budget.is_spent or len(witnesses) > _MOST_WITNESSES:
            break
        budget.spend(0)
        claim = conjecture(_formula(texts, waiting[0]), **options)
        found = _settle_facet(claim, budget, seed)
        if isinstance(found, dict):
            witnesses.append(_measured(parsed, family, found))
            witnesses += _repeated(parsed, family, witnesses[-1])
        else:
            proofs[waiting[0]] = found
    ordered = sorted(facets, key=_plainness)
    return Discovery(
        texts,
        {c: proof for c in ordered if (proof := proofs.get(c)) is not None},
        tuple(c for c in ordered if proofs.get(c) is None),
        _extreme(witnesses),
    )


def _parsed(measures: Sequence[str]) -> list[Expression]:
    if isinstance(measures, str) or not isinstance(measures, Sequence) or not measures:
        raise IVTheoryError(f'measures={show(measures)} must be a list, such as ["I(f)", "V(f)"]')
    if len(measures) > _MAX_MEASURES:
        raise LimitError(f"{len(measures)} measures are over the limit of {_MAX_MEASURES}")
    parsed = [parse_expression(text) for text in measures]
    for expression in parsed:
        if expression.hypotheses:
            raise IVTheoryError(f"{expression.text} has hypotheses, and a measure takes none")
    if len({"net" in expression.variables for expression in parsed}) > 1:
        raise IVTheoryError("the measures must all be of the net, or all be of free functions")
    return parsed


def _settle_facet(claim: Conjecture, budget: Budget, seed: int) -> Proof | Case | None:
    """A proof, or the case that breaks the claim most. A milder one would need more rounds."""
    assert budget.seconds is not None
    seconds = max(budget.seconds - budget.elapsed, 1) / 3
    deadline = time.monotonic() + seconds
    broken: list[tuple[Fraction | float, Case]] = []

    def offer(case: Case) -> bool:
        for comparison in comparisons_of(claim, case):
            if not comparison.holds:
                broken.append((math.inf if comparison.ratio is None else comparison.ratio, case))
        return bool(broken)

    found = prove(claim.formula, claim.family, Effort(deadline, offer=offer))
    if isinstance(found, Proof):
        return found
    if not broken:
        result = search(claim, Budget(_CASES_FOR_A_FACET, seconds), seed, ())
        return None if result.counterexample is None else result.counterexample.case
    upper: Fraction | float = math.inf
    for step in approach(ratio_of(claim.formula), claim.family, deadline):
        if isinstance(step, Proof):
            upper = proved_bound(step)
        else:
            offer(step)
        if max(ratio for ratio, _ in broken) >= min(upper, _AMPLE_RATIO):
            break
    return max(broken, key=itemgetter(0))[1]


def _measured(measures: Sequence[Expression], family: Family, partial: Case) -> Witness:
    names = sorted({name for measure in measures for name in measure.variables})
    zeros = {name: Fraction() if name in NUMBER_NAMES else affine(0, 0) for name in names}
    member = family.member(case := zeros | partial)
    values = [member.value(measure.term) for measure in measures]
    for measure, value in zip(measures, values, strict=True):
        if not value.is_exact:
            raise IVTheoryError(
                f"{measure.text} can be irrational, and a witness needs exact values"
            )
    return Witness(case, tuple(value.low for value in values))


def _repeated(measures: Sequence[Expression], family: Family, once: Witness) -> list[Witness]:
    """Functions with flat tails can be run forwards and backwards any number of times.

    Each run adds as much again to every I and V, and nothing to a lip or a tail's slope. So a
    witness for that direction is the limit of longer and longer runs.
    """
    is_plain = family.interval is None and all(
        isinstance(x.term, Measure)
        and is_about_curves(x)
        and set(x.variables) <= set(FUNCTION_NAMES)
        and not any(isinstance(node, Identity | Measure) for node in x.nodes[1:])
        for x in measures
    )
    if not is_plain or any(f.slopes[0] or f.slopes[-1] for f in once.case.values()):
        return []
    adds = (isinstance(x.term, Measure) and x.term.name in ("I", "V") for x in measures)
    return [Witness(once.case, tuple(map(mul, once.values, adds)), is_repeated=True)]


def _extreme(witnesses: Sequence[Witness]) -> tuple[Witness, ...]:
    """Those that are not sums of multiples of the others."""
    kept = list(witnesses)
    for witness in reversed(witnesses):
        others = [other for other in kept if other is not witness]
        dual = Cone.whole(len(witness.values)).cut(primitive(other.values) for other in others)
        if dual.is_above(witness.values):
            kept = others
    return tuple(kept)


def _factor(expression: Expression) -> str:
    """Its text, in brackets unless it can be multiplied and added as it is."""
    return written(expression.term, 1)


def _plainness(coefficients: Coefficients) -> tuple[int, Coefficients]:
    return sum(map(abs, coefficients)), tuple(-c for c in coefficients)


def _formula(measures: Sequence[str], coefficients: Coefficients) -> str:
    terms = list(zip(coefficients, measures, strict=True))
    smaller = sum_text((-c, text) for c, text in terms if c < 0)
    return f"{smaller} <= {sum_text(term for term in terms if term[0] > 0)}"
