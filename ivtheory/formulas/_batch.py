"""Many cases, measured in float64. NaN means that only exact arithmetic can tell."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from ivtheory.algebra import Floats, Interval, PiecewiseLinear
from ivtheory.formulas._arithmetic import FLOATS
from ivtheory.formulas._curves import Curves
from ivtheory.formulas._quantities import COUNTS, FloatNets
from ivtheory.formulas._quick_pass import quick_measures
from ivtheory.formulas._terms import (
    MEASURES,
    NET,
    Absolute,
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
from ivtheory.formulas._traces import CLEAR, TIE, Ramps, TooManyPoints, Traces
from ivtheory.networks import NetworkStack
from ivtheory.restriction import estimate_chains, stack_measures

_SIGNS = {"convex": (-1, 2), "concave": (1, 2), "increasing": (-1, 1), "decreasing": (1, 1)}
"""For each shape, the sign and the derivative that it keeps at or under 0."""

_ramps_of = lru_cache(maxsize=8)(Ramps.of)


def _is_count(leaf: Leaf) -> bool:
    return getattr(leaf, "name", "").startswith(("pieces", "n", *COUNTS))


class Batch:
    """`functions` and `numbers` name the columns of the curves."""

    def __init__(
        self,
        interval: Interval | None,
        *,
        nets: FloatNets | None = None,
        quick: bool = True,
        compiled: bool = False,
        curves: Curves | None = None,
        functions: Sequence[str] = (),
        numbers: Sequence[str] = (),
    ) -> None:
        self._interval, self._quick, self._compiled = interval, quick, compiled
        self._functions, self._numbers = functions, numbers
        self._leaves: dict[Leaf, Floats] = {}
        if nets is not None:
            self._nets, self._count = nets, len(nets)
        if curves is not None:
            self._curves, self._count = curves, len(curves.gaps)

    def __len__(self) -> int:
        return self._count

    def value(self, term: Term) -> Floats:
        return np.broadcast_to(FLOATS.value(term, self._leaf), len(self))

    def balanced(self, smaller: Term, larger: Term) -> tuple[Floats, Floats]:
        return FLOATS.balanced(smaller, larger, self._leaf)

    def shortfall(self, hypotheses: Iterable[Condition]) -> Floats:
        """How far each case is from meeting them all: 0 if it does, and at most 1 for each."""
        try:
            return sum(map(self._shortfall, hypotheses), np.zeros(len(self)))
        except TooManyPoints:
            return np.full(len(self), np.nan)

    def with_errors(self, share: float) -> Iterator["Batch"]:
        """Copies in which what has been measured so far is off by about this share, each way."""
        for sign in (1, -1):
            other = copy(self)
            other._leaves = {
                leaf: x if _is_count(leaf) else x * (1 + sign * (-1) ** i * share * (1 + i / 8))
                for i, (leaf, x) in enumerate(self._leaves.items())
            }
            yield other

    def _leaf(self, leaf: Leaf) -> Floats:
        if leaf not in self._leaves:
            self._leaves[leaf] = self._measured(leaf)
        return self._leaves[leaf]

    def _measured(self, leaf: Leaf) -> Floats:
        match leaf:
            case Parameter(name):
                return self._curves.numbers[:, self._numbers.index(name)]
            case Measure(name, function) if function == NET and name in self._net_measures:
                return self._net_measures[name]
            case Measure(name, function):
                try:
                    (column,) = self._columns(function)
                except TooManyPoints:
                    self._traces.doubtful[:] = True
                    return np.full(len(self), np.nan)
                return self._sure(self._traces.measure(name, column))
            case Fold():
                return self.value(unfolded(leaf, len(self._nets.widths)))
        return self._nets.value(leaf, compiled=self._compiled)

    @cached_property
    def _net_measures(self) -> dict[str, Floats]:
        """A plain chain has evaluators of its own, which are faster or safer than a trace."""
        nets = self._nets
        if self._compiled:
            estimates = estimate_chains(
                nets.layers, nets.activation, self._interval, skip=nets.skip, ties=not self._quick
            )
            return dict(zip(MEASURES, estimates or (), strict=False))
        if nets.skip or self._interval is not None:
            return {}
        found = quick_measures(nets.weights, nets.biases, nets.activation) if self._quick else None
        if found is None:
            stack = NetworkStack.from_weights(nets.weights, nets.biases, activation=nets.activation)
            found = np.array(stack_measures(stack))
        return dict(zip(MEASURES, found, strict=False))

    @cached_property
    def _traces(self) -> Traces:
        knots = self._curves.knots if self._functions else np.zeros((len(self), 1))
        traces = Traces(knots, self._interval)
        traces.columns[Identity()] = traces.curve(knots, np.ones((len(self), knots.shape[1] + 1)))
        for index, name in enumerate(self._functions):
            values, slopes = self._curves.values[..., index], self._slopes[..., index]
            traces.columns[Variable(name)] = traces.curve(values, slopes)
        traces.narrow(Identity())
        return traces

    @cached_property
    def _slopes(self) -> Floats:
        return self._curves.slopes

    def _sure(self, found: Floats) -> Floats:
        return np.where(self._traces.doubtful, np.nan, found)

    def _columns(self, *functions: Function) -> list[Floats]:
        """Tracing one function adds points to the others, so all are traced before any is read."""
        traces = self._traces
        if traces.doubtful.all():
            raise TooManyPoints
        for function in functions:
            if function not in traces.columns:
                column = self._traced(function)
                traces.columns[function] = column
        return [traces.columns[function] for function in functions]

    def _traced(self, function: Function) -> Floats:
        traces = self._traces
        match function:
            case Constant(value):
                return traces.constant(self.value(value))
            case Scaled(factor, inner):
                factors = self.value(factor)
                return traces.scaled(factors, *self._columns(inner))
            case Sum(functions):
                first, *others = self._columns(*functions)
                return sum(others, first)
            case Absolute(inner):
                (column,) = self._columns(inner)
                return traces.ordered(column, traces.scaled(np.array(-1.0), column))[0]
            case Maximum((*others, last)) | Minimum((*others, last)):
                rest = others[0] if len(others) == 1 else type(function)(tuple(others))
                return traces.ordered(*self._columns(rest, last))[isinstance(function, Minimum)]
            case Composition(outer, inner) if outer != NET:
                ramps = self._ramps(self._functions.index(outer.name))
                return traces.composed(ramps, *self._columns(inner))[0]
        return self._through_net(
            function.inner if isinstance(function, Composition) else Identity()
        )

    def _ramps(self, index: int) -> Ramps:
        knots, slopes = self._curves.knots.T, np.ascontiguousarray(self._slopes[..., index].T)
        anchors = [0, *range(len(knots))]
        offsets = self._curves.values[..., index].T[anchors] - slopes * knots[anchors]
        return Ramps(knots, slopes, offsets)

    def _through_net(self, inner: Function) -> Floats:
        nets, traces, (units,) = self._nets, self._traces, self._columns(inner)
        for index, layer in enumerate(zip(nets.weights[:-1], nets.biases, strict=False)):
            skipped = [units] if nets.skip and index else []
            units = traces.mapped(*layer, units)
            if isinstance(nets.activation, PiecewiseLinear):
                units, *skipped = traces.composed(_ramps_of(nets.activation), units, *skipped)
            else:
                larger, smaller, *skipped = traces.ordered(
                    units[:, :, ::2], units[:, :, 1::2], *skipped
                )
                units = np.stack([larger, smaller], axis=3).reshape(2, 2, -1, larger.shape[-1])
            units = sum(skipped, units)
        return traces.mapped(nets.weights[-1], nets.biases[-1], units)

    def _shortfall(self, condition: Condition) -> Floats:
        if isinstance(condition, Shaped):
            sign, order = _SIGNS[condition.shape]
            return self._excess(sign, condition.function, order)
        relation = condition.relation
        signs = (1, -1) if relation == "==" else (1,) if "<" in relation else (-1,)
        strict = "=" not in relation
        if isinstance(condition, Pointwise):
            gap = Sum((condition.left, Scaled(Fraction(-1), condition.right)))
            return np.asarray(sum(self._excess(sign, gap, 0, strict=strict) for sign in signs))
        left, right = self.balanced(condition.left, condition.right)
        share = np.where(left + right == 0, 0, (left - right) / (left + right))
        over = np.maximum.reduce([sign * share for sign in signs])
        return np.where(np.abs(over) <= TIE, CLEAR * strict, over.clip(0))

    def _excess(self, sign: int, function: Function, order: int, *, strict: bool = False) -> Floats:
        column = self._traces.scaled(np.array(float(sign)), *self._columns(function))
        return self._sure(self._traces.excess(column, order, strict=strict))
