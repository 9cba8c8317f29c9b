import json
from fractions import Fraction

import pytest

import ivtheory as iv
from ivtheory.algebra import ABS


def figures(result, key="value_exact"):
    assert result.exit_code == 0, result.stderr
    return [family[key] for family in json.loads(result.stdout)["families"]]


def test_it_prints_each_price_and_saves_the_net(run, tmp_path):
    result = run("synthesize", "-abs(t)", "--family", "paired", "--out", tmp_path / "net.json")
    assert [line.split()[-1] for line in result.stdout.splitlines()[4:8]] == ["2", "2", "1", "1"]
    net = iv.load_network(tmp_path / "net.json")
    assert iv.restrict(net, [0], [1]) == (-ABS,)
    assert iv.lipschitz_bound(net, "paired").value == 1


@pytest.mark.parametrize("interval", [["-1", "inf"], ["-1,1"], ["[-1, 1]"]])
def test_an_interval_lowers_the_price(run, interval):
    assert figures(run("synthesize", "t/3", "--interval", *interval, "--json")) == ["1/3"] * 4


def test_an_interval_may_follow_an_equals_sign(run):
    assert figures(run("synthesize", "t", "--interval=-1,1", "--json")) == ["1"] * 4


def test_a_bad_label_names_no_option_of_another_command(run, tmp_path):
    points = tmp_path / "points.csv"
    points.write_text("t,y\n0.5,0.5\n1,1\n")
    message = run("synthesize", points, "--radius").stderr
    assert "must be a whole number or a word" in message
    assert "--label" not in message
    assert "--label-column" in run("separation", points).stderr


def test_a_piecewise_linear_fit_is_exact(run):
    arguments = "synthesize", "abs(t)", "--interval", -1, 1, "--json"
    assert figures(run(*arguments, "--eps", "0.25")) == ["1", "1", "1/2", "1/2"]
    assert figures(run(*arguments, "--k", 1)) == ["1/4", "1/4", "0", "0"]


def test_a_smooth_fit_says_what_is_proved(run, tmp_path):
    out = tmp_path / "net.json"
    result = run("synthesize", "sin(t)", "--interval", 0, "pi", "--eps", "0.3", "--out", out)
    assert "proved on the whole interval" in result.stdout
    assert "rounded outward" in result.stderr
    low, _, high = result.stdout.splitlines()[4].split()[-3:]
    assert Fraction(low) < iv.lipschitz_bound(iv.load_network(out)).value <= Fraction(high)


def test_points_and_labels(run, tmp_path):
    points = tmp_path / "points.csv"
    points.write_text("t;y\n0;0\n0,1;1\n0,2;0\n")
    assert figures(run("synthesize", points, "--json")) == ["20", "20", "10", "10"]
    assert figures(run("synthesize", points, "--radius", "--json"))[::3] == ["1/40", "1/20"]
    assert "Nothing is claimed between them" in run("synthesize", points, "--eps", 1).stdout


def test_labelled_data_gives_a_min_max_net_that_certifies_half_their_distance(run, tmp_path):
    data, out = tmp_path / "data.csv", tmp_path / "net.json"
    data.write_text("x,y,label\n0,0,cat\n0.3,0.1,dog\n0.7,0,cat\n0.5,-2,bird\n")
    assert figures(run("synthesize", "--data", data, "--json")) == ["3/20"]
    assert "is 0.15, half the distance" in run("synthesize", "--data", data, "--out", out).stdout
    certified = run("certify", out, "--data", data, "--radius", "0.149999", "--json")
    assert json.loads(certified.stdout)["methods"]["atomic"]["certified"][0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sin(t)"], "can only be approximated"),
        (["sin(t)", "--eps", "1"], "two finite ends"),
        (["t", "--eps", "-1"], "at least 0"),
        (["t", "--eps", "1", "--k", "1"], "only one of"),
        (["t", "--radius"], "needs a file"),
        (["t", "--interval", "1", "0"], "reversed"),
        (["t", "--out", "net.txt"], "must end in"),
        (["t", "--out", "no/such/net.json"], "cannot write"),
        (["missing.csv"], "cannot read missing.csv"),
        ([], "give one thing to fit"),
        (["t", "--data", "a.csv"], "give one thing to fit"),
        (["t", "--family", "min-max"], "give their file with --data"),
        (["--data", "a.csv", "--family", "paired"], "no other --family"),
        (["."], "folder"),
    ],
)
def test_bad_input(run, arguments, message):
    result = run("synthesize", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
