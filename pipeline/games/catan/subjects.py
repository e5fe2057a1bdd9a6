"""Test cases for other programs' tokens and corners."""

from itertools import combinations_with_replacement
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import offsets_of
from pipeline.columns.text import as_text
from pipeline.engine.job import Options
from pipeline.games.catan.corners import CATAN_CORNERS
from pipeline.games.catan.faults import PipsModel, RedCountModel, RedModel
from pipeline.games.catan.tokens import CATAN_TOKENS, TOKENS
from pipeline.verify.subject import NO_NUMBERS, Cases, Subject, pick

_ROBBER = {"robber": ("robber_accepted", "7, which moves the robber and has no token")}


def _edge_tokens() -> Cases:
    yield from ((number,) for number in (*TOKENS, 7, 0, 1, 13, 14, -6, 66, *NO_NUMBERS))


def _edge_corners() -> Cases:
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


def _random_tokens(random: Generator, size: int) -> list[Any]:
    return [pick(random, TOKENS, size)]


def _random_corners(random: Generator, size: int) -> list[Any]:
    offsets = offsets_of(random.integers(1, 4, size))
    return [
        pc.binary_join(
            pa.ListArray.from_arrays(offsets, as_text(pick(random, TOKENS, offsets[-1]))), "-"
        )
    ]


def tokens_subject(options: Options) -> Subject:
    """What `verify catan-tokens` tests."""
    return Subject(
        CATAN_TOKENS, options, _edge_tokens, _random_tokens, (PipsModel, RedModel), _ROBBER
    )


def corners_subject(options: Options) -> Subject:
    """What `verify catan-corners` tests."""
    models = (PipsModel, RedCountModel)
    return Subject(CATAN_CORNERS, options, _edge_corners, _random_corners, models, _ROBBER)
