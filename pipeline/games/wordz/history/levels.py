"""The job of `wordz levels`, for runs that need all of a player's rows together.

With --accumulate the rows are sessions, whose points are added up. Without it they are cumulative
totals, of which the highest counts, or with --corrections the latest. The job has three steps:

_parse    Checks each row alone, and makes the parsed rows that `rows.py` describes.
_combine  Gets a partition of whole players. It works out their totals, doubts and moves.
_finish   Gives each row the level of its total. A run that needs no row's result leaves it out.

The functions that work out totals all return the same two frames. The first has row results,
indexed by the row's place in `Histories.rows`: the `total_points` after the row and, for
--level-ups, the `total_before` it. The second has each player's closing `total_points`.
"""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import BATCH_ROWS
from pipeline.columns.arrays import Ints, Mask, Values, inverse, mask_from_indices, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, is_among, taken
from pipeline.columns.numbers import LARGEST, read_numbers, whole_numbers
from pipeline.columns.orders import ORDER
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import matches, text_or_empty
from pipeline.engine.grouped import REFUSALS, Combined, GroupedJob, Prior
from pipeline.engine.job import PLAYER, Column, Job, Result
from pipeline.games.wordz import option_names as options
from pipeline.games.wordz.history.changes import (
    CHANGE_FIGURES,
    change_tallies,
    player_counts,
    player_views,
)
from pipeline.games.wordz.history.ledger.replacing import with_replacement
from pipeline.games.wordz.history.ledger.views import LEDGER_VIEWS, known_rows
from pipeline.games.wordz.history.moves import Move, conclude, survey
from pipeline.games.wordz.history.ordering import Histories, RowStatus
from pipeline.games.wordz.history.ranges import OPEN, unclaimed_margins
from pipeline.games.wordz.history.refusals import HISTORY_CODES, refusals
from pipeline.games.wordz.history.rows import (
    HISTORY_COLUMNS,
    damaged_rows,
    history_columns,
    holds_nothing,
    read_history,
    read_players,
)
from pipeline.games.wordz.history.totals import earnings, near_the_limit, running_totals
from pipeline.games.wordz.levels import LEVELS, RECORDED_LEVEL
from pipeline.games.wordz.players import follow_totals
from pipeline.games.wordz.report import FALLEN_TOTALS, WRONG_LEVELS
from pipeline.games.wordz.rules import levels_of
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts, Tally

_POINTS = Column(
    "points",
    "The points earned in that session",
    "whole number",
    aliases=("score", "session_points", "points_earned", "النقاط"),
    hint=lambda: f"If the file holds cumulative totals, leave out {options.ACCUMULATE}.",
    is_summed=True,
)
# Rows for one call of `_combine`, which has a fixed cost. Sorting them all takes more memory.
_SUMMED_AT_ONCE = 7 << 16
_SORTED_AT_ONCE = 3 << 16
# Each batch passes through the engine twice, so its fixed cost is worth sharing among more rows.
_BATCH_ROWS = 3 * BATCH_ROWS
# Session ids make rows wide, and so leave less memory for those that wait.
_SHARE_WITH_SESSIONS = 0.7
# A minus sign, a dash, or an accountant's bracket.
_LOOKS_NEGATIVE = r"^\s*[-−–(]"
_FOR_LEDGER = ("player", "session", "points", "may_subtract", "refused", *ORDER)


def _parse(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """Make the parsed rows of one batch, from the input columns that `levels_job` declares."""
    is_damaged = damaged_rows(checks)
    players = read_players(frame["player"], checks, settings)
    is_blank = _blank_rows(frame, is_damaged, settings)

    # In a joined export, a player without sessions has a blank row, which is no error. A check
    # skips a refused row, so the blank ones are marked as refused in a separate set of checks.
    session_checks = Checks(len(frame))
    session_checks.refused |= is_blank
    amounts = _read_points(frame, session_checks, settings)
    history = read_history(frame, session_checks, settings)
    checks.include(session_checks)
    checks.notices += session_checks.notices

    flags = {"refused": checks.refused.copy(), "is_blank": is_blank}
    rows = frame_of({"player": players, **amounts, **history, **flags})
    if is_blank.any():
        # A refused row that is blank holds no points, so it widens no range.
        rows.loc[is_blank & checks.refused, ["points", "may_subtract"]] = 0, False
    if is_damaged.any():
        # A malformed row's points may be cut short, or be another column's.
        rows.loc[is_damaged, "points"] = pd.NA
        rows.loc[is_damaged, "may_subtract"] |= settings.corrections
    return rows


def _blank_rows(frame: pd.DataFrame, is_damaged: Mask, settings: WordzSettings) -> Mask:
    """Find the input rows that say nothing of a session: no `points`, `order` or `session`."""
    if settings.accumulate and settings.history_headers:
        is_blank = holds_nothing(frame["points"])
        if is_blank.any():
            for name in settings.history_headers:
                is_blank &= holds_nothing(frame[name])
        return is_blank
    # With only the points to go by, an empty cell is a missing value, unless the row is malformed.
    if settings.accumulate and is_damaged.any():
        return holds_nothing(frame["points"]) & is_damaged
    return np.zeros(len(frame), bool)


def _read_points(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> dict[str, Values]:
    """Parse the input's `points`, or its `total_points`, into `points` and `may_subtract`."""
    if settings.accumulate:
        return _read_session_points(frame["points"], checks, settings)
    totals = whole_numbers(
        frame["total_points"], "total_points", checks, settings.number_format, 0, LARGEST
    )
    return {
        "points": pd.arrays.IntegerArray(totals.values, checks.refused, copy=True),
        "may_subtract": np.full(len(frame), settings.corrections),
    }


def _read_session_points(
    column: pd.Series, checks: Checks, settings: WordzSettings
) -> dict[str, Values]:
    lowest = -LARGEST if settings.corrections else 0
    points = whole_numbers(column, "points", checks, settings.number_format, lowest, LARGEST)

    # Even the amount of a refused row tells which way its player's total may be wrong.
    refused = np.flatnonzero(checks.refused)
    refused_cells = to_arrow(column).take(refused)
    refused_amounts = read_numbers(refused_cells, settings.number_format)
    values, is_known = points.values.copy(), points.readable
    values[refused] = refused_amounts.values
    is_known[refused] = refused_amounts.within(LARGEST)

    may_be_negative = np.full(len(column), settings.corrections)
    may_be_negative[refused] |= matches(text_or_empty(refused_cells), _LOOKS_NEGATIVE)
    return {
        "points": pd.arrays.IntegerArray(values, ~is_known),
        "may_subtract": np.where(is_known, values < 0, may_be_negative),
    }


def _survey_sessions(rows: pd.DataFrame) -> Counts:
    """Survey parsed rows that are sessions."""
    are_sessions = rows["points"].notna() & ~rows["is_blank"]
    return survey(rows, are_sessions, unclaimed_margins(rows))


def _survey_totals(rows: pd.DataFrame) -> Counts:
    """Survey parsed rows that are cumulative totals."""
    # With corrections, a total that names no player may be far below its player's.
    may_lose = OPEN if rows["may_subtract"].any() else 0
    margins = unclaimed_margins(rows).assign(may_lose=may_lose)
    return survey(rows, rows["points"].notna(), margins)


def _combine(rows: pd.DataFrame, prior: Prior, settings: WordzSettings) -> Combined:
    """Work out the row results of some players' parsed rows, and their tables of groups.

    The tables are `players` and `doubts`, as `moves.py` describes, and REFUSALS. The row results
    gain `is_known` with a ledger, and `is_compared` where the input has recorded levels.
    """
    histories = Histories(rows, prior)
    if "replaced" in prior.tables:
        histories.players = with_replacement(histories.players, prior.tables["replaced"])
    if not settings.accumulate:
        results, closing = _follow_cumulative_totals(histories, settings)
    elif len(histories.earlier):
        results, closing = _add_to_ledger(histories, settings)
    elif settings.needs_every_total:
        results, closing = _add_up_each_row(histories, settings)
    else:
        results, closing = _add_up_each_player(histories, settings)
    if settings.keeps_ledger:
        is_known = known_rows(histories.rows)
        histories.rows["is_known"] = is_known
        results["is_known"] = is_known

    groups = conclude(histories, closing, histories.unread, settings)
    if settings.accumulate and settings.needs_every_total and "has_stored" in rows:
        results["is_compared"] = _compared(histories, results["total_points"], groups["players"])
    # A row that still counts, and yet has no total, comes after the total passed 10^18.
    without_total = results.index[results["total_points"].isna()]
    histories.mark(mask_from_indices(without_total, len(histories.rows)), RowStatus.PAST_THE_LIMIT)
    groups[REFUSALS] = refusals(histories, settings)

    if not settings.lists_level_ups:
        results = results.drop(columns="total_before", errors="ignore")
    elif "replaced_total" in histories.players:
        # The levels that a replaced player had already reached are no news.
        reached = histories.players["replaced_total"].array.take(histories.rows["player"])
        results["total_before"] = np.maximum(results["total_before"].astype("Int64"), reached)
    of_input_rows = results.iloc[len(histories.earlier) :]
    return Combined(of_input_rows, groups)


def _add_up_each_row(
    histories: Histories, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add up the sessions, with a running total for every row."""
    opening, by_player = histories.players["opening_total"], histories.by_player
    earned = earnings(histories, opening, settings.corrections)
    if settings.order_by is None:
        totals, closing = running_totals(earned, by_player, opening)
    else:
        order = histories.in_order()
        totals, closing = running_totals(earned.take(order), by_player.take(order), opening)
        totals = totals.take(inverse(order)).reset_index(drop=True)
    results = totals.to_frame("total_points")
    if settings.lists_level_ups:
        results["total_before"] = totals - earned
    return results, closing.to_frame("total_points")


def _add_up_each_player(
    histories: Histories, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add up the sessions as plain sums, which need no sorting.

    Only the players who may pass 10^18 get row results, to find the row at which they do.
    """
    opening, by_player = histories.players["opening_total"], histories.by_player
    earned = earnings(histories, opening, settings.corrections)
    is_large = near_the_limit(earned, by_player, opening)
    order = histories.in_order(histories.of_players(is_large))
    totals, closing = running_totals(earned.take(order), by_player.take(order), opening)
    closing = closing.where(is_large, opening + by_player.sum(earned))
    return totals.to_frame("total_points"), closing.to_frame("total_points")


def _add_to_ledger(
    histories: Histories, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add up the sessions of a run in which a ledger has recalled earlier rows.

    A late row can change which of those count. So what they earned is taken off the opening totals,
    and they are counted again with the input's. Only this gives the totals of one whole run.
    """
    rows, by_player = histories.rows, histories.by_player
    is_earlier = rows[ROW_ORDER] < 0
    earned_last_run, counted_last_run = _count_earlier_rows(histories, is_earlier, settings)
    ledger_totals = histories.players["opening_total"]
    # A total that has passed the limit is no longer known, so nothing can be taken off it.
    is_past_limit = ledger_totals > LARGEST
    opening = ledger_totals - np.where(is_past_limit, 0, earned_last_run)
    recounted_rows = np.flatnonzero(histories.earlier["is_recounted"])
    is_recounted = by_player.any(mask_from_indices(recounted_rows, len(rows)))
    opening = opening.mask(is_recounted, histories.players["first_total"])
    earned = earnings(histories, opening, settings.corrections)

    # A retry has the player, session and points of a row that counted, but an earlier time. It
    # takes that row's place, and so keeps what it `earned` above. Yet it is reported as a repeat.
    counting_input = rows[~is_earlier & histories.counting]
    retries = counting_input.index[is_among(counting_input, counted_last_run)]
    is_retry = mask_from_indices(retries, len(rows))
    histories.mark(is_retry, RowStatus.DUPLICATE)

    # The new points come on top of all the others, unless corrections make the order matter.
    if settings.corrections:
        order = histories.in_order()
    else:
        is_new = ~is_earlier & ~is_retry
        order = np.concatenate([histories.in_order(~is_new), histories.in_order(is_new)])
    totals, closing = running_totals(earned.take(order), by_player.take(order), opening)
    # A row without points, such as a blank one, shows its player's closing total.
    totals = totals.sort_index().mask(rows["points"].isna(), closing.array.take(rows["player"]))
    totals_before = totals - earned.mask(is_retry, 0)
    results = frame_of({"total_points": totals, "total_before": totals_before})
    return results, closing.to_frame("total_points")


def _count_earlier_rows(
    histories: Histories, is_earlier: pd.Series, settings: WordzSettings
) -> tuple[Ints, pd.DataFrame]:
    """Count a ledger's recalled rows without the input's, as the last run did.

    Returns what each player earned from them, and the `player`, `session_key` and `points` of the
    rows that counted.
    """
    recalled_players = np.flatnonzero(histories.by_player.any(is_earlier))
    opening = taken(histories.players, recalled_players)
    before = Histories(histories.earlier, Prior({"opening": opening}))
    earned = earnings(before, before.players["first_total"], settings.corrections)

    # `before` numbers only the recalled players, so both results go back to the run's numbers.
    earned_by_player = np.zeros(len(histories.players), np.int64)
    earned_by_player[recalled_players] = before.by_player.sum(earned)
    counted = before.rows.loc[before.counting, ["player", "session_key", "points"]]
    counted["player"] = recalled_players.take(counted["player"])
    return earned_by_player, counted


def _follow_cumulative_totals(
    histories: Histories, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Take each player's highest total or, with corrections, their latest.

    The players also get their `highest` and `last` total, and `drops`: how often it fell.
    """
    rows = histories.rows.assign(counts=histories.counting).take(histories.in_order())
    totals = rows["points"].astype("Int64").where(rows["counts"])
    # `follow_totals` merges stretches of rows. Here each row is a stretch of its own.
    stretches = rows[["player", ROW_ORDER]].assign(
        first=totals, last=totals, highest=totals, drops=0, complete=True
    )
    players = follow_totals(stretches).set_index("player")
    players = players[["highest", "last", "drops"]].astype("Int64")
    players = players.reindex(histories.players.index).fillna({"drops": 0})

    so_far = totals.dropna()
    if settings.corrections:
        players = players.assign(total_points=players["last"], drops=0)
    else:
        players["total_points"] = players["highest"]
        so_far = so_far.groupby(rows["player"]).cummax()
    before = so_far.groupby(rows["player"]).shift(fill_value=0)
    results = pd.DataFrame({"total_points": totals, "total_before": before})
    return results.sort_index(), players


def _compared(histories: Histories, totals: pd.Series, players: pd.DataFrame) -> Mask:
    """Choose the rows whose recorded level is compared with ours.

    If a player's recorded level varies, that is all their rows. If it is the same on all of them,
    it is today's level, from a join. Then it is compared once, on the last row that has the closing
    total, and not at all if the player is held back.

    `totals` has the total after each row, and `players` are concluded ones (see `moves.py`).
    """
    rows = histories.rows
    player_ids = rows["player"].to_numpy()
    is_input = rows[ROW_ORDER] >= 0
    by_player = histories.by_player.where(is_input)
    highest_level = by_player.max(rows["stored_level"]).take(player_ids)
    differs = (rows["stored_level"] != highest_level).to_numpy(bool, na_value=True)
    level_varies = by_player.any(differs).take(player_ids)

    closing = players["total_points"].astype("Int64").where(players["move"] != Move.held_back)
    closing = closing.reindex(histories.players.index).array.take(player_ids)
    has_closing_total = histories.counting & (totals == closing).to_numpy(bool, na_value=False)
    last_rows = histories.latest(has_closing_total & is_input)
    return level_varies | mask_from_indices(last_rows.to_numpy(), len(rows))


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: WordzSettings
) -> pd.DataFrame:
    """Add the level columns to the row results, from their `total_points`."""
    return rows.assign(**levels_of(rows["total_points"].fillna(0), settings.curve))


def levels_job(settings: WordzSettings) -> Job[Any]:
    """Choose and declare the job of `wordz levels`.

    Plain cumulative totals need no grouping, so they get the row job LEVELS, whose runs can resume.
    """
    if not settings.accumulate and not settings.tracks_changes:
        return LEVELS
    player = Column("player", "Whose session it was", aliases=PLAYER.aliases, is_key=True)
    tallies: list[Tally[Any]] = [WRONG_LEVELS, player_counts(settings)]
    if settings.accumulate:
        noun = "session"
        reads = (player, _POINTS)
        adds = (Result("total_points", "The player's total after this session"), *LEVELS.adds)
    else:
        noun = "total"
        reads = (LEVELS.column("total_points"), player)
        adds = LEVELS.adds
        tallies.insert(0, FALLEN_TOTALS)
    is_sorted_whole = settings.needs_every_total and settings.history_headers
    return GroupedJob[WordzSettings](
        name=LEVELS.name,
        title=LEVELS.title,
        noun=noun,
        reads=(*reads, RECORDED_LEVEL, *history_columns(settings)),
        adds=adds,
        main="level",
        codes=HISTORY_CODES,
        parse=_parse,
        key="player",
        sent=("player", "points", *HISTORY_COLUMNS),
        kept=_FOR_LEDGER if settings.keeps_ledger else (),
        rows_at_once=_SORTED_AT_ONCE if is_sorted_whole else _SUMMED_AT_ONCE,
        batch_rows=_BATCH_ROWS,
        memory_share=_SHARE_WITH_SESSIONS if settings.session else 1,
        survey=_survey_sessions if settings.accumulate else _survey_totals,
        combine=_combine,
        finish=_finish if settings.needs_every_total else None,
        unsplittable="A player's history may be in any file",
        tallies=lambda settings: [*change_tallies(settings), *tallies],
        views=lambda settings: player_views(settings) | LEDGER_VIEWS,
        recorded="recorded_level",
        repeat_code="duplicate_session" if settings.session else None,
        totals_by_player=False,
        key_figures=CHANGE_FIGURES if settings.tracks_changes else LEVELS.key_figures,
    )
