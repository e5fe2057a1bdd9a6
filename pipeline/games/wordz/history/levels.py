"""Levels from a history of sessions, or of cumulative totals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Mask
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.columns.splits import POSITION
from pipeline.engine.job import Options
from pipeline.engine.passes import Combined
from pipeline.games.wordz.accumulate import session_levels
from pipeline.games.wordz.highest import follow_totals
from pipeline.games.wordz.history.ledger import Ledger, Standing, read_history, refuse_by_standing
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.players import NO_TOTAL, TOO_LARGE
from pipeline.games.wordz.totals import add_up


def _overdrawing(points: pd.Series, players: pd.Series, opening: np.ndarray) -> Mask:
    """The corrections that would take a total below 0. Each is left out of the totals after it."""
    sums = points.groupby(players).cumsum() + opening.take(players)
    at_risk = players[players.isin(players[sums < 0])]
    totals, refused = opening.copy(), np.zeros(len(points), bool)
    ids, amounts = players.to_numpy(), points.to_numpy()
    # One step for everyone's first row, one for their second, and so on.
    for rows in at_risk.groupby(at_risk.groupby(at_risk).cumcount()).groups.values():
        before = totals[ids[rows]]
        after = np.where(before > LARGEST, TOO_LARGE, before + amounts[rows])
        refused[rows] = after < 0
        totals[ids[rows]] = np.where(after < 0, before, after)
    return refused


@dataclass(frozen=True)
class HistoryOfLevels:
    """The three steps of the grouped job."""

    history: History
    accumulates: bool

    def read(self, frame: pd.DataFrame, checks: Checks, options: Options) -> pd.DataFrame:
        """Each row's `player`, its `points` or its total under that name, and its history."""
        name = "points" if self.accumulates else "total_points"
        lowest = -LARGEST if self.accumulates and self.history.corrections else 0
        players = read_keys(frame["player"], "player", checks)
        points = whole_numbers(frame[name], name, checks, options.marks, lowest, LARGEST)
        rows = read_history(frame, checks, options.marks, self.history)
        return rows.join(frame_of({"player": players, "points": points.values}))

    def combine(self, rows: pd.DataFrame, opening: pd.DataFrame, options: Options) -> Combined:
        """Each row's `standing` and `total_points`, and the players."""
        ledger = Ledger(rows, opening)
        ledger.mark_repeats("points")
        ledger.mark_already_counted()
        results, players = (self._add_up if self.accumulates else self._follow)(ledger)
        if not self.history.lists_level_ups:
            results = results[["total_points"]]
        results = ledger.in_input_order(results.assign(standing=ledger.rows["standing"]))
        return Combined(results, {"players": ledger.named(players)})

    def _add_up(self, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
        rows = ledger.rows
        if self.history.corrections:
            opening = np.zeros(len(ledger.names), np.int64)
            opening[: len(ledger.opening)] = ledger.opening.get("points", 0)
            overdrawing = _overdrawing(rows["points"] * ledger.counting, rows["player"], opening)
            ledger.mark(overdrawing, Standing.BELOW_ZERO)
        earned = rows["points"] * ledger.counting
        earnings = rows[["player", POSITION]].assign(points=earned, refused=ledger.spoiling)
        totals, players = add_up(earnings, ledger.opening)
        totals = totals.set_axis(rows.index)
        return pd.DataFrame({"total_points": totals, "total_before": totals - earned}), players

    def _follow(self, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A player's total is the highest so far; with corrections, the latest."""
        rows = ledger.rows
        totals = rows["points"].where(ledger.counting, NO_TOTAL)
        stretches = rows[["player", POSITION]].assign(first=totals, last=totals, highest=totals)
        players = follow_totals(stretches.assign(drops=0, complete=~ledger.spoiling))
        so_far = totals[ledger.counting]
        if self.history.corrections:
            players = players.assign(total_points=players["last"], drops=0)
        else:
            players["total_points"] = players["highest"]
            so_far = so_far.groupby(rows["player"]).cummax()
        before = (
            so_far.groupby(rows["player"]).shift(fill_value=0).reindex(rows.index, fill_value=0)
        )
        return pd.DataFrame({"total_points": totals.clip(0), "total_before": before}), players

    def finish(
        self, frame: pd.DataFrame, rows: pd.DataFrame, checks: Checks, options: Options
    ) -> pd.DataFrame:
        """The level after each row that counts."""
        refuse_by_standing(frame, rows["standing"], checks, self.history)
        return session_levels(frame, rows, checks, options).join(rows.filter(["total_before"]))
