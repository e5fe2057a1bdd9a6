"""Levels from each player's rows together: sessions to add up, or cumulative totals in order."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import BATCH_ROWS
from pipeline.columns.arrays import Mask, Values, inverse, mask_from_indices, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, is_among, taken
from pipeline.columns.numbers import LARGEST, read_numbers, whole_numbers
from pipeline.columns.orders import ORDER
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import matches, text_or_empty
from pipeline.engine.grouped import REFUSALS, Combined, GroupedJob, Prior
from pipeline.engine.job import PLAYER, Column, Job, Result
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
from pipeline.games.wordz.report import (
    FALLEN_TOTALS,
    WRONG_LEVELS,
)
from pipeline.games.wordz.rules import levels_of
from pipeline.games.wordz.settings import WordzSettings
from pipeline.summary.tally import Counts, Tally

_POINTS = Column(
    "points",
    "The points earned in that session",
    "whole number",
    aliases=("score", "session_points", "points_earned", "النقاط"),
    is_summed=True,
)
# Rows for one call of `_combine`, which has a fixed cost. Sorting them all takes more memory.
_SUMMED_AT_ONCE = 7 << 16
_SORTED_AT_ONCE = 3 << 16
# Each batch passes through the engine twice, so its fixed cost is worth sharing among more rows.
_BATCH_ROWS = 3 * BATCH_ROWS
# Session ids make rows wide, and so leave less memory for those that wait.
_SHARE_WITH_SESSIONS = 0.7
_FOR_LEDGER = ("player", "session", "points", "may_subtract", "refused", *ORDER)


def _parse(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    """Each row's `player`, its `points` or its total under that name, and its history.

    A row `is_blank` if it says nothing of a session, as a footer does.
    """
    is_damaged = damaged_rows(checks)
    players = read_players(frame["player"], checks, settings)
    is_blank = np.zeros(len(frame), bool)
    if settings.accumulate and (settings.history_headers or is_damaged.any()):
        is_blank = holds_nothing(frame["points"])
        for name in settings.history_headers if is_blank.any() else ():
            is_blank &= holds_nothing(frame[name])
        # In a joined export, a player without sessions is blank too, and is not refused.
        if not settings.history_headers:
            is_blank &= is_damaged
    of_sessions = Checks(len(frame))
    of_sessions.refused |= is_blank
    amounts = _read_points(frame, of_sessions, settings)
    history = read_history(frame, of_sessions, settings)
    checks.include(of_sessions)
    checks.notices += of_sessions.notices
    flags = {"refused": checks.refused.copy(), "is_blank": is_blank}
    rows = frame_of({"player": players, **amounts, **history, **flags})
    if is_blank.any():
        rows.loc[is_blank & checks.refused, ["points", "may_subtract"]] = 0, False
    if is_damaged.any():
        rows.loc[is_damaged, "points"] = pd.NA
        rows.loc[is_damaged, "may_subtract"] |= settings.corrections
    return rows


def _read_points(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> dict[str, Values]:
    """The `points`, NA if they cannot be read, and whether the row `may_subtract` from a total."""
    name = "points" if settings.accumulate else "total_points"
    lowest = -LARGEST if settings.accumulate and settings.corrections else 0
    points = whole_numbers(frame[name], name, checks, settings.number_format, lowest, LARGEST)
    may_subtract = np.full(len(frame), settings.corrections)
    if not settings.accumulate:
        is_known = ~checks.refused
        return {
            "points": pd.arrays.IntegerArray(points.values, ~is_known),
            "may_subtract": may_subtract,
        }
    # Even the amount of a refused row tells which way its player's total may be wrong.
    odd = np.flatnonzero(checks.refused)
    written = to_arrow(frame[name]).take(odd)
    amounts = read_numbers(written, settings.number_format)
    values, is_known = points.values.copy(), points.readable
    values[odd], is_known[odd] = amounts.values, amounts.within(LARGEST)
    may_subtract[odd] |= matches(text_or_empty(written), r"^\s*[-−–(]")
    may_subtract = np.where(is_known, values < 0, may_subtract)
    return {"points": pd.arrays.IntegerArray(values, ~is_known), "may_subtract": may_subtract}


def _survey(rows: pd.DataFrame) -> Counts:
    return survey(rows, rows["points"].notna() & ~rows["is_blank"], unclaimed_margins(rows))


def _survey_totals(rows: pd.DataFrame) -> Counts:
    """With corrections, a cumulative total that names no player may be far below its player's."""
    margins = unclaimed_margins(rows).assign(may_lose=OPEN if rows["may_subtract"].any() else 0)
    return survey(rows, rows["points"].notna(), margins)


def _combine(rows: pd.DataFrame, prior: Prior, settings: WordzSettings) -> Combined:
    """The players with their doubts, the refused rows, and if need be each row's `total_points`."""
    histories = Histories(rows, prior)
    if "replaced" in prior.tables:
        histories.players = with_replacement(histories.players, prior.tables["replaced"])
    results, totals = (_add_up if settings.accumulate else _follow)(histories, settings)
    if settings.keeps_ledger:
        histories.rows["is_known"] = results["is_known"] = known_rows(histories.rows)
    groups = conclude(histories, totals, histories.unread, settings)
    if settings.accumulate and settings.needs_every_total and "has_stored" in rows:
        results["is_compared"] = _compared(histories, results["total_points"], groups["players"])
    has_no_total = results.index[results["total_points"].isna()]
    histories.mark(mask_from_indices(has_no_total, len(histories.rows)), RowStatus.PAST_THE_LIMIT)
    groups[REFUSALS] = refusals(histories, settings)
    if not settings.lists_level_ups:
        results = results.drop(columns="total_before", errors="ignore")
    elif "replaced_total" in histories.players:
        # The levels that a replaced player had already reached are no news.
        reached = histories.players["replaced_total"].array.take(histories.rows["player"])
        results["total_before"] = np.maximum(results["total_before"].astype("Int64"), reached)
    return Combined(results.iloc[len(histories.earlier) :], groups)


def _add_up(histories: Histories, settings: WordzSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `total_points` after each row that needs one, under its place; and each player's last."""
    if len(histories.earlier):
        return _add_to_ledger(histories, settings)
    opening, by_player = histories.players["opening_total"], histories.by_player
    earned = earnings(histories, opening, settings.corrections)
    if settings.needs_every_total:
        if settings.order_by is None:
            totals, closing = running_totals(earned, by_player, opening)
        else:
            rows = histories.in_order()
            totals, closing = running_totals(earned.take(rows), by_player.take(rows), opening)
            totals = totals.take(inverse(rows)).reset_index(drop=True)
        results = totals.to_frame("total_points")
        if settings.lists_level_ups:
            results["total_before"] = totals - earned
        return results, closing.to_frame("total_points")
    # A plain sum is enough, except to find the row at which a total passes the limit.
    is_large = near_the_limit(earned, by_player, opening)
    rows = histories.in_order(histories.of_players(is_large))
    totals, closing = running_totals(earned.take(rows), by_player.take(rows), opening)
    closing = closing.where(is_large, opening + by_player.sum(earned))
    return totals.to_frame("total_points"), closing.to_frame("total_points")


def _add_to_ledger(
    histories: Histories, settings: WordzSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Take back what the recalled rows earned, and count them again with tonight's.

    A late row can change which of them count, so only this gives the total of one whole run.
    """
    rows, players = histories.rows, histories.players
    is_earlier = rows[ROW_ORDER] < 0
    recalled = np.flatnonzero(histories.by_player.any(is_earlier))
    before = Histories(histories.earlier, Prior({"opening": taken(players, recalled)}))
    earned_before = earnings(before, before.players["first_total"], settings.corrections)
    taken_back = np.zeros(len(players), np.int64)
    taken_back[recalled] = before.by_player.sum(earned_before)
    opening = players["opening_total"] - taken_back
    earned = earnings(histories, opening, settings.corrections)

    # A retry with an earlier time takes the place of its twin, but is no news.
    counted_before = before.rows.loc[before.counting, ["player", "session_key", "points"]]
    counted_before["player"] = recalled.take(counted_before["player"])
    is_retry = ~is_earlier & histories.counting
    is_retry[is_retry] = is_among(rows[is_retry], counted_before)
    histories.mark(is_retry, RowStatus.DUPLICATE)
    # Tonight's points come on top of all the others, unless corrections make the order matter.
    is_on_top = ~is_earlier & ~is_retry & (not settings.corrections)
    order = np.concatenate([histories.in_order(~is_on_top), histories.in_order(is_on_top)])
    totals, closing = running_totals(earned.take(order), histories.by_player.take(order), opening)
    totals = totals.sort_index().mask(rows["points"].isna(), closing.array.take(rows["player"]))
    results = frame_of({"total_points": totals, "total_before": totals - earned * ~is_retry})
    return results, closing.to_frame("total_points")


def _follow(histories: Histories, settings: WordzSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A player's total is the highest so far; with corrections, the latest."""
    rows = histories.rows.assign(counts=histories.counting).take(histories.in_order())
    totals = rows["points"].astype("Int64").where(rows["counts"])
    stretches = rows[["player", ROW_ORDER]].assign(first=totals, last=totals, highest=totals)
    players = follow_totals(stretches.assign(drops=0, complete=True))
    players = players.set_index("player")[["highest", "last", "drops"]].astype("Int64")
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
    """The rows whose recorded level is compared with ours.

    A level that is the same on all of a player's rows is today's, so it is compared once, with
    the closing total; and not at all if that is in doubt.
    """
    rows = histories.rows
    is_tonights = rows[ROW_ORDER] >= 0
    by_player, ids = histories.by_player.where(is_tonights), rows["player"].to_numpy()
    highest = by_player.max(rows["stored_level"]).take(ids)
    varies = by_player.any((rows["stored_level"] != highest).to_numpy(bool, na_value=True))
    closing = players["total_points"].astype("Int64").where(players["move"] != Move.held_back)
    closing = closing.reindex(histories.players.index).array.take(ids)
    is_final = histories.counting & (totals == closing).to_numpy(bool, na_value=False)
    last = histories.latest(is_final & is_tonights)
    return varies.take(ids) | mask_from_indices(last.to_numpy(), len(rows))


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: WordzSettings
) -> pd.DataFrame:
    """The level after each row that counts."""
    return rows.assign(**levels_of(rows["total_points"].fillna(0), settings.curve))


def levels_job(settings: WordzSettings) -> Job[Any]:
    """The job of `wordz levels`. Plain totals need no grouping, so such a run can resume."""
    if not settings.accumulate and not settings.tracks_changes:
        return LEVELS
    player = Column("player", "Whose session it was", aliases=PLAYER.aliases, is_key=True)
    tallies: list[Tally[Any]] = [WRONG_LEVELS, player_counts(settings)]
    if settings.accumulate:
        noun, reads = "session", (player, _POINTS)
        adds = (Result("total_points", "The player's total after this session"), *LEVELS.adds)
    else:
        noun, reads, adds = "total", (LEVELS.column("total_points"), player), LEVELS.adds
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
        survey=_survey if settings.accumulate else _survey_totals,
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
