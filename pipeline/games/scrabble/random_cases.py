"""Random valid plays, a column at a time."""

from typing import Any

import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.plays import STACKED_WORD_FACTORS
from pipeline.games.tiles.cases import random_words
from pipeline.verify.subject import pick


def _where_room(words: Any, specs: Any, word_factors: Any) -> Any:
    """On a board, a word premium needs a square that has no letter premium."""
    has_room = pc.greater(pc.utf8_length(words), pc.count_substring(specs, ":"))
    return pc.if_else(has_room, word_factors, 1)


def plays(letters: str, random: Generator, size: int) -> list[Any]:
    """Words with up to two letter multipliers, and a word multiplier."""
    words, lengths = random_words(random, letters, size)
    first = random.integers(lengths)
    second = (first + random.integers(1, lengths)) % lengths
    one, other = (
        join_texts(as_text(position), pick(random, "23", size), separator=":")
        for position in (first, second)
    )
    specs = pc.choose(random.integers(3, size=size), "", one, join_texts(one, other, separator=";"))
    return [words, specs, _where_room(words, specs, pick(random, (1, 1, 2, 3), size))]


def tournament_plays(letters: str, random: Generator, size: int) -> list[Any]:
    """The same with stacked word multipliers, blanks, bingos and adjustments."""
    words, specs, _ = plays(letters, random, size)
    factors = pick(random, (1,) * 8 + STACKED_WORD_FACTORS, size)
    blanks = pick(random, ("", "", "", "0", "1", "0;1"), size)
    bingos = pick(random, (False, False, False, True), size)
    return [
        words,
        specs,
        _where_room(words, specs, factors),
        blanks,
        bingos,
        pick(random, (0, 0, 0, 0, 5, -10), size),
    ]
