"""A counterexample to a formula, as a Lean file that stands alone."""

from ivtheory.lean._export import lean_theorem, require_exportable

__all__ = ["lean_theorem", "require_exportable"]
