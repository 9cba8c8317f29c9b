"""One signature for every bound."""

import difflib
import math
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol

from ivtheory._support import IVTheoryError, Progress, show
from ivtheory.bounds._atomic import Atomic
from ivtheory.bounds._enumeration import Enumeration
from ivtheory.bounds._paired import Paired
from ivtheory.bounds._path import Path
from ivtheory.bounds._problem import Output, require_norm, require_output
from ivtheory.bounds._semidefinite import Semidefinite
from ivtheory.linalg import Bound
from ivtheory.networks import Network, require_network


class Method(Protocol):
    """A method that is set up for one network and norm, and keeps what its outputs share."""

    def bounds(self, outputs: Sequence[Output], progress: Progress) -> Iterator[Bound]:
        """A bound for each output. `progress` hears of any long work that they share."""


_METHODS: dict[str, Callable[[Network, float], Method]] = {
    "atomic": Atomic,
    "path": Path,
    "paired": partial(Paired, solver=Enumeration),
    "paired-sdp": partial(Paired, solver=Semidefinite),
}
METHODS = tuple(_METHODS)

_OUTPUTS_AT_ONCE = 256

# Keyed by identity, as hashing a network reads every weight. An entry goes when its network does.
_prepared: dict[int, dict[tuple[str, float], Method]] = {}


def lipschitz_bound(
    net: Network, method: str = "atomic", *, p: float = math.inf, output: Output | None = None
) -> Bound:
    """A proved k with abs(f(x) - f(y)) <= k times the p-norm of x - y, for all x and y.

    f is output i of the network, or f_i - f_j for `output=(i, j)`. The methods are "atomic" and
    "path", for p = 1, 2 or inf on any graph, and "paired" and "paired-sdp", for p = inf on a
    chain. A method that does not apply is refused. Work that outputs share is done once for each
    network, so a loop over outputs is cheap.
    """
    return lipschitz_bounds(net, method, [output], p=p)[0]


def lipschitz_bounds(
    net: Network,
    method: str,
    outputs: Iterable[Output | None],
    *,
    p: float = math.inf,
    progress: Progress | None = None,
) -> tuple[Bound, ...]:
    """`lipschitz_bound` for each of the outputs."""
    count = require_network(net).output_size
    chosen = [require_output(output, count) for output in outputs]
    prepared = prepare(net, method, p)
    bounds: list[Bound] = []
    shared_steps = 0

    def report_shared(done: int, steps: int) -> None:
        nonlocal shared_steps
        shared_steps = steps
        if progress is not None:
            progress(done, steps + len(chosen))

    for start in range(0, len(chosen), _OUTPUTS_AT_ONCE):
        for bound in prepared.bounds(chosen[start : start + _OUTPUTS_AT_ONCE], report_shared):
            bounds.append(bound)
            report_shared(shared_steps + len(bounds), shared_steps)
    return tuple(bounds)


def prepare(net: Network, method: object, p: object) -> Method:
    """The method set up for this network, or a refusal that says why it does not apply."""
    if not isinstance(method, str) or method not in _METHODS:
        nearest = difflib.get_close_matches(str(method).lower(), METHODS, n=1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise IVTheoryError(f"method={show(method)} must be one of {', '.join(METHODS)}{hint}")
    key = method, require_norm(p)
    if id(net) not in _prepared:
        _prepared[id(net)] = {}
        weakref.finalize(net, _prepared.pop, id(net), None)
    known = _prepared[id(net)]
    if key not in known:
        known[key] = _METHODS[method](net, key[1])
    return known[key]
