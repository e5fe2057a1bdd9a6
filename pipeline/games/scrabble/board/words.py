"""The words that plays form on their boards, as parsed plays for the scorer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, expand_runs, offsets_of, run_starts
from pipeline.columns.frames import frame_of
from pipeline.columns.text import as_text, join_texts
from pipeline.games.scrabble.board.placement import Boards
from pipeline.games.scrabble.rules import RACK_SIZE, Plays, Squares
from pipeline.games.tiles.letters import Words


@dataclass(frozen=True)
class Formed:
    """One entry for each word: a move's main word, then its cross-words."""

    moves: Ints
    plays: Plays
    # The words of move `i` are those from `offsets[i]` to the next.
    offsets: Ints
    # The square of every letter, flat.
    squares: Ints

    def listed(self, texts: pa.Array, separator: str) -> pa.Array:
        """For each move, one text for each of its words, joined."""
        return pc.binary_join(pa.ListArray.from_arrays(self.offsets, texts), separator)

    def as_lone_plays(self) -> pd.DataFrame:
        """Each word's `move`, and the columns that `scrabble --rules tournament` reads."""
        plays = self.plays
        columns = {
            "move": self.moves,
            "word": plays.words.text,
            "letter_multipliers": self._spelt(plays.premiums, plays.premiums.factors),
            "word_multiplier": plays.word_factors,
            "blanks": self._spelt(plays.blanks),
            "bingo": plays.bingos,
        }
        return frame_of(columns)

    def _spelt(self, squares: Squares, *factors: Ints) -> pa.Array:
        items = join_texts(*map(as_text, (squares.positions, *factors)), separator=":")
        offsets = offsets_of(np.bincount(squares.rows, minlength=len(self.moves)))
        return pc.binary_join(pa.ListArray.from_arrays(offsets, items), ";")


def _reach(boards: Boards, squares: Ints, steps: Ints, moves: Ints) -> Ints:
    """How many tiles lie in a row beyond each square."""
    reach = boards.holds(squares + steps, moves).astype(np.intp)
    going = np.flatnonzero(reach)
    while len(going):
        going = going[
            boards.holds(squares[going] + (reach[going] + 1) * steps[going], moves[going])
        ]
        reach[going] += 1
    return reach


def formed_words(boards: Boards, plays: Mask) -> Formed:
    """Every word of two tiles or more that these well-placed plays form."""
    new = boards.new.only(plays.take(boards.new.moves))
    layout = boards.layout
    # A word runs from one new tile to another: along the play, or across it through a single tile.
    along = boards.steps.take(new.moves)
    across = layout.stride + 1 - along
    firsts = np.flatnonzero(run_starts(new.moves))
    lasts = firsts + boards.counts.take(new.moves.take(firsts)) - 1
    crossing = boards.holds(new.squares - across, new.moves) | boards.holds(
        new.squares + across, new.moves
    )
    singles = np.flatnonzero(crossing)
    order = np.argsort(np.concatenate([firsts, singles]), kind="stable")
    heads = np.concatenate([firsts, singles]).take(order)
    tails = np.concatenate([lasts, singles]).take(order)
    steps = np.concatenate([along.take(firsts), across.take(singles)]).take(order)

    moves = new.moves.take(heads)
    starts = new.squares.take(heads) - steps * _reach(
        boards, new.squares.take(heads), -steps, moves
    )
    ends = new.squares.take(tails) + steps * _reach(boards, new.squares.take(tails), steps, moves)
    is_word = np.flatnonzero(ends > starts)
    heads, tails, moves, steps, starts, ends = (
        part.take(is_word) for part in (heads, tails, moves, steps, starts, ends)
    )

    lengths = (ends - starts) // steps + 1
    offsets = offsets_of(lengths)
    owners, positions = expand_runs(np.zeros(len(moves), np.intp), lengths)
    squares = starts.take(owners) + positions * steps.take(owners)
    codes = boards.codes.take(squares)
    # A withdrawn play's own tiles never reached the board.
    fresh = np.flatnonzero(~boards.holds(squares, moves.take(owners)))
    codes[fresh] = new.codes.take(expand_runs(heads, tails - heads + 1)[1])

    # Premiums count only under new tiles.
    own_squares = squares.take(fresh) % layout.area
    letter_factors = layout.letter_factors.take(own_squares)
    word_factors = np.ones(len(moves), np.int64)
    on_word_premium = layout.word_factors.take(own_squares) > 1
    np.multiply.at(
        word_factors,
        owners[fresh[on_word_premium]],
        layout.word_factors[own_squares[on_word_premium]],
    )
    premiums = fresh[letter_factors > 1]
    blanks = np.flatnonzero(codes & 1)

    notation = boards.notation
    parsed = Plays(
        words=Words(notation.capitals(codes), offsets, notation.write(codes, offsets)),
        values=notation.values.take(codes).astype(np.int32),
        premiums=Squares(
            owners[premiums],
            positions[premiums],
            letter_factors[letter_factors > 1].astype(np.int64),
        ),
        blanks=Squares(owners[blanks], positions[blanks], np.zeros(len(blanks), np.int64)),
        word_factors=word_factors,
        bingos=(boards.counts.take(moves) == RACK_SIZE) & run_starts(moves),
        adjustments=np.zeros(len(moves), np.int64),
    )
    return Formed(moves, parsed, offsets_of(np.bincount(moves, minlength=len(plays))), squares)
