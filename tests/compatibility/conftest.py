import shutil

import pytest


@pytest.fixture
def cli(cli, release):
    """Runs commands in a copy of the release's folder."""
    shutil.copytree(release, ".", dirs_exist_ok=True)
    return cli
