"""One case, measured exactly."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import pairwise

from ivtheory._support import LimitError
from ivtheory.algebra import (
    IDENTITY,
    Interval,
    PiecewiseLinear,
    affine,
    intrinsic_variability,
    maximum,
    minimum,
    total_variation,
)
from ivtheory.formulas._arithmetic import EXACT
from ivtheory.formulas._quantities import ExactNet
from ivtheory.formulas._terms import (
    Absolute,
    Compared,
    Composition,
    Condition,
    Constant,
    Fold,
    Function,
    Identity,
    Leaf,
    Maximum,
    Measure,
    Minimum,
    Parameter,
    Pointwise,
    Scaled,
    Shaped,
    Sum,
    Term,
    Variable,
    unfolded,
)
from ivtheory.linalg import Enclosure, Undefined
from ivtheory.networks import Network, chain_layers

_MAX_PIECES = 100_000

_ORDERS = {"<": (-1,), "<=": (-1, 0), "==": (0,), ">=": (0, 1), ">": (1,)}
"""The signs of left - right for which each relation holds."""


_OF_SLOPES: dict[str, Callable[[tuple[Fraction, ...]], Fraction | int]] = {
    "pieces": len,
    "lip": lambda slopes: max(map(abs, slopes)),
    "left": lambda slopes: slopes[0],
    "right": lambda slopes: slopes[-1],
}


class Member:
    """Its functions are measured, and its hypotheses read, on the interval, or on R if None."""

    def __init__(
        self,
        interval: Interval | None,
        chain: ExactNet | None,
        functions: Mapping[str, PiecewiseLinear],
        numbers: Mapping[str, Fraction],
    ) -> None:
        self.interval, self._chain, self.functions, self.numbers = (
            interval,
            chain,
            functions,
            numbers,
        )
        self._built: dict[Function, PiecewiseLinear] = {}
        self._leaves: dict[Leaf, Enclosure] = {}

    @property
    def chain(self) -> ExactNet:
        """The net, with its `weights`, `biases` and hidden `widths`, if the case has one."""
        assert self._chain is not None
        return self._chain

    def value(self, term: Term) -> Enclosure:
        """It raises `Undefined` where the term has no value."""
        return EXACT.value(term, self._leaf)

    def balanced(self, smaller: Term, larger: Term) -> tuple[Enclosure, Enclosure]:
        return EXACT.balanced(smaller, larger, self._leaf)

    def function(self, function: Function) -> PiecewiseLinear:
        if (built := self._built.get(function)) is None:
            self._built[function] = built = self._build(function)
            if not isinstance(function, Variable) and len(built.slopes) > _MAX_PIECES:
                raise LimitError(
                    f"the formula makes a function of over {_MAX_PIECES:,} pieces, the limit"
                )
        return built

    def meets(self, hypotheses: Iterable[Condition]) -> bool:
        """A hypothesis that is undefined, or too close to decide, is not met."""
        try:
            return all(map(self._meets, hypotheses))
        except Undefined:
            return False

    def _leaf(self, leaf: Leaf) -> Enclosure:
        if (value := self._leaves.get(leaf)) is None:
            self._leaves[leaf] = value = self._measured(leaf)
        return value

    def _measured(self, leaf: Leaf) -> Enclosure:
        match leaf:
            case Parameter(name):
                return Enclosure.of(self.numbers[name])
            case Measure("value", function):
                return Enclosure.of(self.function(function)(0))
            case Measure("I" | "V" as name, function):
                measure = intrinsic_variability if name == "I" else total_variation
                slope = self.function(function).derivative()
                return Enclosure.of(measure(slope, interval=self.interval))
            case Measure(name, function):
                return Enclosure.of(_OF_SLOPES[name](self._slopes(self.function(function))))
            case Fold():
                return self.value(unfolded(leaf, len(self.chain.widths)))
        return self.chain.value(leaf)

    def _build(self, function: Function) -> PiecewiseLinear:
        match function:
            case Variable(name):
                return self.chain.h if name == "net" else self.functions[name]
            case Identity():
                return IDENTITY
            case Constant(value):
                return affine(0, self._rational(value))
            case Sum((first, *others)):
                return sum(map(self.function, others), self.function(first))
            case Scaled(factor, inner):
                return self.function(inner) * self._rational(factor)
            case Maximum(functions):
                return maximum(*map(self.function, functions))
            case Minimum(functions):
                return minimum(*map(self.function, functions))
            case Absolute(inner):
                return abs(self.function(inner))
        assert isinstance(function, Composition)
        return self.function(function.outer).compose(self.function(function.inner))

    def _rational(self, term: Term) -> Fraction:
        value = self.value(term)
        if not value.is_exact:
            raise Undefined("a function's numbers must be rational")
        return value.low

    def _slopes(self, function: PiecewiseLinear) -> tuple[Fraction, ...]:
        if self.interval is None:
            return function.slopes
        low, high = self.interval
        before = sum(knot <= low for knot in function.knots)
        return function.slopes[before : 1 + sum(knot < high for knot in function.knots)]

    def _meets(self, condition: Condition) -> bool:
        match condition:
            case Compared(left, relation, right):
                return self.value(left).compare(self.value(right)) in _ORDERS[relation]
            case Pointwise(left, relation, right):
                gap = self.function(left) - self.function(right)
                return self._signs(gap) <= set(_ORDERS[relation])
            case Shaped(shape, function):
                rates = self._slopes(self.function(function))
        if shape in ("convex", "concave"):
            rates = tuple(after - before for before, after in pairwise(rates))
        return all(x >= 0 if shape in ("convex", "increasing") else x <= 0 for x in rates)

    def _signs(self, function: PiecewiseLinear) -> set[int]:
        """Its signs at its knots, at the interval's ends, and far along any tail that slopes."""
        low, high = self.interval or (-float("inf"), float("inf"))
        places = [*function.knots, *(t for t in (low, high, Fraction()) if isinstance(t, Fraction))]
        values = [function(t) for t in places if low <= t <= high]
        tails = (low, -function.slopes[0]), (high, function.slopes[-1])
        values += [rate for end, rate in tails if rate and not isinstance(end, Fraction)]
        return {(value > 0) - (value < 0) for value in values}


def member_along(net: Network, h: PiecewiseLinear) -> Member:
    """A chain with any number of inputs, whose output along some line is h."""
    chain = ExactNet(net, chain_layers(net) or ())
    chain.h = h
    return Member(None, chain, {}, {})
