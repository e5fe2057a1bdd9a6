"""Finds each reason why a player's total may be wrong, and by how much.

One such reason is a doubt: a row of the schema DOUBT, with its Cause and its MARGINS (see
`ranges.py`). Doubts have four sources:

- a row that does not count, but might have;
- a name with another spelling, which may be the same player;
- an opening total that was already in doubt;
- a total that is not known.

`rows` and `players` are frames of a `Histories`, as `ordering.py` describes, or parts of them.
"""

from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.aggregates import Groups, summable
from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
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

    REFUSED_ROW = 1
    NEGATIVE_POINTS = 2
    CONFLICT = 3
    OVERDRAFT = 4
    EARLY_CORRECTION = 5
    ALREADY_COUNTED = 6
    TWO_SPELLINGS = 7
    NO_PLAYER = 8
    TWO_ROWS = 9
    EARLIER_DOUBT = 10
    NO_TOTAL = 11
    NO_SESSIONS = 12


_CAUSE_OF_STATUS = {
    RowStatus.CONFLICTING: Cause.CONFLICT,
    RowStatus.BELOW_ZERO: Cause.OVERDRAFT,
    RowStatus.ALREADY_COUNTED: Cause.ALREADY_COUNTED,
}
_SESSION = ["player", "session_key"]
DOUBT = pa.schema(
    {
        # The position in `Histories.players`.
        "player": pa.int64(),
        "cause": pa.int64(),
        "may_gain": pa.int64(),
        "may_lose": pa.int64(),
        # The row at which the doubt is reported.
        ROW_ORDER: pa.int64(),
        "session": pa.string(),
        # The other spelling of a name.
        "other": pa.string(),
    }
)


def _as_doubts(*found: pd.DataFrame) -> pd.DataFrame:
    """Concatenate frames that have some of the columns of DOUBT into one that has them all."""
    tables = [DOUBT.empty_table(), *map(to_table, found)]
    return to_frame(pa.concat_tables(tables, promote_options="permissive"))


def find_doubts(
    histories: Histories, players: pd.DataFrame, spoilt: pd.Series, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return every doubt, as a frame of DOUBT, and a frame of each player's MARGINS.

    `players` also have their `total_points`, and `spoilt` marks the rows that are refused. Most
    runs have few kinds of doubt or none, so each kind is first ruled out cheaply.
    """
    found = []
    margins = frame_of({name: players[f"opening_{name}"] for name in MARGINS})
    carried_over = margins[_has_margin(margins)]
    lacks_total = players["total_points"].isna().to_numpy().copy()

    is_doubtful = spoilt | histories.have_status(*_CAUSE_OF_STATUS)
    if is_doubtful.any():
        of_rows = _row_doubts(histories, is_doubtful, players["total_points"], settings)
        found.append(_as_listed(of_rows))
        margins = _widened(margins, _widest_of_each_session(of_rows))
        # A row's doubt already explains why its player has no total.
        lacks_total[of_rows["player"]] = False

    folded = _alike_names(players)
    if folded is not None:
        spellings = _spelling_doubts(histories, players.join(margins), folded, settings)
        of_names = _player_doubts(spellings, Cause.TWO_SPELLINGS, players)
        found.append(of_names)
        margins = _widened(margins, of_names)
        if "session" in histories.rows and len(spellings):
            conflicts = _conflicts_across_spellings(histories, folded[spellings.index], settings)
            found.append(conflicts)
            margins = _widened(margins, conflicts)

    # `margins` began with these, so they do not widen it again.
    if len(carried_over):
        found.append(_player_doubts(carried_over, Cause.EARLIER_DOUBT, players))

    if lacks_total.any():
        unknown = margins[lacks_total].assign(may_gain=OPEN, may_lose=0)
        of_totals = _player_doubts(unknown, Cause.NO_TOTAL, players)
        found.append(of_totals)
        margins = _widened(margins, of_totals)
    return _as_doubts(*found), margins


def _has_margin(margins: pd.DataFrame) -> pd.Series:
    """Find the rows in which either of the MARGINS is above 0."""
    return (margins["may_gain"] > 0) | (margins["may_lose"] > 0)


def _widened(margins: pd.DataFrame, doubts: pd.DataFrame) -> pd.DataFrame:
    """Return the players' MARGINS, with the MARGINS of each doubt added to its `player`'s."""
    by_player = Groups(doubts["player"].to_numpy(), len(margins))
    widened = {}
    for name in MARGINS:
        sums = margins[name].to_numpy() + summed(doubts[name], by_player)
        widened[name] = np.minimum(sums, OPEN)
    return frame_of(widened)


def _player_doubts(margins: pd.DataFrame, cause: Cause, players: pd.DataFrame) -> pd.DataFrame:
    """Turn MARGINS that are indexed by player into doubts, by adding `player`, `cause`, ROW_ORDER.

    Such a doubt has no row of its own, so it is reported where its player first appears.
    """
    row_orders = players[ROW_ORDER].to_numpy().take(margins.index)
    return margins.assign(player=margins.index, cause=cause.value, **{ROW_ORDER: row_orders})


def _row_doubts(
    histories: Histories, is_doubtful: pd.Series, totals: pd.Series, settings: WordzSettings
) -> pd.DataFrame:
    """Select the doubtful rows that could change a total, and add their `cause` and MARGINS.

    They come in the order of play, indexed by their places. `totals` has one for each player.
    """
    if "is_known" in histories.rows:
        # A row that the ledger has already raises its doubt through the ledger's copy.
        is_doubtful = is_doubtful & ~histories.rows["is_known"]
    places = histories.in_order(is_doubtful)
    rows = taken(histories.rows, places).set_axis(places)
    rows["displaced"] = 0
    if "session" in rows:
        rows = _against_good_rows(histories, rows, settings)
    player_totals = totals.astype("Int64").array.take(rows["player"])
    amounts = _amounts(rows, player_totals, settings)
    rows = rows.assign(**margins_of(amounts, rows["may_subtract"]))
    if settings.keeps_ledger:
        # A ledger keeps identical rows once, so one without a session may stand for many.
        rows = opened(rows, (rows["session"] == "").to_numpy(bool))
    rows["cause"] = _row_causes(histories, rows, player_totals, settings)
    return rows[_has_margin(rows)]


def _row_causes(
    histories: Histories,
    rows: pd.DataFrame,
    player_totals: pd.arrays.IntegerArray,
    settings: WordzSettings,
) -> Ints:
    """Choose each doubtful row's Cause, from its `player`, `status`, `points` and `may_lose`."""
    statuses = rows["status"].to_numpy()
    is_overdraft = statuses == RowStatus.BELOW_ZERO
    # If the closing total covers all of a player's overdrafts, they only came too early.
    overdrafts = histories.by_player.take(rows.index).where(is_overdraft)
    overdrawn = summed(rows["may_lose"], overdrafts).take(rows["player"])
    is_covered = (player_totals >= overdrawn).to_numpy(bool, na_value=False)
    # The first case that is true decides.
    cases = {
        Cause.NO_PLAYER: histories.is_nobody.take(rows["player"]),
        Cause.EARLY_CORRECTION: is_overdraft & is_covered,
        Cause.NEGATIVE_POINTS: _are_wrongly_negative(rows, settings),
    }
    for status, cause in _CAUSE_OF_STATUS.items():
        cases[cause] = statuses == status
    return np.select(list(cases.values()), list(cases), Cause.REFUSED_ROW)


def _are_wrongly_negative(rows: pd.DataFrame, settings: WordzSettings) -> Mask:
    """Find the rows that have negative `points`, in a run that allows none."""
    if settings.corrections:
        return np.zeros(len(rows), bool)
    return (rows["points"] < 0).to_numpy(bool, na_value=False)


def _against_good_rows(
    histories: Histories, rows: pd.DataFrame, settings: WordzSettings
) -> pd.DataFrame:
    """Compare each doubtful row with the good rows of its session, and drop those that they settle.

    A good row is one that is not `Histories.unread`. It settles a refused row, unless that has
    another valid amount. A refused or conflicting row that stays would count in place of its
    session's first good row, so it gets that row's points as `displaced`. Other rows get 0.
    """
    unread = histories.unread
    is_in_doubt = mask_from_indices(rows["player"], len(histories.players))
    is_good = histories.of_players(is_in_doubt) & ~unread
    good = taken(histories.rows[[*_SESSION, "points"]], histories.in_order(is_good))
    good = good.astype({"points": "Int64"})
    names_session = (as_column(as_text(rows["session"])) != "").to_numpy(bool)
    has_good_row = names_session & is_among(rows, good[_SESSION])

    first_good = rows[_SESSION].merge(good.drop_duplicates(_SESSION), how="left")
    first_points = first_good["points"].to_numpy("int64", na_value=0)
    is_refused = unread[rows.index]
    is_rival = is_refused | (rows["status"] == RowStatus.CONFLICTING)
    rows = rows.assign(displaced=np.where(is_rival & has_good_row, first_points, 0))

    lacks_amount = rows["points"].isna() | _are_wrongly_negative(rows, settings)
    repeats_amount = is_among(rows, good)
    is_settled = is_refused & has_good_row & (lacks_amount | repeats_amount)
    return rows[~is_settled]


def _amounts(
    rows: pd.DataFrame, player_totals: pd.arrays.IntegerArray, settings: WordzSettings
) -> pd.Series:
    """Work out what each row would add to its player's total if it counted. NA if unknown.

    Reads `points` and `displaced`. `player_totals` has the closing total of each row's player.
    """
    points = rows["points"].astype("Int64")
    if settings.accumulate:
        return points - rows["displaced"]
    # Here `points` is a cumulative total, which would take the place of the player's.
    differences = points - player_totals
    if settings.corrections:
        return differences
    # The highest total wins, so a lower one matters only if it displaces that very one.
    displaces_highest = (rows["displaced"] == player_totals).fillna(False)
    return differences.where(displaces_highest, differences.clip(lower=0))


def _widest_of_each_session(doubts: pd.DataFrame) -> pd.DataFrame:
    """Reduce the result of `_row_doubts` to the widest MARGINS of each session and cause.

    A session counts once at most, however often it came. Rows that name none could all count, so
    they all stay. Only `player` and the MARGINS of the result are meant to be read.
    """
    if "session" not in doubts:
        return doubts
    names_session = as_column(as_text(doubts["session"])) != ""
    by_session = doubts[names_session].groupby([*_SESSION, "cause"], as_index=False)
    without_session = doubts.loc[~names_session, ["player", *MARGINS]]
    return pd.concat([by_session[MARGINS].max(), without_session])


def _as_listed(doubts: pd.DataFrame) -> pd.DataFrame:
    """Turn rows that have a `cause` and MARGINS into doubts, keeping only the columns of DOUBT.

    An export that overlaps the last one would give a doubt for every row that it repeats. So the
    ALREADY_COUNTED rows are merged into one doubt for each player and direction.
    """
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
    """Find the players whose names differ only in spelling. Return None if there are none.

    The result has their folded names, which ignore case, padding and the like, indexed by player.
    """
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
    """Work out what each spelling of a name would gain or lose if the others' rows were its own.

    Two spellings that --stored both lists are two players, and take nothing from each other.
    `players` also have `total_points` and MARGINS, and `folded` is from `_alike_names`. Returns
    the MARGINS and one `other` spelling, indexed by player.
    """
    spellings = _shares(histories, players, settings).loc[folded.index]
    spellings = spellings.assign(name=players["player"], folded=folded)
    is_stored = spellings.index.isin(histories.stored.index)
    by_name = Groups.of(spellings["folded"])
    doubts = pd.DataFrame(index=spellings.index)
    for margin in MARGINS:
        shares = summable(spellings[margin])
        from_others = by_name.sum(shares).take(by_name.codes) - shares
        from_unstored = by_name.where(~is_stored).sum(shares).take(by_name.codes)
        received = np.where(is_stored, from_unstored, from_others)
        doubts[margin] = received.clip(max=OPEN).astype(np.int64)

    # Each message quotes the name's first spelling, and the first one's quotes the last.
    names = spellings.groupby("folded")["name"]
    first, last = names.transform("first"), names.transform("last")
    doubts["other"] = first.mask(first == spellings["name"], last)
    has_unstored_spelling = by_name.any(~is_stored).take(by_name.codes)
    return doubts[has_unstored_spelling]


def _conflicts_across_spellings(
    histories: Histories, folded: pd.Series, settings: WordzSettings
) -> pd.DataFrame:
    """Make a doubt of each counted row whose session has other points under another spelling.

    `folded` has the folded names of the players to look at, indexed by player.
    """
    is_alike = mask_from_indices(folded.index, len(histories.players))
    is_read = ~histories.unread & histories.rows["points"].notna()
    rows = histories.rows[histories.of_players(is_alike) & is_read]
    points = rows["points"].astype("Int64")
    sessions = Groups.of(folded[rows["player"]], rows["session_key"]).codes
    is_stored = rows["player"].isin(histories.stored.index)

    def rival_points(extreme: str) -> pd.Series:
        """Find the "min" or "max" of each row's session. Two stored spellings are no rivals."""
        of_all = points.groupby(sessions).transform(extreme)
        of_unstored = points.mask(is_stored).groupby(sessions).transform(extreme)
        return of_all.mask(is_stored, of_unstored).fillna(points)

    losses = (points - rival_points("min")).clip(0, OPEN).astype("int64")
    if settings.corrections:
        gains = (rival_points("max") - points).clip(0, OPEN).astype("int64")
    else:
        # A higher amount is already within what `_spelling_doubts` gives from the other spelling.
        gains = 0
    rows = rows.assign(cause=Cause.CONFLICT.value, may_gain=gains, may_lose=losses)
    has_two_spellings = rows["player"].groupby(sessions).transform("nunique") > 1
    return _as_listed(rows[_has_margin(rows) & has_two_spellings & histories.counting[rows.index]])


def _shares(histories: Histories, players: pd.DataFrame, settings: WordzSettings) -> pd.DataFrame:
    """Work out the MARGINS that each player's rows would give another player, if they were theirs.

    Reads each player's `total_points` and own MARGINS.
    """
    gains, losses = players["may_gain"].to_numpy(), players["may_lose"].to_numpy()
    # An opening total does not say how much of it was gains, and how much corrections.
    has_hidden_corrections = settings.corrections and "opening" in histories.prior.tables
    if not settings.accumulate or has_hidden_corrections:
        may_subtract = (losses > 0) | settings.corrections
        return frame_of(
            {"may_gain": np.full(len(players), OPEN), "may_lose": np.where(may_subtract, OPEN, 0)}
        )
    # The other may have some of these sessions already, so corrections do not offset the rest.
    corrections = summed((-histories.earned).clip(lower=0), histories.by_player)
    totals = players["total_points"].to_numpy("int64", na_value=OPEN)
    return frame_of({"may_gain": totals + corrections + gains, "may_lose": corrections + losses})
