"""The rules of Catan's number tokens: pips, odds, and what a corner is worth."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, labels_for_codes, segment_sums
from pipeline.columns.frames import frame_of

ROLLS = 36
ROBBER = 7
TOKENS = (2, 3, 4, 5, 6, 8, 9, 10, 11, 12)
MOST_AT_A_CORNER = 3

# By number, from 0 to 13. Whatever is no token has no pips.
PIPS = np.bincount(
    [sum(dice) for dice in product(range(1, 7), repeat=2) if sum(dice) != ROBBER], minlength=14
)
RED_PIPS = PIPS.max()
_FRACTIONS = pa.array([f"{ways}/{ROLLS}" for ways in range(ROLLS + 1)])
_PROBABILITIES = pa.array([round(ways / ROLLS, 6) for ways in range(ROLLS + 1)])
_PERCENTS = pa.array([round(100 * ways / ROLLS, 2) for ways in range(ROLLS + 1)])


def pips(numbers: Ints) -> Ints:
    """The ways in which two dice give each number; 0 for a number that is on no token.

    >>> pips(np.array([2, 6, 7, 13])).tolist()
    [1, 5, 0, 0]
    """
    return PIPS.take(numbers, mode="clip")


def token_odds(numbers: Ints) -> pd.DataFrame:
    """Each token's pips, odds, colour and rank.

    >>> token_odds(np.array([8]))[["pips", "fraction", "percent", "is_red"]].to_dict("records")
    [{'pips': 5, 'fraction': '5/36', 'percent': 13.89, 'is_red': True}]
    """
    ways = pips(numbers)
    codes = ways.astype(np.int32)
    return frame_of(
        {
            "number": numbers,
            "pips": ways,
            "ways": ways,
            "fraction": labels_for_codes(codes, _FRACTIONS),
            "probability": labels_for_codes(codes, _PROBABILITIES),
            "percent": labels_for_codes(codes, _PERCENTS),
            "is_red": ways == RED_PIPS,
            "complement": 2 * ROBBER - numbers,
            "rank": RED_PIPS + 1 - ways,
        }
    )


def corner_odds(numbers: Ints, offsets: Ints) -> pd.DataFrame:
    """Each corner's pips, and its chance of producing, in which a repeated number counts once.

    Corner `i` touches `numbers[offsets[i]:offsets[i + 1]]`.

    >>> corner_odds(np.array([5, 5, 9]), np.array([0, 3])).to_dict("records")
    [{'pips': 12, 'hit_ways': 8, 'hit_probability': 0.222222, 'red_tokens': 0}]
    """
    sizes = np.diff(offsets)
    corners = np.repeat(np.arange(len(sizes)), sizes)
    touched = np.zeros((len(sizes), len(PIPS)), bool)
    touched[corners, np.clip(numbers, 0, len(PIPS) - 1)] = True
    hit_ways = touched @ PIPS
    return frame_of(
        {
            "pips": segment_sums(pips(numbers), offsets),
            "hit_ways": hit_ways,
            "hit_probability": labels_for_codes(hit_ways, _PROBABILITIES),
            "red_tokens": segment_sums(pips(numbers) == RED_PIPS, offsets),
        }
    )
