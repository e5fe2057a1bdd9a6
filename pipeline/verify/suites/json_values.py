"""A play's cells as the lists and booleans of JSON, in whichever spelling the rules can read.

Each function raises ValueError for a cell that they cannot.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import pyarrow as pa

from pipeline.columns.text import TRUTH
from pipeline.games.scrabble.plays.premiums import plain_positions, plain_specs, plain_word_factors

# A file has few distinct spellings, and reading each alone is slow.
_SPELLINGS_KEPT = 4096


@lru_cache(_SPELLINGS_KEPT)
def _letter_multipliers(text: str) -> list[list[int]]:
    plain, is_unreadable, _ = plain_specs(pa.array([text]))
    if is_unreadable[0]:
        raise ValueError(text)
    pairs = filter(None, plain[0].as_py().split(";"))
    return [list(map(int, pair.split(":"))) for pair in pairs]


@lru_cache(_SPELLINGS_KEPT)
def _word_multiplier(cell: int | str) -> int:
    return int(plain_word_factors(pa.array([str(cell)]))[0].as_py())


@lru_cache(_SPELLINGS_KEPT)
def _blanks(text: str) -> list[int]:
    plain, is_unreadable = plain_positions(pa.array([text]))
    if is_unreadable[0]:
        raise ValueError(text)
    return list(map(int, filter(None, plain[0].as_py().split(";"))))


def _bingo(text: str) -> bool:
    spelling = text.strip().lower() or "false"
    if spelling not in TRUTH:
        raise ValueError(text)
    return bool(TRUTH[spelling])


PLAY_VALUES: dict[str, Callable[[Any], Any]] = {
    "letter_multipliers": _letter_multipliers,
    "word_multiplier": _word_multiplier,
    "blanks": _blanks,
    "bingo": _bingo,
}
BOARD_VALUES = {"tiles": json.loads, "moves": json.loads}
