"""A claim that is stated in one line."""

import inspect
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from ivtheory._support import IVTheoryError, show
from ivtheory.algebra import IntervalLike, PiecewiseLinear
from ivtheory.claims._claim import Claim
from ivtheory.claims._comparison import Comparison, with_balance
from ivtheory.formulas import (
    DEPTHS,
    WIDTHS,
    Call,
    Case,
    Chains,
    Family,
    Formula,
    Functions,
    Measure,
    Member,
    Norm,
    Product,
    Quantity,
    Term,
    family_for,
    functions_to_show,
    parse_formula,
)
from ivtheory.linalg import Undefined

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_CASES = 500_000
_OPTIONS = ("widths", "depths", "activation", "shape", "biases", "layers", "skip", "interval")
_RELATION_NAMES = {"<=": "le", "<": "lt", ">=": "ge", ">": "gt", "==": "eq"}


def conjecture(
    formula: str,
    *,
    widths: Iterable[int] = WIDTHS,
    depths: Iterable[int] = DEPTHS,
    activation: str | PiecewiseLinear = "relu",
    shape: Sequence[int] | None = None,
    biases: Literal["any", "zero"] = "any",
    layers: Literal["any", "orthogonal"] = "any",
    skip: bool = False,
    interval: IntervalLike = None,
) -> "Conjecture":
    """The claim that a formula, such as "I <= 3*k2" or "I(relu(f)) <= I(f)", holds, for `check`.

    It speaks of all functions f, g and h and numbers a, b and c that it names, and of a family of
    chains with one input and one output. A chain's number of hidden layers is one of `depths`, and
    the width of each is one of `widths`, or else `shape` lists those widths. Functions are measured
    on the `interval`, or on R. docs/formulas.md describes the language and the other options.
    """
    parsed = parse_formula(formula)
    family = family_for(
        parsed,
        widths=widths,
        depths=depths,
        activation=activation,
        shape=shape,
        biases=biases,
        layers=layers,
        skip=skip,
        interval=interval,
    )
    return Conjecture(parsed, family)


class Conjecture(Claim):
    """Its case has a key for each variable. It needs Hypothesis only once its strategy is used."""

    formula: Formula
    family: Family

    def __init__(self, formula: Formula, family: Family) -> None:
        text = f"{formula.left.text} {_RELATION_NAMES[formula.relation]} {formula.right.text}"
        words = "-".join(re.findall("[A-Za-z0-9.]+", text)).lstrip(".-")[:48]
        digest = zlib.crc32(f"{formula.text} on {family}".encode())
        vars(self).update(
            id=f"{words}-{digest:08x}",
            statement=formula.text,
            source=f"a conjecture on {family}",
            examples=_CASES,
            formula=formula,
            family=family,
        )
        vars(self)["check"] = FormulaCheck(self)

    @cached_property
    def strategy(self) -> dict[str, "SearchStrategy[Any]"]:
        from ivtheory.claims.strategies import functions, networks, rationals

        family, found = self.family, dict[str, "SearchStrategy[Any]"]()
        chains, free = (
            (family.nets, family.free) if isinstance(family, Product) else (family, family)
        )
        if isinstance(chains, Chains):
            options = {
                key: x
                for key, x in chains.options().items()
                if key not in ("widths", "depths", "interval")
            }
            nets = networks(
                max_inputs=1,
                min_width=chains.widths[0],
                max_width=chains.widths[-1],
                min_hidden_layers=chains.depths[0],
                max_hidden_layers=chains.depths[-1],
                **options,
            )
            found["net"] = nets.filter(lambda net: net in chains)
        if isinstance(free, Functions):
            found |= {
                name: functions(max_knots=max(free.knots), shape=free.shapes_of(name))
                for name in free.functions
            }
            found |= {name: rationals() for name in free.numbers}
        return found

    def to_json(self) -> dict[str, Any]:
        return {"text": self.formula.text, **self.family.options()}

    @staticmethod
    def from_json(saved: object) -> "Conjecture":
        if isinstance(saved, dict) and saved.keys() - _OPTIONS == {"text"}:
            options = dict(saved)
            claim = conjecture(options.pop("text"), **options)
            if claim.family.options().keys() <= options.keys():
                return claim
        raise IVTheoryError(
            f'the formula is {show(saved)}, but needs "text", and for a net "widths", "depths" '
            f'and "activation". Its only other keys are {", ".join(_OPTIONS[3:])}'
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Conjecture):
            return NotImplemented
        return (self.id, self.to_json()) == (other.id, other.to_json())

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return Conjecture.from_json, (self.to_json(),)

    def __bool__(self) -> NoReturn:
        raise IVTheoryError("a conjecture is neither true nor false until ivtheory.check tries it")


class FormulaCheck:
    """It asserts nothing of a case outside the hypotheses, or on which a formula is undefined."""

    def __init__(self, *claims: Conjecture) -> None:
        self._claims, self._sides = claims, [Sides(claim.formula) for claim in claims]
        self.variables = sorted({x for claim in claims for x in claim.formula.variables})
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(x, kind) for x in self.variables])

    def __call__(self, *values: Any, **named: Any) -> Comparison | list[Comparison]:
        try:
            case: Case = self.__signature__.bind(*values, **named).arguments
        except TypeError as error:
            text, names = self._claims[0].statement, ", ".join(self.variables)
            raise IVTheoryError(f"a case of {text} has {names}: {error}") from None
        found = []
        for claim, sides in zip(self._claims, self._sides, strict=True):
            member = claim.family.member(case)
            with suppress(Undefined):
                if member.meets(claim.formula.hypotheses):
                    found.append(sides.on(member))
        return found[0] if len(found) == 1 else found


class Sides:
    """A formula's two sides, with all that does not depend on the case worked out once."""

    def __init__(self, formula: Formula, labels: tuple[str, str] | None = None) -> None:
        self._formula, self._labels = formula, labels or (formula.left.text, formula.right.text)
        self._shown = functions_to_show(formula)
        self._is_balanced = all(map(_has_no_negative_part, formula.terms))

    def on(self, member: Member) -> Comparison:
        """Whether or not the case meets the hypotheses."""
        formula = self._formula
        found = Comparison(
            member.value(formula.left.term),
            formula.relation,
            member.value(formula.right.term),
            labels=self._labels,
            functions={name: member.function(x) for name, x in self._shown.items()},
        )
        if self._is_balanced:
            return found
        return with_balance(found, *member.balanced(*(side.term for side in formula.sides)))


def _has_no_negative_part(term: Term) -> bool:
    match term:
        case Call("+" | "*" | "/", arguments):
            return all(map(_has_no_negative_part, arguments))
        case Call("abs" | "sqrt", _) | Measure("I" | "V" | "lip" | "pieces") | Quantity() | Norm():
            return True
    return isinstance(term, Fraction) and term >= 0
