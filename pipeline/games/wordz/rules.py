"""The rules of Wordz: word points, the mastery bonus of a round, and a player's level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask
from pipeline.columns.frames import frame_of
from pipeline.games.tiles.built_in import ENGLISH, FRENCH

LANGUAGES = {"fr": FRENCH, "en": ENGLISH}
FULL_BONUS = 500
MODES = ("circle", "grid", "other")
OTHER = MODES.index("other")
COUNTS = ("required_total", "required_found", "extra_found")
# Small enough that 500 times a count fits 64 bits.
LARGEST_COUNT = 10**15
POINTS_AT_LEVEL_ONE = 100


def word_points(letter_sum: pd.Series, length: pd.Series) -> pd.Series:
    """The sum of the letter values, times the number of letters.

    >>> word_points(pd.Series([5, 22]), pd.Series([3, 4])).tolist()  # PAR and KIWI, in French
    [15, 88]
    """
    return letter_sum * length


def mastery_bonuses(rounds: pd.DataFrame) -> pd.DataFrame:
    """Add `mastered` and `mastery_bonus` to rounds that have the COUNTS and a place in MODES.

    A circle or grid round is mastered when every required word was found. Extra words dilute
    its bonus.

    >>> rounds = pd.DataFrame([(5, 5, 0), (5, 5, 1), (5, 4, 0)], columns=COUNTS).assign(mode=0)
    >>> mastery_bonuses(rounds)["mastery_bonus"].tolist()
    [500, 416, 0]
    """
    required = rounds["required_total"].to_numpy()
    mastered = (rounds["mode"] != OTHER) & (rounds["required_found"] == required)
    words = np.maximum(required + rounds["extra_found"].to_numpy(), 1)
    bonus = np.where(mastered, FULL_BONUS * required // words, 0)
    return rounds.assign(mastered=mastered, mastery_bonus=bonus)


def impossible_counts(rounds: pd.DataFrame) -> tuple[Mask, Mask]:
    """The rounds that found more than they require, and the circles and grids that require none."""
    too_many = rounds["required_found"] > rounds["required_total"]
    none_required = (rounds["required_total"] == 0) & (rounds["mode"] != OTHER)
    return too_many.to_numpy(), none_required.to_numpy()


@dataclass(frozen=True)
class Curve:
    """A table in place of the formula: each level, and the total at which it starts.

    Both rise, and the first total is 0.
    """

    levels: tuple[int, ...]
    totals: tuple[int, ...]

    def steps(self, total_points: Ints) -> Ints:
        """The row of the table that each total has reached."""
        return np.searchsorted(self.totals, total_points, side="right") - 1


def level(total_points: Ints, curve: Curve | None = None) -> Ints:
    """The square root of the total, divided by ten and rounded down; or what the curve says.

    >>> level(np.array([99, 100, 2500, 4_503_600_432_676_899])).tolist()
    [0, 1, 5, 6710886]
    >>> level(np.array([49, 50, 9999]), Curve((0, 1, 2), (0, 50, 300))).tolist()
    [0, 1, 2]
    """
    if curve:
        return np.take(curve.levels, curve.steps(total_points))
    squares = total_points // POINTS_AT_LEVEL_ONE
    # The float root is only a first guess: past 2^52 it can be one out, which integers then fix.
    levels = np.sqrt(squares).astype(np.int64)
    if squares.max(initial=0) >= 2**52:
        levels -= levels * levels > squares
        levels += (levels + 1) * (levels + 1) <= squares
    return levels


def levels_of(totals: pd.Series, curve: Curve | None = None) -> pd.DataFrame:
    """Each total from 0 to 10^18, with its level and the way to the next. NA stays NA.

    The top of a curve has no next level.

    >>> levels_of(pd.Series([399])).iloc[0].to_dict()
    {'total_points': 399, 'level': 1, 'next_level_at': 400, 'points_to_next': 1}
    """
    points = totals.to_numpy(np.int64, na_value=0)
    levels = level(points, curve)
    if curve:
        next_level_at = pd.array([*curve.totals[1:], None], "Int64").take(curve.steps(points))
    else:
        next_level_at = POINTS_AT_LEVEL_ONE * (levels + 1) ** 2
    table = frame_of(
        {
            "total_points": points,
            "level": levels,
            "next_level_at": next_level_at,
            "points_to_next": next_level_at - points,
        }
    )
    table.index = totals.index
    return table.astype("Int64").where(totals.notna(), axis=0) if totals.hasnans else table
