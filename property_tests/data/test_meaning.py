"""A sample means the same, whichever other rows its file holds."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ivtheory as iv

ALL = "x,y,class\n0,0,ant\n10,0,bee\n0,10,fly\n"
SOME = "x,y,class\n10,0,bee\n0,10,fly\n"
INSECTS = iv.Network.from_weights([[[0, 0], [1, 0], [0, 1]]], [[1, 0, 0]])


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("all.csv").write_text(ALL)
    Path("some.csv").write_text(SOME)


def report(run, *words):
    result = run(*words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("out", ["net.json", "net.onnx"])
@pytest.mark.parametrize("make", ["synthesize", "train --hidden 8 --epochs 60 --learning-rate 0.1"])
def test_our_nets_record_their_classes_and_divisor(run, make, out):
    made = report(run, *make.split(), "--data", "all.csv", "--divide-by", 10, "--out", out)
    assert any("divided by 10" in notice for notice in made["notices"])
    net = iv.load_network(out)
    assert (net.classes, net.divisor) == (("ant", "bee", "fly"), 10)
    part, whole = (report(run, "certify", out, "--data", f"{name}.csv") for name in ("some", "all"))
    assert part["accuracy"] == 1
    assert part["methods"]["atomic"]["radii"] == pytest.approx(
        whole["methods"]["atomic"]["radii"][1:]
    )
    assert any("divided by 10, as the network records" in notice for notice in part["notices"])


def test_python_goes_by_them_too():
    net = replace(INSECTS, classes=("ant", "bee", "fly"))
    data = iv.load_dataset("some.csv")
    assert iv.certify(net, data, data.labels).accuracy() == 1
    assert iv.load_dataset("some.csv", network=net).labels.tolist() == [1, 2]
    with pytest.raises(iv.IVTheoryError, match="divided by 10, but these by 1"):
        iv.certify(replace(net, divisor=10), data, data.labels)
    with pytest.raises(iv.IVTheoryError, match="'fly' is none of the classes"):
        iv.load_dataset("some.csv", network=replace(net, classes=("ant", "bee", "gnat")))


def test_a_classifier_of_one_input_records_them(run):
    Path("line.csv").write_text("t,class\n-1,cold\n3,warm\n")
    Path("warm.csv").write_text("t,class\n3,warm\n")
    report(run, "synthesize", "line.csv", "--radius", "--out", "net.json")
    assert report(run, "certify", "net.json", "--data", "warm.csv")["accuracy"] == 1


@pytest.mark.parametrize("text", [SOME, ALL.replace("ant", "wasp")], ids=["too few", "unsorted"])
def test_another_models_classes_must_be_listed(run, text):
    iv.save_network(INSECTS, "net.json")
    assert report(run, "certify", "net.json", "--data", "all.csv")["accuracy"] == 1
    Path("other.csv").write_text(text)
    command = "certify", "net.json", "--data", "other.csv"
    assert "--classes" in run(*command).stderr
    assert report(run, *command, "--classes", "wasp, bee, fly")["accuracy"] == 1
    assert run(*command, "--classes", "wasp,bee,fly,gnat").exit_code == 2


@pytest.mark.parametrize(
    "rows", ["0,0,ant\n" * 9 + "0,0,bee\n0,0,fly\n", "0,0,ant\n10,0,bee\n0,10,fly\n0,10,bee\n"]
)
def test_the_sorted_order_must_be_borne_out_for_every_class(rows):
    Path("other.csv").write_text(f"x,y,class\n{rows}")
    with pytest.raises(iv.IVTheoryError, match=r"'bee' do not bear out .*--classes"):
        iv.load_dataset("other.csv").labels_for(INSECTS)


def test_classes_may_be_numbers():
    Path("digits.csv").write_text("x,label\n0.5,7\n1.5,3\n")
    assert iv.load_dataset("digits.csv", classes=[3, 5, 7]).labels.tolist() == [2, 0]
    assert iv.load_dataset("digits.csv", classes=["a", "b"]).labels.tolist() == [7, 3]


@pytest.mark.parametrize(
    ("shape", "kind", "high", "divisor"),
    [
        ((4, 4), np.uint8, 9, 255),
        ((784,), np.uint8, 9, 255),
        ((784,), int, 255, 255),
        ((784,), float, 254, None),
        ((28, 28), int, 200, None),
        ((301,), int, 255, None),
        ((301,), np.uint8, 255, None),
        ((2,), np.uint8, 4, None),
        ((4, 4), np.uint8, 1, None),
        ((2,), np.uint8, 1, 1),
        ((2,), int, 255, 1),
        ((784,), float, 0.5, 1),
        ((784,), int, 300, 1),
    ],
)
def test_the_divisor_is_settled_or_asked_for(shape, kind, high, divisor):
    inputs = np.zeros((2, *shape), kind)
    inputs[1] = high
    np.savez("data.npz", x=inputs, y=[0, 1])
    if divisor is None:
        with pytest.raises(iv.IVTheoryError, match="--divide-by"):
            iv.load_dataset("data.npz")
    else:
        assert iv.load_dataset("data.npz").inputs.max() == high / divisor
    assert iv.load_dataset("data.npz", divide_by=2).inputs.max() == high / 2


def test_images_are_never_divided_twice_or_not_at_all():
    images = np.arange(0, 240, 30, dtype=np.uint8).reshape(2, 2, 2)
    np.savez("bytes.npz", x=images, y=[0, 1])
    np.savez("scaled.npz", x=images / 255, y=[0, 1])
    raw, scaled = (iv.fit_min_max(iv.load_dataset(f"{n}.npz")).network for n in ("bytes", "scaled"))
    assert iv.load_dataset("bytes.npz", network=scaled).divisor == 255
    with pytest.raises(iv.IVTheoryError, match="already lie in"):
        iv.load_dataset("scaled.npz", network=raw)


def test_channels_go_where_the_network_takes_them():
    images = np.arange(48.0).reshape(2, 2, 4, 3)
    np.savez("data.npz", x=images, y=[0, 1])
    net = replace(iv.Network.from_weights([np.ones((2, 24))]), input_shape=(3, 2, 4))
    moved = iv.load_dataset("data.npz", network=net)
    assert moved.inputs.tolist() == images.transpose(0, 3, 1, 2).reshape(2, -1).tolist()
    with pytest.raises(iv.IVTheoryError, match="put them in its order"):
        iv.certify(net, iv.load_dataset("data.npz"), [0, 1])


@pytest.mark.parametrize("rows", [[[7] + [0, 9] * 391 + [0, 0]] * 2, [[1, 0.5, 0], [2, 1.5, 0]]])
def test_one_class_does_not_move_the_labels_to_another_column(rows):
    np.savetxt("data.csv", rows, fmt="%g", delimiter=",")
    with pytest.raises(iv.IVTheoryError, match="--label-column"):
        iv.load_dataset("data.csv", divide_by=1, row_names=0)
