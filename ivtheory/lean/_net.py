"""A chain in Lean: its layers, the family's options as facts about them, and its quantities."""

from functools import reduce

import numpy as np

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import RELU
from ivtheory.formulas import ChainOptions, Formula, Leaf, Member, Norm, Quantity
from ivtheory.lean._norms import Proved, squared_atomic_bounds
from ivtheory.lean._syntax import BY_KERNEL, argument, listed, matrix, pieces
from ivtheory.linalg import Objects

_MOST_UNITS = 24
_QUANTITIES = {
    "k1": "net.atomicOne",
    "kinf": "net.atomicInf",
    "path": "(net.pathWeight (fun _ => 1) 0)",
    "paired": "net.paired",
    "width": "((net.hiddenWidths.foldr Nat.max 0 : Nat) : Rat)",
    "depth": "(net.depth : Rat)",
    "units": "((net.hiddenWidths.sum : Nat) : Rat)",
}


def require_defined(formula: Formula, chains: ChainOptions) -> None:
    if chains.nonlinearity != RELU and (unknown := formula.names & {"path", "paired"}):
        raise IVTheoryError(
            f"Lean has no {' or '.join(sorted(unknown))} for {chains.activation} nets"
        )


def is_two_norm(leaf: Leaf) -> bool:
    return leaf == Quantity("k2") or (isinstance(leaf, Norm) and leaf.p == 2)


class LeanNet:
    def __init__(self, chains: ChainOptions, member: Member) -> None:
        net = member.chain
        if (units := sum(net.widths)) > _MOST_UNITS:
            raise LimitError(
                f"the net has {units} hidden units, and the limit for Lean is {_MOST_UNITS}"
            )
        self._chains, self._widths = chains, net.widths
        self._weights = {f"W{i}": x.fractions() for i, x in enumerate(net.weights, start=1)}
        self._biases = {f"b{i}": x.fractions() for i, x in enumerate(net.biases, start=1)}
        self.function = f"net.scalar{'Skipping' if chains.skip else 'With'} σ"
        self.traces = (
            "(show Traces _ (net.scalarSkipping σ) from Net.tracesSkipping _ _ _ σ)"
            if chains.skip
            else "(net.traces σ)"
        )

    def definitions(self) -> dict[str, str]:
        found, layers, activation = {}, [], self._chains.nonlinearity
        for (w, weight), (b, bias) in zip(self._weights.items(), self._biases.items(), strict=True):
            found[w] = f"Matrix Rat {len(weight)} {weight.shape[1]} := {matrix(weight)}"
            found[b] = f"Vec Rat {len(bias)} := vec {listed(bias)}"
            layers.append(f"{w} {b}")
        each = ".maxmin" if isinstance(activation, str) else f".each {pieces(activation)}"
        return found | {
            "net": f"Net Rat 1 1 := Net.first {' |>.next '.join(layers)}",
            "σ": f"Activation Rat := {each}",
        }

    def facts(self) -> dict[str, str]:
        facts = [f"net.hiddenWidths = {listed(self._widths)}"]
        if self._chains.biases == "zero":
            facts += [f"(∀ i, {name} i = 0)" for name in self._biases]
        if self._chains.layers == "orthogonal":
            facts += [
                f"{name}{'.transpose' * (len(weight) > weight.shape[1])}.OrthonormalRows"
                for name, weight in self._weights.items()
            ]
        return dict.fromkeys(facts, BY_KERNEL)

    def rational(self, leaf: Quantity | Norm) -> str:
        if isinstance(leaf, Norm):
            return f"{self._product(leaf)[0]}.{ {1: 'normOne', np.inf: 'normInf'}[leaf.p] }"
        if leaf.name in _QUANTITIES:
            return _QUANTITIES[leaf.name]
        return f"((net.hiddenWidths.getD {int(leaf.name[1:]) - 1} 0 : Nat) : Rat)"

    def squared(self, leaf: Leaf, digits: int) -> dict[str, Proved]:
        """The statements that a 2-norm's square is at least one number, and at most another."""
        name, weights = "net.SquaredAtomicTwo", list(self._weights.values())
        if isinstance(leaf, Norm):
            term, product = self._product(leaf)
            name, weights = f"{term}.SquaredNorm", [product]
        bounds = zip(("Least", "Most"), squared_atomic_bounds(weights, digits), strict=True)
        return {f"{name}At{side} {argument(bound.value)}": bound for side, bound in bounds}

    def _product(self, norm: Norm) -> tuple[str, Objects]:
        names = [x if x in self._weights else f"(column {x})" for x in norm.factors]
        factors = [
            self._weights[x] if x[0] == "W" else self._biases[x][:, None] for x in norm.factors
        ]
        return reduce(lambda x, y: f"({x}.times {y})", names), reduce(np.dot, factors)
