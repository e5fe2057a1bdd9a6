"""A ledger of either format is exported, and `levels` then gives its totals."""

import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support.commands import read_rows

LEDGERS = {path.name: path for path in Path(__file__).parent.glob("*/written/ledgers/*/")}
LEDGERS = {name: path for name, path in sorted(LEDGERS.items()) if path.is_dir()}
# Beside a time, a number never counted. Format 1 still added one, and took another off.
MISCOUNTED = {"mixed_orders": {"wren": 200, "otter": 1005}}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def exported_players(cli, name):
    """Export a copy of the ledger, and run the command that the export advises."""
    ledger = Path(shutil.copytree(LEDGERS[name], "ledger"))
    said = cli("wordz ledger ledger/ -o out/").err
    assert contents(ledger) == contents(LEDGERS[name])
    assert ("were not the sums" in said) == (name in MISCOUNTED)
    cli("", *shlex.split(said.splitlines()[1])[1:])
    return {row["player"]: row for row in read_rows("players.csv")}


@pytest.mark.parametrize("name", LEDGERS)
def test_levels_gives_the_ledgers_totals(cli, name):
    players = exported_players(cli, name)
    (stored,) = LEDGERS[name].glob("_players-*")
    totals = {row["player"]: row["total_points"] for row in read_rows(stored)}
    assert {own: int(row["total_points"]) for own, row in players.items()} == MISCOUNTED.get(
        name, totals
    )
    if (last_night := LEDGERS[name].with_suffix(".players.csv")).exists():
        for row in read_rows(last_night):
            own = players[row["player"]]
            assert (own["level"], own["complete"]) == (row["level"], row["complete"])


def test_replaced_rows_stay_out_and_refused_ones_stay_in(cli):
    exported_players(cli, "replaced")
    sessions, stored = pd.read_parquet("out/sessions.parquet"), pd.read_parquet("ledger")
    forgotten = pd.read_parquet("ledger/_forgotten-000003.parquet")
    assert len(sessions) == len(stored) - len(forgotten) < len(stored)
    assert sessions["error_code"].notna().sum() == stored["refused"].sum() == 3

    # The ledger refused a refund, and a session without a time. Cleared, both count.
    sessions.assign(error_code=None).to_parquet("cleared.parquet")
    cli("wordz levels cleared.parquet --opening out/opening.parquet --players cleared.csv")
    before, after = (
        pd.read_csv(f"{own}.csv")["total_points"].sum() for own in ("players", "cleared")
    )
    assert after - before == stored.loc[stored["refused"], "points"].sum() != 0


def test_a_line_that_may_be_two_rows_is_still_anyones(cli):
    assert exported_players(cli, "glued")["otter"]["highest_total"] == ""


@pytest.mark.parametrize("file", ["_ledger.json", "sessions-000002.parquet"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{}")])
def test_a_damaged_ledger_is_refused(cli, file, damage):
    damage(Path(shutil.copytree(LEDGERS["erased"], "ledger"), file))
    assert file in cli.refusal("wordz ledger ledger -o out")
    assert not Path("out").exists()


def test_nothing_is_written_into_the_ledger(cli):
    shutil.copytree(LEDGERS["erased"], "ledger")
    assert "inside the ledger" in cli.refusal("wordz ledger ledger -o ledger/out")
