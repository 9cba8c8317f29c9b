"""Open polyhedra, and an exact test that a further cut leaves one some interior.

The inequalities a x + b > 0 have a solution exactly when a z + b t >= 1 and t >= 1 have, with
x = z / t. That is decided by the simplex method in integers, with Bland's rule, starting from the
solution before the cut.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ivtheory.linalg import Objects

_FREE = -1


class Region(NamedTuple):
    """The points x with `walls` @ (x, 1) > 0, of which there are some.

    `table` / `divisor` gives (z, t) from the nonbasic variables, with the constant last. `nonbasic`
    names each of those: the slack of a wall, or a coordinate, which has no sign.
    """

    walls: tuple[Objects, ...]
    table: Objects
    divisor: int
    nonbasic: tuple[int, ...]

    @classmethod
    def around_origin(cls, size: int, walls: Objects) -> "Region":
        """The region within integer walls that all have a positive constant."""
        table = np.eye(size + 1, size + 2, dtype=np.int64).astype(object)
        table[size, size + 1] = 1
        return cls((table[size, :-1], *walls), table, 1, (*[_FREE] * size, 0))

    def cut(self, wall: Objects, on_pivot: Callable[[], None]) -> "Region | None":
        """The part on the positive side of an integer wall, or None if there is none."""
        walls, table, divisor = (*self.walls, wall), self.table, self.divisor
        if wall.dot(table[:, -1]) >= divisor:
            return Region(walls, table, divisor, self.nonbasic)
        matrix, nonbasic, leaving = np.array(walls), list(self.nonbasic), len(self.walls)
        while True:
            on_pivot()
            row = matrix[leaving].dot(table)
            row[-1] -= divisor
            helpful = [
                (name, column)
                for column, name in enumerate(nonbasic)
                if row[column] > 0 or (row[column] and name == _FREE)
            ]
            if not helpful:
                return None
            _, column = min(helpful)
            sign, entering = (1 if row[column] > 0 else -1), table[:, column]
            # Bareiss's identity makes this division exact.
            table = (table * row[column] - np.multiply.outer(entering, row)) // (sign * divisor)
            table[:, column] = sign * entering
            divisor, nonbasic[column] = abs(row[column]), leaving
            broken = np.flatnonzero(matrix.dot(table[:, -1]) < divisor)
            if not len(broken):
                return Region(walls, table, divisor, tuple(nonbasic))
            leaving = int(broken[0])

    @property
    def point(self) -> Objects:
        """Integers (t x, t) for an x inside."""
        return self.table[:, -1]
