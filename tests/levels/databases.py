"""A game's database in SQLite or PostgreSQL, as the database's own client sees it."""

import itertools
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.levels.histories import level
from tests.support.commands import unavailable
from tests.support.servers import postgresql

_TABLES = """CREATE TABLE users (id {0} PRIMARY KEY, level integer);
CREATE TABLE sessions (user_id {0}, session_id text, played_at timestamptz, points integer);
"""
_NAMES = (f"game_{number}" for number in itertools.count())


@dataclass
class Game:
    address: str
    client: list

    @property
    def is_sqlite(self):
        return self.client[0] == "sqlite3"

    def query(self, statements):
        done = subprocess.run(self.client, input=statements, encoding="utf-8", capture_output=True)
        assert done.returncode == 0, done.stderr
        return [line.split("|") for line in done.stdout.splitlines()]

    def create(self, ids="integer"):
        self.query(_TABLES.format(ids))
        return self

    def insert(self, table, rows):
        self.query(insertion(table, rows))

    def with_players(self, **stored_and_points):
        """Text ids, each with a stored level and one session."""
        self.create("text")
        self.insert("users", ([name, own[0]] for name, own in stored_and_points.items()))
        self.insert(
            "sessions", ([name, "s", None, own[1]] for name, own in stored_and_points.items())
        )
        return self

    def levels(self):
        rows = self.query("SELECT id, level FROM users;")
        return {player: int(level) if level else None for player, level in rows}

    def true_levels(self):
        """From the database's own sum for each user, with each session once."""
        rows = self.query(
            """SELECT id, coalesce(sum(points), 0) FROM users
            LEFT JOIN (SELECT DISTINCT user_id, session_id, points FROM sessions) AS once
            ON id = user_id GROUP BY id;"""
        )
        return {player: level(max(int(total), 0)) for player, total in rows}

    @contextmanager
    def in_transaction(self, statements):
        """Another client has run these, and commits at the end."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self.client, text=True, **pipes) as client:
            print(f"{statements} SELECT 'ready';", file=client.stdin, flush=True)
            assert client.stdout.readline() == "ready\n"
            yield
            client.communicate("COMMIT;")


def insertion(table, rows):
    values = (", ".join("NULL" if cell is None else f"'{cell}'" for cell in row) for row in rows)
    return f"INSERT INTO {table} VALUES ({'), ('.join(values)});"


def _needs(program):
    if not shutil.which(program):
        unavailable(f"needs {program} on PATH")


@pytest.fixture(scope="session")
def server():
    _needs("psql")
    with postgresql() as environment:
        yield environment


@pytest.fixture
def sqlite(cli):
    _needs("sqlite3")
    client = ["sqlite3", "-init", "/dev/null", "-batch", "-bail", "-cmd"]
    return Game("game.db", [*client, ".timeout 30000", "game.db"])


def new_database(settings=""):
    name = next(_NAMES)
    psql = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1"]
    Game("", psql).query(f"CREATE DATABASE {name} {settings};")
    return Game(f"postgresql:///{name}", [*psql, f"dbname={name} client_encoding=UTF8"])


@pytest.fixture
def postgres(cli, server, monkeypatch):
    for name, value in server.items():
        monkeypatch.setenv(name, value)
    return new_database()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def game(request):
    return request.getfixturevalue(request.param)
