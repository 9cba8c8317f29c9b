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


def value_of(result):
    return Fraction(json.loads(result.stdout)["results"][0]["value_exact"])


@pytest.mark.parametrize(
    ("expression", "size"), [("I/k2", ("--shape", "3,2")), ("pieces(g(f)) / 2", ())]
)
def test_a_second_run_goes_on_from_the_first(run, tmp_path, expression, size):
    options = *size, "--out", tmp_path, "--json", "--examples"
    first = value_of(run("maximize", expression, *options, 8000))
    assert (
        value_of(run("maximize", expression.replace("/", " / "), *options, 5, "--seed", 1)) >= first
    )
    assert value_of(run("maximize", expression, *size, "--json", "--examples", 5)) < first


@pytest.mark.parametrize("other", [["V/k2"], ["I/k2", "--activation", "abs"], ["I/k2", "--skip"]])
def test_the_folder_of_another_search_is_left_alone(run, tmp_path, other):
    iv.maximize("I/k2", width=2, depth=1, examples=100, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("maximize", *other, *SMALL, "--out", tmp_path)
    assert (result.exit_code, "another search" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_net_in_a_folder_with_no_label_is_a_start_and_is_kept(tmp_path):
    witness = iv.examples.spectral_witness()
    iv.save_network(witness, tmp_path / "width-2-depth-2.json")
    assert iv.maximize("I", width=2, examples=2000, out=tmp_path).value > 8
    assert iv.load_network(tmp_path / "width-2-depth-2.earlier.json") == witness


def test_an_improvement_is_saved_before_the_search_ends(tmp_path):
    def crash(done, total):
        raise MemoryError

    with pytest.raises(MemoryError):
        iv.maximize("pieces", width=2, depth=1, examples=9000, out=tmp_path, progress=crash)
    assert (
        len(iv.restrict(iv.load_network(tmp_path / "width-2-depth-1.json"), [0], [1])[0].knots) == 2
    )
