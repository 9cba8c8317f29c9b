import math

import pytest

import ivtheory as iv
from ivtheory.proving import QUICK_CONDITIONS, Effort, prove


@pytest.fixture
def settle():
    """The prover alone: a `Proof`, a case that refutes the formula, or an `Unproved`."""

    def run(text, **options):
        claim, cases = iv.conjecture(text, **options), []

        def offer(case):
            sides = claim.check(**case)
            cases.extend([case] * (sides != [] and not sides.holds))
            return bool(cases)

        found = prove(claim.formula, claim.family, Effort(math.inf, QUICK_CONDITIONS, offer))
        return cases[0] if cases else found

    return run
