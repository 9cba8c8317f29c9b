"""The backward pass, in floats."""

from collections.abc import Sequence

import numpy as np

from ivtheory.algebra import Floats, to_float
from ivtheory.networks._nodes import Activation, Affine, Maximum, Node, Pool, Sort
from ivtheory.networks._walk import walk_back


class GradientRules:
    """Gradients (n, units) at the points whose `float_values` these are.

    At a kink it takes the left piece, or the first of tied units, so it may give a slope that the
    network has nowhere. What it proposes needs an exact check.
    """

    def __init__(self, values: Sequence[Floats]) -> None:
        self.values = values

    def add(self, first: Floats, second: Floats) -> Floats:
        return first + second

    def affine(self, node: Affine, pull: Floats) -> list[Floats]:
        return [weight.apply_transposed(pull) for weight in node.weights]

    def activation(self, node: Activation, pull: Floats) -> Floats:
        operand = self.values[node.parent]
        if node.is_relu:
            return pull * (operand > 0)
        slopes = np.empty_like(operand)
        for function, units in node.groups:
            piece = np.searchsorted([to_float(t) for t in function.knots], operand[:, units])
            slopes[:, units] = np.array([to_float(slope) for slope in function.slopes])[piece]
        return pull * slopes

    def maximum(self, node: Maximum, pull: Floats) -> list[Floats]:
        winners = np.argmax([self.values[parent] for parent in node.parents], axis=0)
        return [pull * (winners == place) for place in range(len(node.parents))]

    def pool(self, node: Pool, pull: Floats) -> Floats:
        operand = self.values[node.parent]
        peaks = node.reduce(np.maximum, operand).repeat(node.lengths, axis=1)
        candidates = np.where(node.members_of(operand) < peaks, operand.shape[1], node.members)
        winners = np.minimum.reduceat(candidates, node.starts[:-1], axis=1)
        shares = np.zeros_like(operand)
        np.add.at(shares, (np.arange(len(operand))[:, None], winners), pull)
        return shares

    def sort(self, node: Sort, pull: Floats) -> Floats:
        operand, shares = self.values[node.parent], pull.copy()
        if len(node.ranks) == 2:
            high, low = node.ranks
            moved = (pull[:, low] - pull[:, high]) * (operand[:, high] < operand[:, low])
            shares[:, high] += moved
            shares[:, low] -= moved
            return shares
        order = np.argsort(-operand[:, node.groups], kind="stable")
        sources = node.groups[np.arange(len(node.groups))[:, None], order]
        shares[np.arange(len(pull))[:, None, None], sources] = pull[:, node.groups]
        return shares


def pull_back(
    nodes: Sequence[Node], values: Sequence[Floats], outer: Floats, *, stop: int = 0
) -> dict[int, Floats]:
    """The gradient of sum(outer * outputs) in each node that feeds the output, back to `stop`."""
    gradients = {}
    for index, gradient in walk_back(nodes, GradientRules(values), outer):
        gradients[index] = gradient
        if index <= stop:
            break
    return gradients
