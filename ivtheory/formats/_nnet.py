"""The .nnet text format of Reluplex and ACAS Xu, with its clipping and normalisation."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, pairwise

import numpy as np

from ivtheory._support import IVTheoryError, LimitError, decode_text, show
from ivtheory.algebra import (
    IDENTITY,
    RELU,
    Extended,
    PiecewiseLinear,
    affine,
    brief,
    clamp,
    to_fraction,
)
from ivtheory.formats._limits import MAX_NODES
from ivtheory.formats._lowering import Tape, Units, assemble
from ivtheory.linalg import MAX_FRACTIONS, RationalArray, reciprocal, require_at_most
from ivtheory.networks import Limits, Network

_INFINITIES = {"inf": math.inf, "infinity": math.inf, "-inf": -math.inf, "-infinity": -math.inf}
_JULIA_FLAG = "This line extraneous"
_JULIA_ROWS = [{-6.55e4}, {6.55e4}, {0}, {1}]
_LONG_EXPONENT = re.compile(r"[eE][+-]?0*[1-9][0-9]{3}")


class _Rows:
    """The rows of numbers, read in order. Spreadsheets leave quotes, semicolons and empty cells."""

    def __init__(self, text: str) -> None:
        self._lines: Iterator[tuple[int, str]] = (
            (number, line)
            for number, match in enumerate(re.finditer(r"(.*)\n?", text), start=1)
            if (line := match[1].replace('"', "").partition("//")[0].strip()).strip(",; \t")
        )
        self._delimiter: str | None = None
        self._numbers: dict[str, Fraction] = {}
        self.closed_rows: list[bool] = []

    def cells(self, what: str, count: int | None) -> tuple[str, list[str]]:
        number, line = next(self._lines, (0, ""))
        if not number:
            raise IVTheoryError(f"it ends before {what}; is it truncated?")
        if not self.closed_rows:
            self._delimiter = next((mark for mark in ";,\t" if mark in line), None)
        self.closed_rows.append(line[-1] in ",;")
        cells = self._split(line)
        if count is not None and len(cells) != count:
            raise IVTheoryError(
                f"line {number} has {len(cells)} values, but {what} must be {count}"
            )
        return f"line {number} ({what})", cells

    def peek(self, count: int) -> list[list[str]]:
        """The cells of the next rows, which are still to be read."""
        ahead = list(islice(self._lines, count))
        self._lines = chain(ahead, self._lines)
        return [self._split(line) for _, line in ahead]

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip(f"{self._delimiter or ''} \t").split(self._delimiter)
        return [cell.strip() for cell in cells]

    def numbers(self, what: str, count: int) -> list[Fraction]:
        place, cells = self.cells(what, count)
        return [self._number(cell, place) for cell in cells]

    def bounds(self, what: str, count: int) -> tuple[Extended, ...]:
        place, cells = self.cells(what, count)
        return tuple(
            _INFINITIES.get(c.lower().lstrip("+")) or self._number(c, place) for c in cells
        )

    def sizes(self, what: str, count: int | None) -> list[int]:
        place, cells = self.cells(what, count)
        sizes = [self._number(cell, place) for cell in cells]
        if any(size.denominator != 1 or not 1 <= size < 2**31 for size in sizes):
            raise IVTheoryError(f"{place} has {show(cells)}, but must have positive integers")
        return list(map(int, sizes))

    def require_end(self) -> None:
        for number, _ in self._lines:
            raise IVTheoryError(f"line {number} comes after the last layer's biases")

    def _number(self, cell: str, place: str) -> Fraction:
        if cell not in self._numbers:
            name = f"a value on {place}"
            if _LONG_EXPONENT.search(cell):
                raise LimitError(f"{name} is {show(cell)}, whose exponent is past the limit of 999")
            plain = cell.replace(",", ".") if self._delimiter == ";" else cell
            self._numbers[cell] = to_fraction(plain, name)
        return self._numbers[cell]


def read_nnet(content: bytes) -> Network:
    text = decode_text(content)
    if "\0" in text:
        raise IVTheoryError("it is not text, as a .nnet file is")
    rows = _Rows(text)
    depth, inputs, outputs, _ = rows.sizes(
        "the counts of layers, inputs, outputs and most units", 4
    )
    require_at_most(2 * depth, MAX_NODES, "nodes")
    sizes = rows.sizes("the layer sizes", None)
    # ARCH-COMP's files repeat the number of outputs.
    if len(sizes) == depth + 2 and sizes[-1] == sizes[-2]:
        sizes.pop()
    if len(sizes) != depth + 1:
        raise IVTheoryError(f"it has {len(sizes)} layer sizes, but {depth} layers need {depth + 1}")
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        raise IVTheoryError(
            f"it declares {inputs} inputs and {outputs} outputs, but its layers go from "
            f"{sizes[0]} to {sizes[-1]}"
        )
    ahead = rows.peek(6)
    rows.cells("the unused flag", None)
    tape = Tape()
    notices: list[str] = []
    limits = None
    if len(ahead) == 6 and _are_placeholders(ahead[:5]):
        for _ in range(4):
            rows.cells("a placeholder", None)
        notices.append("The header holds placeholders, so nothing is clipped or normalised.")
        if ahead[0] == [_JULIA_FLAG] and len(ahead[5]) != inputs:
            # That writer declares the number of outputs in place of the number of inputs.
            sizes[0] = len(ahead[5])
            notices.append(f"It declares {inputs} inputs, but its weights take {sizes[0]}.")
        units = source = tape.source(sizes[0])
        mean, spread = RationalArray.of(0), RationalArray.of(1)
    else:
        source = tape.source(inputs)
        limits = rows.bounds("the input minima", inputs), rows.bounds("the input maxima", inputs)
        units, mean, spread = _normalised(rows, tape, source, limits, notices)
    require_at_most(sum(a * b for a, b in pairwise(sizes)), MAX_FRACTIONS, "decimal weights")
    for layer, (width, height) in enumerate(pairwise(sizes), start=1):
        weight = [rows.numbers(f"a weight row of layer {layer}", width) for _ in range(height)]
        bias = [rows.numbers(f"a bias of layer {layer}", 1)[0] for _ in range(height)]
        units = tape.shift(tape.dense(units, RationalArray.of(weight)), RationalArray.of(bias))
        if layer < depth:
            units = tape.bend(units, [RELU])
    rows.require_end()
    if rows.closed_rows[-2:] == [True, False] and not text.endswith("\n"):
        raise IVTheoryError("its last row lacks the comma that ends the others; is it truncated?")
    net = assemble(tape, source, tape.shift(tape.scale(units, spread), mean), notices)
    return replace(net, limits=limits)


def _are_placeholders(header: list[list[str]]) -> bool:
    """Rows of zeros, or the constants that NeuralVerification.jl writes for any network."""
    flag, *rows = header
    try:
        values = [{float(cell) for cell in row} for row in rows]
    except ValueError:
        return False
    return values == [{0}] * 4 or (flag == [_JULIA_FLAG] and values == _JULIA_ROWS)


def _normalised(
    rows: _Rows, tape: Tape, source: Units, limits: Limits, notices: list[str]
) -> tuple[Units, RationalArray, RationalArray]:
    """The inputs as the header clips and scales them, and the outputs' mean and range."""
    inputs, units = len(source), source
    means = RationalArray.of(rows.numbers("the means", inputs + 1))
    ranges = RationalArray.of(rows.numbers("the ranges", inputs + 1))
    if not ranges.nonzero()[:-1].all():
        raise IVTheoryError("an input's range is 0, but inputs are divided by their ranges")
    clips = [_clip(index, *ends) for index, ends in enumerate(zip(*limits, strict=True))]
    if any(clip != IDENTITY for clip in clips):
        units = tape.bend(units, clips, np.arange(inputs))
        notices.append("Inputs are clipped to the minima and maxima in the file's header.")
    notices.append("Inputs are normalised and outputs rescaled, as the file's header says.")
    units = tape.scale(tape.shift(units, -means[:-1]), reciprocal(ranges[:-1]))
    return units, means[-1], ranges[-1]


def _clip(index: int, low: Extended, high: Extended) -> PiecewiseLinear:
    if low < high:
        return clamp((low, high))
    if low == high and isinstance(low, Fraction):
        return affine(0, low)
    raise IVTheoryError(f"input {index} has the minimum {brief(low)} and the maximum {brief(high)}")
