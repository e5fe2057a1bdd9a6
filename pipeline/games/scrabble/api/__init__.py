"""Scrabble on DataFrames."""

from pipeline.games.scrabble.api.functions import (
    read_gcg,
    read_results,
    score_moves,
    score_results,
    score_scrabble,
    standings,
    tournament_doubts,
    tournament_games,
    tournament_statistics,
)

__all__ = [
    "read_gcg",
    "read_results",
    "score_moves",
    "score_results",
    "score_scrabble",
    "standings",
    "tournament_doubts",
    "tournament_games",
    "tournament_statistics",
]
