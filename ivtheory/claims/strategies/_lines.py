"""The strategy for lines through networks."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from hypothesis import strategies as st

from ivtheory._support import IVTheoryError, show
from ivtheory.claims._claim import require_strategy
from ivtheory.claims.strategies._numbers import Row, Vectors, rows
from ivtheory.claims.strategies._tabular import Tables
from ivtheory.formulas import Case
from ivtheory.networks import Network, require_network


def along_lines(
    nets: st.SearchStrategy[Network], *, p: float = math.inf
) -> st.SearchStrategy[Case]:
    """Cases with the keys `net`, `point` and `direction`. The direction's p-norm is exactly 1."""
    require_strategy(nets, "nets")
    if isinstance(p, bool) or p not in (1, 2, math.inf):
        raise IVTheoryError(f"p={show(p)} must be 1, 2 or math.inf")
    return Lines(nets, p)


@st.composite
def in_every_norm(
    draw: st.DrawFn, nets: st.SearchStrategy[Network], norms: Sequence[float]
) -> Case:
    """As `along_lines`, with the key `p` too."""
    p = draw(st.sampled_from(norms))
    return {**draw(along_lines(nets, p=p)), "p": p}


class Lines(st.SearchStrategy[Case]):
    def __init__(self, nets: st.SearchStrategy[Network], p: float) -> None:
        super().__init__()
        self._nets, self._p = nets, p

    def do_draw(self, data: Any) -> Case:
        net = require_network(data.draw(self._nets))
        point = data.draw(rows(net.input_size))
        direction = data.draw(_directions(net.input_size, self._p))
        return {"net": net, "point": point, "direction": direction}

    def __repr__(self) -> str:
        return f"along_lines({self._nets!r}, p={self._p})"


class _Directions(Vectors):
    def __init__(self, length: int, p: float) -> None:
        super().__init__(length)
        self._p = p

    def build(self, tables: Tables) -> Row:
        vector = super().build(tables)
        if not any(vector):
            vector[0] = Fraction(1)
        if self._p == 2:
            return _on_the_sphere(vector)
        size = norm(vector, self._p)
        return [x / size for x in vector]


_directions = lru_cache(_Directions)


def _on_the_sphere(vector: Row) -> Row:
    """A rational vector of length 1 that points nearly the same way; exactly, if there is one.

    It is an axis, reflected in the plane normal to the sum of the axis and the vector.
    """
    square = sum(x * x for x in vector) * Fraction(1)
    length = Fraction(
        math.isqrt(16 * square.numerator * square.denominator), 4 * square.denominator
    )
    sign = -1 if vector[0] < 0 else 1
    normal = [vector[0] + sign * length, *vector[1:]]
    scale = 2 * abs(normal[0]) / sum(x * x for x in normal)
    return [scale * x - sign * (index == 0) for index, x in enumerate(normal)]


def norm(vector: Sequence[Fraction], p: float) -> Fraction:
    """The 1-norm or the max-norm."""
    sizes = [abs(x) for x in vector]
    return sum(sizes, Fraction()) if p == 1 else max(sizes)
