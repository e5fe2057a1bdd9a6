"""A replay of words in their order, without those that an earlier run counted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.splits import POSITION
from pipeline.engine.passes import Combined
from pipeline.games.wordz.history.ledger import Ledger, Standing, read_history, refuse_by_standing
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.replay import earnings_of, find_rounds, read_log, refuse_conflicts
from pipeline.games.wordz.totals import add_up
from pipeline.games.wordz.words import WordOptions


@dataclass(frozen=True)
class HistoryOfWords:
    """The three steps of the grouped job."""

    history: History

    def read(self, frame: pd.DataFrame, checks: Checks, options: WordOptions) -> pd.DataFrame:
        """Each word's points, its round and its history."""
        words = read_log(frame, checks, options)
        return words.join(read_history(frame, checks, options.marks, self.history))

    def combine(self, rows: pd.DataFrame, opening: pd.DataFrame, options: WordOptions) -> Combined:
        """The rounds and players. A round's points are earned at its last word."""
        ledger = Ledger(rows, opening)
        ledger.mark_already_counted()
        fresh = ledger.rows.assign(refused=ledger.spoiling)
        fresh = fresh[fresh["standing"] != Standing.ALREADY_COUNTED]
        words = fresh.reset_index(drop=True)
        faults, rounds = find_rounds(words)

        last_words = words["round_id"].drop_duplicates(keep="last")
        earnings = earnings_of(rounds).take(last_words)
        earnings[POSITION] = words.groupby("round_id")[POSITION].min()
        totals, players = add_up(earnings.reset_index(drop=True), ledger.opening)
        results = faults.set_axis(fresh.index).reindex(ledger.rows.index, fill_value=False)
        if self.history.lists_level_ups:
            steps = {"total_points": totals.to_numpy()}
            steps["total_before"] = steps["total_points"] - earnings["points"].to_numpy()
            steps = pd.DataFrame(steps, fresh.index[last_words.index])
            results = results.join(steps.reindex(results.index, fill_value=0))
        results = ledger.in_input_order(results.assign(standing=ledger.rows["standing"]))

        rounds["player"] = ledger.names.take(np.asarray(rounds["player"])).array
        is_named = (rounds["player"] != "") & (rounds["round"] != "")
        return Combined(results, {"players": ledger.named(players), "rounds": rounds[is_named]})

    def finish(
        self, frame: pd.DataFrame, words: pd.DataFrame, checks: Checks, options: WordOptions
    ) -> pd.DataFrame:
        """Refuse the rows that do not count."""
        refuse_by_standing(frame, words["standing"], checks, self.history)
        return refuse_conflicts(frame, words, checks, options)
