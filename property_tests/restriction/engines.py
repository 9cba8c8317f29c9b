"""Every engine, by name, so that a test or a benchmark can give it lines directly."""

from collections.abc import Callable, Iterable

from ivtheory._support import can_compile
from ivtheory.algebra import IntervalLike, to_interval
from ivtheory.networks import Network, NetworkStack
from ivtheory.restriction._choice import settle
from ivtheory.restriction._job import Engine, Job
from ivtheory.restriction._lines import Lines
from ivtheory.restriction._measures import MeasuresJob
from ivtheory.restriction.compiled._engine import Compiled
from ivtheory.restriction.exact._dense_chain import DenseChain
from ivtheory.restriction.exact._general import General
from ivtheory.restriction.exact._tiny import Tiny
from ivtheory.restriction.exact._wide_layers import WideEnd
from ivtheory.restriction.floats._engine import Bounded, Measured, WithResidues
from ivtheory.restriction.floats._program import Program
from ivtheory.restriction.floats._stretch import Tuning

Maker = Callable[[Job], Engine]

# These send small nets down the paths that only large ones would take.
USUAL = Tuning()
SCREENED = Tuning(least_screened_width=1)
PARTED = SCREENED._replace(cells=1, least_part_rows=2)
BY_PIXEL = Tuning(cells=2**9, least_pixel_cells=0, most_pixel_rows=6)


def in_numpy(kind: Callable[[Program], Engine], tuning: Tuning = USUAL) -> Maker:
    return lambda job: kind(Program(job.net, per_layer=job.per_node, tuning=tuning))


EXACT: dict[str, Maker] = {
    "general": lambda _: General(),
    "tiny": lambda _: Tiny(most_pieces=10**4),
    "dense chain": lambda _: DenseChain(),
    "wide end": lambda _: WideEnd(start=3),
}
NUMPY: dict[str, Maker] = {
    "bounded": in_numpy(Bounded),
    "bounded, screened": in_numpy(Bounded, SCREENED),
    "bounded, parted": in_numpy(Bounded, PARTED),
    "bounded, by pixel": in_numpy(Bounded, BY_PIXEL),
    "measured": in_numpy(Measured, SCREENED),
    "measured, by pixel": in_numpy(Measured, BY_PIXEL),
    "residues": in_numpy(WithResidues),
    "residues, parted": in_numpy(WithResidues, PARTED),
    "residues, by pixel": in_numpy(WithResidues, BY_PIXEL),
}
COMPILED: dict[str, Maker] = (
    {"compiled": lambda _: Compiled(), "compiled in parts": lambda _: Compiled(parts=3)}
    if can_compile()
    else {}
)


def measured_by(
    makers: Iterable[Maker],
    net: Network | NetworkStack,
    lines: Iterable[object],
    interval: IntervalLike = None,
    *,
    per_node: bool = False,
) -> MeasuresJob:
    """The job, after only these engines have tried it."""
    points, directions = (Lines(rows, net.input_size, "rows") for rows in lines)
    job = MeasuresJob(net, points, directions, to_interval(interval), per_node=per_node)
    settle(job, (make(job) for make in makers))
    return job
