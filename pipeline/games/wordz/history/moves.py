"""Gives each player a level, and decides whether their stored level may change to it.

A change goes ahead only if it is safe for every total in the player's range (see `ranges.py`).
Otherwise it is held back. `conclude` returns two frames.

Concluded players have those columns of `Histories.players` that the outputs need, and:

total_points, level  NA if the total is not known.
stored_level         Today's level in the user's database, or NA.
MARGINS              The sums of the player's own doubts.
UNCLAIMED            Optional: the margins that every player has beside their own.
complete             Whether the player has a total, and no doubt of their own.
move                 A Move.
opening_level        With opening totals: the level of the player's.
is_undone            With a ledger: see `_are_undone`.

Described doubts have the columns of `doubts.DOUBT`, with the name as `player`, and:

stored_level, level          The player's. NA for a name that is no player.
lowest_total, highest_total  The player's range, likewise.
file, line, error_message    With a ledger: those of the doubt's row, if the ledger recalled it.
"""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups, exact_sum
from pipeline.columns.arrays import Ints, Mask, smallest_integers
from pipeline.columns.frames import taken, to_frame, to_table
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import unit_counts
from pipeline.columns.partitions import ROW_ORDER
from pipeline.games.wordz.history.doubts import DOUBT, Cause, find_doubts
from pipeline.games.wordz.history.ordering import Histories
from pipeline.games.wordz.history.ranges import MARGINS, OPEN, UNCLAIMED, total_range
from pipeline.games.wordz.players import with_levels
from pipeline.games.wordz.rules import Curve, level
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts

# The columns that `total_range` reads.
_OF_RANGE = ["total_points", *MARGINS, *UNCLAIMED.values()]
_DESCRIBED = pa.schema(
    {field.name: field.type for field in DOUBT}
    | {"player": pa.string()}
    | dict.fromkeys(["stored_level", "level", "lowest_total", "highest_total"], pa.int64())
)


class Move(IntEnum):
    """What becomes of a stored level."""

    up = 0
    down = 1
    same = 2
    # The player has no stored level that can be read, and gets one.
    new = 3
    # The level is in doubt, so the stored one stays.
    held_back = 4
    # A name that only refused rows hold. The players file lists it, to carry their doubts.
    no_player = 5


def survey(rows: pd.DataFrame, are_sessions: pd.Series, unclaimed: pd.DataFrame) -> Counts:
    """Count what concerns every player in a batch of parsed rows. The engine adds the counts up.

    `are_sessions` marks the rows that show some play. `unclaimed` has the MARGINS of the rows that
    name no player. Of `rows`, only the optional ORDER is read, to notice a mix of time units.
    """
    counts: Counts = {UNCLAIMED[name]: exact_sum(unclaimed[name]) for name in MARGINS}
    counts["sessions"] = int(np.count_nonzero(are_sessions))
    if "order" in rows:
        counts["units"] = unit_counts(rows)
    return counts


def conclude(
    histories: Histories, totals: pd.DataFrame, spoilt: pd.Series, settings: WordzSettings
) -> dict[str, pd.DataFrame]:
    """Find the doubts, levels and moves. Return concluded `players` and described `doubts`.

    `totals` has a row for each player, with `total_points`; any other columns are passed on.
    `spoilt` marks the rows that are refused.
    """
    players = histories.closing_players().assign(**totals)
    doubts, margins = find_doubts(histories, players, spoilt, settings)
    doubts_by_player = Groups(doubts["player"].to_numpy(), len(players))
    players = players.assign(
        **{name: smallest_integers(margins[name].to_numpy()) for name in MARGINS},
        **_unclaimed(histories.prior.shared, settings),
        complete=doubts_by_player.size() == 0,
    )
    players = with_levels(players, settings.curve)
    if "opening" in histories.prior.tables:
        opening = players["opening_total"].clip(upper=LARGEST).to_numpy()
        players["opening_level"] = level(opening, settings.curve)

    has_good_row = histories.by_player.any(histories.counting & ~spoilt)
    is_real = players["is_listed"].to_numpy() | has_good_row
    is_misspelt = doubts_by_player.any(doubts["cause"] == Cause.TWO_SPELLINGS.value)
    is_misspelt[histories.stored.index] = False
    players["move"] = _moves(players, is_real, is_misspelt, settings.curve)

    if "earlier" in histories.prior.tables:
        players["is_undone"] = _are_undone(players, histories.players["stored_level"])

    doubts = _described(doubts, players, histories)
    if histories.prior.is_first and lacks_sessions(histories.prior.shared, settings):
        doubts = _with_doubt_of_everyone(doubts)
    return {"players": _listed(players, histories, settings), "doubts": doubts}


def lacks_sessions(shared: Counts, settings: WordzSettings) -> bool:
    """Tell whether a run that works out changes has neither a session nor an earlier total.

    Such an export has more likely failed than shown that nobody ever played.
    """
    return settings.tracks_changes and not shared["sessions"] and not shared.get("has_totals")


def _unclaimed(shared: Counts, settings: WordzSettings) -> Mapping[str, int]:
    """Return the UNCLAIMED margins from the whole run's counts, or nothing if both are 0."""
    margins = {name: min(shared.get(name, 0), OPEN) for name in UNCLAIMED.values()}
    if lacks_sessions(shared, settings):
        margins[UNCLAIMED["may_gain"]] = OPEN
    return margins if any(margins.values()) else {}


def _moves(players: pd.DataFrame, is_real: Mask, is_misspelt: Mask, curve: Curve | None) -> Ints:
    """Decide each player's Move.

    A rise is held back if the true level may be lower than ours, and a fall if it may be higher.
    A player `is_real` if a side table lists them or a row of theirs counts. One `is_misspelt` if
    the name has another spelling, and --stored does not list this one.

    Reads `player`, `level`, `stored_level`, `has_stored`, `complete` and the columns of the range.
    """
    levels = players["level"].to_numpy("int64", na_value=0)
    may_be_higher, may_be_lower = _other_levels(players, levels, curve)
    has_stored = players["has_stored"].to_numpy()
    is_new = players["stored_level"].isna().to_numpy()
    stored = players["stored_level"].to_numpy("int64", na_value=0)
    rises, falls = levels > stored, levels < stored
    # A stored level that cannot be read may be higher than ours.
    may_fall = falls | (is_new & has_stored)
    is_unsafe = (may_fall & may_be_higher) | (rises & may_be_lower)
    may_be_nobody = (is_new & is_misspelt) | (~is_real & (may_fall | rises))
    has_no_name = (players["player"] == "").to_numpy(bool)
    has_no_level = players["level"].isna().to_numpy()
    # The first case that is true decides.
    cases = {
        Move.no_player: (~is_real & ~has_stored) | has_no_name,
        Move.held_back: is_unsafe | may_be_nobody | has_no_level,
        Move.new: is_new,
        Move.up: rises,
        Move.down: falls,
    }
    return np.select(list(cases.values()), list(cases), Move.same).astype(np.int8)


def _are_undone(players: pd.DataFrame, last_levels: pd.Series) -> Mask:
    """Find the players whose level the database changed since the last run, and we move back.

    `last_levels` are those that the ledger's last run gave. The database may know something of such
    a player's history that the ledger does not. Reads `stored_level`, `move` and any `is_replaced`.
    """
    fell = (players["stored_level"] < last_levels) & (players["move"] == Move.up.value)
    rose = (players["stored_level"] > last_levels) & (players["move"] == Move.down.value)
    is_replaced = np.asarray(players.get("is_replaced", False))
    return (fell | rose).to_numpy(bool, na_value=False) & ~is_replaced


def _other_levels(players: pd.DataFrame, levels: Ints, curve: Curve | None) -> tuple[Mask, Mask]:
    """Tell whether each player's range reaches a level above `levels`, and whether one below."""
    everyone_is_in_doubt = UNCLAIMED["may_gain"] in players
    in_doubt = np.flatnonzero(~players["complete"] | everyone_is_in_doubt)
    may_be_higher = np.zeros(len(players), bool)
    may_be_lower = np.zeros(len(players), bool)
    if len(in_doubt):
        ends = total_range(taken(players.filter(_OF_RANGE), in_doubt))
        highest = level(ends["highest_total"].to_numpy("int64", na_value=LARGEST), curve)
        lowest = level(ends["lowest_total"].to_numpy("int64", na_value=0), curve)
        may_be_higher[in_doubt] = highest > levels[in_doubt]
        may_be_lower[in_doubt] = lowest < levels[in_doubt]
    return may_be_higher, may_be_lower


def _described(doubts: pd.DataFrame, players: pd.DataFrame, histories: Histories) -> pd.DataFrame:
    """Turn a frame of DOUBT into described doubts, with what `players` says of each."""
    if doubts.empty:
        return to_frame(_DESCRIBED.empty_table())
    ids = doubts["player"].to_numpy()
    owners = taken(players.filter(["player", "stored_level", "level", "move", *_OF_RANGE]), ids)
    has_level = owners["move"] != Move.no_player.value
    figures = owners[["stored_level", "level"]].astype("Int64").assign(**total_range(owners))
    doubts = doubts.assign(player=owners["player"], **figures.where(has_level, axis=0))
    if "earlier" in histories.prior.tables:
        places = histories.earlier[[ROW_ORDER, "file", "line", "error_message"]]
        doubts = doubts.merge(places.astype({"line": "Int64"}), how="left")
    return doubts


def _with_doubt_of_everyone(doubts: pd.DataFrame) -> pd.DataFrame:
    """Append to described doubts the one of an export that has no sessions."""
    doubt = {"player": "", "cause": Cause.NO_SESSIONS.value, "may_gain": OPEN, "may_lose": 0}
    tables = [to_table(doubts), pa.Table.from_pylist([doubt | {ROW_ORDER: -1}])]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def _listed(players: pd.DataFrame, histories: Histories, settings: WordzSettings) -> pd.DataFrame:
    """Drop the concluded players, and the columns, that no output needs."""
    is_kept = (players["move"] != Move.no_player.value).to_numpy()
    if not is_kept.all():
        is_kept = is_kept | _may_have_played(players, histories)
    # The way to the next level is quicker to work out again than to carry.
    unneeded = ["has_stored", "is_listed", "next_level_at", "points_to_next"]
    if settings.accumulate and not settings.tracks_changes:
        unneeded.append("stored_level")
    if not settings.keeps_ledger:
        unneeded += ["opening_total", "opening_may_gain", "opening_may_lose"]
    players = players.drop(columns=unneeded)
    return players if is_kept.all() else players[is_kept]


def _may_have_played(players: pd.DataFrame, histories: Histories) -> pd.Series:
    """Find the names that are not `complete`, and whose rows may be sessions, unlike a footer.

    Such a name is listed even if it is no player, so that a later run keeps its doubt.
    """
    is_blank = np.asarray(histories.rows.get("is_blank", np.zeros(len(histories.rows), bool)))
    # The opening table's players come first.
    was_carried = players.index < len(histories.prior.tables.get("opening", ()))
    has_sessions = histories.by_player.any(~is_blank) | was_carried
    return has_sessions & ~players["complete"] & ~histories.is_nobody
