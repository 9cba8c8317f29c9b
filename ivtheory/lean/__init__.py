"""A formula's counterexample or proof, as a Lean file that stands alone."""

from ivtheory.lean._counterexample import lean_counterexample, require_exportable
from ivtheory.lean._proof import lean_proof

__all__ = ["lean_counterexample", "lean_proof", "require_exportable"]
