"""The compiled engine, behind the interface that all engines share."""

import numpy as np

from ivtheory.algebra import Floats
from ivtheory.linalg import Indices
from ivtheory.networks import Activation, Network, NetworkStack, Node, Sort, chain_layers
from ivtheory.restriction._job import Chunk, Engine, Job
from ivtheory.restriction._lines import chunks_of, run_each
from ivtheory.restriction._measures import MeasuresJob
from ivtheory.restriction.compiled import _chain
from ivtheory.restriction.compiled._chain import floats_of
from ivtheory.restriction.compiled._layout import Shape

_ENTRIES_PER_CHUNK = 2**19
_CHUNKS_PER_THREAD = 8
# A call cannot be interrupted, so a chunk has about a second's work at most.
_MOST_WORK_PER_CHUNK = 2**35


class Compiled(Engine):
    """Chains of full matrices, with any activation or MaxMin between them."""

    is_recheck = False

    def takes(self, job: Job) -> bool:
        if not isinstance(job, MeasuresJob) or _chain.span_of(job.interval) is None:
            return False
        return _shape(job.net) is not None

    def settle(self, job: Job, lines: Indices) -> None:
        net, shape, span = job.net, _shape(job.net), _chain.span_of(job.interval)
        assert isinstance(job, MeasuresJob)
        assert shape is not None
        assert span is not None
        shared = _numbers(net, slice(None)) if isinstance(net, Network) else None

        def run(chunk: Chunk) -> None:
            numbers = _numbers(net, chunk) if shared is None else shared
            rows = floats_of(job.points[chunk]), floats_of(job.directions[chunk])
            found = _chain.measure(shape, numbers, rows, span, job.max_pieces, job.per_node)
            job.record_measures(chunk, found.measures, found.hidden)
            job.is_open[chunk] = found.doubtful

        # Lines do not meet in the kernel, so no bit of a result depends on the chunks.
        widths = shape.layers["width"]
        weights, units = int(widths[1:] @ (widths[:-1] + 1)), int(widths[1:].sum())
        entries = weights if shared is None else 2 * net.input_size + 6 * net.output_size
        size = min(
            -(-len(lines) // (_CHUNKS_PER_THREAD * job.threads)) if job.threads > 1 else len(lines),
            _ENTRIES_PER_CHUNK // (entries + units * job.per_node),
            _MOST_WORK_PER_CHUNK // (weights * units),
            job.chunk_size or len(lines),
        )
        run_each(run, chunks_of(lines, max(size, 1)), job.threads)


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


def _numbers(net: Network | NetworkStack, lines: Chunk) -> Floats:
    if isinstance(net, NetworkStack):
        weights, biases = ([each[lines] for each in part] for part in (net._weights, net._biases))
    else:
        layers = chain_layers(net) or ()
        weights = [layer.weights[0].to_array().reshape(1, -1) for layer in layers]
        biases = [layer.bias.reshape(1, -1) for layer in layers]
    return _chain.numbers_of(list(map(floats_of, weights)), list(map(floats_of, biases)))
