"""The Lean definitions and lemmas that a counterexample needs."""
