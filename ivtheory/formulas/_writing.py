"""A tree as text that reads back as the same number, function or condition."""

from fractions import Fraction

from ivtheory.algebra import PiecewiseLinear, exact_text
from ivtheory.formulas._terms import (
    NET,
    Absolute,
    Call,
    Compared,
    Composition,
    Constant,
    Fold,
    Function,
    Identity,
    Maximum,
    Measure,
    Minimum,
    Node,
    Norm,
    Parameter,
    Pointwise,
    Quantity,
    Scaled,
    Shaped,
    Sum,
    Variable,
)

_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)
_BINDINGS = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


def written(node: Node, binding: int = _SUM) -> str:
    """The node's text, in brackets if it binds less tightly than this."""
    text, own = _bare(node)
    return text if own >= binding else f"({text})"


def bracketed(node: Node) -> str:
    """Text that a prime or an argument can follow."""
    return written(node, _ATOM)


def function_text(function: PiecewiseLinear) -> str:
    """A formula in t for the function, with a ReLU for each knot."""
    knots, slopes = function.knots, function.slopes
    anchor = min(knots, default=Fraction())
    offset = function(anchor) - slopes[0] * anchor
    terms: list[Function] = [Scaled(slopes[0], Identity())] if slopes[0] or not knots else []
    terms += [Constant(offset)] if offset else []
    for knot, before, after in zip(knots, slopes, slopes[1:], strict=False):
        shifted = Sum((Identity(), Constant(-knot))) if knot else Identity()
        terms.append(Scaled(after - before, Maximum((shifted, Constant(Fraction())))))
    return written(Sum(tuple(terms)))


def _bare(node: Node) -> tuple[str, int]:
    match node:
        case Fraction():
            return exact_text(
                node
            ), _PRODUCT if node.denominator > 1 else _SIGNED if node < 0 else _ATOM
        case Variable(name) | Parameter(name) | Quantity(name):
            return name, _ATOM
        case Identity():
            return "t", _ATOM
        case Constant(inner) | Scaled(1, inner) | Measure("value", inner):
            return _bare(inner)
        case Sum((first, *others)):
            texts = [written(x, _PRODUCT) for x in others]
            signed = [f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in texts]
            return written(first) + "".join(signed), _SUM
        case Scaled(-1, inner) | Call("negative", (inner,)):
            return f"-{written(inner, _POWER)}", _SIGNED
        case Scaled(factor, inner):
            return f"{written(factor, _PRODUCT)}*{written(inner, _POWER)}", _PRODUCT
        case Call("**", (base, exponent)):
            return f"{written(base, _ATOM)}**{written(exponent, _SIGNED)}", _POWER
        case Call("+" | "-" | "*" | "/" as sign, (first, second)):
            own = _BINDINGS[sign]
            gap = " " * (own == _SUM)
            return f"{written(first, own)}{gap}{sign}{gap}{written(second, own + 1)}", own
        case Measure(name, function) if function == NET:
            return name, _ATOM
        case Norm(factors, p):
            return f"norm({' @ '.join(factors)}, {p})", _ATOM
        case Compared(left, relation, right) | Pointwise(left, relation, right):
            return f"{written(left)} {relation} {written(right)}", _SUM
    name, arguments = _applied(node)
    return f"{name}({', '.join(map(written, arguments))})", _ATOM


def _applied(node: Node) -> tuple[str, tuple[Node, ...]]:
    match node:
        case Maximum((inner, Constant(0))):
            return "relu", (inner,)
        case Minimum(
            (Maximum((inner, Constant(Fraction() as low))), Constant(Fraction() as high))
        ) if low <= high:
            return "clip", (inner, low, high)
        case Maximum(functions) | Minimum(functions):
            return "max" if isinstance(node, Maximum) else "min", functions
        case Absolute(inner):
            return "abs", (inner,)
        case Composition(Variable(name), inner) | Measure(name, inner) | Shaped(name, inner):
            return name, (inner,)
        case Fold(name, _, body):
            return name, (body,)
    assert isinstance(node, Call)
    return node
