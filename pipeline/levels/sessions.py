"""The job for a table of sessions, whose points are added up.

A total is a sum, and needs no order. A repeat counts once, a refund counts, and a sum below 0 is 0.
Only the running total after each row depends on the rows' times.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.batch import BATCH_ROWS
from pipeline.columns.arrays import Ints, Mask, inverse, mask_from_indices
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.hashes import possible_repeats
from pipeline.columns.numbers import LARGEST
from pipeline.engine.grouped import Combined, GroupedJob
from pipeline.engine.job import Result
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.levels import LEVELS
from pipeline.games.wordz.rules import levels_of
from pipeline.levels import history as shared
from pipeline.levels import option_names as options
from pipeline.levels.columns import OF_HISTORIES, OWNER, POINTS, POINTS_OR_TOTALS
from pipeline.levels.doubts import OPEN, Cause, margins_of
from pipeline.levels.history import History, deleted_elsewhere, within_reach
from pipeline.levels.level_ups import level_up_views
from pipeline.levels.report import WRONG_LEVELS, PlayerTables
from pipeline.levels.rows import NARROW_COLUMNS, NO_SESSION, NarrowRows, Status, partition_of
from pipeline.levels.settings import LevelsSettings
from pipeline.option_names import column_from

_SESSION = ["player", "session"]
# From so many sessions with several amounts, and such a share of all, they are no accidents.
_FEWEST_IN_PARTS = 3
_LEAST_SHARE_IN_PARTS = 0.1


def _parse(frame: pd.DataFrame, checks: Checks, settings: LevelsSettings) -> pd.DataFrame:
    rows = NarrowRows(frame, checks, settings)
    rows.read_amounts("points", lowest=-LARGEST)
    return rows.finished()


def _add_up(rows: pd.DataFrame, settings: LevelsSettings) -> Combined:
    """Decide which rows count, and add up each player's."""
    history = History(rows, settings)
    is_settled = np.zeros(len(rows), bool)
    if "session" in rows:
        is_settled = _compare_sessions(history)
    _doubt_rows(history, is_settled)

    balances = _balances(history)
    if settings.may_be_totals:
        _refuse_either_reading(history, balances)
    results = pd.DataFrame()
    if settings.needs_running_totals:
        results = _running_totals(history, balances)
    return Combined(results, history.tables(balances))


def _compare_sessions(history: History) -> Mask:
    """Judge the rows that share a session. Returns the refused rows that a good row settles."""
    sessions = history.rows["session"].to_numpy()
    rows = history.select(possible_repeats(sessions, history.by_player.codes))
    rows = rows[rows["session"] != NO_SESSION]
    _skip_repeats(history, rows)
    _doubt_rows_without_session(history)

    rows = rows.assign(status=history.status[rows.index])
    disputed = deleted_elsewhere(rows, [*_SESSION, "points"])
    history.doubt(disputed, Cause.DELETED_LATER, **margins_of(-disputed["points"]))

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
        f"counts, pass {options.SESSION.set_to(header)}."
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


def _doubt_rows(history: History, is_settled: Mask) -> None:
    """Doubt the rows that do not count but might, and those that count but might not."""
    unknown = [Status.UNKNOWN_GAIN, Status.UNKNOWN_AMOUNT, Status.FRAGMENT]
    rows = history.having(Status.REFUSED, Status.UNPLACED, *unknown)
    rows = rows[~is_settled[rows.index]]
    if len(rows):
        margins = margins_of(rows["points"])
        margins.loc[rows["status"].isin(unknown), ["may_gain", "may_lose"]] = OPEN, 0
        # A fragment that names nobody is mostly a footer, and no refund that was cut short.
        is_named_fragment = (rows["status"] == Status.FRAGMENT) & (rows["player"] != history.nobody)
        margins.loc[is_named_fragment | (rows["status"] == Status.UNKNOWN_AMOUNT), "may_lose"] = (
            OPEN
        )
        history.doubt(rows, Cause.REFUSED_ROW, **margins)

    if history.settings.known.has_cutoffs:
        skipped = history.having(Status.ALREADY_COUNTED)
        history.doubt_skipped(skipped.assign(**margins_of(skipped["points"])))

    if "mark" in history.rows:
        rows = history.marked()
        # A refund that was added must be taken off twice.
        is_added = (rows["status"] != Status.REPEAT) & (rows["points"] > 0)
        differences = -rows["points"].mask(is_added, 2 * rows["points"])
        history.doubt(rows, Cause.MARKED, **margins_of(differences), detail=rows["mark"])


def _may_wrap(points: Ints) -> bool:
    """Whether a sum of these amounts, with an opening total, could outgrow 64 bits."""
    largest = max(int(points.max(initial=0)), -int(points.min(initial=0)))
    return largest * len(points) > 4 * LARGEST


def _balances(history: History) -> Ints:
    """Add up each player's opening total and rows. Refuse the rows that pass the limit."""
    points, by_player = history.rows["points"].to_numpy(), history.by_player
    opening = history.of_known("opening_total")
    left_out = np.flatnonzero(~history.counting)
    balances = opening + by_player.sum(points) - by_player.take(left_out).sum(points[left_out])
    if _may_wrap(points):
        balances = within_reach(balances, opening + by_player.sum(_earned(history).astype(float)))
    if balances.max() > LARGEST:
        places = np.flatnonzero(history.rows_of(balances > LARGEST) & history.counting)
        totals = pd.Series(_accumulated(history, _earned(history), places), places)
        has_passed = (totals > LARGEST).groupby(by_player.codes[places]).cummax()
        why = "points cannot count: the player's total has passed 10^18, the largest with a level"
        history.refuse(
            totals.index[has_passed], Status.PAST_THE_LIMIT, "out_of_range", "points", why
        )
    return balances


def _earned(history: History) -> Ints:
    """What each row adds to its player's total."""
    return np.where(history.counting, history.rows["points"], np.int64(0))


def _accumulated(history: History, earned: Ints, places: Ints | None) -> Ints:
    """Give the balance after each of these rows, in their order; or after all, as they stand."""
    by_player = history.by_player
    if places is not None:
        earned, by_player = earned.take(places), by_player.take(places)

    def accumulated(amounts: Ints) -> Ints:
        sums = pd.Series(amounts, copy=False).groupby(by_player.key, observed=False).cumsum()
        if not history.settings.known.has_opening_totals:
            return sums.to_numpy()
        return sums.to_numpy() + history.of_known("opening_total").take(by_player.codes)

    if _may_wrap(earned):
        return within_reach(accumulated(earned), accumulated(earned.astype(float)))
    return accumulated(earned)


def _refuse_either_reading(history: History, balances: Ints) -> None:
    """Stop if any player's total depends on whether the rows hold points or cumulative totals."""
    highest = history.by_player.max(pd.Series(_earned(history))).to_numpy("int64", na_value=0)
    if (balances == highest).all():
        return
    header = history.settings.headers["points"]
    raise ScorepipeError(
        f'The column "{header}" could hold each session\'s points or cumulative totals, and the '
        f"levels depend on which. To add it up, pass {options.ACCUMULATE.set_to(True)}. To take "
        f"each player's highest, pass {column_from('total_points', header)}."
    )


def _running_totals(history: History, balances: Ints) -> pd.DataFrame:
    """Give each row the `total_points` after it, in the order of play.

    For level-ups it also gets the `total_before`, and with recorded levels `is_compared`.
    """
    earned, order = _earned(history), history.in_order()
    after = _accumulated(history, earned, order)
    if order is not None:
        after = after.take(inverse(order))
    results = frame_of({"total_points": after})
    if history.settings.lists_level_ups:
        results["total_before"] = after - earned
    if "has_stored" in history.rows:
        results["is_compared"] = _compared(history, after, balances)
    return results


def _compared(history: History, after: Ints, balances: Ints) -> Mask:
    """Choose the rows whose recorded level is compared with ours.

    If a player's recorded level varies, that is all their rows. If it is the same on all of them,
    it is today's level, from a join. Then it is compared once, on the last row that has the closing
    total, and not at all if that is in doubt.
    """
    by_player, levels = history.by_player, history.rows["stored_level"]
    differs = levels != by_player.max(levels).take(by_player.codes)
    level_varies = by_player.any(differs.to_numpy(bool, na_value=True))
    is_closing = history.counting & (after == balances.take(by_player.codes))
    last_rows = history.latest(is_closing)
    last_rows = last_rows[~history.players_in_doubt[last_rows.index]]
    return level_varies.take(by_player.codes) | mask_from_indices(last_rows, len(after))


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: LevelsSettings
) -> pd.DataFrame:
    """Turn each row's balance into a total and its level. One past the limit has neither."""
    totals = rows["total_points"].clip(lower=0)
    if totals.max() > LARGEST:
        totals = totals.astype("Int64").mask(totals > LARGEST)
    return rows.assign(**levels_of(totals, settings.curve))


SESSIONS = GroupedJob[LevelsSettings](
    name=LEVELS.name,
    title=LEVELS.title,
    noun="session",
    reads=(OWNER, POINTS, *OF_HISTORIES),
    adds=(Result("total_points", "The player's total after this session"), *LEVELS.adds),
    main="level",
    codes={
        "duplicate_session": "The player has this session already, with the same points.",
        "conflicting_session": "Likewise with other points. The first counts, and is in doubt.",
        **shared.CODES,
    },
    skipped={"duplicate_session": "repeat", **shared.SKIPPED},
    parse=_parse,
    key="player",
    partition=partition_of,
    sent=NARROW_COLUMNS,
    batch_rows=3 * BATCH_ROWS,
    bytes_combined_whole=512 << 20,
    rows_at_once=1 << 20,
    combine=_add_up,
    finish=_finish,
    unsplittable="A player's history may be in any file",
    tallies=lambda settings: [PlayerTables(settings), WRONG_LEVELS],
    views=level_up_views,
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=LEVELS.key_figures,
)


def sessions_job(settings: LevelsSettings) -> GroupedJob[LevelsSettings]:
    """The job, without its last step if no output needs the total after each row."""
    return SESSIONS if settings.needs_running_totals else replace(SESSIONS, finish=None)
