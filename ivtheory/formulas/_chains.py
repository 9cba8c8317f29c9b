"""The family of chains: the nets that a formula speaks of."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.algebra import Floats
from ivtheory.formulas import _chain_search
from ivtheory.formulas._batch import Batch
from ivtheory.formulas._chain_options import ChainOptions
from ivtheory.formulas._family import Case, Family, Population, Start, Stratum
from ivtheory.formulas._member import Member
from ivtheory.formulas._parser import refusal_at
from ivtheory.formulas._quantities import ExactNet, FloatNets
from ivtheory.formulas._statements import Expression, Formula
from ivtheory.formulas._terms import Norm, Quantity
from ivtheory.linalg import Objects, orthonormal_near
from ivtheory.networks import (
    WEIGHT_LAWS,
    Affine,
    Network,
    chain_layers,
    chain_network,
    describe,
    own_layers,
    require_network,
    residual_chain,
)

_MAX_PAIRED_WIDTH = 12
_DENOMINATORS = (4, 16, 256, 4096, 2**16, 2**24)


class Chains(ChainOptions, Family):
    """Chains with one input and one output, whose depth and every hidden width are listed.

    A population has an array (nets, units, inputs + 1) for each layer, with the biases last.
    """

    @property
    def chains(self) -> "Chains":
        return self

    def options(self) -> dict[str, Any]:
        options = {"widths": list(self.widths), "depths": list(self.depths)}
        chosen = {
            "activation": self.activation,
            "shape": self.shape and list(self.shape),
            "biases": self.biases != "any" and self.biases,
            "layers": self.layers != "any" and self.layers,
            "skip": self.skip,
        }
        return {**options, **{key: x for key, x in chosen.items() if x}, **super().options()}

    def require_measurable(self, statement: Formula | Expression) -> None:
        depth = self.depths[0]
        for node in statement.nodes:
            names = node.factors if isinstance(node, Norm) else ()
            for name in (node.name,) if isinstance(node, Quantity) else names:
                count = depth + (name[0] != "n")
                if name[0] in "Wbn" and int(name[1:] or 0) > count:
                    raise refusal_at(
                        statement,
                        name,
                        f"a net of depth {depth} has no {name}, as its last is {name[0]}{count}. "
                        "Choose deeper nets, with depths or shape",
                    )
        for name in statement.names & {"path", "paired"} if self.skip else ():
            raise refusal_at(statement, name, f"{name} is not defined with skip connections")
        if "paired" not in statement.names:
            return
        if self.nonlinearity == "maxmin":
            raise IVTheoryError("the paired bound is not defined for MaxMin nets")
        if max(self.depths) > 1 and max(self.widths) > _MAX_PAIRED_WIDTH:
            raise LimitError(
                "paired tries every pattern of signs, so past one hidden layer the limit on the "
                f"width is {_MAX_PAIRED_WIDTH}"
            )

    def __contains__(self, net: Network) -> bool:
        return self._layers_of(net) is not None

    def member(self, case: Case) -> Member:
        net = require_network(case.get("net"))
        layers = self._layers_of(net)
        if layers is None:
            raise IVTheoryError(
                f"the formula is about {self}, with one input and one output, but the net is "
                f"{describe(net)}"
            )
        return Member(self.interval, ExactNet(net, layers), {}, {})

    def _layers_of(self, net: Network) -> Sequence[Affine] | None:
        layers = own_layers(net) if self.skip else chain_layers(net) or ()
        weights, biases = [layer.weights[0] for layer in layers], [layer.bias for layer in layers]
        sizes = (1, *map(len, biases))
        hidden = sizes[1:-1]
        is_member = (
            len(hidden) in self.depths
            and net.input_size == net.output_size == sizes[-1] == 1
            and tuple(weight.shape[1] for weight in weights) == sizes[:-1]
            and set(hidden) <= set(self.widths)
            and self.shape in (None, hidden)
            and not (self.skip and len(set(hidden)) > 1)
            and not (self.biases == "zero" and any(x.fractions().any() for x in biases))
            and (self.layers == "any" or all(_is_orthonormal(x.fractions()) for x in weights))
            and self._network(weights, biases) == net
        )
        return layers if is_member else None

    def _network(self, weights: Iterable[Any], biases: Iterable[Any]) -> Network:
        return (residual_chain if self.skip else chain_network)(weights, biases, self.nonlinearity)

    def batch(self, population: Population, *, quick: bool = True, compiled: bool = False) -> Batch:
        nets = FloatNets(population, self.nonlinearity, skip=self.skip)
        # With no biases every unit bends at 0, and the quick pass gives up on such ties.
        return Batch(
            self.interval, nets=nets, quick=quick and self.biases == "any", compiled=compiled
        )

    def case(self, one: Population) -> Case:
        weights: list[Any] = [layer[:, :-1] for layer in one]
        if self.layers == "orthogonal":
            weights = list(map(_exactly_orthonormal, weights))
        return {"net": self._network(weights, [layer[:, -1] for layer in one])}

    @property
    def laws(self) -> tuple[str, ...]:
        return ("orthogonal",) if self.layers == "orthogonal" else WEIGHT_LAWS

    def strata(self, laws: Sequence[str]) -> list[Stratum]:
        shapes = sorted(self.shapes, key=lambda shape: (len(shape), shape))
        return [Stratum(law, shape) for law in laws for shape in shapes]

    def sample(self, stratum: Stratum, random: np.random.Generator, count: int) -> Population:
        return _chain_search.sample(self, stratum.law, stratum.shape, random, count)

    def starts(self, given: Sequence[Case] = ()) -> list[Start]:
        return _chain_search.starts(self, [self.member(case).chain for case in given])

    def draw(self, start: Start, random: np.random.Generator, count: int) -> Population:
        return _chain_search.draw(self, start, random, count)

    def moved(
        self, start: Start, population: Population, random: np.random.Generator, finest: float
    ) -> Population:
        return _chain_search.moved(self, start, population, random, finest)

    def roundings(self, one: Population) -> Population:
        return _chain_search.roundings(self, one)

    def __str__(self) -> str:
        return f"{self.description}{self._where}"


def _is_orthonormal(matrix: Objects) -> bool:
    tall = matrix if len(matrix) >= matrix.shape[1] else matrix.T
    return bool(np.array_equal(tall.T.dot(tall), np.eye(tall.shape[1], dtype=int)))


def _exactly_orthonormal(weights: Floats) -> Objects:
    for denominator in _DENOMINATORS:
        exact = orthonormal_near(weights, denominator)
        if np.abs(exact.astype(float) - weights).max() < 1e-9:
            break
    return exact
