import threading

import pytest

from ivtheory import IVTheoryError
from ivtheory.reproduction._jobs import Job, run_jobs


def test_the_dearest_job_goes_first_and_progress_ends_at_100():
    order, reports = [], []
    jobs = [Job(cost, lambda _, cost=cost: order.append(cost)) for cost in (1, 3, 2)]
    run_jobs(jobs, workers=1, progress=lambda *report: reports.append(report))
    assert (order, reports[-1]) == ([3, 2, 1], (100, 100))


def test_a_failure_stops_a_job_that_is_running():
    started, finished = threading.Event(), []

    def slow(progress):
        started.set()
        for step in range(3000):
            progress(step, 3000)
            threading.Event().wait(0.01)
        finished.append(True)

    def failing(progress):
        started.wait()
        raise IVTheoryError("the cause")

    with pytest.raises(IVTheoryError, match="the cause"):
        run_jobs([Job(2, slow), Job(1, failing)], workers=2, progress=None)
    assert not finished
