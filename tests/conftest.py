import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import SHORTENED, Commands, repeats

# Seeded and quick. SCOREPIPE_FUZZ=50 runs the property tests fifty times as long.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=repeats(100),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# As the command does. Most tests call it in this process, where collecting would cost a sixth.
gc.set_threshold(200_000)


PASSED = os.environ.get("SCOREPIPE_PASSED") and Path(os.environ["SCOREPIPE_PASSED"])


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs commands in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCOREPIPE_DEBUG", "1")
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Commands(capfd)


def pytest_collection_modifyitems(items):
    """With SCOREPIPE_PASSED, a run leaves out the tests that this file lists as passed in full."""
    if PASSED and PASSED.exists():
        passed = set(PASSED.read_text().splitlines())
        items[:] = [item for item in items if item.nodeid not in passed]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    SHORTENED.clear()
    result = yield
    if PASSED and not SHORTENED and not item.get_closest_marker("hypothesis"):
        with PASSED.with_suffix(".new").open("a") as passed:
            print(item.nodeid, file=passed)
    return result
