"""Compares a player's sessions with each other, to find retries, conflicts and later deletions."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Mask
from pipeline.columns.hashes import possible_repeats
from pipeline.errors import ScorepipeError
from pipeline.levels import option_names as options
from pipeline.levels.doubts import Cause, margins_of
from pipeline.levels.headers import POINTS_OR_TOTALS
from pipeline.levels.history import History, deleted_elsewhere
from pipeline.levels.rows import NO_SESSION, Status
from pipeline.option_names import column_from

_SESSION = ["player", "session"]
# From so many sessions with several amounts, and such a share of all, they are no accidents.
_FEWEST_IN_PARTS = 3
_LEAST_SHARE_IN_PARTS = 0.1


def compare_rows(history: History) -> Mask:
    """Skip the repeats, and doubt what may be one. Returns the refused rows that others settle."""
    is_settled = np.zeros(len(history.rows), bool)
    if "session" in history.rows:
        is_settled = _compare_sessions(history)
    _doubt_possible_repeats(history)
    _doubt_deleted_without_session(history)
    return is_settled


def _compare_sessions(history: History) -> Mask:
    """Judge the rows that share a session. Returns the refused rows that a good row settles."""
    sessions = history.rows["session"].to_numpy()
    rows = history.select(possible_repeats(sessions, history.by_player.codes))
    rows = rows[rows["session"] != NO_SESSION]
    _skip_repeats(history, rows)
    _doubt_rows_without_session(history)
    _doubt_rows_without_round(history)

    rows = rows.assign(status=history.status[rows.index])
    disputed = deleted_elsewhere(rows, [*_SESSION, "points"])
    history.doubt(disputed, Cause.DELETED_LATER, **margins_of(-disputed["points"]))
    if "mark" in rows:
        # A marked row without an amount may stand for all of its session's points.
        is_void = rows["mark"].notna() & (rows["points"] == 0) & (rows["status"] != Status.DELETED)
        most = rows.groupby(_SESSION)["points"].transform("max")
        history.doubt(rows[is_void], Cause.MARKED, may_lose=most, detail=rows["mark"][is_void])

    is_settled = np.zeros(len(sessions), bool)
    if rows["status"].isin([Status.UNKNOWN_GAIN, Status.REFUSED, Status.UNPLACED]).any():
        counts = rows["status"] == Status.COUNTS
        is_play = counts & (rows["points"] >= 0)
        has_play = is_play.groupby([rows[key] for key in _SESSION]).transform("any")
        has_copy = counts.groupby([rows[key] for key in (*_SESSION, "points")]).transform("any")
        is_settled[rows.index] = np.where(rows["status"] == Status.UNKNOWN_GAIN, has_play, has_copy)
        is_settled &= ~np.isin(history.status, [Status.UNKNOWN_AMOUNT, Status.FRAGMENT])
    return is_settled


def _skip_repeats(history: History, rows: pd.DataFrame) -> None:
    """Refuse each session's later rows: as repeats, or as conflicts if they have other points.

    A refund is no conflict, even if it shares its session's id.
    """
    rows = rows[rows["status"].isin([Status.COUNTS, Status.ALREADY_COUNTED])]
    is_marked = rows["mark"].notna() if "mark" in rows else False
    # A row that the opening total holds comes first, and one that may be a refund last.
    rows = rows.assign(is_new=rows["status"] == Status.COUNTS, is_marked=is_marked)
    rows = rows.sort_values(["is_new", "is_marked"], kind="stable")
    is_repeat = rows.duplicated([*_SESSION, "points"])
    why = "the session was already seen with these points, and counts once"
    repeats = rows.index[is_repeat & rows["is_new"]]
    history.refuse(repeats, Status.REPEAT, "duplicate_session", "session", why)

    plays = rows[~is_repeat & (rows["points"] >= 0) & ~rows["is_marked"]]
    plays = plays[plays.duplicated(_SESSION, keep=False)]
    if plays.empty:
        return
    plays = plays.assign(first=plays.groupby(_SESSION)["points"].transform("first"))
    conflicts = plays[plays.duplicated(_SESSION) & plays["is_new"]]
    _refuse_parts_of_sessions(history, conflicts)
    amounts = conflicts["first"].astype(str) + " points, and here with "
    amounts += conflicts["points"].astype(str)
    why = "the session was already seen with " + amounts + "; the first counts"
    history.refuse(conflicts.index, Status.CONFLICT, "conflicting_session", "session", why)
    history.doubt(conflicts, Cause.CONFLICT, **margins_of(conflicts["points"] - conflicts["first"]))


def _refuse_parts_of_sessions(history: History, conflicts: pd.DataFrame) -> None:
    """Stop if so many sessions have several amounts that the rows may be their parts."""
    settings = history.settings
    conflicts = conflicts[(conflicts["points"] > 0) & (conflicts["first"] > 0)]
    in_parts = len(conflicts.drop_duplicates(_SESSION))
    share = in_parts / max(int(history.counting.sum()) - len(conflicts), 1)
    if "session" in settings.named or in_parts < _FEWEST_IN_PARTS or share < _LEAST_SHARE_IN_PARTS:
        return
    header = settings.headers["session"]
    as_parts = column_from("session", "")
    if settings.headers["points"].lower() in POINTS_OR_TOTALS:
        as_parts += f" and {options.ACCUMULATE.set_to(True)}"
    raise ScorepipeError(
        f'{share:.0%} of the sessions in "{header}" have several amounts. If the rows are parts of '
        f"sessions, which all count, pass {as_parts}. If they are retries, of which the first "
        f"counts, pass {column_from('session', header)}."
    )


def _doubt_rows_without_session(history: History) -> None:
    """Doubt each row that names no session, if another row of its player has the same points."""
    lacks_session = history.status == Status.NO_SESSION.value
    if not lacks_session.any():
        return
    is_of_such_player = history.rows_of(history.by_player.codes[lacks_session])
    places = np.flatnonzero(is_of_such_player & history.counting)
    points = history.rows["points"].to_numpy()[places].astype(np.uint64)
    rows = history.select(places[possible_repeats(points, history.by_player.codes[places])])
    rows = rows.sort_values("status", kind="stable")
    rows = rows[rows.duplicated(["player", "points"]) & (rows["status"] == Status.NO_SESSION)]
    history.doubt(rows, Cause.NO_SESSION, **margins_of(-rows["points"]))


def _doubt_rows_without_round(history: History) -> None:
    """Doubt each row that names no round, if a round of its session has the same points."""
    if "whole_session" not in history.rows:
        return
    lacks_round = (history.rows["session"] == history.rows["whole_session"]).to_numpy()
    is_of_such_player = history.rows_of(history.by_player.codes[lacks_round])
    places = np.flatnonzero(is_of_such_player & (history.status == Status.COUNTS.value))
    rows = history.select(places).assign(lacks_round=lacks_round[places])
    is_alike = rows.duplicated(["player", "whole_session", "points"], keep=False)
    copies = rows[is_alike & rows["lacks_round"]]
    history.doubt(copies, Cause.NO_SESSION, **margins_of(-copies["points"]))


def _doubt_possible_repeats(history: History) -> None:
    """Doubt the rows that would be repeats, if one of the `possible_sessions` named the session.

    A value that its player also has with other points, such as a device's id, is no session.
    """
    unsuspected = history.counting
    for name in history.settings.possible_sessions:
        prints = history.rows[name].to_numpy()
        places = possible_repeats(prints, history.by_player.codes)
        places = places[unsuspected[places] & (prints[places] != NO_SESSION)]
        if not len(places):
            continue
        rows = history.select(places)
        by_value = rows["points"].groupby([rows["player"], rows[name], rows["points"] < 0])
        is_one_amount = by_value.transform("min") == by_value.transform("max")
        copies = rows[is_one_amount & (by_value.cumcount() > 0)]
        header = pd.Series(history.settings.headers[name], copies.index)
        history.doubt(copies, Cause.SAME_KEY, **margins_of(-copies["points"]), detail=header)
        unsuspected[copies.index] = False


def _doubt_deleted_without_session(history: History) -> None:
    """Doubt the rows without a session that count, if another file has their like as deleted."""
    if "file" not in history.rows or history.rows["file"].min() == history.rows["file"].max():
        return
    is_suspect = history.rows_of(history.having(Status.DELETED)["player"])
    if "session" in history.rows:
        is_suspect &= history.rows["session"].to_numpy() == NO_SESSION
    rows = history.select(np.flatnonzero(is_suspect))
    disputed = deleted_elsewhere(rows, ["player", "points", *history.settings.possible_sessions])
    history.doubt(disputed, Cause.DELETED_LATER, **margins_of(-disputed["points"]))
