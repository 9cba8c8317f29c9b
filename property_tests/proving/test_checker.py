"""The checker trusts nothing in a certificate."""

import copy
import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

import ivtheory as iv
from ivtheory.proving import Cone, Split, broken_step, parts
from ivtheory.proving.checking import (
    FlawError,
    State,
    cells_of,
    check_potential,
    dot,
    parts_of,
    seams,
    vertices,
)

LEMMA = "I(relu(f)) <= I(f)"
LONG = "I(abs(max(f - 1, g))) <= 8/3*(I(f) + I(f + g) + V(abs(g + 1)))"


@pytest.fixture
def saved(settle, tmp_path):
    def document(text, **options):
        settle(text, **options).save(tmp_path / "proof.json")
        return json.loads((tmp_path / "proof.json").read_text())

    return document


@pytest.fixture
def accepts(tmp_path):
    def replayed(document):
        (tmp_path / "edited.json").write_text(json.dumps(document))
        try:
            return iv.replay(tmp_path / "edited.json").proved
        except iv.IVTheoryError:
            return False

    return replayed


def places(node, path=()):
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from places(child, (*path, key))


def edited(document, path, change):
    parent = document = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    if change is None:
        del parent[path[-1]]
    else:
        parent[path[-1]] = change(parent[path[-1]])
    return document


def is_number(node):
    return isinstance(node, str) and node.lstrip("-").replace("/", "").isdigit()


@pytest.mark.parametrize("seed", range(12))
def test_a_cones_generators_span_just_what_its_walls_hold(seed):
    random, size = Random(seed), 2 + seed % 3
    walls = [tuple(random.randint(-2, 2) for _ in range(size)) for _ in range(1 + seed % 6)]
    cone = Cone.whole(size).cut(walls)
    dual = Cone.whole(size).cut(cone.generators)
    tree = Split(walls[0], Split(walls[-1][::-1], None, None), None)
    leaves = [leaf for _, leaf in parts(tree, Cone.whole(size).cut(walls[1:]))]
    for x in product(range(-2, 3), repeat=size):
        assert dual.is_above(x) == all(dot(wall, x) >= 0 for wall in walls)
        is_covered = any(all(dot(wall, x) >= 0 for wall in leaf.walls) for leaf in leaves)
        assert is_covered == all(dot(wall, x) >= 0 for wall in walls[1:])


def test_the_vertices_of_a_triangle():
    found = vertices([((1, 0), 0), ((0, 1), 0), ((-2, -3), -1)], 2)
    assert set(found) == {(0, 0), (Fraction(1, 2), 0), (0, Fraction(1, 3))}


def test_no_part_of_lemma_4_7s_certificate_can_be_changed(saved, accepts):
    """Its potential is the only one, and each multiplier is forced, or has a range of length 2."""
    document = saved(LEMMA)
    assert accepts(document)
    tried = 0
    for path, node in places(document["potentials"], ("potentials",)):
        changes = [None, lambda _: "junk", lambda _: [[]] * 3, lambda _: {"a": 1}]
        if is_number(node):
            step = Fraction(1, 10**9) if "slopes" in path else 3
            changes += [lambda x, by=by: str(Fraction(x) + by) for by in (-step, step)]
        for change in changes:
            is_same_wall = path[2:] == ("cells", 0, 1) and change is changes[-1]
            assert accepts(edited(document, path, change)) == is_same_wall, (path, node)
            tried += 1
    assert tried > 300


def test_a_changed_number_is_accepted_only_if_each_step_is_still_paid_for(settle):
    """The steps here come from real curves, so they owe nothing to the checker's own list."""
    [(goal, potential)] = settle("I(max(f, g)) <= I(f) + I(g)").parts
    grid = [Fraction(x) for x in range(-2, 3)]

    def is_paid(slopes):
        def at(cell, v):
            return dot(slopes[State(cell, "")], v), v["+-".index(cell)]

        for (old, new), *speeds in product(product("+-", repeat=2), *[grid] * 4):
            v, w = speeds[:2], speeds[2:]
            lead = {"+": 1, "-": -1}[new]
            if old == new or (lead * (v[0] - v[1]) >= 0 and lead * (w[0] - w[1]) >= 0):
                (before, x), (after, y) = at(old, v), at(new, w)
                if after - before > abs(w[0] - v[0]) + abs(w[1] - v[1]) - abs(y - x):
                    return False
        return True

    assert is_paid(potential.slopes)
    for state, axis, by in product(potential.slopes, range(2), (-1, Fraction(1, 2))):
        slope = tuple(x + by * (axis == i) for i, x in enumerate(potential.slopes[state]))
        slopes = {**potential.slopes, state: slope}
        assert not is_paid(slopes)
        with pytest.raises(FlawError, match="raises the potential"):
            check_potential(goal, replace(potential, slopes=slopes))


def test_a_potential_may_not_jump_between_cones(settle):
    [(goal, potential)] = settle("lip(f) + lip(g) <= (I(f) + I(g))/2").parts
    cells = cells_of(goal, potential.cells)
    state, _, ray = next(seams(cells, potential.cones, range(1)))
    slope = tuple(p + r for p, r in zip(potential.slopes[state], ray, strict=True))
    with pytest.raises(FlawError, match="jumps"):
        check_potential(goal, replace(potential, slopes={**potential.slopes, state: slope}))
    with pytest.raises(FlawError, match="slopes for just the cones"):
        check_potential(goal, replace(potential, cones={"": None}))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (LEMMA, "I(relu(f)) <= 0.999999999999*I(f)"),
        (LEMMA, "I(relu(f)) < I(f)"),
        (LEMMA, "I(relu(f)) == I(f)"),
        (LEMMA, "V(relu(f)) <= V(f)"),
        (LEMMA, "I(abs(f)) <= I(f)"),
        (LEMMA, "I(abs(f - 1)) <= I(f)"),
        (LONG, LONG.replace("8/3", "2.666")),
        ("2*lip(f) <= I(f)", "2*lip(f) <= V(f)"),
        ("I(f) <= I(relu(f)) if f >= 0", "I(f) <= I(relu(f)) if f >= -1"),
        ("V(f) <= right(f) - left(f) if convex(f)", "V(f) <= right(f) - left(f) if concave(f)"),
        ("I(relu(f)) <= I(g) if I(f) <= I(g)", "I(relu(f)) <= I(g) if I(f) >= I(g)"),
        ("I(a*f) <= a*I(f) if a >= 0", "I(a*f) <= a*I(f) if a >= -1"),
        ("I <= 2*kinf", "I <= 1.999*kinf"),
        ("I <= 2*kinf", "I <= 2*k2"),
        ("I <= 2*kinf", "I < 2*kinf"),
    ],
)
def test_a_true_claims_certificate_does_not_prove_a_false_claim(saved, accepts, true, false):
    document = saved(true)
    assert accepts(document)
    assert not accepts(edited(document, ("formula", "text"), lambda _: false))


def test_no_edit_makes_a_certificate_prove_a_false_claim(saved, accepts):
    document = saved("I(relu(f)) <= I(g) if I(f) <= I(g)")
    document["formula"]["text"] = "I(relu(f)) <= 0.9*I(g) if I(f) <= I(g)"
    for path, node in places(document["potentials"], ("potentials",)):
        for change in [None] + [lambda x: str(-Fraction(x)), lambda _: "9/10"] * is_number(node):
            assert not accepts(edited(document, path, change))


def test_a_proof_on_the_line_is_no_proof_on_an_interval(saved, accepts):
    assert accepts(saved("0 <= right(relu(f))"))
    document = saved("0 <= right(relu(f))")
    document["formula"]["interval"] = ["0", "1"]
    assert not accepts(document)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("formula", "activation"), "abs"),
        (("formula", "skip"), True),
        (("scope",), "all"),
        (("scope",), "most"),
        (("formula", "depths"), [2]),
        (("derivations",), []),
        (("derivations", 0), []),
        (("derivations", 0, 0, 0), "V <= 2*k2"),
        (("derivations", 0, 0, 1), "1/2"),
        (("derivations", 0, 0, 1), "-1"),
        (("derivations", 0, 0, 2), ["k2"]),
    ],
)
def test_a_derivation_cannot_be_changed(saved, accepts, path, value):
    document = saved("V <= 2*k2", depths=1)
    assert accepts(document)
    document["formula"].setdefault("skip", False)
    assert not accepts(edited(document, path, lambda _: value))


def test_a_negative_weight_cannot_turn_a_hypothesis_round(settle):
    [(_, potential)] = settle("I(f) <= I(g) if I(f) <= I(g)").parts
    [(_, goal)] = parts_of(iv.conjecture("I(f) <= I(g) if I(f) >= I(g)").formula, None)
    with pytest.raises(FlawError, match="negative weight"):
        check_potential(goal, replace(potential, premise_weights=(Fraction(-1),)))


def test_replaying_a_proof_loads_no_solver(settle, tmp_path):
    settle(LONG).save(tmp_path / "proof.json")
    code = (
        "import sys, ivtheory as iv\n"
        "print(iv.replay(sys.argv[1]).proved, 'scipy.optimize' in sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "proof.json"], text=True
    )
    assert output.split() == ["True", "False"]


@pytest.mark.parametrize("slopes", list(product((-1, 0, 1), repeat=2)))
def test_a_wrong_potential_is_shown_a_step_that_breaks_it(slopes):
    step = broken_step(LEMMA, lambda x, v: (slopes[x[0] > 0],))
    assert (step is None) == (slopes == (1, 0))
    if step is not None:
        ends = [
            (x[0], v[0]) if x else (0, 0)
            for x, v in ((step.source, step.before), (step.target, step.after))
        ]
        (p, r, v), (q, s, w) = ((slopes[x > 0] * v, v * (x > 0), v) for x, v in ends)
        assert step.rise == q - p > step.cost == abs(w - v) - abs(s - r)
