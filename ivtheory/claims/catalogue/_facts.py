"""The claims that hold those of the prover's facts that no other claim does.

Each checks the very formulas that the prover uses.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from hypothesis import strategies as st

from ivtheory.claims._comparison import Comparison
from ivtheory.claims.catalogue._built_in import NOT_IN_PAPER, BuiltIn
from ivtheory.claims.strategies import functions, networks, rationals
from ivtheory.formulas import Family, Formula, family_for, parse_formula
from ivtheory.networks import Network
from ivtheory.proving import facts_for

_CASES = 20
# Between them, these name all that the table has facts about.
_OF_FUNCTIONS = parse_formula("left(g(f)) <= I(max(a*f + t, g, 1)) + I(abs(min(f, g)))")
_OF_NETS = parse_formula("left <= norm(W2 @ W1, 1) + norm(W2 @ b1, inf)")
_ACTIVATIONS = ("relu", "abs", "maxmin", "leaky_relu:-3", "relu(t - 1) - relu(-t - 1)")

_parsed = lru_cache(maxsize=1024)(parse_formula)


def fact_comparisons(
    claim: str | None, statement: Formula, family: Family, case: dict[str, Any]
) -> Iterator[Comparison]:
    """Each fact that the claim holds, or every fact, on one case."""
    member = family.member(case)
    depth = len(member.chain.widths) if family.chains else None
    for fact in facts_for(statement, family, depth):
        if claim in (fact.claim, None):
            left, right = (formula := _parsed(fact.text)).left, formula.right
            sides = member.value(left.term), member.value(right.term)
            yield Comparison(sides[0], formula.relation, sides[1], labels=(left.text, right.text))


def _about_functions(claim: str) -> dict[str, Any]:
    def check(**case: Any) -> Iterator[Comparison]:
        return fact_comparisons(claim, _OF_FUNCTIONS, family_for(_OF_FUNCTIONS), case)

    return {"strategy": {"f": functions(), "g": functions(), "a": rationals()}, "check": check}


def _about_nets(claim: str, *kinds: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    def check(net: Network, options: dict[str, Any]) -> Iterator[Comparison]:
        widths = (2, 4) if options.get("activation") == "maxmin" else (1, 2, 3, 4)
        family = family_for(_OF_NETS, widths=widths, depths=range(1, depth + 1), **options)
        return fact_comparisons(claim, _OF_NETS, family, {"net": net})

    def cases(options: dict[str, Any]) -> st.SearchStrategy[dict[str, Any]]:
        nets = networks(max_inputs=1, max_hidden_layers=depth, **options)
        return st.fixed_dictionaries({"net": nets, "options": st.just(options)})

    return {"strategy": st.one_of(*map(cases, kinds)), "check": check}


def _claim(
    name: str, statement: str, about: Callable[[str], dict[str, Any]], *depends_on: str
) -> BuiltIn:
    return BuiltIn(
        name,
        statement,
        source=NOT_IN_PAPER,
        examples=_CASES,
        page="facts",
        depends_on=depends_on,
        **about(name),
    )


_EVERY = [{"activation": name, "skip": skip} for name in _ACTIVATIONS for skip in (False, True)]

CLAIMS = (
    _claim(
        "slope-measures",
        "2 lip <= I, V <= I <= V + 2 lip, and the like, for any function",
        _about_functions,
    ),
    _claim(
        "function-rules",
        "V, lip and pieces of a sum, a multiple, a maximum or a composition are bounded by those "
        "of its parts",
        _about_functions,
    ),
    _claim(
        "pieces-bound",
        "an activation with k knots gives at most prod(k n + 1) pieces; for MaxMin, k = 1/2",
        lambda name: _about_nets(name, *_EVERY),
    ),
    _claim(
        "any-activation",
        "with an activation s, I(h') <= 2 c^depth k_inf, where c = I(s') / 2; for MaxMin, c = 2",
        lambda name: _about_nets(name, *_EVERY),
        "path-ceiling",
        "atomic-sound",
    ),
    _claim(
        "one-layer",
        "with one hidden layer, V(h') and S are at most the path bound, which lies between "
        "k_paired and 2 k_paired",
        lambda name: _about_nets(name, {}, depth=1),
        "paired-limit",
    ),
    _claim(
        "layer-norms",
        "k_2^2 <= k_1 k_inf, and the products of norms differ by at most powers of the widths",
        lambda name: _about_nets(name, {}, {"layers": "orthogonal"}),
    ),
)
