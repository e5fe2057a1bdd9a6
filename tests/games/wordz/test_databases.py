"""The manual's recipes, on real databases."""

import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.games.wordz.histories import level
from tests.support.commands import ROOT, unavailable
from tests.support.servers import postgresql

SCHEMA = """CREATE TABLE users (id text PRIMARY KEY, level bigint);
CREATE TABLE sessions (
    user_id text, session_id text, played_at timestamptz, points bigint, uploaded_at timestamptz
);
CREATE TABLE nightly (since timestamptz);
INSERT INTO nightly VALUES ('2000-01-01');
"""


# Ids that a careless recipe would change.
IDS = ["007", "7", "=1+1", "9223372036854775807", "a,b"]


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
def test_several_nights_from_export_to_update(cli, query):
    client, rng = query.split()[0], random.Random(1)
    recipes = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/levels.md").read_text(), re.S)
    (recipe,) = (recipe for recipe in recipes if client in recipe)
    totals = dict.fromkeys(IDS, 0)

    with server_for(client) as settings:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | settings | {"PATH": path, "PGTZ": "Asia/Kolkata"}

        def run(script, given="", code=0):
            done = subprocess.run(
                ["bash", "-c", script], input=given, env=environment, text=True, capture_output=True
            )
            assert done.returncode == code, done.stderr
            return done.stdout

        def play(night):
            """Sessions of any day, one of them uploaded twice."""
            rows = [
                [
                    rng.choice(IDS),
                    f"{night}-{n}",
                    f"2026-03-{rng.randint(1, 28):02}",
                    rng.randrange(900),
                ]
                for n in range(15)
            ]
            for player, _, _, points in rows:
                totals[player] += points
            run(query, inserts("sessions", [[*row, datetime.now(UTC)] for row in [*rows, rows[0]]]))

        def levels():
            return dict(line.split("|") for line in run(query, "SELECT * FROM users;").split())

        def true_levels():
            return {player: str(level(total)) for player, total in totals.items()}

        run(query, SCHEMA + inserts("users", zip(IDS, [None, 0, 50, 2, 1], strict=True)))
        play(1)
        run(recipe)
        assert levels() == true_levels()

        # A night that fails applies nothing, not even the file of the night before.
        play(2)
        run(
            query,
            "UPDATE users SET level = 0;"
            "UPDATE sessions SET uploaded_at = '2001-01-01' WHERE session_id LIKE '1-%';",
        )
        run(
            recipe.replace("--max-errors 5% --allow-error duplicate_session", "--max-errors 0"),
            code=1,
        )
        assert set(levels().values()) == {"0"}

        # The game changes one level while scorepipe runs.
        play(3)
        meanwhile = f"echo \"UPDATE users SET level = 99 WHERE id = '7';\" | {query}\nscorepipe "
        run(recipe.replace("scorepipe ", meanwhile))
        assert levels() == true_levels() | {"7": "99"}

        run(query, "DELETE FROM sessions;")
        run(recipe)
        assert levels() == true_levels()
