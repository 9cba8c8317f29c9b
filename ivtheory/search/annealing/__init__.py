"""Population annealing on the batch evaluator. Floats propose; exact arithmetic decides."""

from ivtheory.search.annealing._best import Best, reached
from ivtheory.search.annealing._maximize import maximize
from ivtheory.search.annealing._proposals import proposals

__all__ = ["Best", "maximize", "proposals", "reached"]
