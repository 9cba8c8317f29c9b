"""Where claims come from, and how many cases each kind gets by default."""

NOT_IN_PAPER = "not in the paper"
TEMPTING = "a tempting guess"

HEADLINE_CASES = 2000
USUAL_CASES = 120
# A search ends at its first counterexample, so this costs nothing. docs/claims.md has the odds.
CASES_TO_REFUTE = 20_000
