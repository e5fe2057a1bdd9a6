"""The job for a table of sessions, whose points are added up.

A total is a sum, and needs no order. A repeat counts once, a refund counts, and a sum below 0 is 0.
Only the running total after each row depends on the rows' times.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, inverse, mask_from_indices
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.matching import OTHER
from pipeline.columns.numbers import LARGEST
from pipeline.engine.grouped import Combined, GroupedJob
from pipeline.engine.job import Result
from pipeline.errors import ScorepipeError
from pipeline.games.wordz.rules import levels_of
from pipeline.games.wordz.score_totals import LEVELS
from pipeline.levels import history as shared
from pipeline.levels import option_names as options
from pipeline.levels.doubts import OPEN, Cause, margins_of
from pipeline.levels.headers import OF_HISTORIES, OWNER, POINTS
from pipeline.levels.history import History, within_reach
from pipeline.levels.ids import session_fingerprints, unread_fingerprints
from pipeline.levels.level_ups import level_up_extra_outputs
from pipeline.levels.repeats import compare_rows
from pipeline.levels.report import WRONG_LEVELS, PlayerTables
from pipeline.levels.rows import NARROW_COLUMNS, NO_SESSION, NarrowRows, Status, partition_of
from pipeline.levels.settings import LevelsSettings
from pipeline.option_names import column_from
from pipeline.tables.batch import BATCH_ROWS


def _parse(frame: pd.DataFrame, checks: Checks, settings: LevelsSettings) -> pd.DataFrame:
    rows = NarrowRows(frame, checks, settings)
    rows.read_amounts("points", lowest=-LARGEST)
    narrow = rows.finished()
    for name in settings.possible_sessions:
        fingerprints_of = unread_fingerprints if name.startswith(OTHER) else session_fingerprints
        prints, is_empty = fingerprints_of(frame[name])
        narrow[name] = np.where(is_empty, NO_SESSION, prints)
    return narrow


def _add_up(rows: pd.DataFrame, settings: LevelsSettings) -> Combined:
    """Decide which rows count, and add up each player's."""
    history = History(rows, settings)
    _doubt_rows(history, is_settled=compare_rows(history))

    balances = _balances(history)
    if settings.may_be_totals:
        _refuse_either_reading(history, balances)
    results = pd.DataFrame()
    if settings.needs_running_totals:
        results = _running_totals(history, balances)
    return Combined(results, history.tables(balances))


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
        history.doubt_once(skipped.assign(**margins_of(skipped["points"])), Cause.ALREADY_COUNTED)
    history.doubt_hidden(are_amounts=True)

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
    return np.where(history.counting, history.rows["points"], 0)


def _accumulated(history: History, earned: Ints, places: Ints | None) -> Ints:
    """Give the balance after each of these rows, in their order; or after all, as they stand."""
    by_player, opening = history.by_player, history.of_known("opening_total")
    if places is not None:
        earned, by_player = earned.take(places), by_player.take(places)
    balances = by_player.cumsum(earned, opening)
    if _may_wrap(earned):
        return within_reach(balances, by_player.cumsum(earned, opening.astype(float)))
    return balances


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
    rows_at_once=1 << 19,
    combine=_add_up,
    finish=_finish,
    unsplittable="A player's history may be in any file",
    aggregates=lambda settings: [PlayerTables(settings), WRONG_LEVELS],
    extra_outputs=level_up_extra_outputs,
    recorded="recorded_level",
    totals_by_player=False,
    key_figures=LEVELS.key_figures,
)


def sessions_job(settings: LevelsSettings) -> GroupedJob[LevelsSettings]:
    """The job, without its last step if no output needs the total after each row."""
    job = replace(SESSIONS, sent=(*NARROW_COLUMNS, *settings.possible_sessions))
    return job if settings.needs_running_totals else replace(job, finish=None)
