import click
import pytest

from ivtheory import IVTheoryError
from ivtheory.cli._options import Count

OPTION = click.Option(["--examples"])


@pytest.mark.parametrize("typed", [1000, "1000", " 1e3", "1E+3", "1,000", "1_000", "0.1e4"])
def test_a_count_as_people_type_it(typed):
    assert Count().convert(typed, OPTION, None) == 1000


@pytest.mark.parametrize("typed", ["0", "-1", "1.5", "1.000", "1,5", "1e16", "1e999999", "inf", ""])
def test_anything_else_is_refused_by_its_option(typed):
    with pytest.raises(IVTheoryError, match="--examples"):
        Count().convert(typed, OPTION, None)
