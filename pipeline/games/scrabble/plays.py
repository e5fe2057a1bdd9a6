"""Scrabble: one word and its multipliers, and the tournament rules on top of them."""

import math
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask, expand_runs, segment_sums, to_arrow, to_mask
from pipeline.columns.checks import Checks
from pipeline.columns.choices import TRUTH, UNKNOWN, read_choices
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import read_numbers, whole_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import Options
from pipeline.games.scrabble.layout import STANDARD, Layout
from pipeline.games.scrabble.premiums import (
    NO_SQUARES,
    Squares,
    blank_squares,
    letter_squares,
    word_factors,
)
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.games.scrabble.variant import RACK_SIZE, Choices, Variant
from pipeline.games.tiles.letters import Words, read_words, text_of
from pipeline.games.tiles.tile_sets import TileSet

LARGEST_ADJUSTMENT = 10**9
WORD_FACTORS = (1, 2, 3)
STACKED_WORD_FACTORS = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 27)


@dataclass(frozen=True)
class PlayOptions(Options):
    variant: Variant = field(default_factory=Variant)
    # The position of a word's first letter.
    position_base: int = 0
    # None where no standings are wanted.
    tournament: Tournament | None = None

    def latin_encoding(self) -> str:
        return self.variant.tile_set.encoding


def play_options(common: Options, choices: Choices, position_base: int) -> PlayOptions:
    """The options of a job that scores lone plays."""
    return PlayOptions(common.trim, common.marks, choices.variant(), position_base)


def _allowed_word_factors(layout: Layout, *, stacked: bool) -> tuple[int, ...]:
    single = {*WORD_FACTORS, *np.unique(layout.word_factors).tolist()}
    if not stacked:
        return tuple(sorted(single))
    if layout == STANDARD:
        return STACKED_WORD_FACTORS
    return tuple(sorted(set(map(math.prod, combinations_with_replacement(single, RACK_SIZE)))))


def _note_dots(words: Any, checks: Checks) -> None:
    for fault in checks.faults:
        if fault.code == "invalid_character":
            refused = text_or_empty(to_arrow(words).take(fault.rows))
            letters = pc.replace_substring(refused, ".", "")
            is_spelt = pc.or_(pc.utf8_is_alpha(letters), pc.equal(letters, ""))
            dotted = to_mask(pc.and_(is_spelt, pc.not_equal(letters, refused)))
            checks.notice(
                "Words with dots play through tiles on a board, which scorepipe moves follows",
                dotted,
            )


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


def read_plays(
    frame: pd.DataFrame, checks: Checks, options: PlayOptions, *, tournament: bool
) -> Plays:
    """Parse and check whichever of a play's columns the frame has."""
    size = len(frame)
    base = options.position_base
    tile_set = options.variant.tile_set
    adjusted = None
    if "adjustment" in frame:
        adjusted = ~read_numbers(frame["adjustment"], options.marks).missing
    written = frame["word"] if "word" in frame else pa.nulls(size, pa.string())
    words = read_words(written, tile_set, checks, trim=options.trim, optional=adjusted)
    _note_dots(written, checks)
    layout = options.variant.layout
    premiums = blanks = NO_SQUARES
    factors = np.ones(size, np.int64)
    bingos = np.zeros(size, bool)
    adjustments = np.zeros(size, np.int64)
    if "letter_multipliers" in frame:
        highest = max(3, int(layout.letter_factors.max()))
        premiums = letter_squares(frame["letter_multipliers"], words.lengths, checks, base, highest)
    if "word_multiplier" in frame:
        allowed = _allowed_word_factors(layout, stacked=tournament)
        factors = word_factors(frame["word_multiplier"], allowed, checks, options.marks)
    if "blanks" in frame:
        blanks = blank_squares(frame["blanks"], words.lengths, checks, base)
    if "bingo" in frame:
        answers = read_choices(frame["bingo"], {**TRUTH, "": 0})
        why = '" must be true or false, or empty for false'
        checks.refuse(answers == UNKNOWN, "invalid_bingo", "bingo", 'bingo "', frame["bingo"], why)
        bingos = answers == 1
    if "adjustment" in frame:
        limits = (-LARGEST_ADJUSTMENT, LARGEST_ADJUSTMENT)
        adjustments = whole_numbers(
            frame["adjustment"], "adjustment", checks, options.marks, *limits, optional=True
        ).values
    plays = Plays(words, words.values(tile_set), premiums, blanks, factors, bingos, adjustments)
    plays.values[plays.places(blanks)] = 0
    return plays


def score_plays(plays: Plays, bingo_bonus: int) -> pd.DataFrame:
    """The one scorer, for lone words and for the words that a board finds."""
    letter_bonus = np.zeros(len(plays.word_factors), np.int64)
    extra = plays.values.take(plays.places(plays.premiums)) * (plays.premiums.factors - 1)
    np.add.at(letter_bonus, plays.premiums.rows, extra)
    rows = frame_of(
        {
            "normalized_word": plays.words.text,
            "base_score": segment_sums(plays.values, plays.words.offsets),
            "letter_bonus": letter_bonus,
            "word_factor": plays.word_factors,
        }
    )
    rows["subtotal"] = rows["base_score"] + rows["letter_bonus"]
    rows["score"] = rows["subtotal"] * rows["word_factor"]
    rows["word_bonus"] = rows["score"] - rows["subtotal"]
    if plays.bingos.any() or plays.adjustments.any():
        rows["score"] += bingo_bonus * plays.bingos + plays.adjustments
    return rows


def score_plain(frame: pd.DataFrame, checks: Checks, options: PlayOptions) -> pd.DataFrame:
    """Score plays under the plain rules."""
    plays = read_plays(frame, checks, options, tournament=False)
    return score_plays(plays, options.variant.bingo_bonus)


def score_tournament(frame: pd.DataFrame, checks: Checks, options: PlayOptions) -> pd.DataFrame:
    """Score plays that may have blanks, bingos, stacked premiums and adjustments."""
    plays = read_plays(frame, checks, options, tournament=True)
    rows = score_plays(plays, options.variant.bingo_bonus)
    rows["bingo_bonus"] = options.variant.bingo_bonus * plays.bingos
    rows["has_word"] = plays.words.lengths > 0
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


def scored_tiles(options: PlayOptions, scored: Scored) -> pa.Table:
    """What --tiles writes. `row` counts from 1 within the batch."""
    frame = frame_of(scored.batch.columns)
    plays = read_plays(frame, Checks(len(frame)), options, tournament=True)
    tiles = tiles_of(plays, np.flatnonzero(scored.good), options.variant.tile_set)
    tiles = tiles.set_column(0, "row", pc.add(tiles["row"], 1))
    return tiles.set_column(1, "position", pc.add(tiles["position"], options.position_base))
