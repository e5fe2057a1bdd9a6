"""The jobs without files.

Each takes a DataFrame, leaves it unchanged, and returns it scored with the same index.
"""

from pipeline.games.catan.api import score_catan_corners, score_catan_tokens
from pipeline.games.scrabble.api import (
    read_gcg,
    score_moves,
    score_results,
    score_scrabble,
    standings,
)
from pipeline.games.wordz.api import (
    WordzHistory,
    WordzReplay,
    score_wordz_history,
    score_wordz_levels,
    score_wordz_replay,
    score_wordz_rounds,
    score_wordz_words,
)

__all__ = [
    "WordzHistory",
    "WordzReplay",
    "read_gcg",
    "score_catan_corners",
    "score_catan_tokens",
    "score_moves",
    "score_results",
    "score_scrabble",
    "score_wordz_history",
    "score_wordz_levels",
    "score_wordz_replay",
    "score_wordz_rounds",
    "score_wordz_words",
    "standings",
]
