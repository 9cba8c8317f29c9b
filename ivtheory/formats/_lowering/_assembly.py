"""From a plan to a network with few nodes.

Affine steps are carried along as forms, and composed for as long as that is cheap. A form becomes
a node when an activation or a maximum reads it, or when it is read twice.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ivtheory._support import LimitError
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering._plan import (
    Bend,
    Fixed,
    Largest,
    Linear,
    Plan,
    Scale,
    Step,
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
    is_identity,
    is_light,
    rearranged,
    repeated,
    require_at_most,
    selection,
    summed,
    zeros,
)
from ivtheory.networks import Activation, Affine, Input, Maximum, Network, Node, relu_layers

_WIDEST_DENSE_IDENTITY = 1024


class _Form(NamedTuple):
    """An affine function of nodes."""

    weights: dict[int, LinearMap]
    bias: RationalArray


def assemble(plan: Plan, inputs: Units, outputs: Units, notices: Iterable[str] = ()) -> Network:
    """The network from these units of the source to `outputs`, without what those do not read."""
    nodes = _Assembly(plan, inputs.ravel(), outputs.ravel()).nodes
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
    def __init__(self, plan: Plan, inputs: Units, outputs: Units) -> None:
        self.nodes: list[Node] = [Input(len(inputs))]
        self._starts = np.array(plan.starts)
        self._input_size = len(inputs)
        self._weight_count = 0
        self._forms = {0: _whole(0, len(inputs))}
        self._rows = np.zeros(plan.starts[-1], np.intp)
        self._rows[inputs] = np.arange(len(inputs))
        blocks, shared, spent = self._survey(plan, outputs)
        for index in sorted(blocks):
            step, kept = plan.steps[index], blocks[index]
            form, order = self._lower(step, kept)
            made = plan.starts[index] + (kept[order, None] * step.width + np.arange(step.width))
            self._rows[made.ravel()] = np.arange(made.size)
            if index in shared and not _is_selection(form):
                form = _whole(self._node(form), made.size)
            self._forms[index] = form
            for finished in spent[index]:
                del self._forms[finished]
        result = self._gather(outputs)
        if self._node(result) != len(self.nodes) - 1 or len(self.nodes) == 1:
            self._append_affine(result)

    def _survey(
        self, plan: Plan, outputs: Units
    ) -> tuple[dict[int, Indices], set[int], dict[int, list[int]]]:
        """The blocks needed of each step; the steps read twice; those that each reads last."""
        reads = np.zeros(plan.starts[-1], np.int32)
        np.add.at(reads, outputs, np.int32(1))
        seen = {maker for maker, _ in by_step(self._starts, outputs)}
        blocks, shared, spent = {}, set(), defaultdict(list)
        weights = 0
        for index in range(len(plan.steps) - 1, 0, -1):
            if index not in seen:
                continue
            step = plan.steps[index]
            counts = reads[plan.starts[index] : plan.starts[index + 1]].reshape(-1, step.width)
            blocks[index] = np.flatnonzero(counts.any(axis=1))
            if counts.max() > 1:
                shared.add(index)
            if isinstance(step.rule, Linear):
                weights += step.rule.weights * len(blocks[index])
            if step.operands.size:
                operands = step.operands[blocks[index]].ravel()
                np.add.at(reads, operands, np.int32(1))
                spent[index] = [m for m, _ in by_step(self._starts, operands) if m not in seen]
                seen.update(spent[index])
        require_at_most(weights, MAX_WEIGHTS, "weights once lowered")
        return blocks, shared, spent

    def _lower(self, step: Step, kept: Indices) -> tuple[_Form, Indices]:
        """The form of the kept blocks, and the order in which it holds them."""
        rule, operands, order = step.rule, step.operands[kept], np.arange(len(kept))
        if isinstance(rule, Fixed):
            return _Form({}, rule.values[kept]), order
        if isinstance(rule, Scale):
            return self._map(diagonal(rule.values[kept]), operands.ravel()), order
        if isinstance(rule, Linear):
            return self._map(repeated(rule.build(), len(kept)), operands.ravel()), order
        if isinstance(rule, Bend):
            # In the order of its operand's own units, an activation needs no selection before it.
            order = np.lexsort((self._rows[operands[:, 0]], self._makers(operands[:, 0])))
            choices = rule.choices[kept[order]]
            choices = choices[:1] if (choices == choices[0]).all() else choices
            functions = tuple(rule.functions[choice] for choice in choices.tolist())
            parent = self._node(self._gather(operands[order, 0]))
            return _whole(self._append(Activation(parent, functions)), len(kept)), order
        terms = [self._gather(column) for column in operands.T]
        if isinstance(rule, Largest):
            return _whole(self._append(Maximum(tuple(map(self._node, terms)))), len(kept)), order
        bias = terms[0].bias
        for term in terms[1:]:
            bias = add(bias, term.bias)
        return _Form(_merged(term.weights for term in terms), bias), order

    def _makers(self, units: Units) -> Indices:
        return np.searchsorted(self._starts, units, side="right")

    def _gather(self, units: Units) -> _Form:
        parts, biases, filled = [], [], []
        for maker, places in by_step(self._starts, units):
            form, rows = self._forms[maker], self._rows[units[places]]
            pick = selection(places, rows, (len(units), len(form.bias)))
            parts.append({node: composed(pick, w) for node, w in form.weights.items()})
            biases.append(form.bias[rows])
            filled.append(places)
        order = np.argsort(np.concatenate(filled), kind="stable")
        bias = rearranged(lambda *arrays: np.concatenate(arrays)[order], *biases)
        return _Form(_merged(parts), bias)

    def _map(self, matrix: LinearMap, units: Units) -> _Form:
        form = self._gather(units)
        if all(is_cheap_product(matrix, weight) for weight in form.weights.values()):
            # A product with too many fractions in it is left as two nodes, which is as exact.
            with suppress(LimitError):
                bias = image(matrix, form.bias)
                weights = {node: composed(matrix, w) for node, w in form.weights.items()}
                return _Form(weights, bias)
        return _Form({self._node(form): matrix}, zeros(matrix.shape[0]))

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
        self._weight_count += sum(weight.coefficients.floats.size for weight in weights.values())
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
    return len(form.weights) <= 1 and all(map(is_light, form.weights.values()))


def _merged(parts: Iterable[dict[int, LinearMap]]) -> dict[int, LinearMap]:
    terms = defaultdict(list)
    for part in parts:
        for node, weight in part.items():
            terms[node].append(weight)
    return {node: summed(weights) for node, weights in terms.items()}


def _tidy(matrix: LinearMap) -> LinearMap:
    if matrix.products < matrix.shape[0] * matrix.shape[1]:
        return matrix
    return Matrix.of(rearranged(np.ascontiguousarray, matrix.to_array()))
