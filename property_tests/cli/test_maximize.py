import json
from fractions import Fraction

import pytest

import ivtheory as iv

SMALL = "--widths", "2,3", "--depths", 1, "--examples", 600


def test_the_saved_networks_reach_the_values_reported(run, tmp_path):
    result = run("maximize", "V / k2", *SMALL, "--out", tmp_path, "--json")
    assert result.exit_code == 0
    entries = json.loads(result.stdout)["results"]
    assert [(entry["width"], entry["depth"]) for entry in entries] == [(2, 1), (3, 1)]
    for entry in entries:
        net = iv.load_network(entry["file"])
        variation = iv.total_variation(iv.restrict(net, [0], [1])[0].derivative())
        value = Fraction(entry["value_exact"])
        assert 0.99 < entry["value"] <= value <= variation / iv.lipschitz_bound(net, p=2).value
    assert (tmp_path / "best.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_rounds_down_and_says_what_it_is(run):
    text = run("maximize", "sqrt(width + 5)", *SMALL).stdout
    assert " 2.64575 " in text
    assert " 2.82842 " in text
    assert "lower bound on the supremum" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["I <= k2"], "has no relation"),
        (["I / k22"], "did you mean k2?"),
        (["I", "--seconds", "nan"], "positive, finite"),
        (["I", "--widths", 3, "--activation", "maxmin"], "must be even"),
        (["I", "--out", __file__], "it is a file"),
    ],
)
def test_bad_input_gets_one_message(run, arguments, message):
    result = run("maximize", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
