"""The arguments that the methods share."""

import math
from numbers import Integral, Real
from typing import TypeAlias

from ivtheory._support import IVTheoryError, show

Output: TypeAlias = int | tuple[int, int]


def require_norm(p: object) -> float:
    for known in (math.inf, 1, 2):
        if isinstance(p, Real) and not isinstance(p, bool) and p == known:
            return known
    raise IVTheoryError(f"p={show(p)} must be 1, 2 or math.inf")


def require_output(output: object, count: int) -> Output:
    if output is None:
        if count == 1:
            return 0
        raise IVTheoryError(
            f"the network has {count:,} outputs, so choose one: output=i, or output=(i, j) for "
            "f_i - f_j"
        )
    is_pair = isinstance(output, tuple | list) and len(output) == 2
    indices = []
    for index in output if isinstance(output, tuple | list) and is_pair else [output]:
        if isinstance(index, bool) or not isinstance(index, Integral):
            raise IVTheoryError(
                f"output={show(output)} must be an index i, or a pair (i, j) for f_i - f_j"
            )
        if not 0 <= int(index) < count:
            raise IVTheoryError(
                f"output={show(output)}, but the network's outputs are 0 to {count - 1}"
            )
        indices.append(int(index))
    return (indices[0], indices[1]) if is_pair else indices[0]
