"""A formula as a tree: of numbers, of functions of t, and of conditions on either."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

FUNCTION_NAMES, NUMBER_NAMES = ("f", "g", "h"), ("a", "b", "c")
MEASURES = ("I", "V", "pieces", "lip", "left", "right")
SHAPES = ("convex", "concave", "increasing", "decreasing")


@dataclass(frozen=True)
class Variable:
    """A free function, or `net`."""

    name: str


@dataclass(frozen=True)
class Identity:
    """The function t."""


@dataclass(frozen=True)
class Constant:
    value: "Term"


@dataclass(frozen=True)
class Sum:
    functions: tuple["Function", ...]


@dataclass(frozen=True)
class Scaled:
    factor: "Term"
    function: "Function"


@dataclass(frozen=True)
class Maximum:
    functions: tuple["Function", ...]


@dataclass(frozen=True)
class Minimum:
    functions: tuple["Function", ...]


@dataclass(frozen=True)
class Absolute:
    function: "Function"


@dataclass(frozen=True)
class Composition:
    outer: Variable
    inner: "Function"


Function: TypeAlias = (
    Variable | Identity | Constant | Sum | Scaled | Maximum | Minimum | Absolute | Composition
)
NET = Variable("net")


@dataclass(frozen=True)
class Parameter:
    """A free number."""

    name: str


@dataclass(frozen=True)
class Quantity:
    """A number that the net's layers give, such as k2, depth or n1."""

    name: str


@dataclass(frozen=True)
class Measure:
    """One of `MEASURES`, or the "value" of a constant function, which is how f(0) is held."""

    name: str
    function: Function


@dataclass(frozen=True)
class Norm:
    """The p-norm of a product of layers, such as ("W2", "W1") or ("W2", "b1")."""

    factors: tuple[str, ...]
    p: float


@dataclass(frozen=True)
class Fold:
    """The "prod" or "sum" of the body, as `over` runs through the layers W or the widths n."""

    operation: str
    over: str
    body: "Term"


class Call(NamedTuple):
    """One of + - * / ** negative sqrt abs min max, on numbers."""

    operation: str
    arguments: tuple["Term", ...]


Leaf: TypeAlias = Parameter | Quantity | Measure | Norm | Fold
"""A number that is read off a case."""
Term: TypeAlias = Fraction | Leaf | Call


@dataclass(frozen=True)
class Compared:
    left: Term
    relation: str
    right: Term


@dataclass(frozen=True)
class Pointwise:
    """The relation holds at every t."""

    left: Function
    relation: str
    right: Function


@dataclass(frozen=True)
class Shaped:
    """One of `SHAPES`, in the weak sense: a constant has them all."""

    shape: str
    function: Function


Condition: TypeAlias = Compared | Pointwise | Shaped
Node: TypeAlias = Term | Function | Condition


def nodes(node: Node, *, into_folds: bool = True) -> Iterator[Node]:
    """The node and all that are under it, from left to right."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if into_folds or not isinstance(current, Fold):
            fields = [x if type(x) is tuple else (x,) for x in _fields(current)]
            waiting += [
                x for field in fields for x in field if not isinstance(x, str | float | int)
            ][::-1]


def unfolded(fold: Fold, depth: int) -> Term:
    """The product or sum written out, for a net with this many hidden layers."""

    def at(index: int) -> Callable[[Any], Any]:
        def renamed(part: Any) -> Any:
            if isinstance(part, str):
                return f"{part}{index}" if part == fold.over else part
            if type(part) is tuple:
                return tuple(map(renamed, part))
            if isinstance(part, Fraction | float | int | Fold):
                return part
            return type(part)(*map(renamed, _fields(part)))

        return renamed

    term: Term = at(1)(fold.body)
    for index in range(2, depth + 1 + (fold.over == "W")):
        term = Call("*" if fold.operation == "prod" else "+", (term, at(index)(fold.body)))
    return term


def _fields(node: Node) -> tuple[Any, ...]:
    if isinstance(node, Fraction | Call):
        return tuple(node) if isinstance(node, Call) else ()
    return tuple(vars(node).values())
