"""The jobs for a table of cumulative totals, of which each player's highest counts.

Each row's level needs no other row, so PLAIN_TOTALS scores any batch alone, and its runs can be
resumed. TOTALS sees each player's rows together, for their times, their changes and their doubts.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_table
from pipeline.columns.groups import Groups
from pipeline.columns.keys import lookalikes
from pipeline.columns.numbers import read_numbers
from pipeline.columns.orders import NO_ORDER, ORDER
from pipeline.columns.partitions import ROW_ORDER
from pipeline.columns.text import holds_text, text_or_empty
from pipeline.engine.grouped import Combined
from pipeline.games.wordz.rules import Curve, level, levels_of
from pipeline.games.wordz.score_totals import LEVELS, score_totals
from pipeline.games.wordz.settings import WordzSettings
from pipeline.levels import history as shared
from pipeline.levels.doubts import OPEN, Cause, margins_of
from pipeline.levels.headers import OF_HISTORIES, OWNER, POINTS, TOTAL_POINTS
from pipeline.levels.history import History
from pipeline.levels.report import WRONG_LEVELS, fallen_totals, player_columns, players_findings
from pipeline.levels.rows import NO_SESSION, NOBODY, SUM_LABELS, NarrowRows, Status, refuse_sums
from pipeline.levels.sessions import SESSIONS
from pipeline.levels.settings import LevelsSettings
from pipeline.report.aggregate import Aggregate, Counting
from pipeline.report.by_key import ByKey
from pipeline.report.model import Findings
from pipeline.report.spread import spread_of
from pipeline.tables.batch import Scored
from pipeline.wording import counted


def _score_plain(frame: pd.DataFrame, checks: Checks, settings: WordzSettings) -> pd.DataFrame:
    if "player" in frame and holds_text(names := to_arrow(frame["player"])):
        refuse_sums(to_mask(pc.is_in(names, SUM_LABELS)), frame["player"], checks)
    return score_totals(frame, checks, settings)


def _stretches(scored: Scored) -> pd.DataFrame | None:
    """Make each row a stretch of its player's totals, as `_follow` takes them."""
    if "player" not in scored.batch.columns:
        return None
    totals = pd.arrays.IntegerArray(scored.values("total_points"), ~scored.good)
    return frame_of(
        {
            "player": text_or_empty(scored.batch.columns["player"]),
            ROW_ORDER: np.arange(len(scored)),
            **dict.fromkeys(("first", "last", "highest"), totals),
            "drops": np.zeros(len(scored), np.int8),
            "complete": scored.good,
        }
    )


def _follow(stretches: pd.DataFrame) -> pd.DataFrame:
    """Join each player's consecutive stretches of totals into one.

    A stretch has its `first`, `last` and `highest` total, its `drops`, and whether it is
    `complete`.
    """
    codes, names = pd.factorize(stretches["player"])
    by_player = Groups(codes, len(names))
    # Stretches without a total are left out, so the totals around them are neighbours.
    with_total = by_player.where(stretches["first"].notna())
    before = stretches["last"].groupby(with_total.key, observed=False).shift()
    fell = (stretches["first"] < before).to_numpy(bool, na_value=False)
    return frame_of(
        {
            "player": names.array,
            ROW_ORDER: by_player.first(stretches[ROW_ORDER]).to_numpy("int64"),
            "highest": by_player.max(stretches["highest"]),
            "complete": ~by_player.any(~stretches["complete"]),
            "first": by_player.first(stretches["first"]),
            "last": by_player.last(stretches["last"]),
            "drops": by_player.sum(stretches["drops"].astype("int64") + fell),
        }
    )


def _report_highest(curve: Curve | None, partitions: list[pd.DataFrame]) -> Findings:
    players = pd.concat(partitions)
    players = players[~players["player"].isin([*NOBODY, *SUM_LABELS.to_pylist()])]
    players = players.sort_values(ROW_ORDER, ignore_index=True)
    totals = players["highest"].to_numpy("int64", na_value=0)
    players = players.assign(
        total_points=totals,
        has_total=players["highest"].notna(),
        level=level(totals, curve),
        complete=players["complete"] & (players["drops"] == 0),
    )
    findings = Findings(
        notices=lookalikes(players["player"]),
        tables={"players": lambda: to_table(player_columns(players, curve))},
    )
    if incomplete := int((~players["complete"]).sum()):
        findings.alerts.append(f"the total of {counted(incomplete, 'player')} is in doubt")
    return fallen_totals(players) + findings + players_findings(players, curve)


def _plain_aggregates(settings: WordzSettings) -> Sequence[Aggregate[Any]]:
    rows = spread_of("level", "Rows at each level")
    without_players = Counting(
        lambda scored: {} if "player" in scored.batch.columns else {"rows": rows.measure(scored)},
        lambda state: rows.report(state["rows"]) if state else Findings(),
    )
    highest = ByKey("player", _stretches, _follow, partial(_report_highest, settings.curve))
    return WRONG_LEVELS, highest, without_players


PLAIN_TOTALS = replace(
    LEVELS,
    score=_score_plain,
    aggregates=_plain_aggregates,
    codes={"row_of_totals": shared.CODES["row_of_totals"]},
)


def _parse(frame: pd.DataFrame, checks: Checks, settings: LevelsSettings) -> pd.DataFrame:
    rows = NarrowRows(frame, checks, settings)
    rows.read_amounts("total_points", lowest=0)
    narrow = rows.finished()
    if "points" in frame:
        narrow["earned"] = read_numbers(frame["points"], settings.number_format).values
    return narrow


def _follow_in_time(rows: pd.DataFrame, settings: LevelsSettings) -> Combined:
    """Take each player's highest total or, with corrections, their latest."""
    history = History(rows, settings)
    totals = history.select(np.flatnonzero(history.counting))
    if history.times is None:
        totals[ORDER] = NO_ORDER
    else:
        totals[ORDER] = history.times.loc[totals.index, ORDER]
        # Totals of one moment cannot fall, whichever of them stands first.
        has_time = totals["order_kind"] != NO_ORDER
        totals["tie"] = totals["points"].where(has_time & (not settings.corrections), 0)
        totals = totals.sort_values(["order_kind", "order", "order_fraction", "tie"], kind="stable")

    by_player = history.by_player.take(totals.index.to_numpy())
    highest = by_player.max(totals["points"]).to_numpy("int64", na_value=0)
    last = by_player.last(totals["points"]).to_numpy("int64", na_value=0)
    closing = last if settings.corrections else highest
    drops = np.zeros(by_player.count, np.int64)
    if not settings.corrections:
        drops = _doubt_falls(history, totals, highest)
    elif history.times is not None:
        _doubt_untimed(history, totals, closing)
    _doubt_rows(history, closing)
    if "earned" in totals:
        _doubt_larger_sums(history, totals, closing)

    results = rows[["points"]].astype("int64").rename(columns={"points": "total_points"})
    if settings.lists_level_ups:
        so_far = totals["points"]
        if not settings.corrections:
            so_far = so_far.groupby(totals["player"]).cummax()
        before = so_far.groupby(totals["player"]).shift(fill_value=0)
        results["total_before"] = before.reindex(rows.index, fill_value=OPEN).astype("int64")
    return Combined(results, history.tables(closing, highest=highest, last=last, drops=drops))


def _doubt_falls(history: History, totals: pd.DataFrame, highest: Ints) -> Ints:
    """Raise a doubt at each player's first fall. Returns how often each player's total fell.

    The true total may be as low as any that it fell to, or the rows may be points to add up.
    """
    before = totals.groupby(["player", "order_kind"])["points"].shift(fill_value=0)
    falls = totals.assign(before=before)[totals["points"] < before]
    lowest = falls.groupby("player")["points"].transform("min")
    first = falls.assign(lowest=lowest).drop_duplicates("player")
    detail = "from " + first["before"].astype(str) + " to " + first["points"].astype(str)
    may_lose = highest[first["player"]] - first["lowest"]
    history.doubt(first, Cause.TOTAL_FELL, may_gain=OPEN, may_lose=may_lose, detail=detail)
    return np.bincount(falls["player"], minlength=len(highest))


def _doubt_larger_sums(history: History, totals: pd.DataFrame, closing: Ints) -> None:
    """Doubt each total that is less than its player's points, where the table has those too."""
    if "session" in totals:
        is_repeat = totals.duplicated(["player", "session", "earned"])
        totals = totals[~is_repeat | (totals["session"] == NO_SESSION)]
    sums = totals.groupby("player")["earned"].transform("sum")
    rows = totals.assign(excess=sums - closing[totals["player"]]).drop_duplicates("player")
    history.doubt(rows, Cause.POINTS_EXCEED_TOTAL, may_gain=rows["excess"].clip(0, OPEN))


def _doubt_untimed(history: History, totals: pd.DataFrame, closing: Ints) -> None:
    """Doubt the totals that cannot be ordered with their player's latest."""
    latest_kinds = totals.groupby("player")["order_kind"].transform("last")
    rows = totals[(totals["order_kind"] != latest_kinds) | (latest_kinds == NO_ORDER)]
    history.doubt(rows, Cause.UNTIMED_TOTAL, **margins_of(rows["points"] - closing[rows["player"]]))


def _doubt_rows(history: History, closing: Ints) -> None:
    """Doubt the refused rows, whose total might take the player's place, and the marked ones."""
    unknown = [Status.UNKNOWN_GAIN, Status.UNKNOWN_AMOUNT, Status.FRAGMENT]
    rows = history.having(Status.REFUSED, *unknown)
    margins = margins_of(rows["points"] - closing[rows["player"]])
    margins[rows["status"].isin(unknown) | (rows["player"] == history.nobody)] = OPEN
    if not history.settings.corrections:
        margins["may_lose"] = 0
    history.doubt(rows, Cause.REFUSED_ROW, **margins)

    history.doubt_hidden(are_amounts=False)
    marked = history.marked()
    marked = marked[marked["points"] == closing[marked["player"]]]
    history.doubt(marked, Cause.MARKED, may_lose=marked["points"], detail=marked["mark"])


def _finish(
    frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, settings: LevelsSettings
) -> pd.DataFrame:
    return rows.assign(**levels_of(rows["total_points"], settings.curve))


TOTALS = replace(
    SESSIONS,
    noun="total",
    reads=(
        replace(TOTAL_POINTS, is_summed=False),
        OWNER,
        replace(POINTS, need="extra"),
        *OF_HISTORIES,
    ),
    sent=(*SESSIONS.sent, "earned"),
    adds=LEVELS.adds,
    codes=shared.CODES,
    skipped=shared.SKIPPED,
    parse=_parse,
    # Sorting is slow enough to be worth sharing among threads.
    bytes_combined_whole=1 << 20,
    rows_at_once=1 << 18,
    combine=_follow_in_time,
    finish=_finish,
)
