"""One id in two spellings counts once."""

import pandas as pd
import pytest

import pipeline
from tests.support.commands import read_rows, sampled, write_csv

UUID = "3f2a9c1e-7b44-4d0a-9e11-5c6d7e8f9a0b"
MOMENT = pd.Timestamp("2026-02-02 02:40:00.250", tz="UTC")


def total_after(tmp_path, *nights):
    for session in nights:
        sessions = pd.DataFrame({"player": "al", "id": [session], "points": 100})
        history = pipeline.score_wordz_history(
            sessions, accumulate=True, session="id", ledger=tmp_path
        )
    return history.players["total_points"].item()


@pytest.mark.parametrize(
    ("first", "second", "count"),
    sampled(
        [
            pytest.param(UUID, UUID.upper(), 1, id="a UUID in either case"),
            pytest.param("s1", "s1\u200e", 1, id="an invisible mark"),
            pytest.param(MOMENT.as_unit("ms"), MOMENT.as_unit("ns"), 1, id="a time in two units"),
            pytest.param(MOMENT, "2026-02-02T03:40:00.25+01:00", 1, id="a time in two zones"),
            pytest.param(1_770_000_000, 1_770_000_000_000, 1, id="seconds and milliseconds"),
            pytest.param("1770000000.25", "1770000000250", 1, id="seconds with decimals"),
            pytest.param(MOMENT, MOMENT + pd.Timedelta(1, "ns"), 2, id="times a nanosecond apart"),
            pytest.param("aB3", "Ab3", 2, id="case matters in other ids"),
            pytest.param(17, 17_000, 2, id="small numbers are no times"),
        ]
    ),
)
def test_a_session_in_two_spellings(tmp_path, first, second, count):
    assert total_after(tmp_path, first, second) == 100 * count
    sessions = pd.DataFrame({"player": "al", "id": [first, second], "points": 100})
    history = pipeline.score_wordz_history(sessions, accumulate=True, session="id", rows=False)
    assert history.players["total_points"].item() == 100 * count


@pytest.mark.parametrize(
    ("stored", "changes"),
    [
        pytest.param([UUID.upper()], {UUID.upper(): "3"}, id="as stored"),
        pytest.param([], {UUID: "3"}, id="as first seen"),
        pytest.param([UUID, UUID.upper()], {UUID: "2", UUID.upper(): "2"}, id="both are stored"),
    ],
)
def test_a_players_uuid_is_written_back_as_it_is_stored(cli, stored, changes):
    write_csv("users.csv", [["player", "level"], *([player, 0] for player in stored)])
    write_csv("in.csv", [["player", "points"], [UUID, 450], [UUID.upper(), 500]])
    cli("wordz levels in.csv --accumulate --stored users.csv --changes c.csv --fail-on-doubt")
    assert {row["player"]: row["level"] for row in read_rows("c.csv")} == changes
