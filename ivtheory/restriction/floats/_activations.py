"""Any activation as ReLUs, in such a way that its flat pieces come of units that are off.

As a plain sum of ramps, a flat piece would be flat only by cancellation, which is a close call.
"""

from functools import lru_cache

import numpy as np

from ivtheory.algebra import PiecewiseLinear, affine, clamp
from ivtheory.linalg import Matrix, RationalArray, identity, zeros
from ivtheory.networks import Activation, Affine, Input, Node, as_ramps


@lru_cache(maxsize=32)
def in_simpler_steps(node: Activation, size: int) -> tuple[Node, ...]:
    """A network for the activation. Its own activations have fewer knots, or a flat first piece."""
    g = node.functions[0]
    if len(node.groups) > 1 or 0 not in g.slopes[1:]:
        return as_ramps(node, size)
    flat = g.slopes.index(0, 1)
    knot, units = g.knots[flat - 1], np.arange(size)
    # Up to the flat piece, g is a function of relu(knot - x), which needs no knot at 0.
    corners = [(knot - place, g(place)) for place in g.knots[:flat]]
    below = PiecewiseLinear(corners, left_slope=-g.slopes[flat - 1], right_slope=-g.slopes[0])
    above = g.compose(clamp((knot, np.inf))) - affine(0, g(knot))
    minus = Matrix.from_selection(units, size, -np.ones(size))
    reflection = Affine((0,), (minus,), RationalArray.of([knot] * size))
    nodes = Input(size), reflection, Activation(1), Activation(2, (below,))
    if not above.knots:
        return nodes
    return *nodes, Activation(0, (above,)), Affine((3, 4), (identity(size),) * 2, zeros(size))
