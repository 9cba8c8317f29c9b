"""An ONNX model's wiring: which nodes it needs, in what order, and how deeply they nest."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from onnx import FunctionProto, GraphProto, NodeProto, OperatorSetIdProto, defs

from ivtheory._support import IVTheoryError, LimitError, show
from ivtheory.formats._limits import MAX_NESTING, MAX_NODES
from ivtheory.linalg import require_at_most

FunctionKey = tuple[str, str, str]


def function_key(node: NodeProto) -> FunctionKey:
    return node.domain, node.op_type, node.overload


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


def node_label(node: NodeProto) -> str:
    is_plain = isinstance(node.op_type, str) and re.fullmatch(r"\w{1,60}", node.op_type, re.ASCII)
    operator = node.op_type if is_plain else show(node.op_type)
    if node.name:
        return f"node {show(node.name)} ({operator})"
    return f"the node that makes {show(next(filter(None, node.output), ''))} ({operator})"


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    opsets = {domain_of(entry.domain): entry.version for entry in imports}
    version, latest = opsets.get("", 0), defs.onnx_opset_version()
    if version > latest:
        raise IVTheoryError(
            f"it uses opset {version}, but the installed onnx package knows only up to {latest}; "
            "upgrade that, or export to an earlier opset"
        )
    return opsets


def needed_nodes(nodes: Sequence[NodeProto], outputs: Sequence[str]) -> list[NodeProto]:
    """The nodes that the outputs depend on, each after those that it reads."""
    makers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in makers:
                raise IVTheoryError(f"the name {show(name)} is given two values")
            makers[name] = index
    order: dict[int, NodeProto] = {}
    entered = set()
    pending = [(makers[name], False) for name in reversed(outputs) if name in makers]
    while pending:
        index, is_ready = pending.pop()
        if is_ready:
            order[index] = nodes[index]
        elif index not in order:
            if index in entered:
                raise IVTheoryError(f"{node_label(nodes[index])} depends on its own result")
            entered.add(index)
            pending.append((index, True))
            reads = [makers[name] for name in _names_read(nodes[index]) if name in makers]
            pending += [(maker, False) for maker in sorted(reads, reverse=True)]
    return list(order.values())


def require_small(
    nodes: Sequence[NodeProto], functions: Mapping[FunctionKey, FunctionProto]
) -> None:
    """Refuse a model that is too long or too deep once its functions are written out."""
    known: dict[FunctionKey, tuple[int, int]] = {}

    def measure(body: Sequence[NodeProto], level: int) -> tuple[int, int]:
        if level > MAX_NESTING:
            raise LimitError(f"its functions or branches nest over the limit of {MAX_NESTING} deep")
        count, depth = len(body), 0
        require_at_most(count, MAX_NODES, "nodes")
        for node in body:
            inner = [measure(graph.node, level + 1) for graph in _subgraphs(node)]
            if (key := function_key(node)) in functions:
                if inner:
                    raise IVTheoryError(f"{node_label(node)} passes a graph to a function")
                if key not in known:
                    known[key] = measure(functions[key].node, level + 1)
                inner.append(known[key])
            for inner_count, inner_depth in inner:
                count, depth = count + inner_count, max(depth, inner_depth + 1)
            require_at_most(count, MAX_NODES, "nodes")
        require_at_most(depth, MAX_NESTING, "levels of functions or branches")
        return count, depth

    for function in functions.values():
        if any(attribute.HasField("g") for attribute in function.attribute_proto):
            raise IVTheoryError(f"the function {show(function.name)} takes a graph")
    measure(nodes, 0)


def _subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _names_read(node: NodeProto) -> Iterator[str]:
    yield from node.input
    for graph in _subgraphs(node):
        names = [name for inner in graph.node for name in _names_read(inner)]
        own = {name for inner in graph.node for name in inner.output}
        yield from (name for name in (*names, *(o.name for o in graph.output)) if name not in own)
