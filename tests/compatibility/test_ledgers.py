"""A released ledger takes a third night, and gives the totals that the rules give.

test_release.py also compares that night with what the release wrote for it.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.compatibility.released import THIRD
from tests.support.commands import read_rows, sampled, write_csv

ORDERED = "--order-by played_at --session session_id"
OPTIONS = {
    "text_ids": ORDERED,
    "integer_ids": f"{ORDERED} --corrections",
    "uuids": ORDERED,
    "spellings": ORDERED,
    "glued": ORDERED,
    "mixed_orders": ORDERED,
    "timestamps": "--session started_at",
    "local_timestamps": "--session started_at",
}
BY_TIMESTAMP = {
    # Three sessions come again. Two of them are a quarter of a second apart.
    "wren": (300 + 50 + 200 + 400, ""),
    # The session that had no points comes again with 500.
    "otter": (450 + 500, ""),
    # The session also came with 400.
    "lynx": (100, "too_low"),
}
# Each player's total and doubt after the third night.
PLAYERS = {
    "text_ids": {
        # Opened with 100. Both earlier sessions come again.
        "wren": (100 + 300 + 200 + 350, ""),
        # The opening 200 was in doubt.
        "otter": (200 + 250 + 50, "too_low"),
        # The refused session comes again with 450.
        "lynx": (500 + 450, ""),
        # The session also came with 900, and a repeat of the first amount settles nothing.
        "heron": (400, "too_low"),
        "Marten": (100, "too_low"),
        "marten": (350, "too_low"),
        # The refused session never comes again.
        "stoat": (120, "too_low"),
        # The row that had no player comes again with one.
        "vole": (600, ""),
    },
    "integer_ids": {
        # The correction comes again, and counts once.
        "7": (500 - 150 + 100, ""),
        # The late 700 was played before the correction, which so no longer overdraws.
        "8": (100 + 700 - 400, ""),
        # The correction of -250 still overdraws.
        "9": (100, "too_high"),
        # The session also came with 300.
        "10": (400, "too_high"),
        # As floats, the two sessions' ids would be one.
        "9007199254740993": (900 + 50, ""),
    },
    "uuids": {
        # Both earlier sessions come again.
        "AAAAAAAA-0000-4000-8000-00000000000A": (300 + 200 + 400, ""),
        # The refused session comes again with 500.
        "BBBBBBBB-0000-4000-8000-00000000000B": (450 + 500, ""),
        # The ledger began these as two players, who may share sessions, so they stay apart.
        "CCCCCCCC-0000-4000-8000-00000000000C": (100, "too_low"),
        "cccccccc-0000-4000-8000-00000000000c": (50, "too_low"),
    },
    "spellings": {
        # The session may truly have the other spelling's 100.
        "marten": (900, "either"),
        "Marten": (100, "too_low"),
        "wren": (50, ""),
    },
    "mixed_orders": {
        # Beside a time, a number does not count. The release counted this one's 3,000.
        "wren": (200, "too_low"),
        # The release took off a number's 900, which it had never counted.
        "otter": (1000 + 5, "too_low"),
        "lynx": (50, ""),
    },
    "timestamps": BY_TIMESTAMP,
    "local_timestamps": BY_TIMESTAMP,
}


@pytest.fixture
def release():
    return THIRD


def add_night(cli, ledger, night, *more):
    (export,) = Path("inputs", ledger).glob(f"night{night}.*")
    cli(
        f"wordz levels --accumulate {OPTIONS[ledger]} --players players.csv",
        *(export, "--ledger", f"written/ledgers/{ledger}/", *more),
    )
    return {
        row["player"]: (int(row["total_points"]), row["doubt"]) for row in read_rows("players.csv")
    }


def given_rows(folder):
    rows = pd.read_parquet(folder)
    return set(zip(rows["file"], rows["line"], rows["error_code"].fillna(""), strict=True))


@pytest.mark.parametrize("ledger", sampled(PLAYERS))
def test_a_released_ledger_takes_another_night(cli, ledger):
    assert add_night(cli, ledger, 3) == PLAYERS[ledger]
    # The ledger now has files of both releases, and still knows the oldest sessions.
    assert add_night(cli, ledger, 1) == PLAYERS[ledger]
    folder = f"written/ledgers/{ledger}"
    assert given_rows(folder) > given_rows(THIRD / folder)


def test_a_released_ledgers_uuids_match_in_the_other_case(cli):
    before = add_night(cli, "uuids", 3)
    night = Path("inputs/uuids/night1.csv")
    lines = night.read_text().splitlines()
    night.write_text("\n".join(line.lower() for line in lines if "cccc" not in line.lower()))
    assert add_night(cli, "uuids", 1) == before == PLAYERS["uuids"]


@pytest.mark.parametrize("ledger", ["timestamps", "local_timestamps"])
def test_a_released_ledgers_times_match_in_another_unit(cli, ledger):
    add_night(cli, ledger, 3)
    night = f"inputs/{ledger}/night1.parquet"
    sessions = pd.read_parquet(night)
    times = sessions["started_at"].dt
    other_unit = "ms" if times.unit == "ns" else "ns"
    sessions.assign(started_at=times.as_unit(other_unit)).to_parquet(night)
    assert add_night(cli, ledger, 1) == PLAYERS[ledger]


def test_a_released_ledger_keeps_the_unclaimed_points_of_its_opening_file(cli):
    add_night(cli, "text_ids", 3)
    # The opening file had 5. The 600 of the first night are now Vole's.
    assert {row["unclaimed_gains"] for row in read_rows("players.csv")} == {"5"}


@pytest.mark.parametrize(
    ("ledger", "options", "rule"),
    [
        pytest.param("integer_ids", ORDERED, "--corrections", id="begun with corrections"),
        pytest.param("uuids", "--session session_id", "--order-by", id="begun with an order"),
    ],
)
def test_a_released_ledger_refuses_a_night_that_is_counted_otherwise(cli, ledger, options, rule):
    night = f"wordz levels inputs/uuids/night3.csv --accumulate {options}"
    assert rule in cli.refusal(night, "--ledger", f"written/ledgers/{ledger}/")


def test_a_released_ledger_moves_to_the_next_format_and_can_replace_its_players(cli):
    folder = "written/ledgers/text_ids"
    assert cli("wordz ledger --bookmark", folder).out == ""
    assert "600 points, which is level 2 by" in cli("wordz ledger --player wren", folder).out
    add_night(cli, "text_ids", 3)
    assert json.loads(Path(folder, "_ledger.json").read_text())["format_version"] == 2

    Path("replaced.csv").write_text("player\nwren\nheron\nMarten\n")
    rows = "wren,x,2026-04-01,30\nheron,y,2026-04-01,900"
    Path("inputs/text_ids/night4.csv").write_text(f"player,session_id,played_at,points\n{rows}")
    expected = PLAYERS["text_ids"] | {
        "wren": (100 + 30, ""),
        "heron": (900, ""),
        "marten": (350, ""),
    }
    del expected["Marten"]
    assert add_night(cli, "text_ids", 4, "--replace", "replaced.csv") == expected
    assert add_night(cli, "text_ids", 4) == expected
    assert "Marten" not in set(pd.read_parquet(folder)["player"])


def test_a_released_ledgers_glued_line_is_nobodys(cli):
    def replace(player, *rows):
        write_csv("replaced.csv", [["player"], [player]])
        header = ["player", "session_id", "played_at", "points"]
        write_csv("inputs/glued/night3.csv", [header, *rows])
        add_night(cli, "glued", 3, "--replace", "replaced.csv")
        players = read_rows("players.csv")
        return {row["player"]: f"{row['lowest_total']}..{row['highest_total']}" for row in players}

    # The line also holds Otter's 500, so neither replacing Wren nor erasing them settles it.
    assert replace("wren", ["wren", "a", "2026-03-01", 400]) == {"wren": "400..", "otter": "100.."}
    assert replace("wren") == {"otter": "100.."}
    assert "wren" not in set(pd.read_parquet("written/ledgers/glued")["player"])
    assert replace("\\N", ["otter", "c", "2026-03-02", 500]) == {"otter": "600..600"}
