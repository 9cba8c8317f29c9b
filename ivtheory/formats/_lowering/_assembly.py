"""From a tape to a network with few nodes.

Affine steps are carried along as forms, and composed for as long as that is cheap. A form becomes
a node when an activation, a maximum or a sort reads it, or when it is read twice. Steps also stay
apart where their product would be large: over 2^20 terms and more than both factors, or over 2^22
distinct numbers that float64 cannot hold. Folding a division into a large dense layer is the slow
case, as each weight becomes a fraction.

A convolution keeps its kernel, with any scaling of whole channels folded in. Where another step,
such as a transposition or a crop, adjoins it, one of up to 2^23 products is unrolled and joined
with that step; a larger one stays a node of its own.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from ivtheory._support import LimitError
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering._tape import (
    Bend,
    Fixed,
    Largest,
    Linear,
    Scale,
    Sorted,
    Step,
    Tape,
    Units,
    by_step,
)
from ivtheory.linalg import (
    MAX_WEIGHTS,
    Dense,
    Indices,
    LinearMap,
    Matrix,
    RationalArray,
    add,
    composed,
    diagonal,
    identity,
    image,
    is_cheap_product,
    is_costly_to_write_out,
    is_identity,
    only_picks,
    rearranged,
    repeated,
    require_at_most,
    selection,
    summed,
    zeros,
)
from ivtheory.networks import (
    Activation,
    Affine,
    Input,
    Maximum,
    Network,
    Node,
    Pool,
    Sort,
    relu_layers,
)

_WIDEST_DENSE_IDENTITY = 1024
_MOST_RIVALS = 16


class _Form(NamedTuple):
    """An affine function of nodes."""

    weights: dict[int, LinearMap]
    bias: RationalArray


def assemble(tape: Tape, inputs: Units, outputs: Units, notices: Iterable[str] = ()) -> Network:
    """The network from these units of the source to `outputs`, without what those do not read."""
    nodes = _Assembly(tape, inputs.ravel(), outputs.ravel()).nodes
    net = Network(tuple(nodes), notices=tuple(notices))
    if isinstance(nodes[-1], Activation):
        # A chain that ends in a ReLU is a plain chain too, once the identity follows it.
        size = net.output_size
        last = Affine((len(nodes) - 1,), (identity(size),), zeros(size))
        if relu_layers(Network((*nodes, last))) is not None:
            if size <= _WIDEST_DENSE_IDENTITY:
                last = Affine(last.parents, (Dense(last.weights[0].to_array()),), last.bias)
            return Network((*nodes, last), notices=net.notices)
    return net


class _Assembly:
    def __init__(self, tape: Tape, inputs: Units, outputs: Units) -> None:
        self.nodes: list[Node] = [Input(len(inputs))]
        self._starts = np.array(tape.starts)
        self._input_size = len(inputs)
        self._weight_count = 0
        self._forms = {0: _whole(0, len(inputs))}
        self._rows = np.zeros(tape.starts[-1], np.intp)
        self._rows[inputs] = np.arange(len(inputs))
        blocks, shared, spent = self._survey(tape, outputs)
        for index in sorted(blocks):
            step, kept = tape.steps[index], blocks[index]
            made = tape.starts[index] + (kept[:, None] * step.width + np.arange(step.width))
            form, self._rows[made.ravel()] = self._lower(step, kept)
            if index in shared and not _is_selection(form):
                form = self._settled(form)
            self._forms[index] = form
            for finished in spent[index]:
                del self._forms[finished]
        result = self._gather(outputs)
        if self._node(result) != len(self.nodes) - 1 or len(self.nodes) == 1:
            self._append_affine(result)

    def _survey(
        self, tape: Tape, outputs: Units
    ) -> tuple[dict[int, Indices], set[int], dict[int, list[int]]]:
        """The blocks needed of each step; the steps read twice; those that each reads last."""
        reads = np.zeros(tape.starts[-1], np.int32)
        np.add.at(reads, outputs, np.int32(1))
        seen = {maker for maker, _ in by_step(self._starts, outputs)}
        blocks, shared, spent = {}, set(), defaultdict(list)
        weights = 0
        for index in range(len(tape.steps) - 1, 0, -1):
            if index not in seen:
                continue
            step = tape.steps[index]
            counts = reads[tape.starts[index] : tape.starts[index + 1]].reshape(-1, step.width)
            blocks[index] = np.flatnonzero(counts.any(axis=1))
            if counts.max() > 1:
                shared.add(index)
            if isinstance(step.rule, Linear):
                weights += step.rule.matrix.stored_count * len(blocks[index])
            if step.operands.size:
                operands = step.operands[blocks[index]].ravel()
                np.add.at(reads, operands, np.int32(1))
                spent[index] = [m for m, _ in by_step(self._starts, operands) if m not in seen]
                seen.update(spent[index])
        require_at_most(weights, MAX_WEIGHTS, "weights once lowered")
        return blocks, shared, spent

    def _lower(self, step: Step, kept: Indices) -> tuple[_Form, Indices]:
        """The form of the kept blocks, and the row of it that holds each of their units."""
        rule, operands, rows = step.rule, step.operands[kept], np.arange(len(kept) * step.width)
        if isinstance(rule, Fixed):
            return _Form({}, rule.values[kept]), rows
        if isinstance(rule, Scale):
            return self._map(diagonal(rule.values[kept]), operands.ravel()), rows
        if isinstance(rule, Linear):
            return self._map(repeated(rule.matrix, len(kept)), operands.ravel()), rows
        if isinstance(rule, Largest):
            return self._made(self._largest(operands), len(kept)), rows
        if isinstance(rule, Bend | Sorted):
            # In the order of its operand's own units, such a node needs no selection before it.
            order = self._own_order(operands.ravel())
            parent, rows = self._node(self._gather(operands.ravel()[order])), np.argsort(order)
            if isinstance(rule, Sorted):
                return self._made(Sort(parent, rows.reshape(operands.shape)), len(rows)), rows
            choices = rule.choices[kept[order]]
            choices = choices[:1] if (choices == choices[0]).all() else choices
            functions = tuple(rule.functions[choice] for choice in choices.tolist())
            return self._made(Activation(parent, functions), len(rows)), rows
        terms = [self._gather(column) for column in operands.T]
        return self._total(terms, reduce(add, (term.bias for term in terms))), rows

    def _largest(self, operands: Units) -> Node:
        """A pool within one tensor; but between a few, the maximum, whose bound is tighter."""
        units, places = np.unique(operands, return_inverse=True)
        (maker, _), *others = by_step(self._starts, units)
        if operands.shape[1] <= _MOST_RIVALS and (others or len(self._forms[maker].weights) > 1):
            return Maximum(tuple(self._node(self._gather(column)) for column in operands.T))
        order = self._own_order(units)
        parent = self._node(self._gather(units[order]))
        return Pool.of_table(parent, np.argsort(order)[places].reshape(operands.shape))

    def _own_order(self, units: Units) -> Indices:
        return np.lexsort((self._rows[units], np.searchsorted(self._starts, units, side="right")))

    def _gather(self, units: Units) -> _Form:
        parts, filled = [], []
        for maker, places in by_step(self._starts, units):
            form, rows = self._forms[maker], self._rows[units[places]]
            pick = selection(places, rows, (len(units), len(form.bias)))
            if any(
                is_costly_to_write_out(w) and not is_cheap_product(pick, w)
                for w in form.weights.values()
            ):
                form = self._forms[maker] = self._settled(form)
            weights = {node: composed(pick, weight) for node, weight in form.weights.items()}
            parts.append(_Form(weights, form.bias[rows]))
            filled.append(places)
        order = np.argsort(np.concatenate(filled), kind="stable")
        biases = (part.bias for part in parts)
        return self._total(
            parts, rearranged(lambda *arrays: np.concatenate(arrays)[order], *biases)
        )

    def _total(self, parts: Iterable[_Form], bias: RationalArray) -> _Form:
        """The sum of the parts' weights, with this bias."""
        terms = defaultdict(list)
        for part in parts:
            for node, weight in part.weights.items():
                terms[node].append(weight)
        weights: dict[int, LinearMap] = {}
        for node, maps in terms.items():
            if len(maps) > 1 and any(map(is_costly_to_write_out, maps)):
                for weight in maps:
                    weights |= self._settled(_Form({node: weight}, zeros(len(bias)))).weights
            else:
                weights[node] = summed(maps)
        return _Form(weights, bias)

    def _map(self, matrix: LinearMap, units: Units) -> _Form:
        form = self._gather(units)
        if all(is_cheap_product(matrix, weight) for weight in form.weights.values()):
            # A product with too many fractions in it is left as two nodes, which is as exact.
            with suppress(LimitError):
                bias = image(matrix, form.bias)
                return _Form({node: composed(matrix, w) for node, w in form.weights.items()}, bias)
        return _Form({self._node(form): matrix}, zeros(matrix.shape[0]))

    def _settled(self, form: _Form) -> _Form:
        return _whole(self._node(form), len(form.bias))

    def _made(self, node: Node, size: int) -> _Form:
        return _whole(self._append(node), size)

    def _node(self, form: _Form) -> int:
        if len(form.weights) == 1 and not form.bias.nonzero().any():
            ((node, weight),) = form.weights.items()
            if is_identity(weight):
                return node
        return self._append_affine(form)

    def _append_affine(self, form: _Form) -> int:
        weights = form.weights
        if not weights:
            nowhere = np.empty(0, np.intp)
            weights = {0: selection(nowhere, nowhere, (len(form.bias), self._input_size))}
        self._weight_count += sum(weight.stored_count for weight in weights.values())
        require_at_most(self._weight_count, MAX_WEIGHTS, "weights once lowered")
        parents = tuple(sorted(weights))
        return self._append(Affine(parents, tuple(_tidy(weights[p]) for p in parents), form.bias))

    def _append(self, node: Node) -> int:
        self.nodes.append(node)
        require_at_most(len(self.nodes), MAX_NODES, "nodes")
        return len(self.nodes) - 1


def _whole(node: int, size: int) -> _Form:
    return _Form({node: identity(size)}, zeros(size))


def _is_selection(form: _Form) -> bool:
    """Whether it only picks from, scales and shifts one node, and so is free to repeat."""
    return len(form.weights) <= 1 and all(map(only_picks, form.weights.values()))


def _tidy(matrix: LinearMap) -> LinearMap:
    if matrix.products < matrix.shape[0] * matrix.shape[1]:
        return matrix
    return Matrix.of(rearranged(np.ascontiguousarray, matrix.to_array()))
