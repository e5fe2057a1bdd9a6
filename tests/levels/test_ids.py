"""One id in two spellings counts once."""

from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pipeline
from pipeline.columns.hashes import fingerprints
from pipeline.levels.known import IdIndex
from tests.support.commands import read_rows, write_csv

UUID = "3f2a9c1e-7b44-4d0a-9e11-5c6d7e8f9a0b"
# Integers that share their low bits, those around 64 bits, and texts.
IDS = (
    st.integers(0, 9).map(lambda n: n << 20)
    | st.integers(2**63 - 2, 2**64 + 2)
    | st.text("a07", min_size=1, max_size=3)
)
MOMENT = pd.Timestamp("2026-02-02 02:40:00.250", tz="UTC")


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        pytest.param(UUID, UUID.upper(), 1, id="a UUID in either case"),
        pytest.param("s1", "s1\u200e", 1, id="an invisible mark"),
        pytest.param(MOMENT.as_unit("ms"), MOMENT.as_unit("ns"), 1, id="a time in two units"),
        pytest.param(MOMENT, "2026-02-02T03:40:00.25+01:00", 1, id="a time in two zones"),
        pytest.param(1_770_000_000, 1_770_000_000_000, 1, id="seconds and milliseconds"),
        pytest.param("1770000000.25", "1770000000250", 1, id="seconds with decimals"),
        pytest.param(MOMENT, MOMENT + pd.Timedelta(1, "ns"), 2, id="times a nanosecond apart"),
        pytest.param(7, " 7", 1, id="an integer and its digits"),
        pytest.param("aB3", "Ab3", 2, id="case matters in other ids"),
        pytest.param(17, 17_000, 2, id="small numbers are no times"),
    ],
)
def test_a_session_in_two_spellings(first, second, count):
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


@given(
    known=st.lists(IDS, unique_by=str),
    asked=st.lists(IDS),
    prints=st.sampled_from([fingerprints, lambda texts: fingerprints(texts) % 3]),
)
def test_an_id_is_found_by_itself_even_where_fingerprints_collide(known, asked, prints):
    known, asked = (list(map(str, ids)) for ids in (known, asked + known))
    with patch("pipeline.levels.known.fingerprints", prints):
        index = IdIndex(pa.array(known, pa.string()))
        found = index.positions(pa.array(asked, pa.string())).tolist()
    assert index.is_unique
    assert found == [known.index(own) if own in known else -1 for own in asked]
