"""Tables laid out as R, pandas and spreadsheets write them: each is read, or names its option."""

import json

import numpy as np
import pytest

import ivtheory as iv
from ivtheory.data import Layout, load_samples

DATA = [[0.1, 2], [-2.5, 3], [7, 0.5]], [0, 1, 1]
LABELS = [0, 1, 1]
LINE = [[0.5, 1], [2, 3]]
POINT = [0.1, -2, 3]
SAMPLES = [[-1, 0.25], [0.5, 3]]


def data(path, **options):
    found = iv.load_dataset(path, **options)
    return found.inputs.tolist(), found.labels.tolist()


def labels(path, **options):
    np.save(path.with_name("inputs.npy"), DATA[0])
    return data(path.with_name("inputs.npy"), labels=path, **options)[1]


def line(path, **options):
    return [part.floats.tolist() for part in iv.load_line(path, **options)]


def point(path, **options):
    return iv.load_point(path, **options).floats.tolist()


def samples(path, **options):
    return [list(pair) for pair in load_samples(path, layout=Layout(**options)).points]


EXPECTED = {data: DATA, labels: LABELS, line: LINE, point: POINT, samples: SAMPLES}


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return to_file


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("read", "text"),
    [
        (data, '"a" "b" "label"\n"1" 0.1 2 0\n"2" -2.5 3 1\n"3" 7 0.5 1\n'),
        (data, '"a","b","y"\n"17",0.1,2,0\n"3",-2.5,3,1\n"99",7,0.5,1\n'),
        (data, '"";"a";"b";"y"\n"Fiat 128";0,1;2;0\n"Honda";-2,5;3;1\n"Volvo";7;0,5;1\n'),
        (data, ",Unnamed: 0,a,b,y\n0,0,0.1,2.0,0\n1,1,-2.5,3.0,1\n2,2,7.0,0.5,1\n"),
        (data, ",index,a,b,y\n0,5,0.1,2.0,0\n1,8,-2.5,3.0,1\n2,2,7.0,0.5,1\n"),
        (data, ",0,1,species\n0,0.1,2,cat\n1,-2.5,3,dog\n2,7,0.5,dog\n"),
        (data, "label,a,b\n-,cm,kg\n0,0.1,2\n1,-2.5,3\n1,7,0.5\n"),
        (data, "a,b,label\n0.1,2,#00f\n-2.5,3,#f00\n7,0.5,#f00\n"),
        (data, '"label","a","b"\n"#1",0.1,2\n"b",-2.5,3\n"b",7,0.5\n'),
        (data, "# cats and dogs\nlabel,a,b\ncat,0.1,2\n#checked\ndog,-2.5,3\ndog,7,0.5\n"),
        (data, "0,1 2 0\n-2,5 3 1\n7 0,5 1\n"),
        (data, "0.1, 2, class 0\n-2.5, 3, class 1\n7, 0.5, class 1\n"),
        (data, "0.1 ; 2 ; 0\n-2.5 ; 3 ; 1\n7 ; 0.5 ; 1\n"),
        (labels, ",0\n0,cat\n1,dog\n2,dog\n"),
        (labels, '"x"\n"1" 0\n"2" 1\n"3" 1\n'),
        (labels, "#label\ncat\ndog\ndog\n"),
        (line, "x,y\n0.5,1\n2,3\n"),
        (line, '"V1" "V2"\n"1" 0.5 1\n"2" 2 3\n'),
        (line, ",0,1\ndirection,2.0,3.0\npoint,0.5,1.0\n"),
        (line, '"","point","direction"\n"1",0.5,2\n"2",1,3\n'),
        (point, ",0\n0,0.1\n1,-2.0\n2,3.0\n"),
        (point, '"x"\n"1" 0.1\n"2" -2\n"3" 3\n'),
        (point, 'Our point\n""\nx\n0.1\n-2\n3\n'),
        (samples, '"t" "value"\n"1" -1 0.25\n"2" 0.5 3\n'),
    ],
)
def test_a_table_with_one_reading(write, read, text):
    assert read(write(text)) == EXPECTED[read]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("read", "text", "option", "value"),
    [
        (data, "a b y\n1 0.1 2 0\n2 -2.5 3 1\n3 7 0.5 1\n", "row_names", 1),
        (data, "a;b;y;\n1;0,1;2;0\n2;-2,5;3;1\n3;7;0,5;1\n", "row_names", 1),
        (data, "Our three samples\nu 0.1 2 0\nv -2.5 3 1\nw 7 0.5 1\n", "row_names", 1),
        (data, '"4" 0.1 2 0\n"2" -2.5 3 1\n"9" 7 0.5 1\n', "row_names", 1),
        (data, "0,0.1,2.0,0\n1,-2.5,3.0,1\n2,7.0,0.5,1\n", "row_names", 1),
        (data, ",a,b,y\n0,0.1,2,0\n1,-2.5,3,1\n0,7,0.5,1\n", "row_names", 1),
        (data, ",,a,b,y\n0,0,0.1,2,0\n0,1,-2.5,3,1\n1,0,7,0.5,1\n", "row_names", 2),
        (data, ',X,a,b,y\n"1",1,0.1,2,0\n"2",2,-2.5,3,1\n"3",3,7,0.5,1\n', "row_names", 2),
        (data, "name,a,b,label\nu,0.1,2,0\nv,-2.5,3,1\nw,7,0.5,1\n", "row_names", 1),
        (data, "sample_id,a,b,y\n17,0.1,2,0\n3,-2.5,3,1\n99,7,0.5,1\n", "row_names", 1),
        (data, "0,1,2\n0.1,2.0,0\n-2.5,3.0,1\n7.0,0.5,1\n", "header", True),
        (data, "label,a,b\n#1,0.1,2\nb,-2.5,3\nb,7,0.5\n", "comments", False),
        (data, "label,a,b\n#1,0.1,2\n#2,-2.5,3\n#2,7,0.5\n", "comments", False),
        (data, "label,a,b\na,0.1,2\n#a,9,9\nb,-2.5,3\nb,7,0.5\n", "comments", True),
        (labels, "0\n0\n1\n1\n", "header", True),
        (labels, '"x"\n"cat"\n"dog"\n"dog"\n', "header", True),
        (labels, "0,0\n1,1\n2,1\n", "row_names", 1),
        (labels, "#1\nb\nb\n", "comments", False),
        (line, "x,d\n0.5,2\n1,3\n", "along", "columns"),
        (line, "height,weight\n0.5,1\n2,3\n", "along", "rows"),
        (line, ",x,y\nstart,0.5,1\nstep,2,3\n", "along", "rows"),
        (line, "0,0.5,1.0\n1,2.0,3.0\n", "row_names", 1),
        (point, "0\n0.1\n-2.0\n3.0\n", "header", True),
        (point, "0,1,2\n0.1,-2,3\n", "header", True),
        (point, "0,0.1\n1,-2.0\n2,3.0\n", "row_names", 1),
        (samples, "0,1\n-1.0,0.25\n0.5,3.0\n", "header", True),
        (samples, "0,-1.0,0.25\n1,0.5,3.0\n", "row_names", 1),
    ],
)
def test_a_table_with_two_readings_names_the_option_that_settles_it(
    write, read, text, option, value
):
    with pytest.raises(iv.IVTheoryError, match=f"--{option.replace('_', '-')}") as caught:
        read(write(text))
    assert option != "row_names" or f"--row-names {value}" in str(caught.value)
    assert read(write(text), **{option: value}) == EXPECTED[read]


def test_the_options_keep_what_only_looks_like_numbering(write):
    assert point(write("sep=,\n0,1\n2,3\n"), header=False, row_names=0) == [0, 1, 2, 3]
    assert len(data(write("0,1,2,3,4\n5,5,5,5,1\n"), header=False)[1]) == 2
    assert data(write("id,a,y\n7,1,0\n8,2,1\n"), row_names=0)[0] == [[7, 1], [8, 2]]
    assert data(write("0.5,target\n1,decoy\n2,decoy\n"), header=False)[1] == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "option", "counts"),
    [
        ("0,1\n1,0\n2,1\n", "header", [3, 2]),
        ("0.5,target\n1,decoy\n2,other\n", "header", [3, 2]),
        ("2023,2024,species\n" + "1,2,ant\n3,4,bee\n" * 10, "header", [21, 20]),
        ("0,1,species\n5,5,ant\n1,4,bee\n", "header", [3, 2]),
        ("0,4,0\n1,5,1\n2,5,1\n", "row_names", [3, 3]),
    ],
)
def test_a_slight_doubt_is_refused_too(write, text, option, counts):
    with pytest.raises(iv.IVTheoryError, match=f"--{option.replace('_', '-')}"):
        iv.load_dataset(write(text))
    assert [len(iv.load_dataset(write(text), **{option: v})) for v in (False, True)] == counts


@pytest.mark.parametrize(
    ("text", "cause"),
    [("0\n4\n2\n", "header"), ("3,5\n2,25e-1\n", "commas"), ("1O\n2\n", "header")],
)
def test_so_is_a_doubt_about_a_point(write, text, cause):
    with pytest.raises(iv.IVTheoryError, match=cause):
        point(write(text))


def test_a_row_behind_a_hash_is_announced(write):
    found = iv.load_dataset(write("0.5,1\n# 9,1\n1.5,0\n"))
    assert (len(found), "left out line 2, behind #" in found.notices[0]) == (2, True)


@pytest.mark.parametrize(("text", "place"), [('x\n1\n""\n3\n', "line 3"), ("1,,3\n", "column 2")])
def test_a_value_that_is_missing_from_a_point_is_not_skipped(write, text, place):
    with pytest.raises(iv.IVTheoryError, match=f"{place}.* is empty"):
        point(write(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": "yes"}, "header='yes' must be True, False or None"),
        ({"header": True}, "no rows below its header"),
        ({"row_names": -1}, "row_names=-1 must be"),
        ({"row_names": 2}, "leaves no data"),
    ],
)
def test_a_bad_option(write, options, message):
    with pytest.raises(iv.IVTheoryError, match=message):
        point(write("1,2\n"), **options)


def test_a_command_takes_the_options(run, write):
    path = write("label,a\n#1,0.5\n#2,1.5\nred,4\n")
    assert "--no-comments" in run("separation", path).stderr

    assert json.loads(run("separation", path, "--no-comments", "--json").stdout)["samples"] == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,label\n,0\n0.5,1\n0.7,0\n", "line 2, column 1 .* is empty"),
        ("label,a\nant,\nbee,1\nfly,2\n", "line 2, column 2 .* is empty"),
        ("a,b,label\n,0,1\n0.5,2,1\n0.7,3,0\n", "line 2, column 1 .* is empty"),
        ("x,x,y\n0,1,0\n0.5,1.0,0\n1.25,2.0,1\n", "line 2 may be a second row"),
        ("a,label\n0.5,x\n0.7,<NA>\n0.1,y\n", "line 3: the label .* is missing"),
    ],
)
def test_a_missing_value_is_no_header_and_a_second_header_is_no_sample(tmp_path, text, cause):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(iv.IVTheoryError, match=cause):
        iv.load_dataset(tmp_path / "data.csv")


def test_an_index_with_a_name_is_left_out_or_refused(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("level_0,index,a,b,label\n0,0,0.1,2,0\n1,1,-2.5,3,1\n2,2,7,0.5,1\n")
    assert data(path) == DATA
    path.write_text("sample_id,a,b,label\n0,0.1,2,0\n1,-2.5,3,1\n2,7,0.5,1\n")
    with pytest.raises(iv.IVTheoryError, match="counts the rows"):
        data(path)
    assert data(path, row_names=1) == DATA
