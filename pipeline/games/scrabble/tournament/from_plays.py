"""Seats from a table of lone plays that has `game` and `player`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import to_integers
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import counting_keys
from pipeline.columns.splits import POSITION
from pipeline.columns.sums import NO_MAXIMUM, summable
from pipeline.columns.text import text_or_empty
from pipeline.games.scrabble.tournament.findings import tournament_findings
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import Findings

_TOTALS = {POSITION: "min", "total": "sum", "recorded": "sum", "best": "max", "refused": "any"}


def _add_up(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    rows = rows.assign(total=summable(rows["total"]), recorded=summable(rows["recorded"]))
    keys = [*keys, *rows.columns.intersection(["division"])]
    return rows.groupby(keys, as_index=False, sort=False).agg(_TOTALS)


def _turns(rows: pd.DataFrame) -> pd.DataFrame:
    return _add_up(rows, ["game", "player", "turn"])


def _seats(turns: pd.DataFrame) -> pd.DataFrame:
    # The words of one numbered turn are one play.
    is_whole_play = (turns["turn"] != "").astype(bool) & (turns["best"] != NO_MAXIMUM)
    turns["best"] = turns["best"].mask(is_whole_play, turns["total"]).astype("int64")
    return _add_up(turns, ["game", "player"]).assign(ended=True)


_BY_GAME = ByKey("game", _turns)


@dataclass(frozen=True)
class PlayStandings:
    tournament: Tournament

    def measure(self, scored: Scored) -> dict[str, Any]:
        columns, good = scored.batch.columns, scored.good
        if not {"game", "player"} <= columns.keys():
            return {}
        scores = scored.values("score") * good
        has_records = "score_delta" in scored.adds
        deltas = to_integers(scored.results["score_delta"]) if has_records else 0
        has_word = good & np.asarray(scored.workings.get("has_word", True))
        rows = {
            "game": counting_keys(columns["game"]),
            "player": self.tournament.named(text_or_empty(columns["player"])),
            "turn": counting_keys(columns.get("turn", pa.nulls(len(scored)))),
            POSITION: np.arange(len(scored)),
            "total": scores,
            "recorded": scores - deltas,
            "best": np.where(has_word, scores, NO_MAXIMUM),
            "refused": ~good,
        }
        if "division" in columns:
            rows["division"] = counting_keys(columns["division"])
        return {"turns": _BY_GAME.start(frame_of(rows), len(scored)), "has_records": has_records}

    def merge(self, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
        if not earlier:
            return earlier
        return earlier | {"turns": _BY_GAME.merge(earlier["turns"], later["turns"])}

    def report(self, state: dict[str, Any]) -> Findings:
        if not state:
            return Findings()
        seats = pd.concat(map(_seats, _BY_GAME.finish(state["turns"]))).sort_values(POSITION)
        return tournament_findings(seats, self.tournament, has_records=state["has_records"])
