import json

import pytest


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data.csv").write_text("a,b,label\n0,0,0\n0.3,0.4,1\n3.3,4.4,1\n")
    return tmp_path / "data.csv"


def test_each_norm_and_the_saved_distances(run, data, tmp_path):
    out = tmp_path / "out.csv"
    report = json.loads(run("separation", data, "--json", "--out", out).stdout)
    assert [(row["p"], row["least"], row["radius"]) for row in report["norms"]] == [
        ("1", 0.7, 0.35),
        ("2", 0.5, 0.25),
        ("inf", 0.4, 0.2),
    ]
    assert out.read_text().splitlines()[-1] == "2,1,7.7,0,5.5,0,4.4,0"


def test_equal_samples_are_reported_by_row(run, data):
    data.write_text(data.read_text() + "\n0.30,0.4,0\n")
    result = run("separation", "--data", data, "-p", "1.5")
    assert result.exit_code == 0
    assert "row 1 (line 3), label 1, and row 3 (line 6), label 0" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "0"], "must be a number from 1"),
        (["--percentile", "101"], "from 0 to 100"),
        (["--split", "train"], "no train split"),
        (["--label-column", "kind"], "is not in"),
        (["--divide-by", "0"], "must be positive"),
    ],
)
def test_bad_input(run, data, options, message):
    result = run("separation", data, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_input_is_not_overwritten(run, data):
    before = data.read_text()
    assert run("separation", data, "--out", data).exit_code == 2
    assert data.read_text() == before


def test_the_mnist_test_set(run, reference):
    rows = json.loads(run("separation", reference / "mnist", "--json").stdout)["norms"]
    assert [row["distance"] for row in rows] == pytest.approx([34.619, 4.572, 0.9882], rel=1e-4)
    assert [row["least"] for row in rows] == pytest.approx([19.165, 3.0261, 0.8784], rel=1e-4)
