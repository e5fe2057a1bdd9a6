"""The guide's recipes, on real databases."""

import random
import re
import shutil
import sqlite3
import threading
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from tests.levels.databases import CLIENTS, database
from tests.levels.histories import assert_sound_range, level
from tests.support.commands import (
    KILLED,
    PYTHON,
    read_cells,
    read_rows,
    repeats,
    slow,
    wait_until,
    write_csv,
)

# Ids that a careless recipe would change.
IDS = ["007", "7", "=1+1", "9223372036854775807", "a,b"]
UUIDS = [str(uuid.UUID(int=7**45 // number)) for number in range(1, 13)]
PLAYERS = [*IDS, *UUIDS, "علي", "wren", "otter"]


def play(game, rng, players, count, uploaded_at):
    """Sessions of any day, one of them uploaded twice."""
    rows = [
        [
            rng.choice(players),
            uuid.UUID(int=rng.getrandbits(128)),
            f"2026-03-{rng.randint(1, 28):02}",
            rng.choice([rng.randrange(20), rng.randrange(900)]),
            uploaded_at,
        ]
        for _ in range(count)
    ]
    game.insert("sessions", [*rows, rows[0]])


def true_levels(game):
    return {player: level(total) for player, total in game.totals().items()}


def rewrite_history(game, rng, players=PLAYERS, count=12):
    """Sessions are deleted, edited and moved to other players, and a cheat loses them all."""
    sessions = sorted({session for (session,) in game.query("SELECT session_id FROM sessions;")})
    statements = [f"DELETE FROM sessions WHERE user_id = '{rng.choice(players)}';"]
    for session in rng.sample(sessions, count):
        changes = [
            "DELETE FROM sessions",
            f"UPDATE sessions SET points = {rng.randrange(900)}",
            f"UPDATE sessions SET user_id = '{rng.choice(players)}'",
        ]
        statements.append(f"{rng.choice(changes)} WHERE session_id = '{session}';")
    game.query("".join(statements))


def spoilt_row(rng, row):
    """The rows that life makes of one."""
    player, session, played_at, points = row
    near = [player, session, played_at, max(0, int(points) + rng.choice([-1, 1, 300]))]
    shouted = player.upper() if player in UUIDS else player
    return rng.choice(
        [
            [[player, session, "", points]],
            [[player, "", played_at, points]],
            [[player, session, played_at, f"{points}?"]],
            [["", session, played_at, points]],
            [[f"{player}\u200f", session, played_at, points]],
            [row, [shouted, session.upper(), played_at, points]],
            [row, near],
            [near, row],
            [near, [player, session, "", points]],
        ]
    )


def spoil_export(rng, path, *, may_fail=True):
    header, *rows = read_cells(path)
    for row in rng.sample(rows, 8):
        rows.remove(row)
        rows += spoilt_row(rng, row)
    accident = rng.choice(["none", "none", "footer", "lost line break", "no rows"])
    if accident == "footer":
        rows.append([f"({len(rows)} rows)"])
    elif accident == "lost line break":
        first, second, *rest = rows
        rows = [[*first[:-1], f"{first[-1]}{second[0]}", *second[1:]], *rest]
    elif accident == "no rows" and may_fail:
        rows = []
    write_csv(path, [header, *rows])


@pytest.mark.parametrize("client", CLIENTS)
def test_full_exports_follow_the_database_and_hold_back_only_what_they_must(cli, client):
    rng = random.Random(0)
    with database(client) as game:
        export, command, update = re.split(
            r"(?m)^scorepipe ((?:.*\\\n)*.*)\n", game.recipe(with_ledger=False)
        )
        command = command.replace("\\\n", "") + " --players players.csv"
        # So much goes wrong here that the recipe's limits would stop most nights.
        command += " --max-down 100% --max-errors 100%"
        set_up = "".join(export.splitlines(keepends=True)[:2])
        game.insert("users", ([player, rng.randrange(6)] for player in PLAYERS))
        moved_in_doubt = held = 0
        for night in range(repeats(24)):
            play(game, rng, PLAYERS, 40, None)
            rewrite_history(game, rng)
            totals, before = game.totals(), game.levels()
            game.run(export)
            spoil_export(rng, "sessions.csv")
            cli(command)
            game.run(set_up + update)
            after = game.levels()
            for player, total in totals.items():
                low, high = sorted([before[player], level(total)])
                assert low <= after[player] <= high, (night, player)
                held += after[player] != level(total)
            for row in read_rows("players.csv"):
                if row["player"] in totals:
                    assert_sound_range(row, totals[row["player"]])
                    assert int(row["stored_level"]) == after[row["player"]]
            changes = read_rows("changes.csv")
            assert {row["player"] for row in changes} <= totals.keys()
            moved_in_doubt += sum(row["complete"] == "false" for row in changes)
        assert moved_in_doubt and held

        # Every doubt's advice comes to this: mend the export.
        game.run(game.recipe(with_ledger=False).replace("--max-down 10", "--fail-on-doubt"))
        assert game.levels() == true_levels(game)


@pytest.mark.parametrize("with_ledger", [False, True])
def test_the_recipes_update_a_table_that_declares_no_types(cli, with_ledger):
    with database("sqlite3") as game:
        game.query("DROP TABLE users; CREATE TABLE users (id PRIMARY KEY, level, player);")
        game.query("INSERT INTO users VALUES (7, 0, 'Wren'), ('007', NULL, 'Otter');")
        game.insert("sessions", [[7, "a", 1, 400, None], ["007", "a", 1, 900, None]])
        game.note_changes()
        game.run(game.recipe(with_ledger=with_ledger))
        assert game.query("SELECT quote(level) FROM users ORDER BY id;") == [["2"], ["3"]]


def test_the_recipe_waits_for_a_busy_writer(cli):
    with database("sqlite3") as game:
        game.insert("users", [["wren", 0]])
        game.insert("sessions", [["wren", "a", 1, 400, None]])
        writer = sqlite3.connect("game.db", isolation_level=None, check_same_thread=False)
        writer.execute("BEGIN EXCLUSIVE")

        def finish_late():
            wait_until(Path("users.csv").exists)
            time.sleep(0.3)
            writer.close()

        threading.Thread(target=finish_late).start()
        game.run(game.recipe(with_ledger=False))
        assert game.levels() == {"wren": 2}


@pytest.mark.parametrize("client", CLIENTS)
def test_nights_on_a_ledger_from_export_to_update(cli, client):
    rng = random.Random(1)
    with database(client) as game:
        game.note_changes()
        recipe = game.recipe(with_ledger=True)
        game.insert("users", zip(IDS, [None, 0, 50, 2, 1], strict=True))
        play(game, rng, IDS, 15, "1999-01-01")
        game.run(recipe)
        assert game.levels() == true_levels(game)

        # A night that fails applies nothing, not even the file of the night before.
        now = game.wait(1)
        seconds = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())
        play(game, rng, IDS, 15, seconds if client == "sqlite3" else now)
        game.query("UPDATE users SET level = 0;")
        strict = recipe.replace("--max-errors 5% --allow-error duplicate_session", "--max-errors 0")
        game.run(strict, code=1)
        assert set(game.levels().values()) == {0}
        assert len(read_rows("sessions.csv")) == 16

        # The game changes one level while scorepipe runs.
        play(game, rng, IDS, 15, game.wait(3))
        play(game, rng, IDS, 5, None)
        change = f"""echo "UPDATE users SET level = 99 WHERE id = '7';" | {game.query_command}"""
        game.run(recipe.replace("\nscorepipe ", f"\n{change}\nscorepipe "))
        assert game.levels() == true_levels(game) | {"7": 99}


@pytest.mark.parametrize("client", CLIENTS)
@slow
def test_a_replaced_uuid_is_exported_in_both_its_cases(cli, client):
    player = UUIDS[0]
    with database(client) as game:
        game.note_changes()
        game.insert("users", [[player, 0]])
        long_ago = "1999-01-01"
        game.insert(
            "sessions",
            [
                [player, "a", long_ago, 900, long_ago],
                [player.upper(), "cheat", long_ago, 9000, long_ago],
            ],
        )
        game.run(game.recipe(with_ledger=True))
        game.query("DELETE FROM sessions WHERE session_id = 'cheat';")
        game.run(game.recipe(with_ledger=True))
        assert game.levels() == {player: 3}


def merge_and_erase(game, rng, players, night):
    """Two accounts are merged, one is erased, and two are new. Gives the ids that are gone."""
    kept, merged, erased = rng.sample([name for name in players if name not in IDS], 3)
    newcomers = [f"new{night}a", f"new{night}b"]
    game.query(
        f"""UPDATE sessions SET user_id = '{kept}' WHERE user_id = '{merged}';
        DELETE FROM sessions WHERE user_id = '{erased}';
        DELETE FROM users WHERE id IN ('{merged}', '{erased}');"""
    )
    game.insert("users", ([name, None] for name in newcomers))
    players[:] = [name for name in (*players, *newcomers) if name not in (merged, erased)]
    return {merged, erased}


def kill_a_night(game, recipe, rename):
    """It is killed at that rename, or else before it updates the database."""
    Path("killed.py").write_text(KILLED)
    killed = recipe.replace("\nscorepipe ", f"\n{PYTHON} killed.py {rename} ")
    game.run(killed.replace("duplicate_session\n", "duplicate_session\nexit 137\n"), code=137)


def spoil_ledger(game, recipe, rng, accident):
    if accident in ("lost", "restored"):
        shutil.rmtree("ledger")
    if accident == "restored":
        shutil.copytree(rng.choice(sorted(Path().glob("backup*"))), "ledger")
    if accident == "killed":
        kill_a_night(game, recipe, rng.randrange(12))


ACCIDENTS = ["none", "killed", "none", "restored", "killed", "lost"]


@slow
@pytest.mark.parametrize("client", CLIENTS)
def test_every_completed_night_on_a_ledger_ends_with_the_databases_own_levels(cli, client):
    rng, players, gone = random.Random(2), list(PLAYERS), set()
    with database(client) as game:
        game.note_changes()
        recipe = game.recipe(with_ledger=True).replace("--max-down 10", "--fail-on-doubt")
        game.insert("users", ([player, rng.randrange(6)] for player in players))
        exported = whole = 0
        for night in range(len(ACCIDENTS) * repeats(2)):
            play(game, rng, players, 40, game.wait(1))
            rewrite_history(game, rng, players, count=3)
            gone |= merge_and_erase(game, rng, players, night)
            game.wait(rng.choice([0, 2]))
            spoil_ledger(game, recipe, rng, ACCIDENTS[night % len(ACCIDENTS)])
            game.run(recipe)
            assert game.levels() == true_levels(game), night
            for file in Path("ledger").glob("*.parquet"):
                assert gone.isdisjoint(pd.read_parquet(file).get("player", ())), (night, file)
            shutil.copytree("ledger", f"backup{night}")
            exported += len(read_rows("sessions.csv"))
            whole += int(game.query("SELECT count(*) FROM sessions;")[0][0])
        assert exported < whole


@pytest.mark.parametrize("client", CLIENTS)
def test_spoilt_exports_move_nobody_wrongly_on_a_ledger_and_the_advice_settles_them(cli, client):
    rng = random.Random(3)
    with database(client) as game:
        game.note_changes()
        export, command, update = re.split(
            r"(?m)^scorepipe ((?:.*\\\n)*.*)\n", game.recipe(with_ledger=True)
        )
        command = command.replace("\\\n", "") + " --players players.csv"
        command += " --max-down 100% --max-errors 100%"
        set_up = "".join(export.splitlines(keepends=True)[:2])

        def run_night(spoil, more=""):
            bookmark = game.run(f'{export}printf %s "$next"')
            spoil()
            cli(command.replace("$next", bookmark) + more)
            game.run(set_up + update)

        game.insert("users", ([player, rng.randrange(6)] for player in PLAYERS))
        for night in range(repeats(6)):
            play(game, rng, PLAYERS, 40, game.wait(1))
            rewrite_history(game, rng, PLAYERS, count=3)
            game.wait(2)
            totals, before = game.totals(), game.levels()
            run_night(lambda: spoil_export(rng, "sessions.csv", may_fail=False))
            for player, after in game.levels().items():
                low, high = sorted([before[player], level(totals[player])])
                assert low <= after <= high, (night, player)
            for row in read_rows("players.csv"):
                if row["player"] in totals:
                    assert_sound_range(row, totals[row["player"]])

            # The players of the lines that the export damaged are noted, as the guide says.
            named = {doubt["player"] for doubt in read_rows("doubts.csv")}
            assert named
            if "" in named:
                lines = [row for row in read_cells("sessions.csv") if not row[0] or len(row) > 4]
                owners = game.query("SELECT user_id, session_id FROM sessions;")
                named |= {owner for owner, id in owners if any(id in line for line in lines)}
            now = game.wait(1)
            game.insert("replaced", ([name, now] for name in named))
            game.wait(2)
            run_night(lambda: None, " --fail-on-doubt")
            assert game.levels() == true_levels(game), night
