"""`wordz sync` when something goes wrong: one message, and all or nothing."""

import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pipeline.tables.databases import base
from tests.levels.test_sync import after_the_users_are_read, sync
from tests.support.commands import read_rows, start, wait_until

STALE = {"wren": (0, 400), "otter": (1, 900)}
BEFORE, AFTER = {"wren": 0, "otter": 1}, {"wren": 2, "otter": 3}
# Runs the command, and is killed at the statement, rename or closing with that number.
KILLED = """
import os, sys
from pipeline.cli.main import run
from pipeline.tables.databases.base import Database
steps = iter(range(int(sys.argv[1]), -1, -1))
for owner, name in [(Database, "_cursor"), (Database, "close"), (os, "replace")]:
    def step(*given, original=getattr(owner, name), **named):
        return original(*given, **named) if next(steps) else os.kill(os.getpid(), 9)
    setattr(owner, name, step)
sys.exit(run(sys.argv[2:]))
"""


def fails_cleanly(cli, game, options=""):
    """Give the message of an --apply that must leave the levels and the old outputs alone."""
    Path("players.csv").write_text("old")
    outputs = "--changes changes.csv --players players.csv"
    message = cli.refusal(f"wordz sync {game.address} --apply {outputs} {options}")
    assert Path("players.csv").read_text() == "old" and not Path("changes.csv").exists()
    return message


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_all_or_nothing(cli, game):
    game.with_players(**STALE)
    outcomes = []
    for step in range(40):
        command = f"wordz sync {game.address} --apply --level-ups {step}.csv".split()
        code = subprocess.run([sys.executable, "-c", KILLED, str(step), *command]).returncode
        if code == 0:
            break
        assert code == -9
        # The next run is the first to open the database, and so finds any journal.
        sync(cli, game, "--apply --level-ups again.csv")
        assert game.levels() == AFTER
        outcomes.append(len(read_rows("again.csv")))
        # No reward is lost.
        assert outcomes[-1] == 2 or (outcomes[-1] == 0 and len(read_rows(f"{step}.csv")) == 2)
        Path("again.csv").unlink()
        game.query("UPDATE users SET level = level - 2;")
    assert code == 0 and outcomes == sorted(outcomes, reverse=True) and outcomes[0] == 2


def test_a_mistyped_path_makes_no_file(cli):
    for options in ("", "--apply"):
        assert "gmae.db" in cli.refusal(f"wordz sync gmae.db {options}")
    assert os.listdir() == []
    Path("notes.db").write_text("These are no pages of a database, however long they go on.")
    assert "not a database" in cli.refusal("wordz sync notes.db")


def test_a_path_may_hold_what_an_address_would_read(cli, sqlite):
    sqlite.with_players(**STALE)
    os.rename("game.db", "a%20b?mode=rwc#é.db")
    cli("wordz sync --apply", "a%20b?mode=rwc#é.db")
    os.rename(*os.listdir(), "game.db")
    assert sqlite.levels() == AFTER
    assert "0 levels would change" in cli("wordz sync sqlite:///game.db").err


def test_without_apply_not_even_the_users_own_sql_writes(cli, postgres):
    postgres.with_players(**STALE).query("CREATE SEQUENCE counter;")
    message = cli.refusal(f"wordz sync {postgres.address}", "--where", "nextval('counter') > 0")
    assert "read-only" in message


def test_a_missing_table_column_or_condition(cli, game):
    game.with_players(**STALE)
    assert '--sessions. Its tables are "sessions", "users"' in fails_cleanly(
        cli, game, "--sessions plays"
    )
    assert "--sessions" in fails_cleanly(cli, game, "--sessions users")
    assert "--sessions" in fails_cleanly(cli, game, "--sessions 'a\nb'")
    assert "--users" in fails_cleanly(cli, game, "--users accounts")
    assert 'no column "rank"' in fails_cleanly(cli, game, "--column level=rank")
    assert "mode" in fails_cleanly(cli, game, "--where 'mode > 1'")
    assert game.levels() == BEFORE


def test_a_lock_is_waited_for_but_not_for_ever(cli, game, monkeypatch):
    game.with_players(**STALE)
    holds_lock = "BEGIN; UPDATE users SET level = level WHERE id = 'otter';"
    with monkeypatch.context() as patches, game.in_transaction(holds_lock):
        patches.setattr(base, "SECONDS_TO_WAIT_FOR_A_LOCK", 1)
        assert "lock" in fails_cleanly(cli, game)
    assert game.levels() == BEFORE

    with game.in_transaction("BEGIN; UPDATE users SET level = 9 WHERE id = 'otter';"):
        process = start(f"wordz sync {game.address} --apply --changes c.csv")
        wait_until(lambda: list(Path().glob(".c.csv*")))
        threading.Event().wait(0.5)
    assert b"1 level was not updated" in process.communicate()[1] and process.returncode == 0
    assert game.levels() == {"wren": 2, "otter": 9}


def test_a_change_that_the_database_refuses_undoes_the_others(cli, game):
    game.query(
        """CREATE TABLE ranks (level integer PRIMARY KEY); INSERT INTO ranks VALUES (0), (1), (2);
        CREATE TABLE sessions (user_id text, points integer);
        INSERT INTO sessions VALUES ('wren', 400), ('otter', 900);"""
    )
    # PostgreSQL checks this only at the commit, when the files are already in place.
    rule = "CHECK (level < 3)" if game.is_sqlite else "REFERENCES ranks INITIALLY DEFERRED"
    game.query(f"CREATE TABLE users (id text, level integer {rule});")
    game.insert("users", BEFORE.items())
    message = fails_cleanly(cli, game)
    assert "constraint" in message and "Nothing was changed" in message
    assert game.levels() == BEFORE


def test_a_record_cannot_go_to_a_pipe(cli, game):
    game.with_players(**STALE)
    assert "name a file" in fails_cleanly(cli, game, "--level-ups -")
    assert len(cli(f"wordz sync {game.address} --level-ups -").rows) == 2
    assert game.levels() == BEFORE


def test_a_trigger_that_keeps_the_old_level_earns_no_rewards(cli, postgres):
    postgres.with_players(**STALE).query(
        """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN old; END';
        CREATE TRIGGER keep BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION keep();"""
    )
    assert "A trigger" in fails_cleanly(cli, postgres)


def test_the_records_stay_if_the_connection_is_lost_during_the_commit(cli, postgres):
    postgres.with_players(**STALE).query(
        """CREATE FUNCTION leave() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9); END';
        CREATE CONSTRAINT TRIGGER leave AFTER UPDATE ON users INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION leave();"""
    )
    message = cli.refusal(f"wordz sync {postgres.address} --apply --level-ups ups.csv")
    assert "or none" in message and len(read_rows("ups.csv")) == 2


def test_the_game_does_not_deadlock_with_an_update_that_waits(cli, postgres):
    postgres.with_players(**STALE)
    slow = """BEGIN; UPDATE users SET level = level WHERE id = 'otter'; SELECT pg_sleep(3);
        SET LOCAL lock_timeout = 900; UPDATE users SET level = level WHERE id = 'wren'; COMMIT;"""
    with ThreadPoolExecutor() as pool:
        game = pool.submit(postgres.query, slow)
        wait_until(
            lambda: postgres.query("SELECT 1 FROM pg_locks WHERE locktype = 'transactionid';")
        )
        sync(cli, postgres, "--apply")
        game.result()
    assert postgres.levels() == AFTER


def test_ids_that_only_the_database_takes_for_one_stop_the_update(cli, sqlite):
    sqlite.query(
        """CREATE TABLE users (id text COLLATE NOCASE, level integer);
        CREATE TABLE sessions (user_id text, points integer);
        INSERT INTO users VALUES ('wren', 0), ('Wren', 0);
        INSERT INTO sessions VALUES ('wren', 400);"""
    )
    assert "Several rows" in fails_cleanly(cli, sqlite)
    assert sqlite.levels() == {"wren": 0, "Wren": 0}


def test_a_denied_right_or_hidden_rows(cli, postgres):
    postgres.with_players(**STALE).query("CREATE ROLE reader LOGIN;")
    postgres.address += "?user=reader"
    assert "permission denied for table users" in fails_cleanly(cli, postgres)
    postgres.query("GRANT SELECT ON users, sessions TO reader;")
    sync(cli, postgres)
    assert 'update the table "users": permission denied' in fails_cleanly(cli, postgres)
    postgres.query(
        """GRANT UPDATE ON users TO reader; ALTER TABLE sessions ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON sessions USING (points < 500);"""
    )
    assert "row-level security" in fails_cleanly(cli, postgres, "--max-down 9")
    assert postgres.levels() == BEFORE


def test_a_connection_that_is_lost_between_or_within_queries(cli, postgres, monkeypatch):
    postgres.with_players(**STALE)
    others = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid();"""
    with after_the_users_are_read(monkeypatch, lambda: postgres.query(others)):
        assert "connection" in fails_cleanly(cli, postgres)

    postgres.query(
        """CREATE VIEW plays AS SELECT 'wren' AS user_id, 1 AS points
        FROM generate_series(1, 3000000) AS number
        WHERE CASE number WHEN 2500000 THEN pg_terminate_backend(pg_backend_pid()) ELSE true END;"""
    )
    assert "connection" in fails_cleanly(cli, postgres, "--sessions plays --max-down 9")
    assert postgres.levels() == BEFORE


def test_a_password_works_from_the_address_the_environment_or_a_file(cli, postgres, monkeypatch):
    postgres.with_players(**STALE)
    postgres.query("CREATE ROLE guarded LOGIN SUPERUSER PASSWORD 'kiwi48';")
    name = postgres.address.rpartition("/")[2]
    assert "authentication failed" in cli.refusal(f"wordz sync postgresql://guarded:x@/{name}")
    said = cli(f"wordz sync postgresql+psycopg://guarded:kiwi48@/{name} -v --report r.json").err
    assert "kiwi48" not in said + Path("r.json").read_text()
    cli("wordz sync", f"dbname={name} user=guarded password=kiwi48")
    with monkeypatch.context() as patches:
        patches.setenv("PGPASSWORD", "kiwi48")
        cli(f"wordz sync postgresql://guarded@/{name}")
    Path("pgpass").write_text("*:*:*:guarded:kiwi48\n")
    Path("pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", "pgpass")
    cli(f"wordz sync postgresql://guarded@/{name}")


def test_no_mistake_in_an_address_shows_its_password(cli, monkeypatch, tmp_path):
    # No server listens in this folder, and no address here names another host.
    monkeypatch.setenv("PGHOST", str(tmp_path))
    host = f"host={tmp_path}"
    forms = [
        f"postgresql://me:{{}}@/game?{host}",
        f"postgresql://me:{{}}@[/game?{host}",
        f"postgresql://me:{{}}/game?{host}",
        f"postgresql:///game?password={{}}&{host}",
        f"user=me password={{}} {host}",
        "postgres:/me:{}@localhost/game",
        "me:{}@localhost/game",
        "mysql://me:{}@localhost/game",
    ]
    for form, sign in itertools.product(forms, ["", "%", "/", "?", "&", " ", '"', "'", "#", ":"]):
        address = form.format(f"kiwi{sign}plante")
        for words in ([address], ["game.db", address], ["game.db", f"--max-down={address}"]):
            message = cli.refusal("wordz sync", *words)
            assert "kiwi" not in message and "plante" not in message, address


@pytest.mark.parametrize("address", ["game.db", "postgresql:///game"])
def test_without_the_extra_it_says_what_to_install(cli, monkeypatch, address):
    for name in ("adbc_driver_sqlite.dbapi", "adbc_driver_postgresql.dbapi"):
        monkeypatch.setitem(sys.modules, name, None)
    assert 'pip install ".[db]"' in cli.refusal(f"wordz sync {address}")
