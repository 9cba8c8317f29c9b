"""The list of methods, and one signature for them all."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ivtheory._support import IVTheoryError, Progress, require_choice
from ivtheory.algebra import Number
from ivtheory.bounds._clock import Clock
from ivtheory.bounds._outputs import Seminorm
from ivtheory.bounds._problem import ALL, Output, Problem
from ivtheory.bounds.methods._atomic import atomic, atomic_seminorm
from ivtheory.bounds.methods._exact import exact
from ivtheory.bounds.methods._paired import Enumeration, Semidefinite, paired
from ivtheory.bounds.methods._path import path, path_seminorm
from ivtheory.bounds.methods._sdp import sdp
from ivtheory.linalg import Bound
from ivtheory.networks import Network

SECONDS = 60


class Method(NamedTuple):
    bounds: Callable[[Problem, Clock], Iterator[Bound]]
    """A bound for each output. It refuses a problem that it cannot take, even one with none."""
    is_timed: bool = False
    """Whether it searches, and stops when its time is up."""
    takes_all: bool = False
    """Whether it bounds the whole vector of outputs."""
    seminorm: Callable[[Problem], Seminorm | None] = lambda _: None
    """Its formula for any row of the last map, with which many pairs of classes are quick."""

    def solve(self, problem: Problem, clock: Clock) -> tuple[Bound, ...]:
        """A timed method reports its seconds. Another counts its shared steps, then outputs."""
        if ALL in problem.outputs and not self.takes_all:
            able = [name for name, method in _METHODS.items() if method.takes_all]
            names = f"{', '.join(able[:-1])} and {able[-1]}"
            raise IVTheoryError(f"only {names} bound all the outputs as one vector")
        if self.is_timed:
            return tuple(self.bounds(problem, clock))
        bounds: list[Bound] = []
        shared_steps = 0

        def report_shared(done: int, steps: int) -> None:
            nonlocal shared_steps
            shared_steps = steps
            clock.report(done, steps + len(problem.outputs))

        for bound in self.bounds(problem, replace(clock, progress=report_shared)):
            bounds.append(bound)
            report_shared(shared_steps + len(bounds), shared_steps)
        return tuple(bounds)


_METHODS = {
    "atomic": Method(atomic, takes_all=True, seminorm=atomic_seminorm),
    "path": Method(path, seminorm=path_seminorm),
    "paired": Method(partial(paired, solver=Enumeration)),
    "paired-sdp": Method(partial(paired, solver=Semidefinite)),
    "sdp": Method(sdp, is_timed=True, takes_all=True),
}
# An unfinished search falls back on these, in turn, for as long as time allows.
_FALLBACKS = [_METHODS[name].solve for name in ("sdp", "path", "paired-sdp", "paired")]
_METHODS["exact"] = Method(partial(exact, others=_FALLBACKS), is_timed=True, takes_all=True)
METHODS = tuple(name for name, method in _METHODS.items() if not method.is_timed)
TIMED_METHODS = tuple(name for name, method in _METHODS.items() if method.is_timed)


def require_method(name: object) -> Method:
    return _METHODS[require_choice(name, "method", _METHODS)]


def lipschitz_bound(
    net: Network,
    method: str = "atomic",
    *,
    p: float = math.inf,
    output: Output | None = None,
    box: object = None,
    seconds: Number = SECONDS,
    progress: Progress | None = None,
) -> Bound:
    """A proved k with abs(f(x) - f(y)) <= k times the p-norm of x - y, for all x and y.

    f is output i of the network, f_i - f_j for `output=(i, j)`, or with "all" the whole vector, in
    the same norm. With `box=(low, high)`, x and y lie in that box.

    "atomic" and "path" take any graph and norm, and "paired" and "paired-sdp" a chain and p = inf.
    "sdp", for p = 2 or inf, is far tighter on deep networks. "exact", for small ones, puts the true
    constant in [`lower`, `value`], and gives a `chord`. Those two stop after about `seconds`, with
    what they have proved. A method that does not apply is refused.
    """
    (bound,) = lipschitz_bounds(
        net, method, [output], p=p, box=box, seconds=seconds, progress=progress
    )
    return bound


def lipschitz_bounds(
    net: Network,
    method: str,
    outputs: Iterable[Output | None],
    *,
    p: float = math.inf,
    box: object = None,
    seconds: Number = SECONDS,
    progress: Progress | None = None,
) -> tuple[Bound, ...]:
    """`lipschitz_bound` for each of the outputs, which share their work and the `seconds`."""
    problem = Problem.of(net, p, outputs, box)
    return require_method(method).solve(problem, Clock.of(seconds, progress))
