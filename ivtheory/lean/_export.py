"""The Lean file: definitions, lemmas, and then the counterexample's theorem."""

import re
from contextlib import suppress
from importlib.resources import files

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import RELU
from ivtheory.claims import Claim, Comparison, Conjecture
from ivtheory.formulas import NET, Call, Chains, Fold, Measure, Norm, Quantity, exact_value
from ivtheory.lean._norms import Proved, squared_atomic_bounds
from ivtheory.lean._syntax import BY_KERNEL, argument, chain, listed, pieces
from ivtheory.lean._terms import enclosed, ends, for_lean, takes_roots, widened, written
from ivtheory.linalg import Enclosure, Undefined
from ivtheory.networks import Network

_DEFINITIONS = ("Functions", "Networks", "Reals")
_LEMMAS = ("Order", "Tracing", "Certificates")
_MOST_UNITS = 24
_DIGITS = (4, 8, 16, 32)

_RATIONALS = {
    "I": "h.I",
    "V": "h.V",
    "pieces": "h.slopes.length",
    "lip": "h.lip",
    "k1": "net.atomicOne",
    "kinf": "net.atomicInf",
    "path": "(net.pathWeight (fun _ => 1) 0)",
    "paired": "net.paired",
    "width": "(net.hiddenWidths.foldr Nat.max 0 : Nat)",
    "depth": "net.depth",
    "units": "(net.hiddenWidths.sum : Nat)",
}
# k2 is irrational, so the theorem takes the root of every number between two bounds on its square.
_SQUARE = Quantity("square")
_K2 = Call("sqrt", (_SQUARE,))
_ONLY_FOR_RELU = {"path", "paired"}
_RELATIONS = {"<=": ("≤", "le"), "<": ("<", "lt"), "==": ("=", "eq")}

_FILE = """\
/-! # A counterexample, for Lean 4.33.0 with no library

To check it, run `lean` on this file. It should print only the axioms that the theorem rests on,
which are Lean's own: `propext`, `Classical.choice` and `Quot.sound`.

To audit it, read the three sections headed "Definitions", and the last section up to `:= by`.
The kernel checks the rest. -/

{library}
/-! # The counterexample -/

namespace IVTheory
set_option maxHeartbeats 0
set_option maxRecDepth 10000

def net : Net Rat 1 1 :=
  {net}

def σ : Activation Rat := {activation}

def h : Pieces Rat := {pieces}

def claim {field}{parameters} : Prop :=
  {claim}

theorem counterexample {field} :
    {statement} := by
  {proof}

#print axioms counterexample

end IVTheory
"""


def require_exportable(claim: Claim) -> Conjecture:
    """Refuse, before any search, a claim whose counterexamples Lean could not check."""
    if not isinstance(claim, Conjecture):
        raise IVTheoryError(
            f'only a formula, such as "I <= 3*k2", can be written in Lean, not {claim.id}'
        )
    family, formula = claim.family, claim.formula
    is_plain = isinstance(family, Chains) and len(family.options()) == 3 and not formula.hypotheses
    if not is_plain or any(
        isinstance(x, Norm | Fold) or (isinstance(x, Measure) and x.function != NET)
        for x in formula.nodes
    ):
        raise IVTheoryError(
            "Lean takes only formulas in the net's own measures, with no hypotheses"
        )
    assert isinstance(family, Chains)
    known = {*_RATIONALS, "k2"} - (set() if family.nonlinearity == RELU else _ONLY_FOR_RELU)
    if unknown := claim.formula.names - known:
        raise IVTheoryError(
            f"Lean has no {' or '.join(sorted(unknown))} for {family.activation} nets. "
            f"It has {', '.join(sorted(known))}"
        )
    return claim


def lean_theorem(claim: Claim, net: Network) -> str:
    """The text of a Lean file, which proves that the net breaks the formula."""
    claim = require_exportable(claim)
    assert claim.family.chains is not None
    formula, activation = claim.formula, claim.family.chains.nonlinearity
    member = claim.family.member({"net": net}).chain
    if (units := sum(member.widths)) > _MOST_UNITS:
        raise LimitError(
            f"the net has {units} hidden units, and the limit for Lean is {_MOST_UNITS}"
        )
    values, norms = _enclosures(claim, net)
    sides = [for_lean(side.term) for side in formula.sides]
    symbol, lemma = _RELATIONS[formula.relation.replace(">", "<")]

    facts = {
        f"net.hiddenWidths = {listed(member.widths)}": BY_KERNEL,
        "h.Describes (net.scalarWith σ)": f"Net.describes {BY_KERNEL}",
    }
    rationals = {name: term for name, term in _RATIONALS.items() if name in formula.names}
    arguments = {name: f"ofRat {term}" for name, term in rationals.items()}
    steps = [
        f"have within_{name} := "
        + widened(f"Within.exactly (K := K) {term}", values[Quantity(name)])
        for name, term in rationals.items()
    ]
    refutation = "¬claim (K := K)"
    if norms:
        for side, bound in zip(("Least", "Most"), norms, strict=True):
            facts[f"net.SquaredAtomicTwoAt{side} {argument(bound.value)}"] = bound.proof
        arguments["k2"] = written(_K2)
        steps += ["intro square within_square", f"have within_k2 := {enclosed(_K2, values)}"]
        within = ends(values[_SQUARE])
        refutation = f"∀ square : K, Within square {within} →\n      {refutation}"
    refutation += "".join(f"\n        ({name} := {term})" for name, term in arguments.items())
    enclosures = " ".join(enclosed(side, values) for side in sides)
    steps = [
        "refine ⟨" + ",\n    ".join([*facts.values(), "?_⟩"]),
        *steps,
        f"exact Within.not_{lemma} {enclosures} {BY_KERNEL}",
    ]
    has_roots = norms or any(map(takes_roots, sides))
    return _FILE.format(
        library="\n".join(map(_source, _DEFINITIONS + _LEMMAS)),
        net=chain(*net.to_weights()),
        activation=".maxmin" if isinstance(activation, str) else f".each {pieces(activation)}",
        pieces=pieces(member.h),
        field="{K : Type} [OrderedField K]" + (" [Powers K]" if has_roots else ""),
        parameters=f" ({' '.join(arguments)} : K)" if arguments else "",
        claim=f"({written(sides[0])} : K) {symbol} {written(sides[1])}",
        statement="\n    ∧ ".join([*facts, refutation]),
        proof="\n  ".join(steps),
    )


def _enclosures(
    claim: Conjecture, net: Network
) -> tuple[dict[Quantity, Enclosure], tuple[Proved, ...]]:
    """The quantities, and any bounds on k2's square, with as few digits as break the formula."""
    formula = claim.formula
    member = claim.family.member({"net": net})
    leaves = [x for x in formula.nodes if isinstance(x, Measure | Quantity)]
    values = {Quantity(leaf.name): member.value(leaf) for leaf in leaves}
    norms: tuple[Proved, ...] = ()
    for digits in _DIGITS:
        if "k2" in formula.names:
            norms = squared_atomic_bounds(net.to_weights()[0], digits)
            values[_SQUARE] = Enclosure(norms[0].value, norms[1].value)
            values[Quantity("k2")] = exact_value(_K2, values)
        with suppress(Undefined):
            left, right = (
                exact_value(for_lean(side.term), values) for side in (formula.left, formula.right)
            )
            if not Comparison(left, formula.relation, right).holds:
                return values, norms
    raise IVTheoryError(f"to {_DIGITS[-1]} digits, the net does not break {formula.text}")


def _source(module: str) -> str:
    text = (files(__package__) / "IVCore" / f"{module}.lean").read_text(encoding="utf-8")
    return re.sub(r"(?m)^import .*\n+", "", text)
