import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ivtheory._support import one_blas_thread, process_pool, thread_pool

UNGUARDED_SCRIPT = """
import os, signal, time
from ivtheory._support import process_pool

# A shell starts background jobs with interrupts ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
print("once", flush=True)
with process_pool(2) as pool:
    asleep = pool.submit(time.sleep, 600)
    try:
        print(pool.submit(os.getpid).result() != os.getpid(), flush=True)
        asleep.result()
    except KeyboardInterrupt:
        pass
"""


def blas_threads(libraries=None):
    found = threadpool_info() if libraries is None else libraries
    return {library["num_threads"] for library in found if library["user_api"] == "blas"}


@pytest.mark.parametrize(
    ("pool_of", "workers"), [(thread_pool, 2), (process_pool, 1), (process_pool, 2)]
)
def test_tasks_have_one_blas_thread_and_their_errors_come_back(pool_of, workers, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with threadpool_limits(2):
        before = blas_threads()
        with pool_of(workers) as pool:
            assert blas_threads(pool.submit(threadpool_info).result()) == {1}
            assert pool.submit(int, "11", base=2).result() == 3
            assert isinstance(pool.submit(int, "x").exception(), ValueError)
        assert blas_threads() == before >= {2}


def test_limits_that_overlap_leave_blas_as_it_was():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2), ThreadPoolExecutor(1) as other:
        before = blas_threads()
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before >= {2}


def test_leaving_a_pool_of_threads_drops_what_has_not_begun():
    dropped = threading.Event()
    with thread_pool(1) as pool:
        pool.submit(dropped.wait, 60)
        queued = pool.submit(time.sleep, 0)
        queued.add_done_callback(lambda _: dropped.set())
    assert queued.cancelled()


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize(("send", "name"), [("killpg", "SIGINT"), ("kill", "SIGKILL")])
def test_workers_do_not_run_the_script_and_end_with_it(tmp_path, send, name):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED_SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["once\n", "True\n"]
        time.sleep(0.2)
        getattr(os, send)(process.pid, getattr(signal, name))
        # The pipes stay open for as long as any worker lives.
        rest, errors = process.communicate(timeout=300)
    assert rest == ""
    assert "Traceback" not in errors
