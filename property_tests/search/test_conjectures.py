from dataclasses import replace

import pytest

import ivtheory as iv
from property_tests.search.conjectures import CONJECTURES, WITNESSES


@pytest.mark.parametrize("name", CONJECTURES)
def test_each_conjecture_of_the_benchmark_has_a_witness_that_it_can_draw(name):
    claim, verdicts = CONJECTURES[name], []

    def note(**case):
        verdicts.append(claim.check(**case).holds)
        return iv.Comparison(0, "<", 1)

    result = iv.check(replace(claim, check=note), start=[WITNESSES[name]], examples=1)
    assert (verdicts, result.notices) == ([False], ())
