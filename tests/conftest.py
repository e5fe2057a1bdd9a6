import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import FUZZ, Commands

# Seeded and quick. SCOREPIPE_FUZZ=50 runs the property tests fifty times as long.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100 * FUZZ,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# As the command does. Most tests call it in this process, where collecting would cost a sixth.
gc.set_threshold(200_000)


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs commands in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCOREPIPE_DEBUG", "1")
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Commands(capfd)
