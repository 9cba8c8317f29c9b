"""A case in Lean: its definitions, and the facts that tie what is measured to them."""

from fractions import Fraction

from ivtheory._support import IVTheoryError, LimitError
from ivtheory.formulas import (
    NET,
    Family,
    Fold,
    Function,
    Identity,
    Leaf,
    Measure,
    Member,
    Parameter,
    Pointwise,
    Shaped,
    Term,
    Variable,
    unfolded,
    written,
)
from ivtheory.lean._net import LeanNet
from ivtheory.lean._syntax import BY_KERNEL, argument, number, pieces
from ivtheory.lean._terms import (
    RELATIONS,
    RULES,
    Applied,
    Spelling,
    as_function,
    compared,
    numeral,
    spelled,
    spelled_function,
    takes_roots,
    text_of,
)

_MOST_PIECES = 200
_MEASURES = {
    "I": "{}.I",
    "V": "{}.V",
    "pieces": "({}.slopes.length : Rat)",
    "lip": "{}.lip",
    "left": "{}.firstSlope",
    "right": "{}.lastSlope",
}
_SHAPES = {
    "increasing": "(∀ s ∈ {}.slopes, 0 ≤ s)",
    "decreasing": "(∀ s ∈ {}.slopes, s ≤ 0)",
    "convex": "{}.slopes.Pairwise (· ≤ ·)",
    "concave": "{}.slopes.Pairwise (· ≥ ·)",
}


class LeanCase:
    """Asking for a term adds the definitions and the facts that it rests on.

    `definitions` has each name's type and value, and `facts` has each statement's proof.
    """

    def __init__(self, family: Family, member: Member) -> None:
        self._member = member
        self.net = family.chains and LeanNet(family.chains, member)
        self.definitions = self.net.definitions() if self.net else {}
        self.facts = self.net.facts() if self.net else {}
        for name, value in member.numbers.items():
            self.definitions[name] = f"Rat := {number(value)}"
        for name, function in member.functions.items():
            self.definitions[name] = f"Pieces Rat := {pieces(function)}"
        self._names: dict[Function, str] = {Variable(name): name for name in member.functions}
        if "h" not in member.functions:
            self._names[NET] = "h"
        ends = (None, None) if family.interval is None else family.interval
        self._low, self._high = (end if isinstance(end, Fraction) else None for end in ends)

    def expanded(self, fold: Fold) -> Term:
        return unfolded(fold, len(self._member.chain.widths))

    def rational(self, leaf: Leaf) -> str:
        """A term of type `Rat`, as an argument."""
        match leaf:
            case Parameter(name):
                return name
            case Measure("value", function):
                return f"({text_of(self._value(function, at=0))})"
            case Measure(name, function):
                return _MEASURES[name].format(self._measured(function))
            case Fold():
                return f"({text_of(self._number(self.expanded(leaf)))})"
        assert self.net
        return self.net.rational(leaf)

    def add_shape(self, condition: Shaped) -> None:
        slopes = self._measured(condition.function)
        self.facts[_SHAPES[condition.shape].format(slopes)] = BY_KERNEL

    def add_pointwise(self, condition: Pointwise) -> None:
        sides = condition.left, condition.right
        smaller, larger = sides[::-1] if ">" in condition.relation else sides
        relation, low, high = condition.relation.replace(">", "<"), self._low, self._high
        clamped, limits = self._value(Identity()), []
        for end, clamp, limit in ((low, "max", "{} ≤ t → "), (high, "min", "t ≤ {} → ")):
            if end is not None:
                clamped = Applied(clamp, (clamped, Applied("constant", (numeral(end),))))
                limits.append(limit.format(number(end)))
        values = self._value(smaller), self._value(larger), clamped
        arguments = [
            f"(show Traces (K := Rat) _ {as_function(x)} from {self._traces(x)})" for x in values
        ]
        if relation == "<":
            gap = self._member.function(larger) - self._member.function(smaller)
            places = [x for x in (*gap.knots, low, high, Fraction()) if x is not None]
            inside = [
                x for x in places if (low is None or low <= x) and (high is None or x <= high)
            ]
            arguments.append(argument(min(map(gap, inside))))
        statement = (
            f"(∀ t : Rat, {''.join(limits)}{compared(values[0], relation, values[1], 'Rat')})"
        )
        self.facts[statement] = (
            f"(fun t {'_ ' * len(limits)}=> Traces.{RELATIONS[relation][1]} {' '.join(arguments)} "
            f"{BY_KERNEL} t (by grind [max, min]))"
        )

    def _measured(self, function: Function) -> str:
        """The function's pieces, on the interval."""
        name = self._names.setdefault(
            function, f"p{sum(x[0] == 'p' for x in self._names.values()) + 1}"
        )
        exact, value = self._member.function(function), self._value(function)
        if function != NET and len(exact.slopes) > _MOST_PIECES:
            raise LimitError(
                f"{written(function)} has {len(exact.slopes):,} pieces, and the limit for Lean is "
                f"{_MOST_PIECES}"
            )
        self.definitions[name] = f"Pieces Rat := {pieces(exact)}"
        proof = f"Traces.describes {self._traces(value)} {BY_KERNEL}"
        self.facts[f"{name}.Describes {as_function(value)}"] = proof
        for end, cut in ((self._low, "since"), (self._high, "till")):
            name = name if end is None else f"({name}.{cut} {argument(end)})"
        return name

    def _value(self, function: Function, at: Spelling = "t") -> Spelling:
        return spelled_function(function, self._number, self._called, at)

    def _called(self, variable: Variable) -> str:
        return self.net.function if self.net and variable == NET else f"{variable.name}.eval"

    def _number(self, term: Term) -> Spelling:
        if takes_roots(spelling := spelled(term, self.rational)):
            raise IVTheoryError(
                f"in Lean, a power inside a function needs an exponent that is written as a "
                f"natural number, unlike in {written(term)}"
            )
        return spelling

    def _traces(self, value: Spelling) -> str:
        """A proof that some pieces trace the function. Lean reads its numbers off the statement."""
        if not isinstance(value, Applied):
            return "Traces.identity"
        operation, arguments = value
        if operation in ("constant", "times"):
            return f"(Traces.{' '.join([operation, '_', *map(self._traces, arguments[1:])])})"
        if operation in RULES:
            return f"(Traces.{RULES[operation]} {' '.join(map(self._traces, arguments))})"
        is_net = self.net and operation == self.net.function
        outer = self.net.traces if self.net and is_net else f"(Traces.own {operation[0]})"
        return (
            outer
            if arguments == ("t",)
            else f"(Traces.compose {outer} {self._traces(arguments[0])})"
        )
