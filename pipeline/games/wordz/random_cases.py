"""Random valid Wordz cases, a column at a time."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pipeline.games.tiles.cases import random_words
from pipeline.games.wordz.rounds import MODES
from pipeline.verify.subject import pick


def words(letters: str, random: Generator, size: int) -> list[Any]:
    """Words, some with accents, and their languages."""
    return [
        random_words(random, letters * 3 + "ÉÈÇÔ" * letters.isascii(), size)[0],
        pick(random, ("fr", "en"), size),
    ]


def rounds(random: Generator, size: int) -> list[Any]:
    """Rounds, two in three of them mastered."""
    required = random.integers(1, 60, size)
    found = np.where(random.integers(3, size=size) > 0, required, random.integers(required))
    return [
        pick(random, MODES, size),
        required,
        found,
        random.integers(40, size=size),
        random.integers(5000, size=size),
    ]


def levels(random: Generator, size: int) -> list[Any]:
    """Totals of every size, half of them at the edge of a level."""
    anywhere = random.integers(10 ** random.integers(1, 19, size))
    boundaries = 100 * random.integers(1, 10 ** random.integers(1, 9, size)) ** 2 - random.integers(
        2, size=size
    )
    return [np.where(random.integers(2, size=size) > 0, anywhere, boundaries)]
