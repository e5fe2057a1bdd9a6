"""A game's database in SQLite or PostgreSQL, and the guide's recipes for it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.commands import ROOT, unavailable
from tests.support.servers import postgresql

CLIENTS = ["sqlite3", "psql"]
_QUERIES = {
    "sqlite3": "sqlite3 -init /dev/null -batch -bail game.db",
    "psql": "psql -X -qAt -v ON_ERROR_STOP=1",
}
_SCHEMA = """CREATE TABLE users (id text PRIMARY KEY, level bigint);
CREATE TABLE sessions (user_id text, session_id text, played_at timestamptz, points bigint);
"""
# Settings that people have, and that would spoil a careless export.
_PSQLRC = "\\timing on\n\\echo Hello\n"
_DATE_STYLE = "ALTER DATABASE postgres SET DateStyle = 'SQL, DMY';"


@dataclass
class Database:
    client: str
    environment: dict

    @property
    def query_command(self):
        return _QUERIES[self.client]

    @property
    def recipe(self):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/levels.md").read_text(), re.S)
        (recipe,) = (own for own in blocks if self.client in own)
        return recipe

    def run(self, script, given="", code=0):
        done = subprocess.run(
            ["sh", "-c", script], input=given, env=self.environment, text=True, capture_output=True
        )
        assert done.returncode == code, done.stderr
        return done.stdout

    def query(self, statements):
        return [line.split("|") for line in self.run(self.query_command, statements).splitlines()]

    def insert(self, table, rows):
        values = (
            ", ".join("NULL" if cell is None else f"'{cell}'" for cell in row) for row in rows
        )
        self.query(f"INSERT INTO {table} VALUES ({'), ('.join(values)});")

    def levels(self):
        return {player: int(level) for player, level in self.query("SELECT * FROM users;") if level}

    def totals(self):
        """The database's own sum for each user, with each session once."""
        rows = self.query(
            """SELECT id, coalesce(sum(points), 0) FROM users
            LEFT JOIN (SELECT DISTINCT user_id, session_id, points FROM sessions) AS once
            ON id = user_id GROUP BY id;"""
        )
        return {player: int(total) for player, total in rows}


@contextmanager
def database(client):
    """An empty one, for a test that is in a folder of its own."""
    if not shutil.which(client):
        unavailable(f"needs {client} on PATH")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    if client == "sqlite3":
        game = Database(client, environment)
        game.query(_SCHEMA)
        yield game
        return
    if not os.environ.get("SCOREPIPE_TEST_ALL"):
        pytest.skip("starts a PostgreSQL server; SCOREPIPE_TEST_ALL=1 runs it")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    Path("psqlrc").write_text(_PSQLRC)
    with postgresql(Path(initdb).parent) as settings:
        game = Database(
            client, environment | settings | {"PGTZ": "Asia/Kolkata", "PSQLRC": "psqlrc"}
        )
        game.query(_SCHEMA + _DATE_STYLE)
        yield game
