"""Words for test cases."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Ints, offsets_of
from pipeline.games.tiles.letters import text_of

_LENGTHS = (*range(2, 17), 20, 26, 40, 100)
NO_WORDS = ("", " cat", "cat ", "ice cream", "well-off", "can't", "c4t", "cat!", "cat🙂", "кот")


def edge_words(letters: str) -> Iterator[str]:
    """Each letter in both cases, words of many lengths, and words that look like no text."""
    yield from letters
    yield from letters.lower()
    for length in _LENGTHS:
        yield "".join(letters[(length + 7 * place) % len(letters)] for place in range(length))
    yield from (letters, "cabbage", "Cabbage", "CABBAGE", "NULL", "NA", "NAN", "TRUE")


def random_words(random: Generator, letters: str, size: int) -> tuple[pa.Array, Ints]:
    """Words of 2 to 12 letters, a quarter of them in lower case, and their lengths."""
    lengths = random.integers(2, 13, size)
    offsets = offsets_of(lengths)
    points = np.array(list(map(ord, letters)), np.uint32).take(
        random.integers(len(letters), size=offsets[-1])
    )
    words = text_of(points, offsets)
    return pc.if_else(random.integers(4, size=size) == 0, pc.utf8_lower(words), words), lengths
