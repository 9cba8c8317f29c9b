"""The input box of a VNN-LIB property file."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ivtheory._support import IVTheoryError, PathLike, decode_text, read_content, show
from ivtheory.algebra import brief, to_fraction
from ivtheory.linalg import Objects

_TOKEN = re.compile(r";.*|[()\n]|[^\s();]+")
_VARIABLE = re.compile(r"[XY]_(?:0|[1-9][0-9]{0,8})")
_SOLVER_COMMANDS = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_DEEPEST = 50
_LOWER, _UPPER = -1, 1
_SIDES_OF_LEFT = {"<=": [_UPPER], "<": [_UPPER], ">=": [_LOWER], ">": [_LOWER], "=": [-1, 1]}

_Limits: TypeAlias = dict[tuple[str, int], Fraction]


class _Term(NamedTuple):
    line: int
    parts: list["_Term | str"]

    def refusal(self, fault: str) -> IVTheoryError:
        return IVTheoryError(f"line {self.line} {fault}")


def load_box(path: PathLike) -> tuple[Objects, Objects]:
    """The least and the greatest value of each input, as arrays of Fraction.

    Conditions on the outputs alone are passed over. The others must describe one bounded box.
    """
    text = decode_text(read_content(path))
    try:
        return _box(text)
    except IVTheoryError as error:
        raise IVTheoryError(f"{path} gives no VNN-LIB input box: {error}") from None


def _box(text: str) -> tuple[Objects, Objects]:
    declared: set[str] = set()
    limits: _Limits = {}
    for term in _commands(text):
        match term.parts:
            case ["declare-const", str(name), "Real"] if _VARIABLE.fullmatch(name):
                declared.add(name)
            case ["assert", _Term() as condition]:
                _tighten(limits, _limits(condition, declared))
            case [command, *_] if command in _SOLVER_COMMANDS:
                pass
            case _:
                raise term.refusal(
                    "must be (declare-const X_i Real), (declare-const Y_i Real) or (assert (...))"
                )
    names = [f"X_{index}" for index in range(max(1, sum(name[0] == "X" for name in declared)))]
    for name in names:
        if name not in declared:
            raise IVTheoryError(f"it does not declare {name}")
        for side, word in ((_LOWER, "lower"), (_UPPER, "upper")):
            if (name, side) not in limits:
                raise IVTheoryError(f"{name} has no {word} limit")
        if (low := limits[name, _LOWER]) > (high := limits[name, _UPPER]):
            raise IVTheoryError(f"{name} must be at least {brief(low)} and at most {brief(high)}")
    lows, highs = ([limits[name, side] for name in names] for side in (_LOWER, _UPPER))
    return np.array(lows, dtype=object), np.array(highs, dtype=object)


def _commands(text: str) -> Iterator[_Term]:
    line = 1
    open_terms: list[_Term] = []
    for token in (match[0] for match in _TOKEN.finditer(text)):
        if token == "\n":
            line += 1
        elif token == "(":
            open_terms.append(_Term(line, []))
            if len(open_terms) > _DEEPEST:
                raise open_terms[0].refusal(f"has brackets over {_DEEPEST} deep")
        elif token.startswith(";"):
            continue
        elif not open_terms:
            raise IVTheoryError(f"line {line} has {show(token)} outside all brackets")
        elif token != ")":
            open_terms[-1].parts.append(token)
        elif len(open_terms) > 1:
            open_terms[-2].parts.append(open_terms.pop())
        else:
            yield open_terms.pop()
    if open_terms:
        raise open_terms[0].refusal("opens a bracket that never closes")


def _limits(term: _Term, declared: set[str]) -> _Limits:
    """What a condition demands of the inputs."""
    names = set(_variables(term))
    if unknown := names - declared:
        raise term.refusal(f"uses {show(min(unknown))}, which is not declared")
    limits: _Limits = {}
    if names and all(name[0] == "Y" for name in names):
        return limits
    operator, *operands = term.parts or [""]
    conditions = [operand for operand in operands if isinstance(operand, _Term)]
    if operator == "and" and conditions == operands:
        for condition in conditions:
            _tighten(limits, _limits(condition, declared))
    elif operator == "or" and operands and conditions == operands:
        limits, *others = (_limits(condition, declared) for condition in conditions)
        if any(other != limits for other in others):
            raise term.refusal("allows a choice of boxes; give each its own file")
    elif isinstance(operator, str) and operator in _SIDES_OF_LEFT and len(operands) > 1:
        for left, right in pairwise(operands):
            name, value, turn = (left, right, 1) if str(left) in names else (right, left, -1)
            if not isinstance(name, str) or name[:2] != "X_":
                raise term.refusal("must compare one input with a number")
            number = _number(value, term)
            _tighten(limits, {(name, turn * side): number for side in _SIDES_OF_LEFT[operator]})
    else:
        raise term.refusal("must compare one input with a number, as in (<= X_0 0.5)")
    return limits


def _variables(term: _Term) -> Iterator[str]:
    for part in term.parts[1:]:
        if isinstance(part, _Term):
            yield from _variables(part)
        elif part[0].isalpha():
            yield part


def _number(value: _Term | str, within: _Term) -> Fraction:
    match value:
        case str() if not value[0].isalpha():
            return to_fraction(value, f"the limit on line {within.line}")
        case _Term(_, ["-", size]):
            return -_number(size, within)
        case _Term(_, ["/", top, bottom]) if divisor := _number(bottom, within):
            return _number(top, within) / divisor
    raise within.refusal("must compare one input with a number")


def _tighten(limits: _Limits, more: _Limits) -> None:
    for key, value in more.items():
        limits[key] = (min if key[1] == _UPPER else max)(limits.get(key, value), value)
