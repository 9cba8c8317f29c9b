"""Has Lean check what ``ivtheory verify --lean`` writes."""

import subprocess
import sys
import tempfile
from pathlib import Path

from ivtheory import conjecture
from ivtheory.lean import lean_theorem
from ivtheory.networks import chain_network
from proofs.audit import STANDARD_AXIOMS
from proofs.lake import PROJECT, CheckError, lake

SEARCHED = ("I <= 3*k2", "I <= 4*lip")
# Between them, these use every quantity, operation, relation and kind of activation.
WRITTEN = (
    ("I/V <= min(k1, kinf, path) / paired**3 - abs(-lip) * (pieces - 9)**2", "relu"),
    ("max(width, depth, -1.5) >= units**(1/3) * 2**depth + sqrt(k2)**-3", "leaky_relu:-3/2"),
    ("kinf > kinf", "clip:-1,1"),
    ("I == 2*k2", "maxmin"),
)
_WEIGHTS = [[[1], [-1]], [[1, 1], [-1, "9/8"]], [[1, 2]]]
_BIASES = [[-1, 0], [-1, 1], ["1/3"]]
_IMPORTS = "import IVCore.Tracing\nimport IVCore.Certificates\n"
_FORGERIES = (("[[1, 2]]", "[[1, 3]]"), ("(I : K) = 2 * k2", "(I : K) = I + 0 * k2"))


def written(formula: str, activation: str) -> str:
    claim = conjecture(formula, activation=activation)
    assert claim.family.chains is not None
    return lean_theorem(claim, chain_network(_WEIGHTS, _BIASES, claim.family.chains.nonlinearity))


def check_exports() -> int:
    """How many theorems Lean accepted. It must also reject each forgery of the last."""
    for formula in SEARCHED:
        _require_proof(formula, _searched(formula))
    for formula, activation in WRITTEN:
        # The files above have had the library checked, so these can import it.
        text = _IMPORTS + written(formula, activation).rpartition("# The counterexample -/")[2]
        _require_proof(formula, text)
    for true, false in _FORGERIES:
        try:
            _require_proof(formula, text.replace(true, false))
        except CheckError:
            continue
        raise CheckError(f"Lean accepted a forgery, with {false} for {true}")
    return len(SEARCHED) + len(WRITTEN)


def _searched(formula: str) -> str:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "ivtheory", "verify", formula, "--lean", "--out", out]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        for path in Path(out).glob("*.lean"):
            return path.read_text(encoding="utf-8")
    raise CheckError(f"verify wrote no Lean file for {formula}:\n{done.stdout}{done.stderr}")


def _require_proof(formula: str, text: str) -> None:
    printed = lake(PROJECT, "env", "lean", "--stdin", stdin=text)
    start, _, axioms = printed.strip().removesuffix("]").partition(" depends on axioms: [")
    if start != "'IVTheory.counterexample'" or not set(axioms.split(", ")) <= STANDARD_AXIOMS:
        raise CheckError(f"on the counterexample to {formula}, Lean printed:\n{printed}")
