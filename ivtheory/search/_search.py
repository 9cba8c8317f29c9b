"""The search for a counterexample, which Hypothesis generates and shrinks."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import hypothesis
from hypothesis import configuration, errors

from ivtheory._support import IVTheoryError
from ivtheory.claims import Case, Claim, Comparison, cases, compare
from ivtheory.search._results import Counterexample, Result, case_text

# Hypothesis remembers every case of a run, so a long search is cut into runs of this many.
_CASES_PER_RUN = 10_000

_storage_lock = threading.RLock()


class _Violation(Exception):
    def __init__(self, found: Counterexample) -> None:
        self.found = found


class _CheckError(IVTheoryError):
    pass


def search(
    claim: Claim, examples: int, seed: int, progress: Callable[[int, int], None] | None
) -> Result:
    count, failed = 0, False
    tightest: Fraction | None = None

    def try_case(case: Case) -> None:
        nonlocal count, failed, tightest
        comparisons = comparisons_of(claim, case)
        hypothesis.assume(comparisons)
        if not failed:
            count += 1
            ratio = ratio_of(comparisons[0])
            if ratio is not None and (tightest is None or ratio > tightest):
                tightest = ratio
            if progress is not None:
                progress(count, examples)
        for comparison in comparisons:
            if not comparison.holds:
                failed = True
                raise _Violation(Counterexample(claim, case, comparison))

    try:
        with _scratch_storage():
            for start in range(0, examples, _CASES_PER_RUN):
                goal = min(examples, start + _CASES_PER_RUN)
                _run(claim, try_case, goal - start, f"{seed} {start}")
                if count < goal:
                    break
    except _Violation as violation:
        return Result(claim, count, ratio_of(violation.found.comparison), violation.found)
    except errors.Unsatisfiable:
        pass
    except errors.Flaky as error:
        raise IVTheoryError(
            f"{claim.id} has no verdict: its strategy or check gave two results for one case"
        ) from error
    except _CheckError as error:
        raise IVTheoryError(str(error)) from error.__cause__
    except Exception as error:
        raise IVTheoryError(
            f"{claim.id} has no verdict: the search raised {type(error).__name__}: {error}"
        ) from error
    if not count:
        raise IVTheoryError(
            f"{claim.id} has no verdict: no valid case ran, as its strategy or check rejected all"
        )
    return Result(claim, count, tightest, None)


def comparisons_of(claim: Claim, case: Case) -> list[Comparison]:
    """The check's comparisons, which are none if it rejects the case. An error names the case."""
    try:
        return compare(claim, case)
    except errors.UnsatisfiedAssumption:
        return []
    except Exception as error:
        kind = "" if isinstance(error, IVTheoryError) else f"{type(error).__name__}: "
        raise _CheckError(
            f"{claim.id} has no verdict, as its check failed: {kind}{error}\n"
            f"The case:\n{case_text(case)}"
        ) from error


def ratio_of(comparison: Comparison) -> Fraction | None:
    return None if comparison.relation == "==" else comparison.ratio


def _run(claim: Claim, try_case: Callable[[Case], None], examples: int, seed: str) -> None:
    # The parent keeps the user's own profile out of the search.
    options = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )

    @hypothesis.seed(seed)
    @options
    @hypothesis.given(cases(claim))
    def run(case: Case) -> None:
        try_case(case)

    run()


@contextmanager
def _scratch_storage() -> Iterator[None]:
    """Hypothesis caches in ./.hypothesis even with no database, so lend it a temporary folder."""
    with _storage_lock, tempfile.TemporaryDirectory(prefix="ivtheory-") as folder:
        home = configuration.storage_directory(intent_to_write=False)
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            # Older releases give the path itself.
            configuration.set_hypothesis_home_dir(getattr(home, "path", None) or str(home))
