"""The .nnet text format of Reluplex and ACAS Xu, with its clipping and normalisation."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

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
from ivtheory.formats._lowering import Tape, assemble
from ivtheory.linalg import MAX_FRACTIONS, RationalArray, reciprocal, require_at_most
from ivtheory.networks import Network

_INFINITIES = {"inf": math.inf, "infinity": math.inf, "-inf": -math.inf, "-infinity": -math.inf}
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
        cells = [
            cell.strip()
            for cell in line.rstrip(f"{self._delimiter or ''} \t").split(self._delimiter)
        ]
        if count is not None and len(cells) != count:
            raise IVTheoryError(
                f"line {number} has {len(cells)} values, but {what} must be {count}"
            )
        return f"line {number} ({what})", cells

    def numbers(self, what: str, count: int) -> list[Fraction]:
        place, cells = self.cells(what, count)
        return [self._number(cell, place) for cell in cells]

    def bounds(self, what: str, count: int) -> list[Extended]:
        place, cells = self.cells(what, count)
        return [_INFINITIES.get(c.lower().lstrip("+")) or self._number(c, place) for c in cells]

    def sizes(self, what: str, count: int) -> list[int]:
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
    text = decode_text(content).rstrip("\x1a")
    if "\0" in text:
        raise IVTheoryError("it is not text, as a .nnet file is")
    rows = _Rows(text)
    depth, inputs, outputs, _ = rows.sizes(
        "the counts of layers, inputs, outputs and most units", 4
    )
    require_at_most(2 * depth, MAX_NODES, "nodes")
    sizes = rows.sizes("the layer sizes", depth + 1)
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        raise IVTheoryError(
            f"it declares {inputs} inputs and {outputs} outputs, but its layers go from "
            f"{sizes[0]} to {sizes[-1]}"
        )
    require_at_most(sum(a * b for a, b in pairwise(sizes)), MAX_FRACTIONS, "decimal weights")
    rows.cells("the unused flag", None)
    lows, highs = rows.bounds("the input minima", inputs), rows.bounds("the input maxima", inputs)
    means = RationalArray.of(rows.numbers("the means", inputs + 1))
    ranges = RationalArray.of(rows.numbers("the ranges", inputs + 1))
    if not ranges.nonzero()[:-1].all():
        raise IVTheoryError("an input's range is 0, but inputs are divided by their ranges")

    tape = Tape()
    units = source = tape.source(inputs)
    clips = [_clip(index, *ends) for index, ends in enumerate(zip(lows, highs, strict=True))]
    notices = ["Inputs are normalised and outputs rescaled, as the file's header says."]
    if any(clip != IDENTITY for clip in clips):
        units = tape.bend(units, clips, np.arange(inputs))
        notices.insert(0, "Inputs are clipped to the minima and maxima in the file's header.")
    units = tape.scale(tape.shift(units, -means[:-1]), reciprocal(ranges[:-1]))
    for layer, (width, height) in enumerate(pairwise(sizes), start=1):
        weight = [rows.numbers(f"a weight row of layer {layer}", width) for _ in range(height)]
        bias = [rows.numbers(f"a bias of layer {layer}", 1)[0] for _ in range(height)]
        units = tape.shift(tape.dense(units, RationalArray.of(weight)), RationalArray.of(bias))
        if layer < depth:
            units = tape.bend(units, [RELU])
    rows.require_end()
    if rows.closed_rows[-2:] == [True, False] and not text.endswith("\n"):
        raise IVTheoryError("its last row lacks the comma that ends the others; is it truncated?")
    return assemble(tape, source, tape.shift(tape.scale(units, ranges[-1]), means[-1]), notices)


def _clip(index: int, low: Extended, high: Extended) -> PiecewiseLinear:
    if low < high:
        return clamp((low, high))
    if low == high and isinstance(low, Fraction):
        return affine(0, low)
    raise IVTheoryError(f"input {index} has the minimum {brief(low)} and the maximum {brief(high)}")
