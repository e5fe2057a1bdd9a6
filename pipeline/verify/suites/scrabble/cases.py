"""The lone plays that tell one fault from another, smallest first, and random valid ones."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Values
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.rules import STACKED_WORD_FACTORS
from pipeline.verify.spec import pick
from pipeline.verify.suites.words import NO_WORDS, edge_words, random_words

# All but the first turn into A-Z when upper-cased.
_NOT_ENGLISH = ("café", "ıt", "ſo", "straße", "ﬁt")


def edge_plays(letters: str) -> Iterator[tuple[Any, ...]]:
    """Rows of `word`, `letter_multipliers` and `word_multiplier`."""
    yield from ((word, "", 1) for word in edge_words(letters))
    for word, factor in product(("D", "BY", "QUIZ"), (2, 3)):
        yield word, "", factor
        for position, word_factor in product(sorted({0, len(word) - 1}), (1, 2, 3)):
            # On a board, a word premium needs a square that has no letter premium.
            if len(word) > 1 or word_factor == 1:
                yield word, f"{position}:{factor}", word_factor
    for (word, position), factor in product(
        (("DD", 0), ("DD", 1), ("PIZZA", 2), ("PIZZA", 3), ("banana", 3)), (2, 3)
    ):
        yield word, f"{position}:{factor}", 1
    yield from (
        ("QUIZ", "0:2;3:3", 3),
        ("QUIZ", "3:3;0:2", 1),
        ("PIZZA", "2:2;3:3", 1),
        ("PIZZA", "3:2;2:3", 2),
    )
    yield from (
        ("CABBAGE", "1:3", 2),
        ("CABBAGE", "", 3),
        ("CABBAGES", "", 2),
        ("BACKHANDEDLY", "10:2;11:3", 1),
    )
    yield from ((word, "", 1) for word in NO_WORDS + _NOT_ENGLISH)
    yield from (
        ("CAT", spec, 1)
        for spec in ("first", "0:1", "0:4", "0:0", "3:2", "9:2", "-1:2", "0:2;0:2", "0:2;0:3")
    )
    yield from (("CAT", "", factor) for factor in (0, 4, 5, -1, "1.5", "double", "true"))


def edge_tournament_plays(letters: str) -> Iterator[tuple[Any, ...]]:
    """The same with `blanks`, `bingo` and `adjustment`."""
    yield from ((*case, "", "false", 0 if case[0] else "") for case in edge_plays(letters))
    yield from (("QUIZ", "", factor, "", "false", 0) for factor in (*STACKED_WORD_FACTORS, 7, 36))
    for blanks, spec in product(("0", "3", "0;3", "4", "0;0", "first"), ("", "0:3")):
        yield "QUIZ", spec, 2, blanks, "false", 0
    for word, factor, bingo in product(("RETAINS", "RETAINER"), (1, 3), ("true", "false", "maybe")):
        yield word, "", factor, "", bingo, 0
    for word, adjustment in product(("", "CAT"), (0, 5, -10, "2.5", "five")):
        yield word, "", 2 if word else 1, "", "false", adjustment


def _where_room(words: Values, specs: pa.Array, word_factors: pa.Array) -> pa.Array:
    """On a board, a word premium needs a square that has no letter premium."""
    has_room = pc.greater(pc.utf8_length(words), pc.count_substring(specs, ":"))
    return pc.if_else(has_room, word_factors, 1)


def random_plays(letters: str, random: Generator, size: int) -> list[Values]:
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


def random_tournament_plays(letters: str, random: Generator, size: int) -> list[Values]:
    """The same with stacked word multipliers, blanks, bingos and adjustments."""
    words, specs, _ = random_plays(letters, random, size)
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
