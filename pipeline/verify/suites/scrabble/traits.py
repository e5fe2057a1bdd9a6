"""Lone plays in words, for patterns."""

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints
from pipeline.columns.checks import Checks
from pipeline.games.scrabble.plays.job import read_plays
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.verify.spec import Traits, at_least
from pipeline.verify.suites.words import word_traits


def play_traits(settings: ScrabbleSettings, cases: pd.DataFrame) -> Traits:
    """The premiums, blanks and letters of valid plays."""
    plays = read_plays(cases, Checks(len(cases)), settings, tournament=True)
    premiums, factors = plays.premiums, plays.word_factors

    def count(rows: Ints) -> np.ndarray:
        return np.bincount(rows, minlength=len(cases))

    is_last = premiums.positions == plays.words.lengths[premiums.rows] - 1
    things = {
        "letter premium": count(premiums.rows),
        "word premium": factors > 1,
        "double letter": count(premiums.rows[premiums.factors == 2]),
        "triple letter": count(premiums.rows[premiums.factors == 3]),
        "double word": factors == 2,
        "triple word": factors == 3,
        "word multiplier above 3": factors > 3,
        "premium on the first letter": count(premiums.rows[premiums.positions == 0]),
        "premium on the last letter": count(premiums.rows[is_last]),
        "blank": count(plays.blanks.rows),
        "bingo": plays.bingos,
        "negative adjustment": plays.adjustments < 0,
        "positive adjustment": plays.adjustments > 0,
    }
    traits = {(f"have a {thing}", f"have no {thing}"): own > 0 for thing, own in things.items()}
    return traits | word_traits(cases) | at_least("have {} letter premiums", count(premiums.rows))
