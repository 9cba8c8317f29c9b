"""When the annealer turns to the compiled engine, whose first use ever waits for the compiler."""

from concurrent.futures import Executor, Future

import numpy as np

from ivtheory._support import can_compile
from ivtheory.formulas import Family, parse_expression
from ivtheory.restriction import is_compiled

# Most false formulas fall within the first nets, and a short search never gains back the wait.
_FIRST_NETS, _LEAST_NETS, _NETS_AT_ONCE = 50_000, 300_000, 1_000_000
_SECONDS_TO_LOAD, _SECONDS_TO_COMPILE = 2, 8


class Compiling:
    """Under a count of nets it goes by the count alone, so that the seed fixes the result.

    Under a clock, a process of its own compiles while the search goes on in NumPy.
    """

    def __init__(self, family: Family, nets: int | None, seconds: float | None) -> None:
        self._family = family
        self._from: int | None = None
        self._process: Future[None] | None = None
        self.needs_a_process = False
        is_long = (nets or 0) >= _LEAST_NETS if seconds is None else seconds >= _SECONDS_TO_LOAD
        if family.chains is None or not is_long or not can_compile():
            return
        if seconds is None:
            self._from = 0 if (nets or 0) >= _NETS_AT_ONCE else _FIRST_NETS
        elif is_compiled(family.chains.shapes, family.chains.nonlinearity):
            self._from = 0
        else:
            self.needs_a_process = seconds >= _SECONDS_TO_COMPILE
        self._is_loaded = seconds is not None

    def start(self, pool: Executor) -> None:
        if self.needs_a_process:
            self._process = pool.submit(_compile, self._family)

    def is_compiled(self, tried: int) -> bool:
        if self._process is not None:
            return self._process.done() and not self._process.exception()
        if self._from is None or tried < self._from:
            return False
        if not self._is_loaded:
            # Here once, and not in every worker at the same time.
            _compile(self._family)
            self._is_loaded = True
        return True


def _compile(family: Family) -> None:
    expression, random = parse_expression("I * k2"), np.random.default_rng(0)
    for stratum in family.strata(["gaussian"]):
        expression.floats(family.batch(family.sample(stratum, random, 2), compiled=True))
