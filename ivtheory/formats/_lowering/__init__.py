"""From tensor operations to a network, exactly: plan first, then assemble."""

from ivtheory.formats._lowering._assembly import assemble
from ivtheory.formats._lowering._batch import is_batched
from ivtheory.formats._lowering._exact import (
    add,
    distinct,
    multiply,
    rearranged,
    reciprocal,
    scaled_root,
    scattered,
)
from ivtheory.formats._lowering._plan import Plan, Units
from ivtheory.formats._lowering._products import densified, product

__all__ = [
    "Plan",
    "Units",
    "add",
    "assemble",
    "densified",
    "distinct",
    "is_batched",
    "multiply",
    "product",
    "rearranged",
    "reciprocal",
    "scaled_root",
    "scattered",
]
