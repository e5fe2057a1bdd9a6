"""The guide's recipes, on real databases."""

import random
import re
import sqlite3
import threading
import time
import uuid
from pathlib import Path

import pytest

from tests.levels.databases import CLIENTS, database
from tests.levels.histories import assert_sound_range, level
from tests.support.commands import (
    read_cells,
    read_rows,
    repeats,
    wait_until,
    write_csv,
)

# Ids that a careless recipe would change.
IDS = ["007", "7", "-1", "9223372036854775807", "a,b"]
UUIDS = [str(uuid.UUID(int=7**45 // number)) for number in range(1, 13)]
PLAYERS = [*IDS, *UUIDS, "علي", "wren", "otter"]


def play(game, rng, players, count):
    """Sessions of any day, one of them uploaded twice."""
    rows = [
        [
            rng.choice(players),
            uuid.UUID(int=rng.getrandbits(128)),
            f"2026-03-{rng.randint(1, 28):02}",
            rng.choice([rng.randrange(20), rng.randrange(900)]),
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
            [["1.2E+17", session, played_at, points]],
            [[f"{player}\u200f", session, played_at, points]],
            [row, [shouted, session.upper(), played_at, points]],
            [row, near],
            [near, row],
            [near, [player, session, "", points]],
        ]
    )


def spoil_export(rng, path):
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
    elif accident == "no rows":
        rows = []
    write_csv(path, [header, *rows])


@pytest.mark.parametrize("client", CLIENTS)
def test_full_exports_follow_the_database_and_hold_back_only_what_they_must(cli, client):
    rng = random.Random(0)
    with database(client) as game:
        export, command, update = re.split(r"(?m)^scorepipe (.*) \|\| .*\n", game.recipe)
        command = command + " --players players.csv"
        # So much goes wrong here that the recipe's limit would stop most nights.
        command += " --max-down 100%"
        set_up = "".join(export.splitlines(keepends=True)[:2])
        game.insert("users", ([player, rng.randrange(6)] for player in PLAYERS))
        moved_in_doubt = held = 0
        for night in range(repeats(24)):
            play(game, rng, PLAYERS, 40)
            rewrite_history(game, rng)
            totals, before = game.totals(), game.levels()
            game.run(export)
            spoil_export(rng, "sessions.csv")
            assert cli(command, code=None).code == (len(read_cells("sessions.csv")) == 1)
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
        game.run(game.recipe.replace("--max-down 10", "--max-down 100% --fail-on-doubt"))
        assert game.levels() == true_levels(game)


def test_the_recipes_update_a_table_that_declares_no_types(cli):
    with database("sqlite3") as game:
        game.query("DROP TABLE users; CREATE TABLE users (id PRIMARY KEY, level, player);")
        game.query("INSERT INTO users VALUES (7, 0, 'Wren'), ('007', NULL, 'Otter');")
        game.insert("sessions", [[7, "a", 1, 400], ["007", "a", 1, 900]])
        game.run(game.recipe)
        assert game.query("SELECT quote(level) FROM users ORDER BY id;") == [["2"], ["3"]]


def test_the_recipe_waits_for_a_busy_writer(cli):
    with database("sqlite3") as game:
        game.insert("users", [["wren", 0]])
        game.insert("sessions", [["wren", "a", 1, 400]])
        writer = sqlite3.connect("game.db", isolation_level=None, check_same_thread=False)
        writer.execute("BEGIN EXCLUSIVE")

        def finish_late():
            wait_until(Path("users.csv").exists)
            time.sleep(0.3)
            writer.close()

        threading.Thread(target=finish_late).start()
        game.run(game.recipe)
        assert game.levels() == {"wren": 2}


@pytest.mark.parametrize("client", CLIENTS)
def test_the_recipe_from_export_to_update(cli, client):
    with database(client) as game:
        game.insert("users", zip(IDS, [None, 0, 50, 2, 1], strict=True))
        play(game, random.Random(1), IDS, 40)
        # The game changes one level while scorepipe runs.
        change = f"""echo "UPDATE users SET level = 99 WHERE id = '7';" | {game.query_command}"""
        game.run(game.recipe.replace("\nscorepipe ", f"\n{change}\nscorepipe "))
        assert game.levels() == true_levels(game) | {"7": 99}

        # Too many would go down. The promotion is applied, and the night still fails.
        game.query("UPDATE users SET level = 0 WHERE id = '007';")
        game.run(game.recipe.replace("--max-down 10", "--max-down 0"), code=1)
        assert game.levels() == true_levels(game) | {"7": 99}

        # A night that cannot run applies nothing, not even the file of the night before.
        game.query("UPDATE users SET level = 0 WHERE id = '007';")
        game.run(game.recipe.replace("--max-down 10", "--max-down lots"), code=2)
        assert game.levels()["007"] == 0
