"""The .nnet format, with its clipping and normalisation."""

from fractions import Fraction

import pytest

import ivtheory as iv
from property_tests.formats.samples import NNET


def load(text, folder, encoding="utf-8"):
    (folder / "m.nnet").write_bytes(text.encode(encoding))
    return iv.load_network(folder / "m.nnet")


def by_hand(x, y):
    x, y = (min(max(x, -1), 4) - Fraction(1, 2)) / 3, (min(max(y, 0), 10) - 5) / Fraction(7)
    first, second = max(x / 10 - 2 * y + 1, 0), max(3 * x + y / 4 - Fraction(1, 5), 0)
    return (first - Fraction(3, 2) * second + Fraction(1, 8)) * 20 + 100


@pytest.mark.parametrize("point", [(0, 1), (3, 9), (-50, 2), (50, -50), (2, 50)])
def test_inputs_are_clipped_then_normalised_exactly(point, tmp_path):
    assert load(NNET, tmp_path).evaluate(point) == (by_hand(*point),)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (NNET.replace("\n", "\r\n"), "utf-8-sig"),
        (NNET.replace("\n", "\n\n"), "utf-16"),
        (NNET.replace(",\n", "\n").rstrip(), "utf-8"),
        (NNET.replace(",", ", "), "utf-8"),
        (NNET.replace(",", "\t"), "utf-8"),
        (NNET.replace(",", ";").replace(".", ","), "utf-8"),
    ],
)
def test_other_ways_to_save_it(text, encoding, tmp_path):
    assert load(text, tmp_path, encoding) == load(NNET, tmp_path)


def test_infinite_bounds_leave_a_plain_chain(tmp_path):
    net = load(NNET.replace("-1,0,\n4,10,", "-inf,-inf,\ninf,inf,"), tmp_path)
    assert repr(net) == "<Network: 2-2-1, ReLU>"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1,-2,", "0.1,", "line 9 has 1 values"),
        ("0.1", "nan", "line 9 .* must be finite"),
        ("0.1", "1e999999999", "past the limit"),
        ("3,7,20", "3,0,20", "range is 0"),
        ("4,10,", "-4,10,", "minimum -1 and the maximum -4"),
        ("2,2,1,2,", "2,3,1,2,", "declares 3 inputs"),
        ("0.125,\n", "", "ends before a bias of layer 2"),
        ("0.125,\n", "0.1", "truncated"),
        ("0.125,\n", "0.125,\n1,\n", "line 15 comes after"),
    ],
)
def test_refusals(old, new, message, tmp_path):
    with pytest.raises(iv.IVTheoryError, match=message):
        load(NNET.replace(old, new), tmp_path)
