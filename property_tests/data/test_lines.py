from fractions import Fraction

import numpy as np
import pytest

from ivtheory import IVTheoryError
from ivtheory.data import Layout, load_line, load_point, load_samples, read_point

POINT, DIRECTION = [Fraction(1, 10), -2, 3], [1, Fraction(1, 4), 0]


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return to_file


@pytest.mark.parametrize(
    "text",
    [
        "0.1,-2,3\n1,0.25,0\n",
        "\ufeffMy line\n\nx;y;z\n0,1;-2;3\n1;0,25;0",
        "0.1 -2 3\n1 1/4 0\n",
        "0,1,2\n0.1,-2,3\n1,0.25,0\n",
        "direction,1,0.25,0\npoint,0.1,-2,3\n",
        "Point,Direction\n0.1,1\n-2,0.25\n3,0\n",
    ],
)
def test_a_line_in_text_has_its_decimal_values(write, text):
    assert [list(part.fractions()) for part in load_line(write(text))] == [POINT, DIRECTION]


def test_arrays_are_flattened_and_keep_their_binary_values(tmp_path):
    images = np.full((2, 3, 2), 0.1, dtype=np.float32)
    np.save(tmp_path / "line.npy", images)
    np.savez(tmp_path / "line.npz", point=images[0], direction=images[1])
    np.save(tmp_path / "point.npy", images[0])
    point = load_point(str(tmp_path / "point.npy"))
    assert list(point.fractions()) == [Fraction(13421773, 2**27)] * 6
    assert load_line(tmp_path / "line.npy") == load_line(tmp_path / "line.npz") == (point, point)


@pytest.mark.parametrize(
    "text", ["0.1,-2,3", " 0.1, −2, 3 ", "[1/10, -2, 3.]", "1e-1 -2 +3", "0,1; -2; 3", "(.1,-2,3,)"]
)
def test_a_typed_point(text):
    assert list(load_point(text).fractions()) == POINT


@pytest.mark.parametrize("text", ["0.1,-2,3", "0.1\n-2\n3\n", "x\n0.1\n-2\n3", "0,1;-2;3\n"])
def test_a_point_in_a_file(write, text):
    assert list(load_point(write(text)).fractions()) == POINT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,,2", "entry 2 is ''"),
        ("1, nan", "entry 2 is 'nan'"),
        ("0,5 1,5", "ambiguous"),
        ("", "neither a file nor numbers"),
        ("missing.npy", "cannot read missing.npy"),
    ],
)
def test_a_bad_point(text, message):
    with pytest.raises(IVTheoryError, match=message):
        load_point(text)


@pytest.mark.parametrize("text", ["1,2,3\n", "1,2\n3,4\n5,6\n"])
def test_a_line_needs_two_rows(write, text):
    with pytest.raises(IVTheoryError, match="two rows, the point and then the direction"):
        load_line(write(text))


@pytest.mark.parametrize(
    "text",
    ["0,1\n1,0.1\n", "index,value\n0,1\n1,0.1\n", "y;x\n1;0\n0,1;1\n", ",t,f\n0,0,1\n1,1,.1"],
)
def test_samples(write, text):
    assert load_samples(write(text)).points == ((0, 1), (1, Fraction(1, 10)))


def test_a_point_that_may_be_unscaled_pixels_needs_its_divisor(tmp_path):
    np.save(tmp_path / "image.npy", np.arange(256))
    reading = read_point(tmp_path / "image.npy", Layout())
    with pytest.raises(IVTheoryError, match="--divide-by 255"):
        reading.settled(256, None)
    assert [reading.settled(256, by).fractions()[51] for by in (1, 255)] == [51, Fraction(1, 5)]
