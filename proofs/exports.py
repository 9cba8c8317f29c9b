"""Has Lean check what ``ivtheory verify --lean`` writes, and reject forgeries of it."""

import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from ivtheory import PiecewiseLinear, conjecture
from ivtheory.lean import lean_counterexample, lean_proof
from ivtheory.networks import chain_network, residual_chain
from ivtheory.proving import Effort, Proof, State, prove
from ivtheory.proving._finding import with_multipliers
from ivtheory.proving._partition import partition_of
from ivtheory.proving.checking import parts, parts_of
from proofs.audit import STANDARD_AXIOMS
from proofs.lake import LIBRARIES, PROJECT, CheckError, lake

LEMMA_4_7 = "I(relu(f)) <= I(f)"
SORTING = "I(f) + I(g) <= I(max(f, g)) + I(min(f, g))"
VERIFIED = ("I <= 3*k2", LEMMA_4_7, SORTING)
"""These go through the command, and their files are checked as they stand."""

# Between them, these use every quantity, operation, relation, hypothesis and option.
_ORTHOGONAL = {"layers": "orthogonal", "biases": "zero", "shape": (2, 2)}
REFUTED: dict[str, dict[str, Any]] = {
    "I/V <= min(k1, kinf, path) / paired**3 - abs(-lip) * (pieces - 9)**2": {},
    "max(width, depth, -1.5) >= units**(1/3) * 2**depth + sqrt(k2)**-3": {
        "activation": "leaky_relu:-3/2"
    },
    "kinf > kinf + left - right": {
        "activation": "relu(t - 1) - relu(-t - 1)",
        "interval": (-9, -8),
    },
    "I == 2*k2": {"activation": "maxmin"},
    "I > prod(norm(W, 2)) * sum(n) if norm(W2 @ b1, 1) < n1 + norm(b2, inf)": {
        "skip": True,
        "shape": (2, 2),
    },
    "I(net(h) / depth) < net(1) - norm(W2 @ W1, 2) - 9 if k2 == 1": _ORTHOGONAL,
    "I(relu(f)) >= I(f)": {},
    "V(g(a*f - t)) + f(b) <= -lip(clip(abs(h), 1, lip(f))) if a<0<=b and convex(g) and f < g": {},
    "I(-f) < V(f) if concave(-g) and increasing(f) and decreasing(-g) and f >= 0 and f == t": {
        "interval": (0, 1)
    },
}
PROVED = (
    "2*I(f) >= V(abs(f)) - V(f)/3",
    "I(clip(f, -1/2, 1)) + V(abs(f - 2) - abs(f - 2)) <= I(f)",
    "V(f - g) == V(-2*(g - f)) / 2",
)

_FUNCTIONS = {
    "f": PiecewiseLinear([(-2, -3), (-1, -1), (1, 1), (2, -1)]),
    "g": PiecewiseLinear([(0, 2)], left_slope=-1, right_slope=3),
    "h": PiecewiseLinear([(1, 0)], left_slope=-2, right_slope=1),
    "a": Fraction(-3, 2),
    "b": Fraction(1, 2),
}


def refuted(formula: str) -> str:
    claim = conjecture(formula, **REFUTED[formula])
    case: dict[str, Any] = dict(_FUNCTIONS)
    if chains := claim.family.chains:
        weights: list[Any] = [[[1], [-1]], [[1, 1], [-1, "9/8"]], [[1, 2]]]
        biases: list[Any] = [[-1, 0], [-1, 1], ["1/3"]]
        if chains.layers == "orthogonal":
            weights = [[["3/5"], ["-4/5"]], [[0, 1], [-1, 0]], [["5/13", "12/13"]]]
            biases = [[0, 0], [0, 0], [0]]
        build = residual_chain if chains.skip else chain_network
        case["net"] = build(weights, biases, chains.nonlinearity)
    return lean_counterexample(claim, {name: case[name] for name in claim.formula.variables})


def proved(formula: str) -> str:
    claim = conjecture(formula)
    proof = prove(claim.formula, claim.family, Effort(math.inf))
    if not isinstance(proof, Proof):
        raise CheckError(f"the prover did not prove {formula}: {proof.detail}")
    return lean_proof(proof)


def proved_with_cones() -> str:
    """The prover seldom needs a potential that bends. This one is Lemma 4.7's, plus |f'| / 2."""
    claim = conjecture("I(relu(f)) <= 2*I(f)")
    [(_, goal)] = parts_of(claim.formula, None)
    partition = partition_of(goal, 1)
    slopes = {
        State(name, leaf): (cell.points.is_above((0, -1)) + Fraction(cone.rays[0][0], 2),)
        for name, cell in partition.cells.items()
        for leaf, cone in parts(partition.cones[name], cell.velocities)
    }
    return lean_proof(
        Proof(claim.formula, claim.family, (with_multipliers(goal, partition, slopes),))
    )


def forged() -> Iterator[tuple[str, str]]:
    """What is wrong with each forgery, and its text."""
    net, function = refuted("I == 2*k2"), refuted("I(relu(f)) >= I(f)")
    lemma, sorting = proved(LEMMA_4_7), proved(SORTING)
    changes = {
        "another weight": (net, {"[[1, 2]]": "[[1, 3]]"}),
        "a true claim as refuted": (net, {"(I : K) = 2 * k2": "(I : K) = I + 0 * k2"}),
        "another function's pieces": (
            function,
            {"=> relu (f.eval t)": "=> abs (f.eval t)", "Traces.rectified": "Traces.size"},
        ),
        "a statement that is not the certificate's": (lemma, {"=> relu (f t)": "=> abs (f t)"}),
        "Lemma 4.7's certificate for abs": (
            lemma,
            {"=> relu (f t)": "=> abs (f t)", "(.rectified (": "(.size ("},
        ),
        "a certificate for a false claim": (
            sorting,
            {"=> min (f t)": "=> max (f t)", "(.smaller (": "(.larger ("},
        ),
    }
    for fault, (whole, replacements) in changes.items():
        text = _importing(whole)
        for true, false in replacements.items():
            if true not in text:
                raise CheckError(f"cannot forge {fault}, as the file has no {true}")
            text = text.replace(true, false)
        yield fault, text


def check_exports() -> Iterator[str]:
    """A line of report for each check that passes."""
    for formula in VERIFIED:
        text, start = _verified(formula), time.perf_counter()
        _require_theorem(formula, text)
        yield f"Lean checked the file for {formula} in {time.perf_counter() - start:.0f} s."
    texts = {formula: refuted(formula) for formula in REFUTED}
    texts |= {formula: proved(formula) for formula in PROVED} | {"cones": proved_with_cones()}
    for subject, text in texts.items():
        _require_theorem(subject, _importing(text))
    yield f"Lean accepted {len(texts)} more counterexamples and proofs."
    forgeries = dict(forged())
    for fault, text in forgeries.items():
        try:
            _require_theorem(fault, text)
        except CheckError:
            continue
        raise CheckError(f"Lean accepted a forgery, with {fault}")
    yield f"Lean rejected all {len(forgeries)} forgeries."


def _importing(text: str) -> str:
    """The same file with the built library in place of its copy, which is quicker to check."""
    modules = sorted(path.stem for path in (LIBRARIES["IVCore"] / "IVCore").glob("*.lean"))
    own = re.split(r"/-! # The \w+ -/", text, maxsplit=1)[1]
    return "".join(f"import IVCore.{module}\n" for module in modules) + own


def _verified(formula: str) -> str:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "ivtheory", "verify", formula, "--lean", "--out", out]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        for path in Path(out).glob("*.lean"):
            return path.read_text(encoding="utf-8")
    raise CheckError(f"verify wrote no Lean file for {formula}:\n{done.stdout}{done.stderr}")


def _require_theorem(subject: str, text: str) -> None:
    printed = lake(PROJECT, "env", "lean", "--stdin", stdin=text)
    found = re.fullmatch(r"'IVTheory\.\w+' depends on axioms: \[(.*)\]\n", printed)
    if not found or not set(found[1].split(", ")) <= STANDARD_AXIOMS:
        raise CheckError(f"on {subject}, Lean printed:\n{printed}")
