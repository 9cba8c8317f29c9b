"""Which engines a job is given to, in what order. No choice here can make a result wrong.

It depends on the job alone, and on whether Numba is installed, so a call always gives the same
bits.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ivtheory._support import can_compile
from ivtheory.linalg import Indices
from ivtheory.networks import Activation, Affine, Network, Node, product_count
from ivtheory.restriction._job import Engine, Job
from ivtheory.restriction._limits import MAX_PIECES
from ivtheory.restriction._measures import MeasuresJob
from ivtheory.restriction.compiled._engine import Compiled
from ivtheory.restriction.exact._dense_chain import DenseChain
from ivtheory.restriction.exact._general import General
from ivtheory.restriction.exact._tiny import Tiny
from ivtheory.restriction.exact._wide_layers import WideEnd
from ivtheory.restriction.floats._engine import Bounded, FloatJob, Measured, WithResidues
from ivtheory.restriction.floats._program import Program

_MOST_TINY_UNITS, _MOST_TINY_WEIGHTS, _MOST_TINY_PIECES = 100, 80, 64
_LEAST_DENSE_WEIGHTS = 500
_LEAST_WIDE_UNITS, _LEAST_WIDENING, _MOST_PRODUCTS_PER_WIDE_UNIT = 4096, 8, 3
# Past the first looseness, worst-case limits may fail on ordinary lines. Past the second, most do.
_LOOSE, _HOPELESS = 1e3, 1e7
# The same two for the compiled engine, which can tighten its limits by parting the interval.
_LOOSE_IF_WHOLE, _HOPELESS_IN_PARTS = 1e6, 1e9
# Loading the compiled engine takes about as long as NumPy does for so much `Program.work`.
_LEAST_COMPILED_WORK = 3e7
# In a first layer NumPy is as quick as the kernel on this share of the inputs, and a unit of work
# costs NumPy as much as so many weights cost the kernel.
_NUMPY_SHARE, _WEIGHTS_PER_WORK = 0.3, 14
# So few lines may take less time exactly than a pass with residues.
_FEW_LINES, _LITTLE_WORK = 3, 1e5
_TRIAL_LINES = 8


def settle(job: Job, engines: Iterable[Engine] | None = None) -> None:
    """Give the lines that are still open to each engine in turn."""
    if not job.is_open.any():
        return
    for engine in _engines_for(job) if engines is None else engines:
        if engine.takes(job):
            (lines,) = job.is_open.nonzero()
            job.rechecked[lines] = engine.is_recheck
            engine.settle(job, lines)
            if not job.is_open.any():
                return


def _engines_for(job: Job) -> Iterator[Engine]:
    if isinstance(job, FloatJob):
        program = Program(job.net, per_layer=job.per_node)
        yield from _float_engines(job, program)
        if np.count_nonzero(job.is_open) <= _FEW_LINES:
            yield from _exact_engines(job, _LITTLE_WORK)
        yield WithResidues(program)
    yield from _exact_engines(job, job.max_work)


def _float_engines(job: Job, program: Program) -> Iterator[Engine]:
    looseness = program.looseness()
    compiles = looseness < _HOPELESS_IN_PARTS and _pays_to_compile(job, program) and can_compile()
    if looseness <= _LOOSE:
        yield from [Compiled()] * compiles
        yield Bounded(program)
        return
    if compiles:
        parts = 1 if looseness < _LOOSE_IF_WHOLE or job.per_node else 2
        yield _OnTrial(Compiled(parts))
        yield _OnTrial(Compiled(4 * parts))
    elif looseness < _HOPELESS and isinstance(job, MeasuresJob):
        yield _OnTrial(Bounded(program))
    yield Measured(program)


def _pays_to_compile(job: Job, program: Program) -> bool:
    work, count = program.work(), max(len(job.points), job.among)
    if count * work < _LEAST_COMPILED_WORK or not Compiled().takes(job):
        return False
    if not isinstance(job.net, Network):
        return True
    # NumPy takes all lines through the first layer at once. The kernel skips inputs that are 0.
    share = float(job.directions[:_TRIAL_LINES].nonzero().mean())
    first = job.net.input_size * job.net.sizes[1]
    return (share - _NUMPY_SHARE) * first < _WEIGHTS_PER_WORK * work


def _exact_engines(job: Job, work: float) -> Iterator[Engine]:
    net = job.network(0)
    weights = product_count(net.nodes)
    is_tiny = sum(net.sizes) <= _MOST_TINY_UNITS and weights <= _MOST_TINY_WEIGHTS
    if is_tiny and job.max_pieces >= MAX_PIECES and job.max_work == math.inf:
        yield Tiny(_MOST_TINY_PIECES)
    if weights >= _LEAST_DENSE_WEIGHTS:
        yield DenseChain(work)
    if isinstance(job.net, Network) and not job.per_node and (start := _wide_layer(net.nodes)):
        yield WideEnd(work, start)
    else:
        yield General(work)


def _wide_layer(nodes: Sequence[Node]) -> int | None:
    """A wide layer with one weight in each row, from which the net ends in a thin chain."""
    products = 0
    for index in range(len(nodes) - 1, 1, -1):
        node = nodes[index]
        if not isinstance(node, Affine | Activation) or node.parents != (index - 1,):
            break
        if isinstance(node, Affine):
            (weight,) = node.weights
            (height, width), products = weight.shape, products + weight.products
            is_wide = height >= max(_LEAST_WIDE_UNITS, _LEAST_WIDENING * width)
            if is_wide and weight.fan_in == 1 and products <= _MOST_PRODUCTS_PER_WIDE_UNIT * height:
                return index
    return None


@dataclass
class _OnTrial(Engine):
    """An engine that may fail on most lines gets the rest only if it settles half of a few."""

    engine: Engine
    is_recheck = False

    def takes(self, job: Job) -> bool:
        return self.engine.takes(job)

    def settle(self, job: Job, lines: Indices) -> None:
        sample, rest = np.split(lines, [_TRIAL_LINES])
        self.engine.settle(job, sample)
        if len(rest) and 2 * np.count_nonzero(job.is_open[sample]) <= len(sample):
            self.engine.settle(job, rest)
