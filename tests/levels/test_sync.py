"""`wordz sync` on real databases: what it reads, and what it changes."""

import json
import random
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from pipeline.levels.sessions import SESSIONS
from pipeline.tables.databases.reading import DatabaseTable
from tests.levels.databases import insertion, new_database
from tests.support.commands import FUZZ, read_cells, read_rows

IDS = {
    "integer": lambda number: str(number - 3),
    "uuid": lambda number: str(uuid.UUID(int=7**45 // (number + 1))),
    "text": lambda number: f"لاعب {number * 7919:x}",
}


def sync(cli, game, options="", code=0):
    return cli(f"wordz sync {game.address} {options}", code=code)


def plays(rng, players, count):
    """Sessions of any day, so that many come late."""
    return [
        [
            rng.choice(players),
            f"{rng.getrandbits(64):x}",
            f"2026-03-{rng.randint(1, 28):02}",
            rng.choice([rng.randrange(20), rng.randrange(900)]),
        ]
        for _ in range(count)
    ]


def a_day_passes(game, rng, players):
    rows = plays(rng, players, 120)
    retries = rng.sample(rows, 5)
    refunds = [[*row[:3], -row[3]] for row in rng.sample(rows, 5) if row[3]]
    purged, merged, heir, erased, forgotten = rng.sample(players, 5)
    game.query(
        f"""DELETE FROM sessions WHERE points IS NULL;
        {insertion("sessions", rows + retries + refunds)}
        DELETE FROM sessions WHERE user_id = '{purged}';
        {insertion("sessions", [[purged, "lost", None, None]])}
        UPDATE users SET level = level + 1 WHERE id = '{purged}';
        UPDATE sessions SET user_id = '{heir}' WHERE user_id = '{merged}';
        DELETE FROM users WHERE id IN ('{merged}', '{erased}', '{forgotten}');
        UPDATE sessions SET user_id = NULL WHERE user_id = '{forgotten}';"""
    )
    return [player for player in players if player not in (merged, erased, forgotten)]


@contextmanager
def game_goes_on(game, rng, players):
    """A writer adds sessions for these players, and sets their level to one that we never would."""
    is_over, writes = threading.Event(), []

    def write():
        while not (is_over.is_set() and writes):
            (row,) = plays(rng, players, 1)
            level = f"UPDATE users SET level = level + 1000 WHERE id = '{row[0]}';"
            game.query(f"BEGIN; {insertion('sessions', [row])} {level} COMMIT;")
            writes.append(row[0])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield writes
    finally:
        is_over.set()
        writer.join()


@pytest.mark.slow
@pytest.mark.parametrize("ids", IDS)
def test_ten_nights(cli, game, ids):
    rng = random.Random(ids)
    game.create("text" if game.is_sqlite and ids == "uuid" else ids)
    if game.is_sqlite and ids != "text":
        game.query("PRAGMA journal_mode = WAL;")
    players = list(map(IDS[ids], range(50 + 3 * 10 * FUZZ)))
    game.insert("users", ([player, rng.randrange(6)] for player in players))
    held_back = 0
    for _ in range(10 * FUZZ):
        players = a_day_passes(game, rng, players)
        before = game.levels()
        with game_goes_on(game, random.Random(0), rng.sample(players, 3)) as written:
            options = "--apply --max-down 100% --changes changes.csv --doubts doubts.csv"
            code = sync(cli, game, f"{options} --report report.json", code=None).code
        report = json.loads(Path("report.json").read_text())
        after, truth = game.levels(), game.true_levels()
        assert after.keys() == before.keys()
        wrong = {player for player in after if after[player] != truth[player]} - set(written)
        assert wrong <= {row["player"] for row in read_rows("doubts.csv")}
        assert all(after[player] == before[player] for player in wrong)
        assert code == (report["players_held_back"] > 0) >= bool(wrong)
        recorded = {row["player"]: int(row["level"]) for row in read_rows("changes.csv")}
        Path("changes.csv").unlink()
        moved = {player: own for player, own in after.items() if own != before[player]}
        assert {own for own in recorded.items() - moved.items() if own[0] not in written} == set()
        assert moved.keys() - recorded.keys() <= set(written)
        held_back += len(wrong)
    assert held_back

    game.query("DELETE FROM sessions WHERE points IS NULL;")
    sync(cli, game, "--apply --max-down 100% --fail-on-doubt")
    assert game.levels() == game.true_levels()


def test_without_apply_it_shows_what_apply_then_does(cli, game):
    game.with_players(wren=(0, 400), otter=(3, 900), lynx=(None, 100), vole=(5, 0))
    stored = game.levels()
    shown = sync(cli, game, "--max-down 1 --changes shown.csv")
    assert "3 levels would change" in shown.err and shown.out == ""
    assert game.levels() == stored

    done = sync(cli, game, "--max-down 1 --changes done.csv --level-ups ups.csv --apply")
    assert "3 levels were changed" in done.err
    assert game.levels() == {"wren": 2, "otter": 3, "lynx": 1, "vole": 0}
    assert read_cells("shown.csv") == read_cells("done.csv")
    assert read_cells("ups.csv")[1:] == [["wren", "0", "2", "400"]]

    # No reward is paid twice.
    sync(cli, game, "--level-ups later.csv --apply")
    assert read_rows("later.csv") == []


@pytest.mark.parametrize("option", ["--level-ups", "--changes"])
def test_a_later_run_does_not_replace_the_list_of_an_earlier_one(cli, sqlite, option):
    sqlite.with_players(wren=(0, 400), otter=(1, 100))
    # As mktemp leaves it.
    Path("list.csv").touch()
    sync(cli, sqlite, f"--apply {option} list.csv")
    sqlite.insert("sessions", [["otter", "t", None, 800]])
    for again in ("--apply", ""):
        assert "already exists" in sync(cli, sqlite, f"{again} {option} list.csv", code=2).err
    assert sqlite.levels() == {"wren": 2, "otter": 1}

    Path("list.csv").rename("unpaid.csv")
    sync(cli, sqlite, f"--apply {option} list.csv")
    assert [row[:3] for row in read_cells("unpaid.csv")[1:]] == [["wren", "0", "2"]]
    assert [row[:3] for row in read_cells("list.csv")[1:]] == [["otter", "1", "3"]]


def test_safe_changes_are_applied_while_others_are_held_back(cli, game):
    game.with_players(wren=(0, 400), otter=(5, 900), lynx=(0, 399))
    assert "--max-down 1" in sync(cli, game, "--apply", code=1).err
    assert game.levels() == {"wren": 2, "otter": 5, "lynx": 1}

    game.insert("sessions", [["lynx", "t", None, 1], ["lynx", "t", None, 0]])
    sync(cli, game, "--apply --max-down 1 --doubts doubts.csv", code=1)
    assert game.levels() == {"wren": 2, "otter": 3, "lynx": 1}
    (doubt,) = read_rows("doubts.csv")
    assert (doubt["file"], doubt["line"]) == ("sessions: user_id lynx, session_id t", "")


@contextmanager
def after_the_users_are_read(monkeypatch, action):
    loads = DatabaseTable.loads

    def then_act(table, *arguments):
        yield from loads(table, *arguments)
        if table.name == "users":
            action()

    with monkeypatch.context() as patches:
        patches.setattr(DatabaseTable, "loads", then_act)
        yield


def test_both_tables_are_of_one_moment_and_a_later_level_is_left(cli, game, monkeypatch):
    game.with_players(wren=(0, 400), otter=(0, 400), lynx=(0, 400), vole=(1, 100))
    if game.is_sqlite:
        game.query("PRAGMA journal_mode = WAL;")
    writes = """UPDATE users SET level = 7 WHERE id = 'otter'; DELETE FROM users WHERE id = 'lynx';
        INSERT INTO sessions VALUES ('vole', 'late', NULL, 5000);"""
    with after_the_users_are_read(monkeypatch, lambda: game.query(writes)):
        report = cli.report(f"wordz sync {game.address} --apply --changes c.csv --level-ups u.csv")
    assert game.levels() == {"wren": 2, "otter": 7, "vole": 1}
    assert [row["player"] for row in read_rows("c.csv") + read_rows("u.csv")] == ["wren"] * 2
    assert (report["levels_applied"], report["players_overtaken"]) == (1, 2)


def test_a_user_without_rows_has_none_unless_the_ids_do_not_match(cli, game):
    game.with_players(wren=(2, 400), otter=(2, 400), erased=(0, 900))
    game.query("DELETE FROM users WHERE id = 'erased'; INSERT INTO users VALUES ('purged', 4);")
    sync(cli, game, "--apply --max-down 5 --fail-on-doubt")
    assert game.levels() == {"wren": 2, "otter": 2, "purged": 0}

    game.query("UPDATE sessions SET user_id = 'u-' || user_id WHERE user_id <> 'wren';")
    assert "unmatched_ids" in sync(cli, game, "--apply --max-down 5", code=1).err
    assert game.levels() == {"wren": 2, "otter": 2, "purged": 0}


def test_ids_of_two_types_match_as_in_files(cli, game):
    game.query(
        """CREATE TABLE users (id integer, username text, level integer);
        CREATE TABLE sessions (user_id text, points integer);
        INSERT INTO users VALUES (7, 'wren', 0), (8, 'otter', 3), (9, 'lynx', 0);
        INSERT INTO sessions VALUES ('7.0', 400), ('9', 100), ('u8', 900);"""
    )
    sync(cli, game, "--apply --max-down 5", code=1)
    assert game.levels() == {"7": 2, "8": 3, "9": 1}


TEXTS = ["7", "007", "7.0", "7 ", "٧", "1e+5", "\\N", "NULL", "Total", "=1+1", "a,b", '"{x}"', "é"]
UUID_BYTES = ["00" * 16, "ff" * 16, b"sixteen letters!".hex(), uuid.UUID(int=7**45).hex]
BYTES = ["00", "0000", "ff27", b"1.00".hex(), b"1".hex(), *UUID_BYTES]
TYPED_IDS = [
    ("sqlite", "integer", ["-1", "0", str(2**63 - 1), str(2**63 - 2)]),
    ("sqlite", "text", [f"'{own}'" for own in TEXTS]),
    ("sqlite", "blob", [f"x'{own}'" for own in BYTES]),
    ("sqlite", "", ["7", "'wren'", "x'ff00'", "2.5", str(2**63 - 1)]),
    ("postgres", "bigint", ["-1", "0", str(2**63 - 1), str(2**63 - 2)]),
    ("postgres", "smallint", ["1", "2"]),
    ("postgres", "numeric(25, 0)", ["1", str(10**24), str(10**24 + 1)]),
    ("postgres", "varchar(9)", [f"'{own}'" for own in TEXTS]),
    ("postgres", "char(8)", ["'a'", "'ab'", "'007'", "'7'", "'12345678'"]),
    ("postgres", "uuid", [f"'{own}'" for own in UUID_BYTES]),
    ("postgres", "bytea", [f"'\\x{own}'" for own in BYTES]),
]


@pytest.mark.parametrize(("database", "kind", "ids"), TYPED_IDS)
def test_ids_keep_their_type(cli, request, database, kind, ids):
    game = request.getfixturevalue(database)
    game.query(
        f"""CREATE TABLE users (id {kind} PRIMARY KEY, level integer, expected integer);
        CREATE TABLE sessions (user_id {kind}, session_id {kind}, points integer);"""
    )
    for level, own in enumerate(ids, 1):
        session = f"INSERT INTO sessions VALUES ({own}, {ids[0]}, {100 * level**2});"
        game.query(f"INSERT INTO users VALUES ({own}, 0, {level}); {session} {session}")
    sync(cli, game, "--apply --fail-on-doubt --changes changes.csv -o rows.csv")
    assert game.query("SELECT count(*) FROM users WHERE level = expected;") == [[str(len(ids))]]
    assert len({row["player"] for row in read_rows("changes.csv")}) == len(ids)


def test_unknown_and_missing_uuids_count_for_no_user(cli, postgres):
    postgres.create("uuid")
    nil, wren, otter, erased = (uuid.UUID(int=number) for number in range(4))
    postgres.insert("users", [[nil, 0], [wren, 0], [otter, 0]])
    owners = [None, wren, otter, erased]
    postgres.insert("sessions", ([owner, "s", None, 400] for owner in owners))
    Path("opening.csv").write_text(f"player,total_points\nother,5\n{otter},500\n")
    sync(cli, postgres, "--apply --opening opening.csv")
    assert postgres.levels() == {str(nil): 0, str(wren): 2, str(otter): 3}


def test_sqlite_may_mix_types_in_a_column_even_past_the_first_batch(cli, sqlite):
    sqlite.query(
        f"""CREATE TABLE users (id INTEGER PRIMARY KEY, level);
        CREATE TABLE sessions (user_id INTEGER, points INTEGER, deleted_at TEXT, kind INTEGER);
        INSERT INTO users VALUES (1, 0), (2, '0'), (3, 9), (4, 'high'), (5, 0.0), (6, 0), (7, 9);
        INSERT INTO sessions (user_id, points) VALUES (2, 0.5), (2, {10**16 - 1});
        INSERT INTO sessions (user_id, points)
            SELECT 1, 1 FROM generate_series(1, {SESSIONS.batch_rows + 9});
        INSERT INTO sessions VALUES (3, 'lots', NULL, 1), (4, '400', NULL, 1), (5, 100.0, NULL, 1),
            (5, 900, '2026-03-01', 1), (6, 100, NULL, 'refund'), (7, x'00090000', NULL, 1),
            (7, 0, CAST(x'ff' AS TEXT), 1);
        """
    )
    sync(cli, sqlite, "--apply --max-down 9 --errors errors.csv", code=1)
    assert sqlite.levels() == {"1": 88, "2": 9999999, "3": 9, "4": 2, "5": 1, "6": 0, "7": 9}
    assert [(row["file"], row["error_code"]) for row in read_rows("errors.csv")] == [
        ("sessions: user_id 2", "not_an_integer"),
        ("sessions: user_id 3", "not_a_number"),
        ("sessions: user_id 5", "deleted_row"),
        ("sessions: user_id 7", "not_a_number"),
        ("sessions: user_id 7", "invalid_encoding"),
    ]


def test_postgresqls_own_types(cli, postgres):
    postgres.query(
        """CREATE TYPE kind AS ENUM ('play', 'refund'); CREATE DOMAIN account AS bigint;
        CREATE TABLE users (id account, level numeric(5, 1));
        CREATE TABLE sessions (user_id integer, points numeric(9, 3), deleted_at timestamptz,
            kind kind, extra jsonb, level text);
        INSERT INTO users VALUES (1, 0), (2, 0), (3, 0), (NULL, 4);
        INSERT INTO sessions VALUES (1, 100, 'infinity', 'play', '{}', 'easy'),
            (1, 900, now(), 'play', NULL, 'hard'), (2, 400, NULL, 'refund', NULL, NULL),
            (3, 2.5, NULL, 'play', NULL, NULL);"""
    )
    sync(cli, postgres, "--apply", code=1)
    assert postgres.query("SELECT level FROM users ORDER BY id;") == [
        ["1.0"],
        ["0.0"],
        ["0.0"],
        ["4.0"],
    ]


def test_names_are_quoted_and_where_is_the_users_own(cli, game):
    schema = "main" if game.is_sqlite else "app"
    game.query(
        f"""{"" if game.is_sqlite else "CREATE SCHEMA app;"}
        CREATE TABLE {schema}."Ac;""counts.?" ("The ""id"" $1" text, "select" int, level int);
        CREATE TABLE plays ("User Id" text, mode text, "Points" integer);
        CREATE VIEW "All plays" AS SELECT * FROM plays;
        INSERT INTO {schema}."Ac;""counts.?" VALUES ('o''hara; --', 0, 0);
        INSERT INTO plays VALUES ('o''hara; --', 'grid', 400), ('o''hara; --', 'practice', 900);"""
    )
    table = f'{schema}."Ac;""counts.?"'
    cli(
        f"wordz sync {game.address} --apply --sessions 'All plays' --column level=select",
        *("--users", table, "--column", 'stored_player=The "id" $1'),
        *("--where", "mode <> 'practice' OR mode = '?' -- not those"),
    )
    assert game.query(f"SELECT * FROM {table};") == [["o'hara; --", "2", "0"]]


def test_two_columns_that_could_be_the_id_stop_the_run(cli, game):
    game.query(
        """CREATE TABLE users (id integer, account_id integer, level integer);
        CREATE TABLE sessions (user_id integer, points integer);
        INSERT INTO users VALUES (1, 2, 0), (2, 1, 0);
        INSERT INTO sessions VALUES (1, 100), (2, 400);"""
    )
    assert '--column "stored_player=HEADER"' in cli.refusal(f"wordz sync {game.address} --apply")
    sync(cli, game, "--apply --column stored_player=id")
    assert game.levels() == {"1": 1, "2": 2}


@pytest.mark.parametrize(
    ("of_users", "of_sessions", "expected"),
    [
        ("", "REFERENCES users", {"1": 1, "2": 2}),
        ("REFERENCES logins (id)", "REFERENCES logins (id)", {"1": 2, "2": 1}),
        ("", "REFERENCES logins (id)", None),
        ("", "", None),
    ],
)
def test_a_foreign_key_says_which_column_has_the_ids(cli, game, of_users, of_sessions, expected):
    game.query(
        f"""CREATE TABLE logins (id integer PRIMARY KEY); INSERT INTO logins VALUES (1), (2);
        CREATE TABLE users (id integer PRIMARY KEY, user_id integer {of_users}, level integer);
        CREATE TABLE sessions (user_id integer {of_sessions}, points integer);
        INSERT INTO users VALUES (1, 2, 0), (2, 1, 0);
        INSERT INTO sessions VALUES (1, 100), (2, 400);"""
    )
    said = sync(cli, game, "--apply", code=0 if expected else 2).err
    assert game.levels() == (expected or {"1": 0, "2": 0})
    assert ("= sessions.user_id" if expected else "stored_player") in said


def test_a_column_that_the_role_may_not_read_is_not_replaced_by_another(cli, postgres):
    postgres.query(
        """CREATE TABLE users (id integer, user_id integer, level integer);
        CREATE TABLE sessions (user_id integer, points integer);
        INSERT INTO users VALUES (1, 2, 0), (2, 1, 0); INSERT INTO sessions VALUES (1, 100);
        CREATE ROLE narrow LOGIN; GRANT SELECT ON sessions TO narrow;
        GRANT SELECT (id, level), UPDATE (level) ON users TO narrow;"""
    )
    message = cli.refusal(f"wordz sync {postgres.address}?user=narrow --apply")
    assert 'the right to read "user_id"' in message


def test_a_user_without_a_cumulative_total_has_no_points(cli, game):
    game.query(
        """CREATE TABLE users (id integer, level integer); INSERT INTO users VALUES (1, 0), (2, 0);
        CREATE TABLE sessions (user_id integer, total_points integer);
        INSERT INTO sessions VALUES (1, 400);"""
    )
    sync(cli, game, "--apply --fail-on-doubt")
    assert game.levels() == {"1": 2, "2": 0}


def test_cumulative_totals_may_stand_in_the_users_table(cli, game):
    game.query(
        """CREATE TABLE users (id integer, total_points integer, level integer);
        INSERT INTO users VALUES (1, 2500, 0), (2, 99, 0);"""
    )
    options = "--apply --sessions users --column player=id"
    assert "--order-by" in cli.refusal(f"wordz sync {game.address} {options} --corrections")
    sync(cli, game, options)
    assert game.levels() == {"1": 5, "2": 0}


def test_an_empty_table_of_sessions_changes_nothing(cli, game):
    game.with_players(wren=(2, 400)).query("DELETE FROM sessions;")
    sync(cli, game, "--apply --max-down 100%", code=1)
    assert game.levels() == {"wren": 2}


def test_latin1_and_a_role_that_may_only_select_and_update_the_level(cli, postgres, monkeypatch):
    game = new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    game.with_players(Zoé=(0, 400), Müller=(0, 900))
    game.query(
        f"""ALTER TABLE users ADD email text;
        ALTER TABLE sessions ADD duration integer, ADD replay bytea, ADD été text DEFAULT 'é';
        CREATE ROLE nightly LOGIN;
        REVOKE TEMPORARY ON DATABASE {game.address.rpartition("/")[2]} FROM PUBLIC;
        GRANT SELECT (id, level), UPDATE (level) ON users TO nightly;
        GRANT SELECT (user_id, session_id, points, été) ON sessions TO nightly;"""
    )
    cli(f"wordz sync {game.address}?user=nightly --apply --changes c.csv --where \"été = 'é'\"")
    assert game.levels() == {"Zoé": 2, "Müller": 3}
    assert {row["player"] for row in read_rows("c.csv")} == {"Zoé", "Müller"}
