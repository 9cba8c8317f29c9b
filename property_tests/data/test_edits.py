from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import ivtheory as iv

IDENTITY = iv.Network.from_weights([[[1], [-1]]])


@pytest.fixture(params=["1.5,0\n-2.7,1\n4,0\n", "3/2,0\n-27/10,1\n4,0\n"], ids=["short", "ratios"])
def data(request, tmp_path):
    (tmp_path / "data.csv").write_text(f"x,label\n{request.param}")
    return iv.load_dataset(tmp_path / "data.csv")


def test_scaled_inputs_are_used_everywhere(data):
    assert iv.class_separation(data).least == Fraction("4.2")
    data.inputs[:] /= 10
    assert iv.certify(IDENTITY, data, data.labels).radii == pytest.approx([0.15, 0.27, 0.4], 3e-3)
    assert iv.class_separation(data).least == iv.class_separation(data.inputs, data.labels).least
    assert data.exact_row(1).fractions()[0] == Fraction(-2.7 / 10)


def test_inputs_that_were_not_edited_keep_their_exact_values(data):
    data.inputs[2] = -2
    assert iv.class_separation(data).least == Fraction("0.7")


def test_a_copy_with_fewer_rows_holds_just_those(data):
    fewer = replace(data, inputs=data.inputs[1:], labels=data.labels[1:])
    assert fewer.exact_row(1).fractions()[0] == 4
    assert iv.class_separation(fewer).least == 4 - Fraction(-2.7)


def test_a_classifier_keeps_the_samples_that_it_was_given(data):
    classifier = iv.SeparationClassifier(data)
    data.inputs[:], data.labels[:] = 0, 0
    assert classifier.evaluate(["-2.7"]) == (-1, 1)
    assert classifier([[4]]).tolist() == [[1, -1]]


def test_an_edit_to_nan_is_refused(data):
    data.inputs[1] = np.nan
    for use in iv.class_separation, lambda data: data.exact_row(1):
        with pytest.raises(iv.IVTheoryError, match=r"inputs\[1"):
            use(data)
