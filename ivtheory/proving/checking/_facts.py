"""The table of proved facts. Each is a formula, and is part of a claim of the catalogue."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from ivtheory import formulas
from ivtheory.algebra import RELU, PiecewiseLinear, slope_variability
from ivtheory.formulas import NET, ChainOptions, Function, Measure, Node, Norm, written


class Fact(NamedTuple):
    claim: str
    text: str


def function_facts(nodes: Iterable[Node], *, is_on_whole_line: bool) -> Iterator[Fact]:
    """Facts about each function that the nodes measure, and about the parts that it is made of."""
    measures = [node for node in nodes if isinstance(node, Measure) and node.name != "value"]
    with_tails = {m.function for m in measures if m.name in ("left", "right")}
    for function in dict.fromkeys(part for m in measures for part in _made_of(m.function)):
        i, v, lip, pieces, left, right = (
            written(Measure(name, function))
            for name in ("I", "V", "lip", "pieces", "left", "right")
        )
        texts = [f"{v} <= {i}", f"2*{lip} <= {i}", f"{i} <= {v} + 2*{lip}", f"1 <= {pieces}"]
        texts.append(f"{i} <= 2*{pieces}*{lip}")
        texts.append(f"{v} <= 2*({pieces} - 1)*{lip}")
        if function in with_tails:
            texts.append(f"{i} == abs({left}) + {v} + abs({right})")
            texts += [f"{a} - {b} <= {v}" for a, b in ((left, right), (right, left))]
            for tail in (left, right):
                texts += [f"abs({tail}) <= {lip}", f"{lip} <= abs({tail}) + {v}"]
        yield from (Fact("slope-measures", text) for text in texts)
        yield from _construction_facts(function, is_on_whole_line)


def _parts(function: Function) -> list[Function]:
    match function:
        case formulas.Sum(parts) | formulas.Maximum(parts) | formulas.Minimum(parts):
            return [part for part in parts if not isinstance(part, formulas.Constant)]
        case formulas.Scaled(_, inner) | formulas.Absolute(inner):
            return [inner]
        case formulas.Composition(outer, inner):
            return [outer, inner]
    return []


def _made_of(function: Function) -> Iterator[Function]:
    yield function
    for part in _parts(function):
        yield from _made_of(part)


def _construction_facts(function: Function, is_on_whole_line: bool) -> Iterator[Fact]:
    def bound(claim: str, name: str, form: str, sign: str = " + ", relation: str = "<=") -> Fact:
        terms = sign.join(written(Measure(name, part)) for part in _parts(function)) or "0"
        return Fact(claim, f"{written(Measure(name, function))} {relation} {form.format(terms)}")

    count, rules = len(_parts(function)), "function-rules"
    stretches = "{}" if count == 1 else f"({{}} - {count - 1})"
    match function:
        case formulas.Identity():
            yield from (bound(rules, "I", "2", relation="=="), bound(rules, "pieces", "1"))
        case formulas.Sum():
            yield from (bound("lemma-4.4", "I", "{}"), bound(rules, "V", "{}"))
            yield from (bound(rules, "lip", "{}"), bound(rules, "pieces", stretches))
        case formulas.Scaled(factor, _):
            for name in ("I", "V", "lip"):
                yield bound(rules, name, f"abs({written(factor)})*{{}}", relation="==")
            yield bound(rules, "pieces", "{}")
        case formulas.Maximum(parts) | formulas.Minimum(parts):
            claim = "lemma-4.7" if count == 1 and len(parts) == 2 else "maximum"
            yield from (bound(claim, "I", "{}"), bound(rules, "lip", "{}"))
            yield bound(rules, "pieces", f"{len(parts)}*{stretches}")
        case formulas.Absolute():
            yield from (bound("composition", "I", "2*{}"), bound(rules, "lip", "{}"))
            yield bound(rules, "pieces", "2*{}")
        case formulas.Composition() if is_on_whole_line:
            yield from (bound("composition", "I", "{}/2", "*"), bound(rules, "lip", "{}", "*"))
            yield bound(rules, "pieces", "{}", "*")


def net_facts(
    chains: ChainOptions, nodes: Iterable[Node], depth: int | None, *, is_on_whole_line: bool
) -> Iterator[Fact]:
    """Facts about every net with the family's activation and options, and this depth if given."""
    nodes, activation = list(nodes), chains.nonlinearity
    norms = [node for node in nodes if isinstance(node, Norm)]
    if isinstance(activation, PiecewiseLinear):
        growth, steepest = slope_variability(activation) / 2, activation.lipschitz_constant()
        spread, knots = steepest, Fraction(len(activation.knots))
    else:
        growth, steepest, spread, knots = Fraction(2), Fraction(1), Fraction(2), Fraction(1, 2)
    cuts = "" if knots == 1 else f"{knots}*"
    for text in (
        f"prod({cuts}n + 1)",
        f"({cuts}width + 1)**depth",
        f"({cuts}units/depth + 1)**depth",
    ):
        yield Fact("pieces-bound", f"pieces <= {text}")
    yield from _norm_facts(chains, norms, depth)
    if chains.skip:
        for p in ("1", "inf", "2") if depth else ():
            for measure, factor, lead in [("lip", steepest, 1), ("I", growth, 2)][: 1 + (p != "2")]:
                blocks = [f"(1 + {factor}*norm(W{i}, {p}))" for i in range(2, (depth or 0) + 1)]
                layers = [f"norm(W1, {p})", *blocks, f"norm(W{len(blocks) + 2}, {p})"]
                yield Fact("any-activation", f"{measure} <= {lead * factor}*{'*'.join(layers)}")
        return
    is_relu = activation == RELU
    for k in ("kinf", "k1"):
        claim = ("theorem-4.9" if k == "kinf" else "path-ceiling") if is_relu else "any-activation"
        yield Fact(claim, f"I <= 2*{_per_layer(growth)}{k}")
        yield Fact("any-activation", f"path <= {_per_layer(spread)}{k}")
    for k in ("kinf", "k1", "k2"):
        yield Fact("atomic-sound", f"lip <= {_per_layer(steepest)}{k}")
    yield Fact("atomic-sound", "lip <= path")
    yield Fact("path-ceiling", f"I <= 2*{_per_layer(growth / spread if spread else 1)}path")
    yield Fact("any-activation", f"path <= {_per_layer(spread)}sqrt(width)**(depth - 1)*k2")
    if is_relu:
        yield from _relu_facts(depth, is_on_whole_line, nodes)


def _per_layer(factor: Fraction | int) -> str:
    if factor == 1:
        return ""
    return f"{factor}**depth*" if factor.denominator == 1 else f"({factor})**depth*"


def _relu_facts(depth: int | None, is_on_whole_line: bool, nodes: list[Node]) -> Iterator[Fact]:
    yield from (Fact("paired-sound", text) for text in ("lip <= paired", "paired <= kinf"))
    if depth == 1:
        yield from (Fact("spectral-ceiling", "I <= 2*k2"), Fact("paired-limit", "I <= 4*paired"))
        yield Fact("paired-limit", "V <= 2*paired")
        for text in ("V <= path", "paired <= path", "path <= 2*paired"):
            yield Fact("one-layer", text)
        has_tails = Measure("left", NET) in nodes or Measure("right", NET) in nodes
        for sign in "+-" if is_on_whole_line and has_tails else ():
            yield Fact("paired-limit", f"V {sign} (left + right) <= 2*paired")
            yield Fact("one-layer", f"{sign.strip('+')}(left + right) <= path")
    elif depth:
        yield Fact("spectral-ceiling", "I <= (sqrt(width) + sqrt(2))*width**((depth - 2)/2)*k2")


def _norm_facts(chains: ChainOptions, norms: list[Norm], depth: int | None) -> Iterator[Fact]:
    texts = ["k2**2 <= k1*kinf", "k1 <= prod(n)*kinf", "kinf <= prod(n)*k1"]
    for k in ("k1", "kinf"):
        texts += [f"{k} <= sqrt(prod(n))*k2", f"k2 <= sqrt(prod(n))*{k}"]
    if norms:
        texts += [f"k{p} == prod(norm(W, {p}))" for p in ("1", "2", "inf")]
    for norm in dict.fromkeys(norm for norm in norms if len(norm.factors) > 1):
        if all(factor[1:].isdigit() for factor in norm.factors):
            apart = "*".join(written(Norm((factor,), norm.p)) for factor in norm.factors)
            texts.append(f"{written(norm)} <= {apart}")
    if chains.layers == "orthogonal":
        texts.append("k2 == 1")
        texts += [f"norm(W{i}, 2) == 1" for i in range(1, depth + 2)] if norms and depth else []
    yield from (Fact("layer-norms", text) for text in texts)
