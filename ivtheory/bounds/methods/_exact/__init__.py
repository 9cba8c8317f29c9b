"""The method `exact`: the true constant, by branch and bound over activation regions."""

from ivtheory.bounds.methods._exact._bracket import exact, steepened

__all__ = ["exact", "steepened"]
