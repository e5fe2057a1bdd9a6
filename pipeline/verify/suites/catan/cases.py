"""Test cases for other programs' tokens and corners."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement

import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Values, offsets_of
from pipeline.columns.text import as_text
from pipeline.games.catan.rules import TOKENS
from pipeline.games.catan.score_corners import corner_lists
from pipeline.verify.spec import NO_NUMBERS, Case, Cases, pick


def edge_tokens() -> Cases:
    yield from ((number,) for number in (*TOKENS, 7, 0, 1, 13, 14, -6, 66, *NO_NUMBERS))


def edge_corners() -> Cases:
    for size in (1, 2, 3):
        yield from (
            ("-".join(map(str, corner)),) for corner in combinations_with_replacement(TOKENS, size)
        )
    yield from (
        (corner,)
        for corner in (
            "7",
            "6-7",
            "7-8-9",
            "1",
            "13",
            "6-13-4",
            "0-6",
            "6-9-4-5",
            "6-six",
            *NO_NUMBERS,
        )
    )


@lru_cache(4096)
def tokens_of(corner: str) -> list[int]:
    """The numbers of a corner such as `6-9-4`. Raises ValueError for other text."""
    tokens, _, _ = corner_lists(pa.array([corner]))
    return list(map(int, tokens.to_pylist()))


def smaller_corners(case: Case) -> Iterator[Case]:
    """The corner with one token less."""
    tokens = re.findall("[0-9]+", case["numbers"])
    for place in range(len(tokens)) if len(tokens) > 1 else ():
        yield {"numbers": "-".join(tokens[:place] + tokens[place + 1 :])}


def random_tokens(random: Generator, size: int) -> list[Values]:
    return [pick(random, TOKENS, size)]


def random_corners(random: Generator, size: int) -> list[Values]:
    offsets = offsets_of(random.integers(1, 4, size))
    return [
        pc.binary_join(
            pa.ListArray.from_arrays(offsets, as_text(pick(random, TOKENS, offsets[-1]))), "-"
        )
    ]
