"""Standings from lone plays: words that are scored without a board, and have `game` and `player`.

Each batch's plays are added up by turn as they pass. At the end the turns are added up to seats, as
`seats.py` describes. Plays and turns have a seat's `game`, `player`, `total`, `best` and `refused`,
and also `turn` and ROW_ORDER. If the input allows, they have `division`, `recorded` and the
MIS_SCORING counts too.
"""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.aggregates import summable
from pipeline.columns.arrays import to_integers, to_mask
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import counting_keys
from pipeline.columns.partitions import ROW_ORDER
from pipeline.games.scrabble.tournament.director import Tournament
from pipeline.games.scrabble.tournament.event import Event
from pipeline.games.scrabble.tournament.report import tournament_findings
from pipeline.games.scrabble.tournament.statistics import MIS_SCORING, mis_scoring
from pipeline.summary.by_key import ByKey
from pipeline.summary.model import Findings
from pipeline.tables.reading.base import IS_HIDDEN

_TOTALS = {
    ROW_ORDER: "min",
    "total": "sum",
    "recorded": "sum",
    "best": "max",
    "refused": "any",
    IS_HIDDEN: "any",
    **dict.fromkeys(MIS_SCORING, "sum"),
}


def play_standings(tournament: Tournament) -> ByKey:
    """The tally that adds up each player's plays in each game, and ranks the players."""
    by_turn = partial(_add_up, keys=["game", "player", "turn"])
    return ByKey("game", partial(_plays, tournament), by_turn, partial(_report, tournament))


def _plays(tournament: Tournament, scored: Scored) -> pd.DataFrame | None:
    """A batch's plays, or None if the input does not say whose they are. A refused one scores 0."""
    columns, good = scored.batch.columns, scored.good
    if not {"game", "player"} <= columns.keys():
        return None
    scores = np.where(good, scored.values("score"), 0)
    has_word = good & np.asarray(scored.workings.get("has_word", True))
    rows = {
        "game": counting_keys(columns["game"]),
        "player": tournament.named(counting_keys(columns["player"])),
        "turn": counting_keys(columns.get("turn", pa.nulls(len(scored)))),
        ROW_ORDER: np.arange(len(scored)),
        "total": scores,
        "best": pd.arrays.IntegerArray(scores, ~has_word),
        "refused": ~good,
    }
    if "score_delta" in scored.adds:
        deltas = to_integers(scored.results["score_delta"])
        rows["recorded"] = scores - deltas
        rows |= mis_scoring(np.where(has_word, deltas, 0))
    if IS_HIDDEN in columns:
        rows[IS_HIDDEN] = to_mask(columns[IS_HIDDEN])
    if "division" in columns:
        rows["division"] = counting_keys(columns["division"])
    return frame_of(rows)


def _add_up(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Aggregate plays or turns by these keys, and by `division` if they have one."""
    scores = {name: summable(rows[name]) for name in ("total", "recorded") if name in rows}
    rows = rows.assign(**scores)
    if "division" in rows:
        keys = [*keys, "division"]
    totals = {name: how for name, how in _TOTALS.items() if name in rows}
    return rows.groupby(keys, as_index=False, sort=False).agg(totals)


def _seats(turns: pd.DataFrame) -> pd.DataFrame:
    # The words of one numbered turn are one play.
    is_whole_play = (turns["turn"] != "").astype(bool) & turns["best"].notna()
    best = turns["best"].mask(is_whole_play, turns["total"]).astype("Int64")
    return _add_up(turns.assign(best=best), ["game", "player"]).assign(ended=True)


def _report(tournament: Tournament, turns: list[pd.DataFrame]) -> Findings:
    seats = pd.concat(map(_seats, turns)).sort_values(ROW_ORDER)
    return tournament_findings(Event(seats, tournament), has_records="recorded" in seats)
