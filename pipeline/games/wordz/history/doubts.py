"""Finds why each player's total may be wrong, and by how much."""

from enum import IntEnum, auto

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups, summable
from pipeline.columns.arrays import Mask, mask_from_indices, to_arrow
from pipeline.columns.frames import as_column, frame_of, is_among, taken, to_frame, to_table
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.keys import folded_keys
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import as_text
from pipeline.games.wordz.history.ordering import Histories, RowStatus
from pipeline.games.wordz.history.ranges import MARGINS, OPEN, margins_of, opened, summed
from pipeline.games.wordz.settings import WordzSettings


class Cause(IntEnum):
    """Why a total is in doubt. `advice.py` has the code and the words for each."""

    REFUSED_ROW = auto()
    NEGATIVE_POINTS = auto()
    CONFLICT = auto()
    OVERDRAFT = auto()
    EARLY_CORRECTION = auto()
    ALREADY_COUNTED = auto()
    TWO_SPELLINGS = auto()
    NO_PLAYER = auto()
    TWO_ROWS = auto()
    EARLIER_DOUBT = auto()
    NO_TOTAL = auto()
    NO_SESSIONS = auto()


_BY_STATUS = {
    RowStatus.CONFLICTING: Cause.CONFLICT,
    RowStatus.BELOW_ZERO: Cause.OVERDRAFT,
    RowStatus.ALREADY_COUNTED: Cause.ALREADY_COUNTED,
}
_SESSION = ["player", "session_key"]
DOUBT = pa.schema(
    {
        # An index into the players.
        "player": pa.int64(),
        "cause": pa.int64(),
        "may_gain": pa.int64(),
        "may_lose": pa.int64(),
        # Where it shows.
        ROW_ORDER: pa.int64(),
        "session": pa.string(),
        # The other spelling of a name.
        "other": pa.string(),
    }
)


def _as_doubts(*found: pd.DataFrame) -> pd.DataFrame:
    """The frames as one, which has every column of a doubt."""
    tables = [DOUBT.empty_table(), *map(to_table, found)]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def find_doubts(
    histories: Histories, players: pd.DataFrame, spoilt: pd.Series, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every doubt, and each player's MARGINS.

    `players` have their `total_points`, and `spoilt` marks the rows that are refused. Most runs
    have few kinds of doubt or none, so each kind is first ruled out cheaply.
    """
    found = []
    margins = frame_of({name: players[f"opening_{name}"] for name in MARGINS})
    carried = margins[(margins["may_gain"] > 0) | (margins["may_lose"] > 0)]
    lacks_total = players["total_points"].isna().to_numpy().copy()

    if (is_doubtful := spoilt | histories.have_status(*_BY_STATUS)).any():
        of_rows = _row_doubts(histories, is_doubtful, players["total_points"], settings)
        margins = _widened(margins, _widest_of_each_session(of_rows))
        lacks_total[of_rows["player"]] = False
        found.append(_as_listed(of_rows))
    if (spellings := _alike_names(players)) is not None:
        of_names = _spelling_doubts(histories, players.join(margins), spellings, settings)
        found.append(_of_players(of_names, Cause.TWO_SPELLINGS, players))
        margins = _widened(margins, found[-1])
        if "session" in histories.rows and len(of_names):
            found.append(_conflicts_across(histories, spellings[of_names.index], settings))
            margins = _widened(margins, found[-1])
    if len(carried):
        found.append(_of_players(carried, Cause.EARLIER_DOUBT, players))
    if lacks_total.any():
        unknown = margins[lacks_total].assign(may_gain=OPEN, may_lose=0)
        found.append(_of_players(unknown, Cause.NO_TOTAL, players))
        margins = _widened(margins, found[-1])
    return _as_doubts(*found), margins


def _widened(margins: pd.DataFrame, doubts: pd.DataFrame) -> pd.DataFrame:
    """The players' MARGINS, with those of each doubt added to its `player`'s."""
    by_player = Groups(doubts["player"].to_numpy(), len(margins))
    sums = {name: margins[name].to_numpy() + summed(doubts[name], by_player) for name in MARGINS}
    return frame_of({name: np.minimum(own, OPEN) for name, own in sums.items()})


def _of_players(doubts: pd.DataFrame, cause: Cause, players: pd.DataFrame) -> pd.DataFrame:
    """Doubts that are under their players' index, and show where those first do."""
    places = players[ROW_ORDER].to_numpy().take(doubts.index)
    return doubts.assign(player=doubts.index, cause=cause.value, **{ROW_ORDER: places})


def _row_doubts(
    histories: Histories, is_doubtful: pd.Series, totals: pd.Series, settings: WordzSettings
) -> pd.DataFrame:
    """Those of these rows that could change a total, in order, with their `cause` and MARGINS."""
    if "is_known" in histories.rows:
        is_doubtful = is_doubtful & ~histories.rows["is_known"]
    places = histories.in_order(is_doubtful)
    rows = taken(histories.rows, places).set_axis(places)
    rows["displaced"] = 0
    if "session" in rows:
        rows = _against_good_rows(histories, rows, settings)
    own_totals = totals.astype("Int64").array.take(rows["player"])
    amounts = _amounts(rows, own_totals, settings)
    rows = rows.assign(**margins_of(amounts, rows["may_subtract"]))

    if settings.keeps_ledger:
        # A ledger keeps like rows once, and without a session they may have been many.
        rows = opened(rows, (rows["session"] == "").to_numpy(bool))

    statuses = rows["status"].to_numpy()
    overdrafts = histories.by_player.take(rows.index).where(statuses == RowStatus.BELOW_ZERO)
    overdrawn = summed(rows["may_lose"], overdrafts).take(rows["player"])
    is_covered = (own_totals >= overdrawn).to_numpy(bool, na_value=False)
    causes = {
        Cause.NO_PLAYER: histories.is_nobody.take(rows["player"]),
        Cause.EARLY_CORRECTION: (statuses == RowStatus.BELOW_ZERO) & is_covered,
        Cause.NEGATIVE_POINTS: _are_wrongly_negative(rows, settings),
        **{cause: statuses == status for status, cause in _BY_STATUS.items()},
    }
    rows["cause"] = np.select(list(causes.values()), list(causes), Cause.REFUSED_ROW)
    return rows[(rows["may_gain"] > 0) | (rows["may_lose"] > 0)]


def _are_wrongly_negative(rows: pd.DataFrame, settings: WordzSettings) -> Mask:
    """Which rows have negative points, in a run that allows none."""
    is_negative = (rows["points"] < 0).to_numpy(bool, na_value=False)
    return is_negative & (not settings.corrections)


def _against_good_rows(
    histories: Histories, rows: pd.DataFrame, settings: WordzSettings
) -> pd.DataFrame:
    """Compare each doubtful row with the good rows of its session.

    A good row settles a refused one, unless that has a valid amount of its own. A refused or
    conflicting row that stays gets, as `displaced`, the points that would give way to it.
    """
    unread = histories.unread
    is_in_doubt = mask_from_indices(rows["player"], len(histories.players))
    is_good = histories.of_players(is_in_doubt) & ~unread
    good = taken(histories.rows[[*_SESSION, "points"]], histories.in_order(is_good))
    good = good.astype({"points": "Int64"})
    is_named = (as_column(as_text(rows["session"])) != "").to_numpy(bool)
    has_good_row = is_named & is_among(rows, good[_SESSION])

    firsts = rows[_SESSION].merge(good.drop_duplicates(_SESSION), how="left")
    first_points = firsts["points"].to_numpy("int64", na_value=0)
    is_refused = unread[rows.index]
    is_rival = is_refused | (rows["status"] == RowStatus.CONFLICTING)
    rows = rows.assign(displaced=np.where(is_rival & has_good_row, first_points, 0))

    lacks_amount = rows["points"].isna() | _are_wrongly_negative(rows, settings)
    repeats_amount = is_among(rows, good)
    is_settled = is_refused & has_good_row & (lacks_amount | repeats_amount)
    return rows[~is_settled]


def _amounts(
    rows: pd.DataFrame, totals: pd.arrays.IntegerArray, settings: WordzSettings
) -> pd.Series:
    """What each row would add to its player's total if it counted, or NA if that is not known."""
    points = rows["points"].astype("Int64")
    if settings.accumulate:
        return points - rows["displaced"]
    # A cumulative total takes the place of the latest one with corrections, or else of the highest.
    steps = points - totals
    if settings.corrections:
        return steps
    displaces_highest = (rows["displaced"] == totals).fillna(False)
    return steps.where(displaces_highest, steps.clip(lower=0))


def _widest_of_each_session(doubts: pd.DataFrame) -> pd.DataFrame:
    """A session counts once at most, however often it came. Rows that name none stay apart."""
    if "session" not in doubts:
        return doubts
    is_named = as_column(as_text(doubts["session"])) != ""
    by_session = doubts[is_named].groupby([*_SESSION, "cause"], as_index=False)
    return pd.concat([by_session[MARGINS].max(), doubts.loc[~is_named, ["player", *MARGINS]]])


def _as_listed(doubts: pd.DataFrame) -> pd.DataFrame:
    """The rows' doubts as the user gets them. An overlap would give one for every row in it."""
    doubts = doubts.filter(DOUBT.names)
    if "session" in doubts:
        doubts["session"] = as_column(as_text(doubts["session"]))
    is_skipped = doubts["cause"] == Cause.ALREADY_COUNTED
    if not is_skipped.any():
        return doubts
    skipped = doubts[is_skipped]
    alike = Groups.of(skipped["player"], skipped["may_gain"] > 0, skipped["may_lose"] > 0)
    firsts = skipped.take(alike.first_rows())
    firsts = firsts.assign(**{name: summed(skipped[name], alike) for name in MARGINS})
    return pd.concat([doubts[~is_skipped], firsts])


def _alike_names(players: pd.DataFrame) -> pd.Series | None:
    """The folded name of each player who shares it with another, or None if nobody does."""
    names = to_arrow(players["player"])
    folded = folded_keys(names)
    if folded.equals(names):
        return None
    alike = pd.Series(as_column(folded))[possible_repeats(folded)]
    alike = alike[alike.duplicated(keep=False) & (alike != "")]
    return alike if len(alike) else None


def _spelling_doubts(
    histories: Histories, players: pd.DataFrame, folded: pd.Series, settings: WordzSettings
) -> pd.DataFrame:
    """Each spelling may lack what the others have, but two that are both stored are two players.

    Gives the MARGINS and an `other` spelling, under each player's index.
    """
    spellings = _shares(histories, players, settings).loc[folded.index]
    spellings = spellings.assign(name=players["player"], folded=folded)
    is_stored = spellings.index.isin(histories.stored.index)
    by_name = Groups.of(spellings["folded"])
    doubts = pd.DataFrame(index=spellings.index)
    for name in MARGINS:
        shares = summable(spellings[name])
        of_others = by_name.sum(shares).take(by_name.codes) - shares
        of_unstored = by_name.where(~is_stored).sum(shares).take(by_name.codes)
        doubts[name] = np.where(is_stored, of_unstored, of_others).clip(max=OPEN).astype(np.int64)
    names = spellings.groupby("folded")["name"]
    first, last = (names.transform(end) for end in ("first", "last"))
    doubts["other"] = first.mask(first == spellings["name"], last)
    return doubts[by_name.any(~is_stored).take(by_name.codes)]


def _conflicts_across(
    histories: Histories, folded: pd.Series, settings: WordzSettings
) -> pd.DataFrame:
    """A doubt for each row whose session has another amount under another of these spellings."""
    is_alike = mask_from_indices(folded.index, len(histories.players))
    is_read = ~histories.unread & histories.rows["points"].notna()
    rows = histories.rows[histories.of_players(is_alike) & is_read]
    points = rows["points"].astype("Int64")
    sessions = Groups.of(folded[rows["player"]], rows["session_key"]).codes
    is_stored = rows["player"].isin(histories.stored.index)

    def rival(end: str) -> pd.Series:
        """The session's lowest or highest amount. Two stored spellings are no rivals."""
        of_all = points.groupby(sessions).transform(end)
        of_unstored = points.mask(is_stored).groupby(sessions).transform(end)
        return of_all.mask(is_stored, of_unstored).fillna(points)

    losses = (points - rival("min")).clip(0, OPEN).astype("int64")
    gains = (rival("max") - points).clip(0, OPEN).astype("int64")
    # Without corrections, a higher amount is already within what the other spelling has.
    rows = rows.assign(
        cause=Cause.CONFLICT.value, may_gain=gains if settings.corrections else 0, may_lose=losses
    )
    spellings = rows["player"].groupby(sessions).transform("nunique")
    is_open = (rows["may_gain"] > 0) | (rows["may_lose"] > 0)
    return _as_listed(rows[is_open & (spellings > 1) & histories.counting[rows.index]])


def _shares(histories: Histories, players: pd.DataFrame, settings: WordzSettings) -> pd.DataFrame:
    """The MARGINS that each player's rows would give another, whose they might be."""
    gains, losses = (players[name].to_numpy() for name in MARGINS)
    has_hidden_corrections = settings.corrections and "opening" in histories.prior.tables
    if not settings.accumulate or has_hidden_corrections:
        losses = np.where(settings.corrections | (losses > 0), OPEN, 0)
        return frame_of({"may_gain": np.full(len(players), OPEN), "may_lose": losses})
    # The other may have some of these sessions already, so corrections do not offset the rest.
    corrections = summed((-histories.earned).clip(lower=0), histories.by_player)
    totals = players["total_points"].to_numpy("int64", na_value=OPEN)
    return frame_of({"may_gain": totals + corrections + gains, "may_lose": corrections + losses})
