"""Exact batch scoring of Scrabble, Wordz and Catan.

The public API is `__all__` and `pipeline.testing`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pipeline._version import __version__
from pipeline.errors import CheckFailed, ScorepipeError

if TYPE_CHECKING:
    from pipeline.api.catan import score_catan_corners, score_catan_tokens
    from pipeline.api.levels import (
        WordzHistory,
        WordzReplay,
        score_wordz_history,
        score_wordz_levels,
        score_wordz_replay,
    )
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
    from pipeline.api.wordz import score_wordz_rounds, score_wordz_words


__all__ = [
    "CheckFailed",
    "ScorepipeError",
    "WordzHistory",
    "WordzReplay",
    "__version__",
    "read_gcg",
    "read_results",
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
    "season_table",
    "standings",
    "tournament_doubts",
    "tournament_games",
    "tournament_prizes",
    "tournament_statistics",
]
_APIS = ("levels", "wordz", "catan", "scrabble", "standings")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `scorepipe --help` does not pay for pandas.
    if name == "testing":
        return import_module("pipeline.testing")
    for module in _APIS if name in __all__ else ():
        api = import_module(f"pipeline.api.{module}")
        if hasattr(api, name):
            return getattr(api, name)
    raise AttributeError(f"module 'pipeline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
