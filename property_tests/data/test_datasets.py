import gzip
import io
import pickle
import random
import zipfile
from fractions import Fraction

import numpy as np
import pytest

from ivtheory import IVTheoryError, LimitError
from ivtheory._support import _arrays as _data_arrays
from ivtheory.data import load_dataset

IMAGES = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 2, 3)
LABELS = np.array([3, 1, 3, 0], dtype=np.uint8)
ROWS = [["0.1", "1250.75"], ["-2.25", "3"], ["7", "0.125"]]


def idx(array):
    sizes = b"".join(size.to_bytes(4) for size in array.shape)
    return bytes([0, 0, 8, array.ndim]) + sizes + array.tobytes()


def packed(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, *, labels=None, **options):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        if labels is not None:
            (tmp_path / "labels").write_bytes(labels)
            options["labels"] = tmp_path / "labels"
        return load_dataset(tmp_path / "data", **options)

    return write_and_load


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (idx(IMAGES), idx(LABELS)),
        (gzip.compress(idx(IMAGES), mtime=0), b"label\n3\n1\n3\n0\n"),
        (packed(np.save, np.asfortranarray(IMAGES)), packed(np.save, np.eye(4)[LABELS])),
        (packed(np.savez, IMAGES, LABELS), None),
        (packed(np.savez_compressed, X=IMAGES, y=LABELS[:, None] * 1.0), None),
        (packed(np.savez, x_train=[1], y_train=[1], x_test=IMAGES, y_test=LABELS), None),
    ],
    ids=["idx", "gzip", "npy", "unnamed", "npz", "splits"],
)
def test_pixels_are_scaled_and_it_says_so(load, content, labels):
    data = load(content, labels=labels)
    assert np.array_equal(data.inputs, IMAGES.reshape(4, 6) / 255)
    assert data.labels.tolist() == LABELS.tolist()
    assert data.exact_row(0).fractions()[1] == Fraction(10, 255)
    assert "divided by 255" in data.notices[-1]
    assert load(content, labels=labels, divide_by=1).inputs.max() == 230


def test_a_folder_like_mnist(tmp_path):
    for split, count in (("train", 4), ("t10k", 2)):
        (tmp_path / f"{split}-images-idx3-ubyte").write_bytes(idx(IMAGES[:count]))
        (tmp_path / f"{split}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(LABELS[:count])))
    assert len(load_dataset(tmp_path)) == 2
    assert len(load_dataset(tmp_path, split="train")) == 4
    assert len(load_dataset(tmp_path, default_split="train")) == 4
    assert len(load_dataset(tmp_path / "train-images-idx3-ubyte")) == 4


def test_pixels_in_a_csv_with_the_label_first(load):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 256))
    pixels[:, -1] = 0
    data = load(packed(np.savetxt, np.column_stack([LABELS, pixels]), fmt="%d", delimiter=","))
    assert np.array_equal(data.inputs, pixels / 255)
    assert data.labels.tolist() == LABELS.tolist()


CLEAN = "a,b,label\n0.1,1250.75,0\n-2.25,3,1\n7,0.125,1\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "no header": CLEAN.removeprefix("a,b,label\n"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.replace("a,", "größe,").encode("cp1252"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.75", '"1,250.75"'),
    "declared": "sep=;\n" + GERMAN,
    "titles": "Results, 2024\nMeasured by us;;\n\n" + GERMAN + ";;\n\n",
    "pasted": f"```csv\n{CLEAN}```\n".replace("7,", "\N{FULLWIDTH DIGIT SEVEN},"),
    "units": CLEAN.replace("label\n", "label\ncm,kg,\n"),
    "dashes": CLEAN.replace("label\n", "label\n-,-,-\n"),
    "margins": "".join(f", {line} ,\n" for line in CLEAN.splitlines()),
    "savetxt": "# " + CLEAN.replace(",", "  "),
    "label between": "a,Class,b\n0.1,0,1250.75\n−2.25,1,3\n7e0,1.0,1/8\n",
    "label first": "0,0.1,1250.75\n1,-2.25,3\n1,7,0.125\n",
    "words": "0.1,1250.75,cat\n-2.25,3,dog\n7,0.125,dog\n",
    "pandas words": "0,1,label\n0.1,1250.75,cat\n-2.25,3,dog\n7,0.125,dog\n",
    "years for names": CLEAN.replace("a,b", "2023,2024"),
    "title and no header": CLEAN.replace("a,b,label", "Results, 2024"),
    "title over spaces": CLEAN.replace("a,b,label", "What we measured last week").replace(",", " "),
    "pandas": ",0,1,label\n0,0.1,1250.75,0\n1,-2.25,3,1\n2,7,0.125,1\n",
    "remarks": CLEAN.replace("label", "label,Notes").replace(",3,1", ',3,1,"odd, check"'),
    "header repeated": CLEAN.replace("\n7", "\na,b,label\n7"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_csv_as_people_save_it(load, form):
    data = load(FORMS[form])
    assert data.inputs.tolist() == [list(map(float, row)) for row in ROWS]
    assert [list(data.exact_row(i).fractions()) for i in range(3)] == [
        list(map(Fraction, row)) for row in ROWS
    ]
    assert data.labels.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "content",
    [
        "x1,y\n1,y\n2,n\n3,n\n",
        "Trial 2\nx,y\n1,y\n2,n\n3,n\n",
    ],
)
def test_a_class_may_be_named_like_a_column(load, content):
    data = load(content)
    assert (data.inputs.tolist(), data.labels.tolist()) == ([[1], [2], [3]], [1, 0, 0])


def test_the_labels_can_be_chosen(load):
    for choice in ("first", "A", 1):
        assert load("a,b\n5,0\n6,1\n", label_column=choice).labels.tolist() == [5, 6]
    assert load("0.5\n0.7\n", labels=b"class\ndog\ncat\n").labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of numbers"),
        ("a,b,label\n", "no rows of numbers"),
        (CLEAN.replace(",3,", ",,"), r"line 3, column 2 \('b'\) is empty"),
        ("NaN,NaN,0\n1,2,1\n3,4,0\n", "line 1, column 1 is 'NaN'"),
        ("1O,2,0\n1,2,1\n3,4,0\n", "line 1, column 1 is '1O'"),
        ("t,label\nzero,a\n1,b\n2,a\n", "line 2, column 1 .* is 'zero'"),
        ("about 0,a\n1,b\n2,a\n", "line 1, column 1 is 'about 0'"),
        ("label,t\na,\nb,1\na,2\n", "line 2, column 2 .* is empty"),
        (CLEAN + "Total,1253,2\n", "line 5, column 1"),
        (CLEAN + "1,2,3,4\n", "line 5 has 4 cells"),
        (CLEAN + "1e999,2,0\n", "too large for float64"),
        (CLEAN + "1,2,\n", "line 5: the label .* is empty"),
        ("a,label\n0,5,0\n1,5,1\n", "Decimal commas need semicolons"),
        ("a,b,c,d\n0,5,0\n1,5,1\n", "3 cells in a row, but its header"),
        ("1.250;0\n2.500;1\n", "'1.250' is ambiguous"),
        ('"1,250",0\n"2,500",1\n', "'1,250' is ambiguous"),
        ("0,5;0\n2.5;1\n", "use one mark throughout"),
        ('1,cat\n2,"dog\n3,cat\n', "quote left open"),
        ("1,cat\n2,Cat\n", "spell them alike"),
        ("0.5,0.5\n1.5,2.5\n", "must be a whole number or a word"),
        ("label,class,a\n0,0,0\n", "choose with --label-column"),
        (idx(IMAGES), "comes with no labels"),
        (idx(IMAGES)[:-1], "truncated"),
        (packed(np.savez, x=IMAGES, y=LABELS[:3]), "4 samples, but there are 3 labels"),
        (packed(np.savez, x=[[0, np.inf]], y=[0]), "value 1 of row 0 is inf"),
        (packed(np.savez, a=IMAGES, b=LABELS), r"it holds \['a', 'b'\]"),
        (packed(np.savez, x=np.array([{}]), y=[0]), "pickle"),
        (packed(np.save, np.array([{}])), "pickle"),
        (pickle.dumps([1, 2]), "pickle"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "binary",
)
def test_a_refusal_names_its_cause(load, content, message):
    with pytest.raises(IVTheoryError, match=message):
        load(content)


def test_limits(load, monkeypatch):
    with pytest.raises(LimitError, match="values"):
        load(bytes([0, 0, 8, 2]) + b"\xff" * 8)
    monkeypatch.setattr(_data_arrays, "MAX_DATA_BYTES", 10_000)
    for content in gzip.compress(bytes(10**5)), packed(np.savez_compressed, x=np.zeros(10**4)):
        with pytest.raises(LimitError, match="unpacks to over"):
            load(content)


def test_a_workbook_is_named(load):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    with pytest.raises(IVTheoryError, match="save its sheet as CSV"):
        load(stream.getvalue())


@pytest.mark.parametrize(
    "content",
    [
        idx(IMAGES),
        gzip.compress(idx(IMAGES), mtime=0),
        packed(np.save, IMAGES / 2),
        packed(np.savez_compressed, x=IMAGES),
        FORMS["titles"].encode(),
        FORMS["pandas"].encode(),
    ],
    ids=["idx", "gzip", "npy", "npz", "titles", "pandas"],
)
def test_damage_gives_a_refusal_or_a_valid_data_set(load, content):
    generator = random.Random(0)
    labels = None if content.isascii() and b"label" in content else idx(LABELS)
    refusals = 0
    for _ in range(150):
        damaged = bytearray(content[: generator.choice([None, generator.randrange(1, 60)])])
        for _ in range(generator.randint(1, 3)):
            replacement = generator.choice([generator.randrange(256), *b',;"\n0'])
            damaged[generator.randrange(len(damaged))] = replacement
        try:
            data = load(bytes(damaged), labels=labels)
        except IVTheoryError:
            refusals += 1
        else:
            assert np.isfinite(data.inputs).all()
            assert len(data.inputs) == len(data.labels) > 0
            assert data.exact_row(0).floats.tolist() == data.inputs[0].tolist()
    assert refusals > 30
