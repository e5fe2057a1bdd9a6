"""Finds the words that plays form on their boards, and prepares them for `rules.score_plays`.

A play forms a main word along its own line, and a cross-word through each new tile that has a
neighbour to the side. Each word is found by stretching its new tiles over the earlier tiles at
both ends. Moves and squares are numbered as `placement.py` describes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, expand_runs, offsets_of, run_starts
from pipeline.columns.frames import frame_of
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.board.placement import Boards, Letters
from pipeline.games.scrabble.rules import RACK_SIZE, Plays, Squares
from pipeline.games.tiles.letters import Words


@dataclass(frozen=True)
class Formed:
    """The words of many moves, in order: each move's main word, then its cross-words."""

    # For each word, the move that formed it.
    moves: Ints
    # The words as the scorer takes them. Each word is one of its plays.
    plays: Plays
    # The words of move `i` run from `offsets[i]` up to `offsets[i + 1]`.
    offsets: Ints
    # For each letter of each word, its square.
    squares: Ints

    def listed(self, texts: pa.Array, separator: str) -> pa.Array:
        """Join texts, one for each word, into one for each move."""
        return pc.binary_join(pa.ListArray.from_arrays(self.offsets, texts), separator)

    def as_lone_plays(self) -> pd.DataFrame:
        """Give a row for each word: its `move`, and what `scrabble --rules tournament` reads."""
        plays = self.plays
        columns = {
            "move": self.moves,
            "word": plays.words.text,
            "letter_multipliers": self._as_cells(plays.premiums, plays.premiums.factors),
            "word_multiplier": plays.word_factors,
            "blanks": self._as_cells(plays.blanks),
            "bingo": plays.bingos,
        }
        return frame_of(columns)

    def _as_cells(self, squares: Squares, factors: Ints | None = None) -> pa.Array:
        """Write each word's positions as `0;3`, or with factors as `0:2;3:3`."""
        items = as_text(squares.positions)
        if factors is not None:
            items = join_texts(items, as_text(factors), separator=":")
        offsets = offsets_of(np.bincount(squares.rows, minlength=len(self.moves)))
        return pc.binary_join(pa.ListArray.from_arrays(offsets, items), ";")


@dataclass(frozen=True)
class _Spans:
    """Where words lie. Each array has one item for each word."""

    moves: Ints
    # The word's first and last new tile, as indices into the new tiles.
    first_tiles: Ints
    last_tiles: Ints
    # The word's first and last square, and the distance from one square to the next.
    starts: Ints
    ends: Ints
    steps: Ints


def formed_words(boards: Boards, plays: Mask) -> Formed:
    """Find every word of two tiles or more that the chosen moves form.

    `plays` has an item for each move, and must choose only plays that are legally placed.
    """
    new = boards.new.only(plays.take(boards.new.moves))
    spans = _word_spans(boards, new)
    moves = spans.moves
    lengths = (spans.ends - spans.starts) // spans.steps + 1
    offsets = offsets_of(lengths)

    # One item for each letter of each word: its word, its position in that, its square, its code.
    owners, positions = expand_runs(np.zeros(len(moves), np.intp), lengths)
    squares = spans.starts.take(owners) + positions * spans.steps.take(owners)
    codes = boards.codes.take(squares)
    # The letters that the word's own play lays. Their codes are taken from the play, because a
    # withdrawn play's tiles never reached `boards.codes`.
    fresh = np.flatnonzero(~boards.holds(squares, moves.take(owners)))
    _, fresh_tiles = expand_runs(spans.first_tiles, spans.last_tiles - spans.first_tiles + 1)
    codes[fresh] = new.codes.take(fresh_tiles)

    # Premiums count only under new tiles. One item for each of the `fresh` letters.
    layout = boards.layout
    fresh_squares = squares.take(fresh) % layout.area
    letter_factors = layout.letter_factors.take(fresh_squares)
    on_letter_premium = letter_factors > 1
    on_word_premium = layout.word_factors.take(fresh_squares) > 1

    word_factors = np.ones(len(moves), np.int64)
    np.multiply.at(
        word_factors,
        owners[fresh[on_word_premium]],
        layout.word_factors[fresh_squares[on_word_premium]],
    )
    premiums = fresh[on_letter_premium]
    premium_factors = letter_factors[on_letter_premium].astype(np.int64)
    blanks = np.flatnonzero(codes & 1)

    notation = boards.notation
    parsed = Plays(
        words=Words(notation.capitals(codes), offsets, notation.write(codes, offsets)),
        values=notation.values.take(codes).astype(np.int32),
        premiums=Squares(owners[premiums], positions[premiums], premium_factors),
        blanks=Squares(owners[blanks], positions[blanks], np.zeros(len(blanks), np.int64)),
        word_factors=word_factors,
        # Only a move's first word carries the bingo, so that it is added once.
        bingos=(boards.counts.take(moves) == RACK_SIZE) & run_starts(moves),
        adjustments=np.zeros(len(moves), np.int64),
    )
    words_per_move = np.bincount(moves, minlength=len(plays))
    return Formed(moves, parsed, offsets_of(words_per_move), squares)


def _word_spans(boards: Boards, new: Letters) -> _Spans:
    """Locate the words that these new tiles form."""
    first_tiles, last_tiles, steps = _candidate_words(boards, new)
    moves = new.moves.take(first_tiles)
    first_squares = new.squares.take(first_tiles)
    last_squares = new.squares.take(last_tiles)
    starts = first_squares - steps * _tiles_beyond(boards, first_squares, -steps, moves)
    ends = last_squares + steps * _tiles_beyond(boards, last_squares, steps, moves)
    # A play of one tile may have no neighbour along its own line, and one letter is no word.
    words = np.flatnonzero(ends > starts)
    return _Spans(
        moves=moves.take(words),
        first_tiles=first_tiles.take(words),
        last_tiles=last_tiles.take(words),
        starts=starts.take(words),
        ends=ends.take(words),
        steps=steps.take(words),
    )


def _candidate_words(boards: Boards, new: Letters) -> tuple[Ints, Ints, Ints]:
    """Give each possible word's first and last tile, as indices into `new`, and its step."""
    # For each new tile, the step along its play and the step across. One is 1, the other `stride`.
    along = boards.steps.take(new.moves)
    across = boards.layout.stride + 1 - along

    # A main word holds all of its play's new tiles.
    main_firsts = np.flatnonzero(run_starts(new.moves))
    main_lasts = main_firsts + boards.counts.take(new.moves.take(main_firsts)) - 1
    # A cross-word holds just one, which has a neighbour to either side.
    has_neighbour = boards.holds(new.squares - across, new.moves)
    has_neighbour |= boards.holds(new.squares + across, new.moves)
    crossing = np.flatnonzero(has_neighbour)

    firsts = np.concatenate([main_firsts, crossing])
    lasts = np.concatenate([main_lasts, crossing])
    steps = np.concatenate([along.take(main_firsts), across.take(crossing)])
    # A stable sort keeps each main word ahead of the cross-word through its first tile.
    order = np.argsort(firsts, kind="stable")
    return firsts.take(order), lasts.take(order), steps.take(order)


def _tiles_beyond(boards: Boards, squares: Ints, steps: Ints, moves: Ints) -> Ints:
    """Count the earlier tiles that follow each square without a gap, in its step's direction.

    Each round of the loop looks one square further, for only the words that still grow.
    """
    counts = boards.holds(squares + steps, moves).astype(np.intp)
    growing = np.flatnonzero(counts)
    while len(growing):
        next_squares = squares[growing] + (counts[growing] + 1) * steps[growing]
        growing = growing[boards.holds(next_squares, moves[growing])]
        counts[growing] += 1
    return counts
