"""The one traversal of a network, forwards and backwards. An analysis is a table of rules."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

from ivtheory.linalg import LinearMap
from ivtheory.networks._nodes import Activation, Affine, Maximum, Node, Pool, Sort

_Value = TypeVar("_Value")


class Rules(Protocol[_Value]):
    """What a domain knows of a node, given what it knows of the node's parents."""

    def affine(self, node: Affine, operands: Sequence[_Value], /) -> _Value: ...

    def activation(self, node: Activation, operand: _Value, /) -> _Value: ...

    def maximum(self, node: Maximum, operands: Sequence[_Value], /) -> _Value: ...

    def pool(self, node: Pool, operand: _Value, /) -> _Value: ...

    def sort(self, node: Sort, operand: _Value, /) -> _Value: ...


class BackRules(Protocol[_Value]):
    """What a node hands to each of its parents, given the sum of what its readers handed it."""

    def add(self, first: _Value, second: _Value, /) -> _Value: ...

    def affine(self, node: Affine, pull: _Value, /) -> Sequence[_Value]: ...

    def activation(self, node: Activation, pull: _Value, /) -> _Value: ...

    def maximum(self, node: Maximum, pull: _Value, /) -> Sequence[_Value]: ...

    def pool(self, node: Pool, pull: _Value, /) -> _Value: ...

    def sort(self, node: Sort, pull: _Value, /) -> _Value: ...


def last_readers(nodes: Sequence[Node]) -> dict[int, int]:
    """For each node that is read, the index of the last node to read it."""
    return {parent: index for index, node in enumerate(nodes) for parent in node.parents}


def reader_counts(nodes: Sequence[Node]) -> Counter[int]:
    return Counter(parent for node in nodes for parent in node.parents)


def maps_of(nodes: Sequence[Node]) -> Iterator[LinearMap]:
    return (weight for node in nodes if isinstance(node, Affine) for weight in node.weights)


def product_count(nodes: Sequence[Node]) -> int:
    """The multiplications in one pass through these nodes."""
    return sum(weight.products for weight in maps_of(nodes))


def walk(nodes: Sequence[Node], rules: Rules[_Value], start: _Value) -> Iterator[_Value]:
    """The value of each node, from `start` at the input. Each is held until its last reader."""
    last_reader, held = last_readers(nodes), {0: start}
    yield start
    del start
    for index, node in enumerate(nodes[1:], start=1):
        operands = [held[parent] for parent in node.parents]
        for parent in node.parents:
            if last_reader[parent] == index:
                held.pop(parent, None)
        has_many = isinstance(node, Affine | Maximum)
        held[index] = getattr(rules, node.kind)(node, operands if has_many else operands[0])
        del operands
        yield held[index] if index in last_reader else held.pop(index)


def walk_to_output(nodes: Sequence[Node], rules: Rules[_Value], start: _Value) -> _Value:
    return deque(walk(nodes, rules, start), maxlen=1)[0]


def walk_back(
    nodes: Sequence[Node], rules: BackRules[_Value], end: _Value
) -> Iterator[tuple[int, _Value]]:
    """Each node that the last one depends on, with its pull, from `end` back to the input.

    A node's rule runs only when the next pair is asked for, so stopping early saves its work.
    """
    pulls = {len(nodes) - 1: end}
    for index in range(len(nodes) - 1, -1, -1):
        if index in pulls:
            node, pull = nodes[index], pulls.pop(index)
            yield index, pull
            if node.parents:
                handed = getattr(rules, node.kind)(node, pull)
                shares = handed if isinstance(node, Affine | Maximum) else [handed]
                for parent, share in zip(node.parents, shares, strict=True):
                    pulls[parent] = rules.add(pulls[parent], share) if parent in pulls else share
