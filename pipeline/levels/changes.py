"""Gives each player a level, and decides whether their stored level may change to it.

A change goes ahead only if it is safe for every total in the player's range. A file cannot prove
that it is complete, so past `max_down` nobody goes down at all.

A Conclusion's `players` have the columns of `known.py` and of `history.py`, and:

player               The id as text. The known players come first, then the others as they appear.
is_idle              Whether --stored lists them, and they have neither rows nor an opening total.
has_total            Whether their total is known.
total_points, level  Both are 0 where it is not.
may_gain, may_lose   The sums of the margins of their own doubts.
complete             Whether they have a total, and no doubt about it.
change               A Change.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
from pipeline.columns.frames import TEXT, as_column, frame_of, taken
from pipeline.columns.groups import Groups
from pipeline.columns.numbers import LARGEST
from pipeline.columns.orders import ORDER, comparable, is_later
from pipeline.games.wordz.rules import level
from pipeline.levels import identities
from pipeline.levels import option_names as options
from pipeline.levels.doubts import MARGINS, OPEN, Cause, spelt_out, summed, total_range
from pipeline.levels.rows import SUM_LABELS
from pipeline.levels.settings import LevelsSettings
from pipeline.report.limits import limit_of
from pipeline.tables.writing.text import formulas_among

# The `player` of a doubt that is about no one player.
ANYONE = -1
_ANYONE = pd.DataFrame(index=[ANYONE])


class Change(IntEnum):
    """What becomes of a stored level."""

    up = 0
    down = 1
    same = 2
    # The player has no stored level that can be read, and gets one.
    new = 3
    # The stored level stays, because of a doubt, or because too many would go down.
    in_doubt = 4
    past_max_down = 5
    # A name that has no row which counts. The players file may list it, to carry its doubts.
    no_player = 6
    # The game changed the stored level between our reading and our update.
    overtaken = 7


HELD_BACK = [Change.in_doubt, Change.past_max_down]


@dataclass(frozen=True)
class Conclusion:
    players: pd.DataFrame
    # Their `player` is a position in `players`, or ANYONE. Those of rows have a `file` and `line`.
    doubts: pd.DataFrame
    # The margins that every player has, beside their own.
    unclaimed: dict[str, int]


def conclude(played: pd.DataFrame, doubts: pd.DataFrame, settings: LevelsSettings) -> Conclusion:
    """Judge every player, from the whole run's `players` and `doubts` of `history.py`."""
    players, numbers = _all_players(played, settings)
    positions = numbers.searchsorted(doubts["player"])
    of_rows = doubts.assign(
        player=np.where(doubts["player"] == settings.known.nobody, ANYONE, positions)
    )
    carried = players[_has_margin(players)]
    of_opening = _doubts_of(carried, Cause.EARLIER_DOUBT, **carried[MARGINS])
    players = _widened(players, of_rows)

    # A row's doubt already explains why its player has no total.
    is_nobody = _is_nobody(players, settings)
    lacks_total = ~players["has_total"] & (players["may_gain"] == 0) & ~is_nobody
    of_totals = _doubts_of(players[lacks_total], Cause.NO_TOTAL, may_gain=OPEN)
    of_ids = _doubts_of_ids(players, settings)
    players = _widened(players, pd.concat([of_totals, of_ids]))
    players["complete"] = players["has_total"] & ~_has_margin(players)

    # The unmatched ids all have one cause, and so are told as one doubt.
    is_told = (of_ids["cause"] != Cause.UNMATCHED_IDS) | (of_ids["player"] == ANYONE)
    of_anyone = _doubts_of_anyone(players, settings)
    doubts = pd.concat([*of_anyone, of_ids[is_told], of_opening, of_rows, of_totals])
    margins_of_anyone = doubts.loc[doubts["player"] == ANYONE, MARGINS]
    unclaimed = {name: min(sum(own.tolist()), OPEN) for name, own in margins_of_anyone.items()}

    suspects = of_ids.loc[of_ids["player"] != ANYONE, "player"]
    is_suspect = mask_from_indices(suspects, len(players))
    players["change"] = _changes(players, is_suspect, unclaimed, settings)
    if settings.guards_changes:
        guarded = _guarded(players)
        players.loc[guarded.index, "change"] = Change.in_doubt.value
        doubts = pd.concat([doubts, _doubts_of(guarded, Cause.GUARDED_ID)])
    if settings.max_down is not None:
        goes_down = players["change"] == Change.down.value
        count = int((players["change"] != Change.no_player.value).sum())
        if goes_down.sum() > limit_of(options.MAX_DOWN, settings.max_down)(count):
            players.loc[goes_down, "change"] = Change.past_max_down.value
    return Conclusion(players, doubts.reset_index(drop=True), unclaimed)


def _has_margin(players: pd.DataFrame) -> pd.Series:
    return (players["may_gain"] > 0) | (players["may_lose"] > 0)


def _all_players(played: pd.DataFrame, settings: LevelsSettings) -> tuple[pd.DataFrame, Ints]:
    """Join the known players with those who have rows. Gives them, and their numbers in the run."""
    known = settings.known
    played = played.set_index("player").sort_index()
    unknown = played[played.index.searchsorted(known.nobody) :]
    numbers = np.append(np.arange(known.nobody), unknown.index)
    names = known.names
    if len(unknown):
        names = pa.concat_arrays([names, to_arrow(unknown["name"])])

    players = _padded(known.table.drop(columns="player"), pd.RangeIndex(len(numbers)))
    own = _padded(played.drop(columns="name").assign(has_rows=True), pd.Index(numbers))
    own = own.set_axis(players.index)
    players = players.assign(
        player=as_column(names), **own.drop(columns=players.columns, errors="ignore")
    )
    players["balance"] = players["balance"].where(players["has_rows"], players["opening_total"])
    players["is_idle"] = players["in_stored"] & ~players["in_opening"] & ~players["has_rows"]
    if players["is_idle"].any():
        # A table of users may end in a row of totals too.
        is_sum = players["is_idle"] & players["player"].isin(SUM_LABELS.to_pylist())
        players.loc[is_sum, ["in_stored", "has_stored", "is_idle"]] = False
    if "has_stored" in own:
        # A recorded level ranks below --stored, and above the opening table's.
        is_recorded = own["has_stored"] & ~players["in_stored"]
        players["stored_level"] = players["stored_level"].mask(is_recorded, own["stored_level"])
        players["has_stored"] |= is_recorded
    if known.has_cutoffs:
        has_moved_on = is_later(comparable(own), comparable(players))
        players.loc[has_moved_on, ORDER] = own.loc[has_moved_on, ORDER]

    has_total = players["balance"] <= LARGEST
    if settings.has_totals:
        has_none = players["is_idle"] & _are_ids_sure(players, settings)
        has_total &= (players["counted"] > 0) | has_none
    totals = np.where(has_total, np.maximum(players["balance"], 0), 0)
    levels = level(totals, settings.curve)
    return players.assign(has_total=has_total, total_points=totals, level=levels), numbers


def _are_ids_sure(players: pd.DataFrame, settings: LevelsSettings) -> bool:
    """Whether a stored player without rows really has none: the ids are exact, and most match."""
    return settings.has_exact_ids and players.loc[players["has_rows"], "in_stored"].mean() > 0.5


def _padded(table: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Add the players whom a sorted index has more. They get NA where they can, or else 0."""
    if table.index.equals(index):
        return table
    places = index.searchsorted(table.index)
    rows = np.full(len(index), -1, np.int32)
    rows[places] = np.arange(len(table))
    columns = {}
    for name, column in table.items():
        if isinstance(column.dtype, np.dtype):
            columns[name] = np.zeros(len(index), column.dtype)
            columns[name][places] = column
        else:
            columns[name] = column.array.take(rows, allow_fill=True)
    return frame_of(columns)


def _is_nobody(players: pd.DataFrame, settings: LevelsSettings) -> pd.Series:
    """Find the names that nothing shows to be players: no side table, and no row that counts."""
    if settings.is_database:
        return ~players["in_stored"]
    return ~(
        players["in_stored"] | players["in_opening"] | players["is_real"] | players["has_stored"]
    )


def _doubts_of(
    players: pd.DataFrame,
    cause: Cause,
    *,
    may_gain: int | pd.Series = 0,
    may_lose: int | pd.Series = 0,
    detail: str | list[str] | None = None,
) -> pd.DataFrame:
    """Make a doubt for each of these players, which belongs to no row."""
    doubts = pd.DataFrame({"player": players.index}, players.index)
    doubts = doubts.assign(may_gain=may_gain, may_lose=may_lose, cause=cause.value)
    return doubts.assign(detail=pd.Series(detail, players.index, TEXT))


def _widened(players: pd.DataFrame, doubts: pd.DataFrame) -> pd.DataFrame:
    """Add the MARGINS of each doubt to those of its player."""
    doubts = doubts[doubts["player"] != ANYONE]
    if doubts.empty:
        return players
    codes, positions = pd.factorize(doubts["player"])
    widened = {name: players[name].to_numpy().copy() for name in MARGINS}
    for name, margins in widened.items():
        sums = margins[positions] + summed(doubts[name], Groups(codes, len(positions)))
        margins[positions] = np.minimum(sums, OPEN)
    return players.assign(**widened)


def _doubts_of_anyone(players: pd.DataFrame, settings: LevelsSettings) -> list[pd.DataFrame]:
    """Find the doubts that concern every player, and that no row raises."""
    known = settings.known
    doubts = []
    if any(known.unclaimed.values()):
        gain, loss = (known.unclaimed[name] for name in MARGINS)
        doubts.append(_doubts_of(_ANYONE, Cause.EARLIER_DOUBT, may_gain=gain, may_lose=loss))
    # Such an export has more likely failed than shown that nobody ever played.
    if settings.tracks_changes and not players["counted"].any() and not known.has_opening_totals:
        doubts.append(_doubts_of(_ANYONE, Cause.NO_SESSIONS, may_gain=OPEN))
    return doubts


def _doubts_of_ids(players: pd.DataFrame, settings: LevelsSettings) -> pd.DataFrame:
    """Find the doubts about who is who. Unmatched ids have one each, and one more about ANYONE."""
    sums = players[:0] if settings.has_totals else identities.row_of_totals(players)
    players = players[: len(players) - len(sums)]
    alike = identities.alike_players(players, has_stored_table=settings.known.has_stored_table)
    idle, unlisted = identities.unmatched_players(players, alike)
    doubts = []
    if len(idle) and not _are_ids_sure(players, settings):
        examples = identities.examples_of(idle, unlisted)
        doubts.append(_doubts_of(_ANYONE, Cause.UNMATCHED_IDS, detail=examples))
        unmatched = pd.concat([idle, unlisted])
        doubts.append(_doubts_of(unmatched, Cause.UNMATCHED_IDS, may_gain=OPEN))
        is_explained = alike["has_idle"] & alike.index.isin(unmatched.index)
        alike = alike[~is_explained]
    others = [f'"{spelt_out(name)}"' for name in alike["other"]]
    doubts.append(
        _doubts_of(alike, Cause.TWO_SPELLINGS, may_gain=OPEN, may_lose=OPEN, detail=others)
    )
    doubts.append(_doubts_of(sums, Cause.ROW_OF_TOTALS, may_lose=sums["total_points"]))
    return pd.concat(doubts, ignore_index=True)


def _changes(
    players: pd.DataFrame, is_suspect: Mask, unclaimed: dict[str, int], settings: LevelsSettings
) -> Ints:
    """Decide each player's Change, but for the limit on demotions.

    A rise is held back if the true level may be lower than ours, and a fall if it may be higher.
    Any change is held back for a player whose id `is_suspect`.
    """
    levels = players["level"].to_numpy()
    may_be_higher, may_be_lower = np.zeros((2, len(players)), bool)
    in_doubt = np.flatnonzero(~players["complete"] | any(unclaimed.values()))
    ends = total_range(taken(players[["balance", "has_total", *MARGINS]], in_doubt), unclaimed)
    highest = level(ends["highest_total"].to_numpy("int64", na_value=LARGEST), settings.curve)
    lowest = level(ends["lowest_total"].to_numpy("int64", na_value=0), settings.curve)
    may_be_higher[in_doubt] = highest > levels[in_doubt]
    may_be_lower[in_doubt] = lowest < levels[in_doubt]

    is_new = players["stored_level"].isna().to_numpy()
    stored = players["stored_level"].to_numpy("int64", na_value=0)
    rises, falls = levels > stored, levels < stored
    # A stored level that cannot be read may be higher than ours.
    may_fall = falls | (is_new & players["has_stored"].to_numpy())
    is_unsafe = (may_fall & may_be_higher) | (rises & may_be_lower)
    is_unsafe |= is_suspect & (is_new | rises | falls)
    # The first case that is true decides.
    cases = {
        Change.no_player: _is_nobody(players, settings),
        Change.in_doubt: is_unsafe | ~players["has_total"],
        Change.new: is_new,
        Change.up: rises,
        Change.down: falls,
    }
    return np.select(list(cases.values()), np.array(list(cases), np.int8), np.int8(Change.same))


def changing(players: pd.DataFrame, *changes: Change) -> pd.DataFrame:
    """Select the players who have one of these changes, with their ids as --stored spells them."""
    is_chosen = mask_from_indices(np.array(changes), len(Change)).take(players["change"])
    return as_stored(players[is_chosen])


def as_stored(players: pd.DataFrame) -> pd.DataFrame:
    """The players, with their ids as --stored spells them."""
    if "spelling" not in players:
        return players
    return players.assign(player=players["spelling"].fillna(players["player"]))


def _guarded(players: pd.DataFrame) -> pd.DataFrame:
    """Select the players with a change, whose id the guard against formulas would alter."""
    changed = changing(players, Change.up, Change.down, Change.new)
    return changed[formulas_among(to_arrow(changed["player"]))]
