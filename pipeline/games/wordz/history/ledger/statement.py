"""What `wordz ledger` shows: a ledger's size and rules, or one player's sessions.

Both only read the ledger, and take no lock.
"""

import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich.console import Console

from pipeline.columns.arrays import to_arrow, to_mask
from pipeline.columns.frames import as_column, to_records
from pipeline.columns.keys import plain_keys
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import order_texts
from pipeline.columns.partitions import ROW_ORDER, stacked
from pipeline.engine.grouped import Prior
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.history.ids import player_keys
from pipeline.games.wordz.history.ledger import recall
from pipeline.games.wordz.history.ledger.sessions import Sessions
from pipeline.games.wordz.history.ledger.storage import Ledger, Manifest
from pipeline.games.wordz.history.ordering import Histories, RowStatus
from pipeline.games.wordz.history.totals import earnings
from pipeline.games.wordz.rules import Curve, level
from pipeline.render.terminal import print_records
from pipeline.wording import counted, visible

_VERDICTS = {
    RowStatus.COUNTS: "yes",
    RowStatus.DUPLICATE: "no: a repeat",
    RowStatus.ALREADY_COUNTED: "no: not after the opening total's counted_through",
    RowStatus.CONFLICTING: "no: the session came first with other points",
    RowStatus.OTHER_KIND_OF_ORDER: "no: numbers and times are mixed",
    RowStatus.BELOW_ZERO: "no: it would take the total below 0",
}


def _check_whole(ledger: Ledger) -> None:
    if not ledger.manifest.nights:
        raise ScorepipeError(f"There is no ledger in {ledger.folder.name} yet.")
    ledger.check_files()


def print_overview(console: Console, ledger: Ledger) -> None:
    """Print the ledger's nights, size, rules and bookmark."""
    _check_whole(ledger)
    manifest = ledger.manifest
    rows = sum(group.size - len(group.forgotten) for group in Sessions(ledger).groups)
    players, _ = recall.as_opening(ledger.read("players"))
    size = sum(os.path.getsize((ledger.folder / name).path) for name in manifest.files)
    unknown = "not noted yet"
    curve = f"a curve up to level {manifest.curve['levels'][-1]:,}" if manifest.curve else None
    facts = {
        "Nights": f"{manifest.nights:,}",
        "Rows": f"{rows:,}",
        "Players": f"{players['is_listed'].sum():,}",
        "Size": f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB",
        "Session column": manifest.session or unknown,
        "With --order-by": "yes" if manifest.order_by else "no",
        "With --corrections": "yes" if manifest.corrections else "no",
        "Levels": (curve or "the formula") if manifest.session else unknown,
        "Bookmark": manifest.bookmark or "none",
    }
    for name, value in facts.items():
        console.print(f"{name + ':':<20}{visible(value)}", soft_wrap=True)


def print_player(console: Console, ledger: Ledger, name: str) -> None:
    """Print the player's rows in the order of play, and then their total and level."""
    _check_whole(ledger)
    # An argument's bad bytes arrive as lone surrogates, which Arrow cannot hold.
    key = player_keys(plain_keys(pa.array([name.encode(errors="replace").decode()]))[0])[0]
    players, _ = recall.as_opening(ledger.read("players"))
    players = players[to_mask(pc.equal(player_keys(to_arrow(players["player"])), key))]
    rows = _rows_of(key, ledger)
    if len(players) > 1:
        # The ledger counts the letter cases of this UUID as different players.
        players, rows = players[players["player"] == name], rows[rows["player"] == name]
    players, rows = players.reset_index(drop=True), rows.reset_index(drop=True)
    if rows.empty and players.empty:
        raise ScorepipeError(f'The ledger {ledger.folder.name} has no player "{name}".')
    if len(rows):
        print_records(console, to_records(_with_verdicts(rows, players, ledger.manifest)))
        console.print()
    players = players[players["is_listed"]]
    if players.empty:
        console.print("None of these rows counts, so there is no total.", style="bold")
    for player in to_records(players[["first_total", "opening_total"]]):
        if player["first_total"]:
            console.print(f"The opening total was {player['first_total']:,}.")
        console.print(_conclusion(player["opening_total"], ledger.manifest), style="bold")


def _rows_of(key: pa.Scalar, ledger: Ledger) -> pd.DataFrame:
    """The rows of the player with that key, with the sessions' columns and their `night`."""
    sessions = Sessions(ledger)
    tables = [sessions.schema.empty_table().append_column("night", pa.array([], pa.int64()))]
    for group in sessions.groups:
        owners = group.owners(group.read(["player"])["player"])
        is_theirs = to_mask(pc.equal(player_keys(owners), key)) & group.is_remembered
        if is_theirs.any():
            rows = group.read().filter(is_theirs)
            tables.append(rows.append_column("night", pa.repeat(group.night, len(rows))))
    return recall.as_read_today(stacked(tables), ledger.manifest.corrections)


def _with_verdicts(rows: pd.DataFrame, players: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """A player's rows as they are shown, with whether each counts now.

    That is worked out again, since a later row can change it. `rows` are from `_rows_of`, and
    `players` is an opening table. The result has `session`, any `played_at`, `points`, `counts`,
    `night`, `file` and `line`.
    """
    opening = players.assign(**{ROW_ORDER: -1})
    rows = rows.assign(**{ROW_ORDER: np.arange(len(rows))})
    histories = Histories(rows, Prior({"opening": opening}))
    earnings(histories, histories.players["first_total"], manifest.corrections)
    verdicts = histories.rows["status"].map(_VERDICTS).astype("string")
    refusals = "no: " + rows["error_message"].astype("string")
    shown = rows[["session"]].copy()
    if manifest.order_by:
        shown["played_at"] = as_column(order_texts(rows))
    shown = shown.assign(
        points=rows["points"],
        counts=verdicts.mask(rows["refused"], refusals),
        **rows[["night", "file", "line"]],
    )
    return shown.take(histories.in_order())


def _conclusion(total: int, manifest: Manifest) -> str:
    if total > LARGEST:
        return "The total has passed 10^18, and has no level."
    steps = manifest.curve
    curve = Curve(tuple(steps["levels"]), tuple(steps["totals"])) if steps else None
    (reached,) = level(np.array([total]), curve)
    # A night of format 1 did not note its curve.
    how = "" if manifest.session else " by the formula"
    return f"The total is {counted(total, 'point')}, which is level {reached:,}{how}."
