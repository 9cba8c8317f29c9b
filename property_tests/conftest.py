import gc
import inspect
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from ivtheory.cli import main

os.environ.setdefault("MPLBACKEND", "Agg")
# Selenium brings Trio, whose plugin would have every worker process import Trio and pytest.
os.environ["HYPOTHESIS_NO_PLUGINS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules are loaded, so a seeded test's cases
# would depend on the tests that ran before it.
LOCAL_CONSTANTS = providers._get_local_constants
providers._get_local_constants = providers.Constants


def pytest_addoption(parser):
    parser.addoption(
        "--examples", type=int, default=100, help="Cases for each claim in test_headline.py."
    )


def pytest_collection_modifyitems(items):
    """The page's tests go first, when no worker is idle to take half and export a second site."""
    items.sort(key=lambda item: item.path.name != "test_page.py")


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so the collector need not go through them."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture
def local_constants(monkeypatch):
    """Hypothesis as users have it."""
    monkeypatch.setattr(providers, "_get_local_constants", LOCAL_CONSTANTS)


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("IVTHEORY_REFERENCE")
    if not folder:
        pytest.skip("IVTHEORY_REFERENCE does not name the folder of reference models and MNIST")
    return Path(folder)


@pytest.fixture
def run():
    """Run a command in this process. An exception that would be a traceback fails the test."""

    # Before 8.2, click's runner keeps standard error apart only if it is told to.
    is_old = "mix_stderr" in inspect.signature(CliRunner).parameters
    runner = CliRunner(mix_stderr=False) if is_old else CliRunner()

    def invoke(*arguments):
        return runner.invoke(main, [str(item) for item in arguments], catch_exceptions=False)

    return invoke
