"""The compiled engine, behind the interface that all engines share."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ivtheory.algebra import Floats, Interval
from ivtheory.linalg import Indices
from ivtheory.networks import Activation, Network, NetworkStack, Node, Sort, chain_layers
from ivtheory.restriction._job import Chunk, Engine, Job
from ivtheory.restriction._lines import chunks_of, run_each
from ivtheory.restriction._measures import MeasuresJob
from ivtheory.restriction.compiled import _chain
from ivtheory.restriction.compiled._chain import floats_of
from ivtheory.restriction.compiled._layout import SURE, Shape, Span

_ENTRIES_PER_CHUNK = 2**19
_CHUNKS_PER_THREAD, _LEAST_WEIGHTS_PER_CHUNK = 16, 2**19
# A call cannot be interrupted, so a chunk has about a second's work at most.
_MOST_WORK_PER_CHUNK = 2**35
# Each cut is moved off its even place, to where no knot is likely to be.
_ASIDE = Fraction(0.0381966011250105)

_shared_weights: WeakKeyDictionary[Job, Floats] = WeakKeyDictionary()
"""A job may come back several times, in ever more parts."""


@dataclass
class Compiled(Engine):
    """Chains of full matrices, with any activation or MaxMin between them."""

    parts: int = 1
    """A part of the interval has fewer knots and fewer live units, so far tighter limits."""
    is_recheck = False

    def takes(self, job: Job) -> bool:
        if not isinstance(job, MeasuresJob) or (job.per_node and self.parts > 1):
            return False
        return len(_spans(job.interval, self.parts)) == self.parts and _shape(job.net) is not None

    def settle(self, job: Job, lines: Indices) -> None:
        net, shape, spans = job.net, _shape(job.net), _spans(job.interval, self.parts)
        assert isinstance(job, MeasuresJob)
        assert shape is not None
        if isinstance(net, Network) and job not in _shared_weights:
            _shared_weights[job] = _laid_out(net, shape)
        shared = _shared_weights.get(job)

        def run(chunk: Chunk) -> None:
            numbers = _numbers(net, chunk) if isinstance(net, NetworkStack) else shared
            assert numbers is not None
            rows = floats_of(job.points[chunk]), floats_of(job.directions[chunk])
            found = _chain.measure(shape, numbers, rows, spans, job.max_pieces, job.per_node)
            job.record_measures(chunk, found.measures[..., :6], found.hidden)
            job.is_open[chunk] = found.outcomes != SURE

        # Lines do not meet in the kernel, so no bit of a result depends on the chunks.
        widths = shape.layers[:, 0]
        weights, units = int(widths[1:] @ (widths[:-1] + 1)), int(widths[1:].sum())
        entries = (
            weights if shared is None else 2 * net.input_size + 8 * self.parts * net.output_size
        )
        share = len(lines) // (_CHUNKS_PER_THREAD * job.threads) if job.threads > 1 else len(lines)
        size = min(
            max(share, _LEAST_WEIGHTS_PER_CHUNK // (weights * self.parts)),
            _ENTRIES_PER_CHUNK // (entries + units * job.per_node),
            _MOST_WORK_PER_CHUNK // (weights * units),
            job.chunk_size or len(lines),
        )
        run_each(run, chunks_of(lines, max(size, 1)), job.threads)


def _spans(interval: Interval, parts: int) -> list[Span]:
    """Those that the kernel can take. An infinite interval is parted evenly by angle."""
    low, high = interval
    shares = [(index + _ASIDE) / parts for index in range(1, parts)]
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        cuts = [low + (high - low) * share for share in shares]
    else:
        origin = next((end for end in interval if isinstance(end, Fraction)), Fraction())
        first, last = (0 if end == origin else math.atan(end) for end in interval)
        cuts = [origin + Fraction(math.tan(first + (last - first) * share)) for share in shares]
    return list(filter(None, map(_chain.span_of, pairwise([low, *cuts, high]))))


def _shape(net: Network | NetworkStack) -> Shape | None:
    if isinstance(net, NetworkStack):
        widths = net.input_size, *(bias.shape[1] for bias in net._biases)
        return _chain.shape_of(widths, (_chain.gate_of(net.activation),) * (len(widths) - 2))
    layers = chain_layers(net)
    if not layers or not all(layer.weights[0].is_full for layer in layers):
        return None
    widths, gates = (net.input_size, *(len(layer.bias) for layer in layers)), net.nodes[2::2]
    if not all(map(_is_gate, gates, widths[1:])):
        return None
    functions = (node.functions if isinstance(node, Activation) else None for node in gates)
    return _chain.shape_of(widths, tuple(functions))


def _is_gate(node: Node, width: int) -> bool:
    if isinstance(node, Sort):
        return node.groups.shape[1] == 2 and np.array_equal(node.groups.ravel(), np.arange(width))
    return isinstance(node, Activation)


def _numbers(stack: NetworkStack, lines: Chunk) -> Floats:
    parts = ([floats_of(each[lines]) for each in part] for part in (stack._weights, stack._biases))
    return _chain.numbers_of(*parts)


def _laid_out(net: Network, shape: Shape) -> Floats:
    layers = chain_layers(net) or ()
    weights = [floats_of(layer.weights[0].to_array()) for layer in layers]
    return _chain.laid_out(shape, weights, [floats_of(layer.bias) for layer in layers])
