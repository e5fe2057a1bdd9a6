"""Scrabble: one word and its multipliers, and the tournament rules on top of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, Mask, expand, frame_of, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.choices import TRUTH, UNKNOWN, read_choices
from pipeline.columns.numbers import read_numbers, whole_numbers
from pipeline.games.job import PLAYER, Column, Job, Options, Result
from pipeline.games.letters import WORD_CODES, Words, read_words, text_of
from pipeline.games.premiums import NO_SQUARES, PREMIUM_CODES, Squares, blank_squares, letter_squares, word_factors
from pipeline.games.tile_sets import ENGLISH
from pipeline.summary.counts import Mismatches
from pipeline.summary.spread import Best, Spread
from pipeline.summary.tally import Tally

BINGO_BONUS = 50
LARGEST_ADJUSTMENT = 10**9
WORD_FACTORS = (1, 2, 3)
STACKED_WORD_FACTORS = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 27)
DRAWN_FROM = ("word", "letter_multipliers", "word_multiplier", "blanks")
_MOST_TILES_DRAWN = 30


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
        return self.words.offsets.take(squares.rows) + squares.positions


def read_plays(frame: pd.DataFrame, checks: Checks, options: Options, *, tournament: bool) -> Plays:
    size, base, tile_set = len(frame), options.position_base, options.tile_set or ENGLISH
    adjusted = ~read_numbers(frame["adjustment"], options.marks).missing if "adjustment" in frame else None
    words = read_words(frame["word"], tile_set, checks, trim=options.trim, optional=adjusted)
    premiums = blanks = NO_SQUARES
    factors, bingos, adjustments = np.ones(size, np.int64), np.zeros(size, bool), np.zeros(size, np.int64)
    if "letter_multipliers" in frame:
        premiums = letter_squares(frame["letter_multipliers"], words.lengths, checks, base)
    if "word_multiplier" in frame:
        allowed = STACKED_WORD_FACTORS if tournament else WORD_FACTORS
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


def score(frame: pd.DataFrame, checks: Checks, options: Options, *, tournament: bool = False) -> pd.DataFrame:
    plays = read_plays(frame, checks, options, tournament=tournament)
    letter_bonus = np.zeros(len(frame), np.int64)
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
    if tournament:
        rows["bingo_bonus"] = BINGO_BONUS * plays.bingos
        rows["score"] += rows["bingo_bonus"] + plays.adjustments
        rows["has_word"] = plays.words.lengths > 0
    return rows


def tiles(scored: Scored, options: Options) -> pa.Table:
    """One row for each tile of each scored word. `row` counts from 1 within the batch."""
    frame = frame_of(scored.batch.columns)
    plays = read_plays(frame, Checks(len(frame)), options, tournament=True)
    multipliers = np.ones(len(plays.values), np.int64)
    multipliers[plays.places(plays.premiums)] = plays.premiums.factors
    starts = plays.words.offsets[:-1]
    rows, places = expand(starts, plays.words.lengths * scored.good)
    return pa.table(
        {
            "row": rows + 1,
            "position": places - starts[rows] + options.position_base,
            "letter": text_of(plays.words.letters[places], np.arange(len(places) + 1)),
            "value": plays.values[places].astype(np.int64),
            "multiplier": multipliers[places],
            "points": plays.values[places] * multipliers[places],
        }
    )


def drawn(plays: list[dict[str, Any]], options: Options) -> list[dict[str, Any]]:
    """The word factor and the first tiles of a few plays, for a report to draw."""
    names = [name for name in DRAWN_FROM if name in plays[0]]
    scored = TOURNAMENT.run_columns(
        {name: pa.array([play[name] for play in plays], pa.string()) for name in names}, options
    )
    table = tiles(scored, options)
    drawings = [{"word_factor": factor, "tiles": []} for factor in scored.values("word_factor").tolist()]
    for tile in table.filter(table["position"].to_numpy() < _MOST_TILES_DRAWN).to_pylist():
        drawings[tile["row"] - 1]["tiles"].append({name: tile[name] for name in ("letter", "value", "multiplier")})
    return drawings


def _tallies(options: Options, *, tournament: bool = False) -> Sequence[Tally]:
    mismatch = ("player", "word", "recorded_score", "score", "score_delta")
    best = ("player", "word", "letter_multipliers", "word_multiplier", "score")
    among = "has_word" if tournament else None
    return (
        Mismatches("play", "mis-scored", "Wrong recorded scores", mismatch, "score_delta"),
        Spread("score", "Spread of scores", among),
        Best("score", "Best plays", best, DRAWN_FROM, partial(drawn, options=options), among),
    )


_TOURNAMENT_COLUMNS = (
    Column("blanks", "Positions of blank tiles, such as `1;4`", need="rule"),
    Column("bingo", "True when the play used all seven tiles", need="rule"),
    Column("adjustment", "Signed points from no word, added last", "whole number", "rule"),
    Column("turn", "Rows with the same game, player and turn are one play", need="extra"),
)

SCRABBLE = Job(
    name="scrabble",
    title="Scrabble plays",
    noun="play",
    reads=(
        Column("word", "The word played"),
        Column("letter_multipliers", "`position:factor` pairs, such as `0:2;3:3`", need="rule"),
        Column("word_multiplier", "The word's factor; empty for 1", "whole number", "rule", default=1),
        Column("recorded_score", "The score that was written down", "whole number", "extra"),
        PLAYER,
        Column("game", "The game, for standings", need="extra"),
    ),
    adds=(
        Result("normalized_word", "The word in upper case"),
        Result("base_score", "The sum of the printed values"),
        Result("letter_bonus", "What the letter multipliers add"),
        Result("subtotal", "The sum after letter multipliers"),
        Result("word_bonus", "What the word multiplier adds"),
        Result("score", "The play's score"),
        Result("score_delta", "`score` minus `recorded_score`", needs="recorded_score"),
    ),
    main="score",
    codes=WORD_CODES | PREMIUM_CODES,
    score=score,
    tallies=_tallies,
    recorded="recorded_score",
    passes_over={column.name: "--rules tournament reads it" for column in _TOURNAMENT_COLUMNS},
)

TOURNAMENT = replace(
    SCRABBLE,
    reads=SCRABBLE.reads + _TOURNAMENT_COLUMNS,
    adds=(*SCRABBLE.adds[:5], Result("bingo_bonus", "50 for a bingo, else 0"), *SCRABBLE.adds[5:]),
    codes={
        **SCRABBLE.codes,
        "invalid_blanks": "The blanks cannot be read, repeat, or lie outside the word.",
        "invalid_bingo": "The bingo cell is neither true nor false.",
    },
    score=partial(score, tournament=True),
    tallies=partial(_tallies, tournament=True),
    passes_over={},
)
