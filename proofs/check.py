"""Builds and audits the Lean proofs, and cross-checks them: ``python -m proofs.check``."""

import sys

from ivtheory.claims import CLAIMS
from proofs.audit import audit, check_that_audit_can_fail, sources
from proofs.cross_check import cross_check
from proofs.exports import check_exports
from proofs.lake import LIBRARIES, PROJECT, VERSION, CheckError, lake, require_lean

SEEDS = 300


def check() -> None:
    require_lean()
    lake(PROJECT, "build", "--wfail")
    # By name, as the build folder may still hold a module whose source is gone.
    lake(PROJECT, "env", "leanchecker", *sources(LIBRARIES))
    print(f"Lean {VERSION} built the proofs, and its kernel replayed them.", flush=True)

    named = sorted({name for claim in CLAIMS.values() for name in claim.lean})
    if faults := audit(PROJECT, LIBRARIES, named):
        raise CheckError("the audit failed:\n" + "\n".join(faults))
    print(f"All {len(named)} named theorems exist, with no gap and no extra axiom.", flush=True)
    print(f"The audit found all {check_that_audit_can_fail()} planted faults.", flush=True)

    print(f"Lean and ivtheory agree exactly on {cross_check(SEEDS):,} numbers from {SEEDS} seeds.")
    for line in check_exports():
        print(line, flush=True)


if __name__ == "__main__":
    try:
        check()
    except CheckError as error:
        sys.exit(f"error: {error}")
