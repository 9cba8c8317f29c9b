"""A proof of a formula, which is checked when it is made, and its file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from ivtheory._support import IVTheoryError, PathLike, show, write_document
from ivtheory.algebra import exact_text, to_fraction
from ivtheory.formulas import Family, Formula
from ivtheory.proving._explaining import METHOD, Paragraph, by_facts, by_potentials, scope_of
from ivtheory.proving._typesetting import as_latex, as_text
from ivtheory.proving.checking import (
    SCOPES,
    FlawError,
    Goal,
    Part,
    Potential,
    Split,
    State,
    Use,
    Vector,
    check_derivation,
    check_potential,
    parts_of,
    primitive,
    tasks_of,
)

PROOF_KIND, PROOF_VERSION = "proof", 1

_Item = TypeVar("_Item")
_Certificate = TypeVar("_Certificate")
_MAX_TREE_DEPTH = 100


@dataclass(frozen=True, repr=False)
class Proof:
    """It has a potential for each goal of the formula, or else a derivation for each task.

    `scope`, one of `SCOPES`, says for which sizes of net it holds. `uses_ranges` says how
    the goals read the free numbers, as in `Reading`.
    """

    formula: Formula
    family: Family
    potentials: tuple[Potential, ...] = field(default=(), hash=False)
    derivations: tuple[tuple[Use, ...], ...] = ()
    scope: str = "all"
    uses_ranges: bool = False

    def __post_init__(self) -> None:
        if self.scope not in SCOPES or (self.potentials and self.derivations):
            raise FlawError("it must have potentials, or else derivations with a known scope")
        if self.potentials:
            for goal, potential in self.parts:
                check_potential(goal, potential)
        else:
            tasks = list(tasks_of(self.formula, self.family, self.scope))
            for task, uses in _paired(tasks, self.derivations):
                check_derivation(task, uses)

    @property
    def parts(self) -> list[tuple[Goal, Potential]]:
        """Each goal with its potential. A proof from facts has none."""
        if not self.potentials:
            return []
        goals = [part.goal for part in self._branches()]
        return _paired(goals, self.potentials)

    @property
    def covers(self) -> str:
        """For which cases the formula is proved, in words."""
        return as_text([scope_of(self.formula, self.family, self.scope)])

    def latex(self) -> str:
        """The statement and its proof, for a document that uses amsmath and amsthm."""
        words, names, _ = scope_of(self.formula, self.family, self.scope)
        return as_latex(
            Paragraph(f"F{words[1:]}: {{}}.", (*names, self.formula.text)),
            [METHOD] * bool(self.potentials) + self._steps(),
        )

    def save(self, path: PathLike) -> None:
        """Write the certificate as exact JSON, for `replay`."""
        document = {
            "formula": {"text": self.formula.text, **self.family.options()},
            "scope": self.scope,
            "ranges": self.uses_ranges,
            "potentials": [_potential_to_json(potential) for potential in self.potentials],
            "derivations": [
                [[use.fact, exact_text(use.multiplier), list(use.cofactor)] for use in uses]
                for uses in self.derivations
            ],
        }
        write_document(path, document, kind=PROOF_KIND, version=PROOF_VERSION)

    def __str__(self) -> str:
        return as_text(self._steps())

    def __repr__(self) -> str:
        return f"<Proof of {self.formula.text}, {self.covers}>"

    def _branches(self) -> Iterator[Part]:
        return parts_of(self.formula, self.family.interval, self.uses_ranges)

    def _steps(self) -> list[Paragraph]:
        if self.potentials:
            return list(by_potentials(self._branches(), self.potentials))
        return list(by_facts(tasks_of(self.formula, self.family, self.scope), self.derivations))


def proof_from_json(document: Mapping[str, Any], formula: Formula, family: Family) -> Proof:
    """The document's certificates, checked as a proof of this formula."""
    potentials = _each(_potential_from_json, document.get("potentials"))
    derivations = _each(lambda uses: _each(_use_from_json, uses), document.get("derivations"))
    scope, uses_ranges = str(document.get("scope")), document.get("ranges")
    if not isinstance(uses_ranges, bool):
        raise _malformed(uses_ranges, 'true or false, for "ranges",')
    return Proof(formula, family, potentials, derivations, scope, uses_ranges)


def _paired(
    items: Sequence[_Item], given: Sequence[_Certificate]
) -> list[tuple[_Item, _Certificate]]:
    if len(items) != len(given):
        raise FlawError(f"the formula has {len(items)} parts to prove, and it proves {len(given)}")
    return list(zip(items, given, strict=True))


def _potential_to_json(potential: Potential) -> dict[str, Any]:
    def tree(split: Split | None) -> Any:
        return split and [list(map(str, split.plane)), tree(split.above), tree(split.below)]

    def texts(vector: Vector) -> list[str]:
        return list(map(exact_text, vector))

    return {
        "cells": tree(potential.cells),
        "cones": {cell: tree(split) for cell, split in potential.cones.items()},
        "slopes": [[state, texts(slope)] for state, slope in potential.slopes.items()],
        "steps": [[*step, list(map(texts, m))] for step, m in potential.multipliers.items()],
        "hypotheses": texts(potential.premise_weights),
    }


def _potential_from_json(saved: object) -> Potential:
    def slope(item: object) -> tuple[State, Vector]:
        match item:
            case [state, vector]:
                return _state(state), _vector(vector)
        raise _malformed(item, "a state and its slope")

    def step(item: object) -> tuple[tuple[State | None, State | None], tuple[Vector, ...]]:
        match item:
            case [old, new, multipliers]:
                ends = [None if end is None else _state(end) for end in (old, new)]
                return (ends[0], ends[1]), _each(_vector, multipliers)
        raise _malformed(item, "a step and its multipliers")

    match saved:
        case {
            "cells": cells,
            "cones": dict(cones),
            "slopes": slopes,
            "steps": steps,
            "hypotheses": weights,
        }:
            trees = {cell: _tree(tree) for cell, tree in cones.items()}
            tables = dict(_each(slope, slopes)), dict(_each(step, steps))
            return Potential(_tree(cells), trees, *tables, _vector(weights))
    raise _malformed(saved, "a potential")


def _tree(saved: object, depth: int = 0) -> Split | None:
    match saved:
        case None:
            return None
        case [plane, above, below] if depth < _MAX_TREE_DEPTH:
            return Split(
                primitive(_vector(plane)), _tree(above, depth + 1), _tree(below, depth + 1)
            )
    raise _malformed(saved, f"a tree of at most {_MAX_TREE_DEPTH} levels")


def _state(saved: object) -> State:
    match saved:
        case [str(cell), str(cone), int(paid)]:
            return State(cell, cone, paid)
    raise _malformed(saved, "a state")


def _use_from_json(saved: object) -> Use:
    match saved:
        case [str(fact), multiplier, list(names)] if all(isinstance(name, str) for name in names):
            return Use(fact, to_fraction(multiplier, "a multiplier"), tuple(names))
    raise _malformed(saved, "a fact, its multiplier and its cofactor")


def _vector(saved: object) -> tuple[Fraction, ...]:
    return _each(lambda entry: to_fraction(entry, "a number of the certificate"), saved)


def _each(read: Callable[[Any], _Item], saved: object) -> tuple[_Item, ...]:
    if not isinstance(saved, list):
        raise _malformed(saved, "a list")
    return tuple(map(read, saved))


def _malformed(saved: object, wanted: str) -> IVTheoryError:
    return IVTheoryError(f"it has {show(saved)} where {wanted} belongs")
