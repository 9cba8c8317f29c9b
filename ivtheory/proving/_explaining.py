"""A certificate in sentences, for a person to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ivtheory._support import listed
from ivtheory.algebra import brief
from ivtheory.formulas import FUNCTION_NAMES, NUMBER_NAMES, Family, Formula
from ivtheory.proving.checking import (
    ARITHMETIC,
    HYPOTHESIS,
    ONE,
    Cone,
    Goal,
    Part,
    Polynomial,
    Potential,
    Ray,
    Sizes,
    Task,
    Use,
    Vector,
    cells_of,
    parts,
    sum_text,
)

_MOST_PARTS, _MOST_LINES = 8, 24


class Paragraph(NamedTuple):
    """A sentence with {} in the place of each formula. Items make a list."""

    words: str
    formulas: tuple[str, ...] = ()
    is_item: bool = False


def scope_of(formula: Formula, family: Family, scope: str) -> Paragraph:
    kinds, formulas = [], []
    for kind, names in (("piecewise-linear", FUNCTION_NAMES), ("real", NUMBER_NAMES)):
        if used := [name for name in formula.variables if name in names]:
            kinds.append(f"all {kind} {listed(['{}'] * len(used), 'and')}")
            formulas += used
    if chains := family.chains:
        depths = listed(chains.depths, "or")
        sizes = {
            "all": "of any width and depth",
            "depths": f"of depth {depths} and any width",
            "shapes": f"of depth {depths} and width {listed(chains.widths, 'or')}",
        }[scope]
        if scope == "shapes" and chains.shape:
            sizes = f"of shape {_shape(chains.shape)}"
        options = ["orthogonal layers"] * (chains.layers == "orthogonal")
        options += ["skip connections"] * chains.skip
        kinds.append(f"every chain {sizes}, with {listed([*options, 'the activation {}'], 'and')}")
        formulas.append(chains.activation)
    formulas += map(brief, family.interval or ())
    ends = ", on the interval from {} to {}" * bool(family.interval)
    return Paragraph(f"for {', and '.join(kinds)}{ends}", tuple(formulas))


def _shape(widths: Sequence[int]) -> str:
    return "-".join(map(str, (1, *widths, 1)))


METHOD = Paragraph(
    "Walk along the line, from slopes of 0 before it to slopes of 0 after it. The larger side "
    "minus the smaller is a sum of costs, one for each step to the next slopes. So it is enough to "
    "give a potential that is 0 before and after the walk, and that no step raises by more than it "
    "costs."
)


def by_potentials(branches: Iterable[Part], potentials: Sequence[Potential]) -> Iterator[Paragraph]:
    def lines(goal: Goal, potential: Potential) -> Iterator[Paragraph]:
        for weight, premise in zip(potential.premise_weights, goal.premises, strict=True):
            if weight:
                words = "Set aside {} times the slack in {}."
                yield Paragraph(words, (str(weight), premise.text))
        yield from _potential(goal, potential)

    return _grouped(
        (Sizes(), assumptions, tuple(lines(goal, potential)))
        for (assumptions, goal), potential in zip(branches, potentials, strict=True)
    )


def by_facts(tasks: Iterable[Task], derivations: Sequence[Sequence[Use]]) -> Iterator[Paragraph]:
    return _grouped(
        (task.sizes, task.assumptions, tuple(_facts(task, uses)))
        for task, uses in zip(tasks, derivations, strict=True)
    )


def _grouped(
    branches: Iterable[tuple[Sizes, tuple[str, ...], tuple[Paragraph, ...]]],
) -> Iterator[Paragraph]:
    """Branches with one argument are told once, under what they alone assume."""
    groups: dict[tuple[Paragraph, ...], list[tuple[Sizes, tuple[str, ...]]]] = {}
    for sizes, assumptions, lines in branches:
        groups.setdefault(lines, []).append((sizes, assumptions))
    every = [branch for alike in groups.values() for branch in alike]
    for lines, alike in list(groups.items())[:_MOST_PARTS]:
        if len(groups) > 1:
            own = list(dict.fromkeys(sizes for sizes, _ in alike))
            named = _sizes(own) if len(own) < len({sizes for sizes, _ in every}) else []
            others = [set(x) for sizes, x in every if sizes in own and (sizes, x) not in alike]
            yield _heading(named, _alternatives([x for _, x in alike], others))
        yield from lines
    yield from _rest(len(groups) - _MOST_PARTS, "branches")


def _alternatives(own: Sequence[Sequence[str]], others: Sequence[set[str]]) -> list[list[str]]:
    """Short lists of assumptions, of which each of `own` meets one, and none of `others` does."""
    shared = [x for x in own[0] if all(x in branch for branch in own)]
    if not any(other.issuperset(shared) for other in others):
        return [shared]
    found: list[list[str]] = []
    for branch in own:
        if not any(set(kept) <= set(branch) for kept in found):
            kept = list(branch)
            for text in reversed(branch):
                if not any(other >= set(kept) - {text} for other in others):
                    kept.remove(text)
            found.append(kept)
    return found


def _facts(task: Task, uses: Sequence[Use]) -> Iterator[Paragraph]:
    if not uses:
        yield Paragraph("Multiplied out, the sides differ by terms that are each at least 0.")
    elif len(uses) > 1:
        yield Paragraph("Add these up.")
    for fact, multiplier, cofactor in uses:
        source = task.known[fact].source
        factor = Polynomial.product(*cofactor) * multiplier
        times = () if factor.constant == 1 else (str(factor),)
        words = f"{{}}, by {source}" if len(uses) > 1 else f"It follows from {{}}, by {source}"
        if len(uses) == 1 and source not in (ARITHMETIC, HYPOTHESIS):
            words = f"It follows from {{}}, which has a written proof under the claim {source}"
        elif source == ARITHMETIC and len(uses) > 1:
            words = "{}"
        text = fact.removesuffix(", reversed")
        yield Paragraph(f"{words}{', times {}' * len(times)}.", (text, *times), len(uses) > 1)


def _sizes(sizes: Sequence[Sizes]) -> list[str]:
    if sizes[0].widths:
        shapes = [_shape(size.widths or ()) for size in sizes]
        return [f"for the shape {listed(shapes[:5] + ['others'] * (len(shapes) > 5), 'or')}"]
    return [f"for depth {listed([size.depth for size in sizes], 'or')}"]


def _heading(sizes: Sequence[str], alternatives: Sequence[Sequence[str]]) -> Paragraph:
    choices, formulas = [], []
    for assumptions in alternatives:
        phrases = [text for text in assumptions if text.startswith("for ")]
        own = [text for text in assumptions if text not in phrases]
        choices.append(
            ", ".join(phrases + [f"where {listed(['{}'] * len(own), 'and')}"] * bool(own))
        )
        formulas += own
    words = ", ".join(filter(None, [*sizes, "; or ".join(choices)])) or "in other branches"
    return Paragraph(f"{words[0].upper()}{words[1:]}:", tuple(formulas))


def _potential(goal: Goal, potential: Potential) -> Iterator[Paragraph]:
    positions = ["", *map(_position, goal.coordinates)]
    rates = list(map(_rate, goal.coordinates))
    cells = cells_of(goal, potential.cells)
    cones = {
        name: dict(parts(potential.cones[name], cell.velocities)) for name, cell in cells.items()
    }
    lips = [term for term in goal.less_premises(potential.premise_weights) if term.measure == "lip"]
    pieces: list[tuple[tuple[Vector, int], set[str], Paragraph]] = []
    for (cell, cone, paid), slope in potential.slopes.items():
        if any(slope):
            walls = [
                _wall(wall, positions) for wall in _facets(cells[cell].points) if any(wall[1:])
            ]
            walls = [text for text in walls if not re.fullmatch(r"(\|\w\||\([^()]*\)) >= 0", text)]
            own = _facets(cones[cell][cone])
            walls += [_wall(w, rates) for w in own if w not in cells[cell].velocities.walls]
            words = f"{{}} where {listed(['{}'] * len(walls), 'and')}" if walls else "{}"
            if lips:
                done = [str(bit + 1) for bit in range(len(lips)) if paid >> bit & 1]
                which = f" of lip {listed(done, 'and')}" if done and len(lips) > 1 else ""
                words += f" {'after' if done else 'before'} the steepest stretch{which}"
            row = Paragraph(words, (sum_text(zip(slope, rates, strict=True)), *walls), True)
            pieces.append(((slope, paid), set(walls), row))
    # A cell on which a free number is 0 lies within a wider one, which may say the same.
    rows = [
        row
        for value, own_walls, row in pieces
        if not any(value == other and wider < own_walls for other, wider, _ in pieces)
    ]
    reason = "No step raises it by more than the step costs."
    if not rows:
        yield Paragraph("It holds at each knot and at each end on its own, so add those up.")
    elif len(rows) == 1:
        rest = ", and 0 elsewhere" * (len(pieces) < len(potential.slopes))
        yield Paragraph(f"Let the potential be {rows[0].words}{rest}. {reason}", rows[0].formulas)
    else:
        rest = ", and 0 elsewhere" * (len(pieces) < len(potential.slopes))
        yield Paragraph(f"Let the potential be as follows{rest}. {reason}")
        yield from rows[:_MOST_LINES]
        yield from _rest(len(rows) - _MOST_LINES, "pieces of the potential")


def _rest(count: int, things: str) -> Iterator[Paragraph]:
    if count > 0:
        yield Paragraph(f"The certificate holds the other {count:,} {things}.")


def _facets(cone: Cone) -> list[Ray]:
    """Its walls, less those that the others imply."""
    walls = list(cone.walls)
    for wall in cone.walls:
        others = [other for other in walls if other != wall]
        if Cone.whole(len(wall)).cut(others).is_above(wall):
            walls = others
    return walls


def _wall(wall: Ray, names: Sequence[str]) -> str:
    terms = list(zip(wall, names, strict=True))
    above = sum_text((x, name) for x, name in terms if x > 0 and name)
    below = sum_text((-Fraction(x), name) for x, name in terms if x < 0 or not name)
    if above != "0":
        return f"{above} >= {below}"
    below = sum_text((-x, name) for x, name in terms if name)
    return f"{below} <= {sum_text(term for term in terms if not term[1])}"


def _position(coordinate: str) -> str:
    return coordinate.removesuffix(f"*{ONE}")


def _rate(coordinate: str) -> str:
    return (
        ""
        if coordinate == "t"
        else coordinate[:-2]
        if coordinate.endswith("*t")
        else f"{coordinate}'"
    )
