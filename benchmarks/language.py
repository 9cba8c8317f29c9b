"""What the language of formulas costs: `python -m benchmarks.language [speed] [sharp]`.

Both parts run the annealer alone, on one core, and give its processor time.
"""

import time
from fractions import Fraction

import ivtheory as iv
from benchmarks.formulas import N_ACTIVATION, SOFT_THRESHOLD
from benchmarks.parts import chosen
from ivtheory.claims import Conjecture
from ivtheory.search.annealing import proposals
from property_tests.formulas.sharp import SHARP, at_share

CASES = 500_000


def annealed(claim: Conjecture, cases: int) -> tuple[int, float, bool]:
    """The cases that were tried, the seconds, and whether one broke the claim."""
    start, count = time.process_time(), 0
    for news in proposals(claim, nets=cases, seconds=None, seed=0, workers=1):
        count += news.tried
        if any(sides != [] and not sides for sides in (claim.check(**case) for case in news.cases)):
            return count, time.process_time() - start, True
    return count, time.process_time() - start, False


def speed() -> None:
    """Each rate is also given as a share of the first, which is for ReLU."""
    nets = "I <= 100*kinf"
    claims = [
        *(
            iv.conjecture(nets, shape=(4, 4, 4), activation=x)
            for x in ("relu", SOFT_THRESHOLD, N_ACTIVATION)
        ),
        iv.conjecture(nets, shape=(4, 4, 4), skip=True),
        iv.conjecture("I(max(f, g)) <= I(f) + I(g)"),
        iv.conjecture("I(abs(max(f - 1, g))) <= 3*(I(f) + I(f + g) + V(abs(g + 1)))"),
    ]
    annealed(claims[0], CASES)  # Any compiling is done before the clock starts.
    rates = [count / seconds for count, seconds, _ in (annealed(x, CASES) for x in claims)]
    for claim, rate in zip(claims, rates, strict=True):
        print(f"{claim.statement} on {claim.family}: {rate:,.0f} a second, {rate / rates[0]:.2f}")


def sharp() -> None:
    """Each inequality at nine tenths of its least constant."""
    for row in SHARP:
        claim = iv.conjecture(at_share(row, Fraction(9, 10)))
        count, seconds, is_refuted = annealed(claim, 4 * CASES)
        verdict = "refuted" if is_refuted else "NOT refuted"
        print(f"{claim.statement}: {verdict} in {count:,} cases, {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    for part in chosen(__doc__, speed, sharp):
        part()
