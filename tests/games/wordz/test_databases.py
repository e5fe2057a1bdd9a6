"""The manual's recipes, on real databases."""

import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.games.wordz.histories import levels_after_update, random_sessions
from tests.support.commands import ROOT, read_rows, unavailable
from tests.support.servers import postgresql

SCHEMA = """CREATE TABLE users (id bigint PRIMARY KEY, level bigint);
CREATE TABLE sessions (user_id bigint, session_id text, played_at timestamptz, points bigint);
"""


def inserts(table, rows):
    values = (", ".join("NULL" if cell is None else f"'{cell}'" for cell in row) for row in rows)
    return "".join(f"INSERT INTO {table} VALUES ({row});\n" for row in values)


def server_for(client):
    if not shutil.which(client):
        unavailable(f"needs {client} on PATH")
    if client == "sqlite3":
        return nullcontext({})
    if not os.environ.get("SCOREPIPE_TEST_ALL"):
        pytest.skip("starts a PostgreSQL server; SCOREPIPE_TEST_ALL=1 runs it")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return postgresql(Path(initdb).parent)


@pytest.mark.parametrize("query", ["sqlite3 game.db", "psql -qAt"])
def test_from_export_to_update(cli, query):
    client, rng = query.split()[0], random.Random(1)
    recipe = re.search(rf"```sh\n({client} .*?)```", (ROOT / "docs/levels.md").read_text(), re.S)[1]
    rows = random_sessions(rng)
    rows += rng.sample(rows, 10)
    stored = {row.player: rng.choice([None, 2, 7, 50]) for row in rows} | {rows[0].player: 50, 1: 4}

    with server_for(client) as settings:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | settings | {"PATH": path, "PGTZ": "Asia/Kolkata"}

        def run(script, given=""):
            done = subprocess.run(
                ["bash", "-ec", script],
                input=given,
                env=environment,
                text=True,
                capture_output=True,
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        run(query, SCHEMA + inserts("users", stored.items()) + inserts("sessions", rows))
        for has_changes in (True, False):
            run(recipe)
            assert bool(read_rows("changes.csv")) == has_changes
            found = dict(
                map(int, line.split("|")) for line in run(query, "SELECT * FROM users;").split()
            )
            assert found == levels_after_update(rows, stored)
