"""A formula's counterexample or proof, as a Lean file that stands alone."""

from ivtheory.lean._counterexample import lean_counterexample, require_exportable

__all__ = ["lean_counterexample", "require_exportable"]
