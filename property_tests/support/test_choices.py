import pytest

from ivtheory import IVTheoryError
from ivtheory._support import did_you_mean, require_choice

METHODS = ("atomic", "paired", "paired-sdp")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("atomik", "atomic"), (" PAIRED", "paired"), ("pair", "paired or paired-sdp"), ("zzz", "")],
)
def test_the_likely_choices_are_suggested(typed, meant):
    assert did_you_mean(typed, METHODS, "{}") == meant


def test_a_refusal_lists_the_choices():
    assert require_choice("paired", "method", METHODS) == "paired"
    with pytest.raises(IVTheoryError, match=r"method='sdp' must be one of .*mean 'paired-sdp'\?"):
        require_choice("sdp", "method", METHODS)
    with pytest.raises(IVTheoryError, match=r"method=\[\] must be one of atomic, .*sdp$"):
        require_choice([], "method", METHODS)
