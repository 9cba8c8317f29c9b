"""The input box of a VNN-LIB property file, of version 1 or 2 (github.com/VNNLIB)."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ivtheory._support import IVTheoryError, PathLike, decode_text, read_content, show
from ivtheory.algebra import brief, to_fraction
from ivtheory.linalg import Objects

# A name takes with it the indices that follow it, as in "X[0, 1]" and "Real [3]".
_TOKEN = re.compile(r';.*|"[^"\n]*"|[()\n]|[^\s();[]+(?:\s*\[[^][();]*\])?|\[')
_INDEXED = re.compile(
    r"([A-Za-z][A-Za-z0-9_]*)\s*(?:\[\s*((?:[0-9]{1,9}\s*,\s*)*[0-9]{1,9})?\s*\])?"
)
_CONSTANT = re.compile(r"[XY]_(?:0|[1-9][0-9]{0,8})")
_SOLVER_COMMANDS = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_DEEPEST = 50
_LOWER, _UPPER = -1, 1
_SIDES = {"<=": [1], "<": [1], ">=": [-1], ">": [-1], "=": [-1, 1], "==": [-1, 1]}
_COMPARISON = "must compare one input with a number"

_Entry: TypeAlias = tuple[str, tuple[int, ...]]
"""A tensor's name, and an index into it. In version 1, each tensor is a scalar."""
_Limits: TypeAlias = dict[tuple[_Entry, int], Fraction]


class _Term(NamedTuple):
    line: int
    parts: list["_Term | str"]

    def refusal(self, fault: str) -> IVTheoryError:
        return IVTheoryError(f"line {self.line} {fault}")


@dataclass
class _Scope:
    """The shapes of the declared tensors, and the inputs among them, in the network's order."""

    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    inputs: dict[str, None] = field(default_factory=dict)

    def declare_network(self, term: _Term) -> None:
        if self.shapes:
            raise term.refusal("declares a second network; give each network's box its own file")
        has_onnx_name = False
        for part in term.parts[2:]:
            match part:
                case _Term(_, [kind, str(name), str(shape), *onnx_name]) if (
                    kind in ("declare-input", "declare-hidden", "declare-output")
                    and name not in self.shapes
                    and shape.endswith("]")
                ):
                    self.shapes[name] = _entry(shape, part)[1]
                    if kind == "declare-input":
                        self.inputs[name] = None
                        has_onnx_name |= bool(onnx_name)
                case _:
                    raise term.refusal(
                        "must declare each tensor once, as in (declare-input X float32 [1, 5])"
                    )
        if has_onnx_name and len(self.inputs) > 1:
            raise term.refusal(
                "picks several inputs by their ONNX names; declare them in the model's order, "
                "without those names"
            )

    def entry(self, text: str, within: _Term) -> _Entry:
        name, index = _entry(text, within)
        if name not in self.shapes:
            raise within.refusal(f"uses {show(name)}, which is not declared")
        shape = self.shapes[name]
        if len(index) != len(shape) or any(
            at >= size for at, size in zip(index, shape, strict=True)
        ):
            raise within.refusal(f"uses {show(text)}, but {name} has the shape {list(shape)}")
        return name, index

    def input_entries(self) -> Iterator[_Entry]:
        """Row by row, and one at a time, as a shape may be far larger than its file."""
        for name in self.inputs:
            shape = self.shapes[name]
            strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
            for place in range(math.prod(shape)):
                yield name, tuple(place // s % size for s, size in zip(strides, shape, strict=True))


def load_box(path: PathLike) -> tuple[Objects, Objects]:
    """The least and the greatest value of each input, flattened, as arrays of Fraction.

    Conditions on the outputs alone are passed over. The others must describe one bounded box.
    """
    text = decode_text(read_content(path), str(path))
    try:
        return _box(text)
    except IVTheoryError as error:
        raise IVTheoryError(f"{path} gives no VNN-LIB input box: {error}") from None


def _box(text: str) -> tuple[Objects, Objects]:
    scope, is_version_2 = _Scope(), False
    limits: _Limits = {}
    for term in _commands(text):
        match term.parts:
            case ["vnnlib-version", str(version)]:
                if not re.fullmatch(r"<?[12]\.[0-9]+>?", version):
                    raise term.refusal(f"gives the version {show(version)}, but it must be 1 or 2")
            case ["declare-network", str(), _, *_] if is_version_2 or not scope.shapes:
                scope.declare_network(term)
                is_version_2 = True
            case ["declare-const", str(name), "Real"] if (
                _CONSTANT.fullmatch(name) and not is_version_2
            ):
                scope.shapes[name] = ()
                if name[0] == "X":
                    scope.inputs[name] = None
            case ["assert", _Term() as condition]:
                _tighten(limits, _limits(condition, scope))
            case [command, *_] if command in _SOLVER_COMMANDS:
                pass
            case _:
                raise term.refusal(
                    "must be (assert (...)), or a declaration in the file's version: "
                    "(declare-const X_i Real), (declare-const Y_i Real), or (declare-network ...)"
                )
    if not is_version_2:
        scope.inputs = dict.fromkeys(f"X_{index}" for index in range(max(1, len(scope.inputs))))
        if missing := [name for name in scope.inputs if name not in scope.shapes]:
            raise IVTheoryError(f"it does not declare {missing[0]}")
    lows, highs = [], []
    for entry in scope.input_entries():
        name = f"{entry[0]}{list(entry[1]) or ''}"
        for side, word in ((_LOWER, "lower"), (_UPPER, "upper")):
            if (entry, side) not in limits:
                raise IVTheoryError(f"{name} has no {word} limit")
        if (low := limits[entry, _LOWER]) > (high := limits[entry, _UPPER]):
            raise IVTheoryError(f"{name} must be at least {brief(low)} and at most {brief(high)}")
        lows.append(low)
        highs.append(high)
    if not lows:
        raise IVTheoryError("it declares no input")
    return np.array(lows, dtype=object), np.array(highs, dtype=object)


def _commands(text: str) -> Iterator[_Term]:
    line = 1
    open_terms: list[_Term] = []
    for token in (match[0] for match in _TOKEN.finditer(text)):
        line += token.count("\n")
        if token == "(":
            open_terms.append(_Term(line, []))
            if len(open_terms) > _DEEPEST:
                raise open_terms[0].refusal(f"has brackets over {_DEEPEST} deep")
        elif token[0] in ";\n":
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


def _limits(term: _Term, scope: _Scope) -> _Limits:
    """What a condition demands of the inputs."""
    names = {scope.entry(text, term)[0] for text in _variables(term)}
    limits: _Limits = {}
    if names and not any(name in scope.inputs for name in names):
        return limits
    operator, *operands = term.parts or [""]
    conditions = [operand for operand in operands if isinstance(operand, _Term)]
    if operator == "and" and conditions == operands:
        for condition in conditions:
            _tighten(limits, _limits(condition, scope))
    elif operator == "or" and operands and conditions == operands:
        limits, *others = (_limits(condition, scope) for condition in conditions)
        if any(other != limits for other in others):
            raise term.refusal("allows a choice of boxes; give each its own file")
    elif isinstance(operator, str) and operator in _SIDES and len(operands) > 1:
        for left, right in pairwise(operands):
            difference = _Term(term.line, ["-", left, right])
            entries = {scope.entry(text, term) for text in _variables(difference)}
            slope, offset = _affine(difference, term)
            if len(entries) != 1 or not slope or (entry := entries.pop())[0] not in scope.inputs:
                raise term.refusal(_COMPARISON)
            turn = 1 if slope > 0 else -1
            _tighten(limits, {(entry, turn * side): -offset / slope for side in _SIDES[operator]})
    else:
        raise term.refusal(f"{_COMPARISON}, as in (<= X_0 0.5)")
    return limits


def _variables(term: _Term) -> Iterator[str]:
    for part in term.parts[1:]:
        if isinstance(part, _Term):
            yield from _variables(part)
        elif part[0].isalpha():
            yield part


def _entry(text: str, within: _Term) -> _Entry:
    if not (match := _INDEXED.fullmatch(text)) or text.count(",") >= _DEEPEST:
        raise within.refusal(f"has {show(text)}, which is no name like X_0 or X[0, 1]")
    return match[1], tuple(map(int, match[2].split(","))) if match[2] else ()


def _affine(value: _Term | str, within: _Term) -> tuple[Fraction, Fraction]:
    """The slope and the offset of an expression in one variable."""
    if isinstance(value, str):
        if value[0].isalpha():
            return Fraction(1), Fraction(0)
        return Fraction(0), to_fraction(value, f"the limit on line {within.line}")
    operator, *operands = value.parts or [""]
    if operator not in ("+", "-", "*", "/") or not operands:
        raise within.refusal(_COMPARISON)
    (slope, offset), *rest = (_affine(operand, within) for operand in operands)
    if operator == "-" and not rest:
        return -slope, -offset
    for rate, number in rest:
        if operator in ("+", "-"):
            sign = 1 if operator == "+" else -1
            slope, offset = slope + sign * rate, offset + sign * number
        elif operator == "*" and not (slope and rate):
            slope, offset = slope * number + rate * offset, offset * number
        elif operator == "/" and number and not rate:
            slope, offset = slope / number, offset / number
        else:
            raise within.refusal(_COMPARISON)
    return slope, offset


def _tighten(limits: _Limits, more: _Limits) -> None:
    for key, value in more.items():
        limits[key] = (min if key[1] == _UPPER else max)(limits.get(key, value), value)
