"""A counterexample to a formula, as a Lean theorem."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import IVTheoryError
from ivtheory.claims import Case, Claim, Comparison, Conjecture
from ivtheory.formulas import Compared, Fold, Leaf, Member, Pointwise, Shaped, written
from ivtheory.lean._case import LeanCase
from ivtheory.lean._intervals import Within, enclosed, widened
from ivtheory.lean._library import standalone
from ivtheory.lean._net import is_two_norm, require_defined
from ivtheory.lean._syntax import BY_KERNEL
from ivtheory.lean._terms import (
    RELATIONS,
    Applied,
    Spelling,
    compared,
    spelled,
    takes_roots,
    text_of,
)
from ivtheory.linalg import Undefined

_DIGITS = (4, 8, 16, 32)
_THEOREM = """\
{definitions}

{predicates}

theorem counterexample {field} :
    {statement} := by
  {proof}

#print axioms counterexample"""


class _Relation(NamedTuple):
    smaller: Spelling
    relation: str
    larger: Spelling

    def proof(self, known: Mapping[str, Within], *, holds: bool) -> str | None:
        """That it holds, or that it fails, if the intervals show as much."""
        x, y = enclosed(self.smaller, known), enclosed(self.larger, known)
        shown = {
            "<=": (x.low > y.high, x.high <= y.low),
            "<": (x.low >= y.high, x.high < y.low),
            "==": (x.low > y.high or y.low > x.high, x.high <= y.low and y.high <= x.low),
        }
        lemma = f"Within.{'' if holds else 'not_'}{RELATIONS[self.relation][1]}"
        return f"{lemma} {x.proof} {y.proof} {BY_KERNEL}" if shown[self.relation][holds] else None


def require_exportable(claim: Claim) -> Conjecture:
    """The claim as a formula. It refuses, before any search, one that Lean could not state."""
    if not isinstance(claim, Conjecture):
        return _formula_of(claim)
    if claim.family.chains is not None:
        require_defined(claim.formula, claim.family.chains)
    return claim


def _formula_of(claim: Claim) -> Conjecture:
    """A built-in claim about nets has lines and many inputs, which its formulas lack."""
    from ivtheory.claims import CLAIMS

    formulas = CLAIMS[claim.id].formulas if CLAIMS.get(claim.id) is claim else ()
    if len(formulas) == 1 and formulas[0].family.chains is None:
        return formulas[0]
    typed = " or ".join(map(_as_typed, formulas)) or '"I <= 3*k2"'
    raise IVTheoryError(
        f"only a formula can be written in Lean, and {claim.id} is not one. In its place, type "
        f"{'' if formulas else 'one such as '}{typed}"
    )


def _as_typed(claim: Conjecture) -> str:
    text, chains = f'"{claim.statement}"', claim.family.chains
    if chains is not None and chains.activation != "relu":
        text += f" --activation {chains.activation}"
    if chains is not None and len(chains.depths) == 1:
        text += f" --depths {chains.depths[0]}"
    return text


def lean_counterexample(claim: Claim, case: Case) -> str:
    """The text of a Lean file, which proves that the case meets any hypotheses and fails."""
    claim = require_exportable(claim)
    checked = claim.check(**case)
    if not isinstance(checked, Comparison) or checked.holds:
        raise IVTheoryError(f"the case does not break {claim.statement}")
    for digits in _DIGITS:
        with suppress(Undefined):
            if theorem := _Theorem(claim, claim.family.member(case)).text(digits):
                modules = ("Norms", "Tracing") if claim.family.chains else ("Traces",)
                return standalone("A counterexample", (*modules, "Intervals"), theorem)
    raise IVTheoryError(
        "Lean compares irrational numbers by their first digits, which does not tell these apart"
    )


class _Theorem:
    """The claim is a predicate in any ordered field, with a parameter for each quantity."""

    def __init__(self, claim: Conjecture, member: Member) -> None:
        self._member, self._case = member, LeanCase(claim.family, member)
        self._leaves: dict[str, Leaf] = {}
        formula = claim.formula
        self._claim = self._relation(
            Compared(formula.left.term, formula.relation, formula.right.term)
        )
        self._hypotheses = []
        for condition in formula.hypotheses:
            match condition:
                case Compared():
                    self._hypotheses.append(self._relation(condition))
                case Pointwise():
                    self._case.add_pointwise(condition)
                case Shaped():
                    self._case.add_shape(condition)

    def _relation(self, condition: Compared) -> _Relation:
        sides = [spelled(x, self._parameter) for x in (condition.left, condition.right)]
        smaller, larger = sides[::-1] if ">" in condition.relation else sides
        return _Relation(smaller, condition.relation.replace(">", "<"), larger)

    def _parameter(self, leaf: Leaf) -> Spelling:
        if isinstance(leaf, Fold):
            return spelled(self._case.expanded(leaf), self._parameter)
        name = text if (text := written(leaf)).isidentifier() else f"«{text}»"
        self._leaves[name] = leaf
        return name

    def text(self, digits: int) -> str | None:
        """None if this many digits of each 2-norm are too few."""
        arguments, squares, known, steps = self._arguments(digits)
        proofs = [x.proof(known, holds=True) for x in self._hypotheses]
        proofs.append(self._claim.proof(known, holds=False))
        if None in proofs:
            return None
        sides = [side for x in (self._claim, *self._hypotheses) for side in (x.smaller, x.larger)]
        has_roots = squares or any(map(takes_roots, sides))
        field = "{K : Type} [OrderedField K]" + (" [Powers K]" if has_roots else "")
        parameters = f" ({' '.join(arguments)} : K)" if arguments else ""
        given = " (K := K)" + "".join(f"\n        ({x} := {term})" for x, term in arguments.items())
        predicates = {"claim": compared(*self._claim)}
        conclusion, ending = f"¬claim{given}", proofs[-1]
        if self._hypotheses:
            together = " ∧ ".join(compared(*x) for x in self._hypotheses)
            predicates = {"hypotheses": together, **predicates}
            conclusion = f"hypotheses{given}\n      ∧ {conclusion}"
            met = proofs[0] if len(proofs) == 2 else f"⟨{', '.join(map(str, proofs[:-1]))}⟩"
            ending = f"⟨{met}, {ending}⟩"
        ranges = "".join(f"∀ {x} : K, Within {x} {ends} →\n      " for x, ends in squares.items())
        facts = self._case.facts
        start = ["refine ⟨" + ",\n    ".join([*facts.values(), "?_⟩"])] if facts else []
        return _THEOREM.format(
            definitions="\n".join(
                f"def {x} : {body}" for x, body in self._case.definitions.items()
            ),
            predicates="\n\n".join(
                f"def {x} {field}{parameters} : Prop :=\n  {body}" for x, body in predicates.items()
            ),
            field=field,
            statement="\n    ∧ ".join([*facts, ranges + conclusion]),
            proof="\n  ".join([*start, *steps, f"exact {ending}"]),
        )

    def _arguments(
        self, digits: int
    ) -> tuple[dict[str, str], dict[str, str], dict[str, Within], list[str]]:
        """The parameters' values, the squares' ends, the intervals, and the steps that prove them.

        A 2-norm may be irrational, so it is the root of any number within bounds on its square.
        """
        arguments, squares, known, steps = {}, dict[str, str](), {}, []
        for index, (name, leaf) in enumerate(self._leaves.items()):
            if self._case.net and is_two_norm(leaf):
                bounds = self._case.net.squared(leaf, digits)
                self._case.facts |= {fact: bound.proof for fact, bound in bounds.items()}
                square = f"square{len(squares) + 1}" if squares else "square"
                low, high = (bound.value for bound in bounds.values())
                between, root = Within(low, high, f"within_{square}"), Applied("sqrt", (square,))
                squares[square], arguments[name] = between.ends, text_of(root)
                steps.append(f"intro {square} {between.proof}")
                within = enclosed(root, {square: between})
            else:
                term, value = self._case.rational(leaf), Fraction(self._member.value(leaf).low)
                arguments[name] = f"ofRat {term}"
                within = widened(value, value, f"Within.exactly (K := K) {term}")
            steps.append(f"have within{index} := {within.proof}")
            known[name] = within._replace(proof=f"within{index}")
        return arguments, squares, known, steps
