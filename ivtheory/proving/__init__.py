"""Proofs of formulas: found in floats, and checked exactly by the package `checking`."""

from ivtheory.proving._bounding import approach, proved_bound, proved_factor, ratio_of
from ivtheory.proving._proof import PROOF_KIND, PROOF_VERSION, Proof, proof_from_json
from ivtheory.proving._prover import QUICK_CONDITIONS, Effort, Unproved, is_about_curves, prove
from ivtheory.proving._rehearsal import BrokenStep, broken_step
from ivtheory.proving.checking import (
    Cone,
    Fact,
    Goal,
    Potential,
    Ray,
    Split,
    State,
    Vector,
    dot,
    facts_for,
    opposite,
    parts,
    primitive,
    sum_text,
)

__all__ = [
    "PROOF_KIND",
    "PROOF_VERSION",
    "QUICK_CONDITIONS",
    "BrokenStep",
    "Cone",
    "Effort",
    "Fact",
    "Goal",
    "Potential",
    "Proof",
    "Ray",
    "Split",
    "State",
    "Unproved",
    "Vector",
    "approach",
    "broken_step",
    "dot",
    "facts_for",
    "is_about_curves",
    "opposite",
    "parts",
    "primitive",
    "proof_from_json",
    "prove",
    "proved_bound",
    "proved_factor",
    "ratio_of",
    "sum_text",
]
