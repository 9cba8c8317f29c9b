"""A proved formula in I and V, as a Lean theorem about all piecewise-linear functions."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ivtheory._support import IVTheoryError
from ivtheory.formulas import (
    Call,
    Composition,
    Identity,
    Leaf,
    Measure,
    Parameter,
    Term,
    written,
)
from ivtheory.lean._evidence import Evidence, UnpaidError, Weighted
from ivtheory.lean._library import standalone
from ivtheory.lean._terms import (
    RULES,
    Applied,
    Spelling,
    as_function,
    compared,
    numeral,
    spelled,
    spelled_function,
    text_of,
)
from ivtheory.proving import Proof

_THEOREM = """\
theorem claim {{K : Type}} [OrderedField K] ({names} : K → K)
    {linear} :
    {statement} := by
  have rearranged ({numbers} : K) {sums} :
      {abstract} := {arithmetic}
  have linear : ∀ u ∈ [{listed}], PiecewiseLinear u := by
    simp only [List.forall_mem_cons, {facts}, true_and]; nofun
  exact rearranged {measures}
    {certified}

#print axioms claim"""


def lean_proof(proof: Proof) -> str:
    """The text of a Lean file, whose kernel checks the formula from the proof's certificate."""
    _require_statable(proof)
    formula, names = proof.formula, proof.formula.variables
    smaller, larger = (side.term for side in formula.sides)
    relation = formula.relation.replace(">", "<")
    measures = dict.fromkeys(x for x in formula.nodes if isinstance(x, Measure))
    numbers: dict[Leaf, str] = {measure: f"x{i}" for i, measure in enumerate(measures, start=1)}
    sums, evidence = [], []
    for index, (goal, potential) in enumerate(proof.parts):
        weights = dict.fromkeys(measures, Fraction())
        for measure, weight in _linear(Call("-", (larger, smaller)), Fraction((1, -1)[index])):
            weights[measure] += weight
        ranked = sorted((x for x in measures if weights[x]), key=lambda x: weights[x] > 0)
        terms = [Weighted(weights[x], x.name, _value(x)) for x in ranked]
        try:
            evidence.append(_checked(index, terms, names, Evidence(terms, names, goal, potential)))
        except UnpaidError:
            raise IVTheoryError("its certificate is not of a kind that Lean can check") from None
        total: Spelling = 0
        for x in reversed(ranked):
            total = Applied("+", (Applied("*", (numeral(weights[x]), numbers[x])), total))
        sums.append(f"(_ : 0 ≤ {text_of(total)})")
    theorem = _THEOREM.format(
        names=" ".join(names),
        listed=", ".join(names),
        linear=" ".join(f"(linear_{name} : PiecewiseLinear {name})" for name in names),
        facts=", ".join(f"linear_{name}" for name in names),
        statement=compared(spelled(smaller, _measured), relation, spelled(larger, _measured)),
        numbers=" ".join(numbers.values()),
        sums=" ".join(sums),
        abstract=compared(
            spelled(smaller, numbers.__getitem__), relation, spelled(larger, numbers.__getitem__)
        ),
        arithmetic="Std.le_antisymm (by grind) (by grind)" if relation == "==" else "by grind",
        measures=" ".join(f"({text_of(_measured(x))})" for x in measures),
        certified=" ".join(f"(certified checked{i} _ linear)" for i in range(len(sums))),
    )
    return standalone("A proof", ["Potential"], theorem, "\n\n".join(evidence))


def _require_statable(proof: Proof) -> None:
    formula = proof.formula
    faults = {
        "is about a net": "net" in formula.variables,
        "has hypotheses": formula.hypotheses,
        "is on an interval": proof.family.interval is not None,
        "is strict": formula.is_strict,
        "has a free number": any(isinstance(x, Parameter) for x in formula.nodes),
        "has a function of t itself": Identity() in formula.nodes,
        "has a composition": any(isinstance(x, Composition) for x in formula.nodes),
        **{f"has {name}": name not in ("I", "V") for name in sorted(formula.names)},
    }
    for fault in (fault for fault, is_there in faults.items() if is_there):
        raise _refusal(fault)
    for side in formula.terms:
        list(_linear(side, Fraction(1)))
    if not proof.parts:
        raise _refusal("was proved from other facts, and so has no certificate of its own")


def _refusal(fault: str) -> IVTheoryError:
    return IVTheoryError(
        f"Lean checks proofs of formulas that are linear in I and V of functions on R, "
        f"and this one {fault}"
    )


def _linear(term: Term, weight: Fraction) -> Iterator[tuple[Measure, Fraction]]:
    match term:
        case Measure():
            yield term, weight
        case Call("+" | "-" as sign, (first, second)):
            yield from _linear(first, weight)
            yield from _linear(second, weight if sign == "+" else -weight)
        case Call("negative", (inner,)):
            yield from _linear(inner, -weight)
        case Call("*", (Fraction() as factor, inner) | (inner, Fraction() as factor)):
            yield from _linear(inner, weight * factor)
        case Call("/", (inner, Fraction() as divisor)):
            yield from _linear(inner, weight / divisor)
        case _ if term != 0:
            raise _refusal(f"has the term {written(term)}")


def _value(measure: Measure) -> Spelling:
    def constant(term: Term) -> Spelling:
        if not isinstance(term, Fraction):
            raise _refusal(f"has {written(term)} inside a function")
        return numeral(term)

    return spelled_function(measure.function, constant, lambda variable: variable.name)


def _measured(leaf: Leaf) -> Spelling:
    assert isinstance(leaf, Measure)
    return Applied(leaf.name, (as_function(_value(leaf)),))


def _checked(
    index: int, terms: Sequence[Weighted], names: Sequence[str], evidence: Evidence
) -> str:
    """Definitions of one sum and its certificate, and the theorem that the check passes."""
    listed = ",\n  ".join(
        f"⟨{_numeral(numeral(weight))}, .{measure}, {_expression(value, names)}⟩"
        for weight, measure, value in terms
    )
    steps = {f"steps{index}_{i}": text for i, text in enumerate(evidence.steps())}
    definitions = [
        f"terms{index} : List Term := [{listed}]",
        f"cells{index} : Split Cell := {evidence.cells()}",
        *(f"{name} : Steps := {text}" for name, text in steps.items()),
    ]
    return "".join(f"noncomputable def {x}\n\n" for x in definitions) + (
        f"theorem checked{index} : checks terms{index} cells{index} [{', '.join(steps)}] := by\n"
        "  decide +kernel"
    )


def _numeral(number: Spelling) -> str:
    match number:
        case Applied("negative", (size,)):
            return f"(.negative {_numeral(size)})"
        case Applied("/", (top, bottom)):
            return f"(.over {text_of(top)} {text_of(bottom)})"
    return f"(.whole {text_of(number)})"


def _expression(value: Spelling, names: Sequence[str]) -> str:
    assert isinstance(value, Applied)
    operation, (first, *others) = value
    if operation in names:
        return f"(.var {names.index(operation)})"
    start = _numeral(first) if operation in ("constant", "times") else _expression(first, names)
    return f"(.{' '.join([RULES[operation], start, *(_expression(x, names) for x in others)])})"
