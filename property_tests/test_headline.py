"""The paper's three headline claims: make headline EXAMPLES=10000"""

from collections.abc import Mapping

import pytest
from hypothesis import assume, given, note, settings, strategies as st

from ivtheory.claims import CLAIMS, compare
from ivtheory.search import case_text


@pytest.mark.parametrize("name", ["lemma-4.4", "lemma-4.7", "theorem-4.9"])
def test_the_claim_holds_on_random_cases(name, request):
    claim, checked = CLAIMS[name], []
    cases = claim.strategy
    examples = request.config.getoption("--examples")

    @settings(max_examples=examples)
    @given(st.fixed_dictionaries(cases) if isinstance(cases, Mapping) else cases)
    def holds(case):
        comparisons = compare(claim, case)
        assume(comparisons)
        checked.append(True)
        if not all(comparisons):
            note(case_text(case))
        assert all(comparisons), comparisons

    holds()
    assert len(checked) >= examples
