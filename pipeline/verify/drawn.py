"""Random valid cases, a column at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Ints, offsets_of
from pipeline.columns.text import as_text, joined
from pipeline.games.catan import TOKENS
from pipeline.games.letters import text_of
from pipeline.games.scrabble import STACKED_WORD_FACTORS
from pipeline.games.wordz_rounds import MODES


def _pick(random: Generator, choices: Sequence[Any], size: int) -> pa.Array:
    return pa.array(list(choices)).take(random.integers(len(choices), size=size))


def _words(random: Generator, letters: str, size: int) -> tuple[pa.Array, Ints]:
    lengths = random.integers(2, 13, size)
    offsets = offsets_of(lengths)
    points = np.array(list(map(ord, letters)), np.uint32).take(random.integers(len(letters), size=offsets[-1]))
    words = text_of(points, offsets)
    return pc.if_else(random.integers(4, size=size) == 0, pc.utf8_lower(words), words), lengths


def _scrabble(random: Generator, letters: str, size: int) -> list[Any]:
    words, lengths = _words(random, letters, size)
    first = random.integers(lengths)
    second = (first + random.integers(1, lengths)) % lengths
    one, other = (joined(as_text(position), _pick(random, "23", size), separator=":") for position in (first, second))
    specs = pc.choose(random.integers(3, size=size), "", one, joined(one, other, separator=";"))
    return [words, specs, _pick(random, (1, 1, 2, 3), size)]


def _tournament(random: Generator, letters: str, size: int) -> list[Any]:
    words, specs, _ = _scrabble(random, letters, size)
    factors = _pick(random, (1,) * 8 + STACKED_WORD_FACTORS, size)
    blanks, bingos = (
        _pick(random, ("", "", "", "0", "1", "0;1"), size),
        _pick(random, (False, False, False, True), size),
    )
    return [words, specs, factors, blanks, bingos, _pick(random, (0, 0, 0, 0, 5, -10), size)]


def _wordz_words(random: Generator, letters: str, size: int) -> list[Any]:
    return [_words(random, letters * 3 + "ÉÈÇÔ" * letters.isascii(), size)[0], _pick(random, ("fr", "en"), size)]


def _wordz_rounds(random: Generator, letters: str, size: int) -> list[Any]:
    required = random.integers(1, 60, size)
    found = np.where(random.integers(3, size=size) > 0, required, random.integers(required))
    return [
        _pick(random, MODES, size),
        required,
        found,
        random.integers(40, size=size),
        random.integers(5000, size=size),
    ]


def _wordz_levels(random: Generator, letters: str, size: int) -> list[Any]:
    anywhere = random.integers(10 ** random.integers(1, 19, size))
    boundaries = 100 * random.integers(1, 10 ** random.integers(1, 9, size)) ** 2 - random.integers(2, size=size)
    return [np.where(random.integers(2, size=size) > 0, anywhere, boundaries)]


def _catan_tokens(random: Generator, letters: str, size: int) -> list[Any]:
    return [_pick(random, TOKENS, size)]


def _catan_corners(random: Generator, letters: str, size: int) -> list[Any]:
    offsets = offsets_of(random.integers(1, 4, size))
    return [pc.binary_join(pa.ListArray.from_arrays(offsets, as_text(_pick(random, TOKENS, offsets[-1]))), "-")]


DRAWN: dict[str, Callable[[Generator, str, int], list[Any]]] = {
    "scrabble": _scrabble,
    "tournament": _tournament,
    "wordz-words": _wordz_words,
    "wordz-rounds": _wordz_rounds,
    "wordz-levels": _wordz_levels,
    "catan-tokens": _catan_tokens,
    "catan-corners": _catan_corners,
}
