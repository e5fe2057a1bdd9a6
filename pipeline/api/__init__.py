"""Scrabble on DataFrames."""

from pipeline.api.scrabble import (
    read_gcg,
    read_results,
    score_moves,
    score_results,
    score_scrabble,
)
from pipeline.api.standings import (
    season_table,
    standings,
    tournament_doubts,
    tournament_games,
    tournament_prizes,
    tournament_statistics,
)

__all__ = [
    "read_gcg",
    "read_results",
    "score_moves",
    "score_results",
    "score_scrabble",
    "season_table",
    "standings",
    "tournament_doubts",
    "tournament_games",
    "tournament_prizes",
    "tournament_statistics",
]
