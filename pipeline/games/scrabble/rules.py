"""The rules of Scrabble: the score of a play, who wins a game, and who ranks first.

`equipment/layout.py` has the premium squares, and `board/` finds the words that a play forms.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, expand_runs, segment_sums
from pipeline.columns.frames import frame_of
from pipeline.games.scrabble.equipment.layout import STANDARD, Layout
from pipeline.games.tiles.built_in import ENGLISH
from pipeline.games.tiles.letters import Words, text_of
from pipeline.games.tiles.tile_sets import TileSet

RACK_SIZE = 7
BINGO_BONUS = 50

WORD_FACTORS = (1, 2, 3)
STACKED_WORD_FACTORS = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 27)

RESULTS = ("win", "loss", "tie")
WIN, LOSS, TIE = range(len(RESULTS))
LARGEST_SCORE = 10**9


@dataclass(frozen=True)
class Variant:
    """What differs from one kind of Scrabble to another."""

    layout: Layout = STANDARD
    tile_set: TileSet = ENGLISH
    bingo_bonus: int = BINGO_BONUS


@dataclass(frozen=True)
class Squares:
    """Chosen letters of the words, flat: each one's row, its position from 0, and its factor."""

    rows: Ints
    positions: Ints
    factors: Ints

    def only(self, kept: Mask) -> "Squares":
        """Without the other squares."""
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        return Squares(
            self.rows.take(places), self.positions.take(places), self.factors.take(places)
        )


NO_SQUARES = Squares(np.zeros(0, np.intp), np.zeros(0, np.int64), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Plays:
    """A batch of plays, read and checked."""

    words: Words
    # The value of every letter, flat like `words.letters`. A blank's is 0.
    values: Ints
    premiums: Squares
    blanks: Squares
    word_factors: Ints
    bingos: Mask
    adjustments: Ints

    def places(self, squares: Squares) -> Ints:
        """Where these squares are among the flat letters."""
        return self.words.offsets.take(squares.rows) + squares.positions


def word_scores(words: pd.DataFrame) -> pd.DataFrame:
    """Add the score of words that have a `base_score`, a `letter_bonus` and a `word_factor`.

    The word multiplier applies last. This is QUIZ with its Q doubled and its Z tripled:

    >>> quiz = pd.DataFrame({"base_score": [22], "letter_bonus": [30], "word_factor": [3]})
    >>> word_scores(quiz)[["subtotal", "word_bonus", "score"]].iloc[0].tolist()
    [52, 104, 156]
    """
    words["subtotal"] = words["base_score"] + words["letter_bonus"]
    words["score"] = words["subtotal"] * words["word_factor"]
    words["word_bonus"] = words["score"] - words["subtotal"]
    return words


def score_plays(plays: Plays, variant: Variant) -> pd.DataFrame:
    """The one scorer, for lone words and for the words that a board finds.

    A letter multiplier changes its one tile. A bingo and an adjustment are added last.
    """
    letter_bonus = np.zeros(len(plays.word_factors), np.int64)
    extra = plays.values.take(plays.places(plays.premiums)) * (plays.premiums.factors - 1)
    np.add.at(letter_bonus, plays.premiums.rows, extra)
    words = {
        "normalized_word": plays.words.text,
        "base_score": segment_sums(plays.values, plays.words.offsets),
        "letter_bonus": letter_bonus,
        "word_factor": plays.word_factors,
    }
    rows = word_scores(frame_of(words))
    if plays.bingos.any() or plays.adjustments.any():
        rows["score"] += variant.bingo_bonus * plays.bingos + plays.adjustments
    return rows


def tiles_of(plays: Plays, rows: Ints, tile_set: TileSet) -> pa.Table:
    """One row for each tile of these plays, with its `row` and its `position` from 0."""
    multipliers = np.ones(len(plays.values), np.int64)
    multipliers[plays.places(plays.premiums)] = plays.premiums.factors
    starts = plays.words.offsets[rows]
    owners, places = expand_runs(starts, plays.words.lengths[rows])
    symbols = text_of(plays.words.letters[places], np.arange(len(places) + 1))
    return pa.table(
        {
            "row": rows[owners],
            "position": places - starts[owners],
            "letter": pc.ascii_trim(tile_set.from_symbols(symbols), "[]"),
            "value": plays.values[places].astype(np.int64),
            "multiplier": multipliers[places],
            "points": plays.values[places] * multipliers[places],
        }
    )


def margins(totals: pd.Series, games: pd.Series) -> pd.Series:
    """Each total minus the best of the others in its game.

    >>> margins(pd.Series([454, 338, 300, 300, 200]), pd.Series([1, 1, 2, 2, 2])).tolist()
    [116, -116, 0, 0, -100]
    """
    firsts, seconds = games.iloc[::2], games.iloc[1::2]
    if np.array_equal(firsts, seconds) and pd.Index(firsts).is_unique:
        # As usual, every game has two players, side by side.
        return totals - totals.array.take(np.arange(len(totals)) ^ 1)
    by_game = totals.groupby(games)
    highest = by_game.transform("max")
    leads = totals == highest
    leads_alone = leads & (leads.groupby(games).transform("sum") == 1)
    runner_up = totals.mask(leads, by_game.transform("min")).groupby(games).transform("max")
    return totals - highest.mask(leads_alone, runner_up)


def results_of(spreads: pd.Series | Ints) -> Ints:
    """Each spread's place in RESULTS.

    >>> [RESULTS[result] for result in results_of(pd.Series([3, -3, 0]))]
    ['win', 'loss', 'tie']
    """
    return np.select([spreads > 0, spreads < 0], [WIN, LOSS], TIE)


def half_points(wins: pd.Series, ties: pd.Series) -> pd.Series:
    """Twice the wins, where a tie is half a win. Doubled, it stays a whole number.

    >>> half_points(pd.Series([2, 1]), pd.Series([0, 1])).tolist()
    [4, 3]
    """
    return 2 * wins + ties


def ranks(merits: pd.DataFrame, divisions: pd.Series) -> pd.Series:
    """Each player's rank in their division. Equals share a rank.

    The first column of `merits` decides, and each further one breaks ties. Higher is better.

    >>> merits = pd.DataFrame({"wins": [2, 2, 1], "spread": [10, 10, 99]})
    >>> ranks(merits, pd.Series(["A", "A", "A"])).tolist()
    [1, 1, 3]
    """
    best_first = merits.assign(division=divisions).sort_values(list(merits), ascending=False)
    places = best_first.groupby("division").cumcount() + 1
    shared = places.mask(best_first.duplicated(), 0).groupby(best_first["division"]).cummax()
    return shared.reindex(merits.index).astype("int64")
