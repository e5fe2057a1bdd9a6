"""The boards of many games at once.

A square is filled only once, since a withdrawn play is seen by no other. So one array holds when
each square was filled, and every play can be judged against the board as it then stood, without a
loop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, factorize, mask_from_indices, offsets_of, to_arrow
from pipeline.columns.checks import Checks, MessagePart
from pipeline.games.scrabble.board.notation import CLOSE, EMPTY, OPEN, Written, notation_of
from pipeline.games.scrabble.equipment.layout import column_name
from pipeline.games.scrabble.rules import RACK_SIZE, Variant

_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Letters:
    """Letters as written in plays, flat: the move, square and code of each."""

    moves: Ints
    squares: Ints
    codes: Ints

    def only(self, kept: Mask) -> "Letters":
        """Without the other letters."""
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        return Letters(self.moves.take(places), self.squares.take(places), self.codes.take(places))


def start_squares(positions: pa.Array) -> tuple[Ints, Ints, Mask]:
    """Each position's row and column, from 1, and whether the play runs across, as `8D` does."""
    names, codes = factorize(positions)
    names = pc.ascii_upper(names.fill_null("0A"))
    rows = pc.replace_substring_regex(names, r"\D", "").cast(pa.int64()).to_numpy()
    letters = pc.replace_substring_regex(names, r"\d", "").to_pylist()
    columns = np.array([ord(letter) - ord("A") + 1 for letter in letters], np.int64)
    across = pc.match_substring_regex(names, r"^\d").to_numpy(zero_copy_only=False)
    return rows.take(codes), columns.take(codes), across.take(codes)


class Boards:
    """Lays the `plays` that are written in `tiles`, and refuses those that cannot lie there.

    Only the `staying` ones remain for later plays to see. Games must be numbered from 0.
    `before` holds the codes that each game starts with, by row and column.
    """

    def __init__(
        self,
        moves: pd.DataFrame,
        tiles: Written,
        plays: Mask,
        staying: Mask,
        variant: Variant,
        checks: Checks,
        before: Ints | None = None,
    ) -> None:
        self.layout = variant.layout
        self.notation = notation_of(variant.tile_set)
        self._moves = moves
        self._checks = checks
        self._games = moves["game"].to_numpy()
        self._filled_at = np.full(
            (self._games.max(initial=0) + 1) * self.layout.area, _NEVER, np.int32
        )
        self.codes = np.zeros(len(self._filled_at), np.int16)
        self._starts_empty = np.ones(len(moves), bool)
        if before is not None and len(before):
            self.codes[:] = np.pad(before, ((0, 0), (1, 1), (1, 1))).ravel()
            self._filled_at[self.codes != EMPTY] = -1
            self._starts_empty = ~before.any(axis=(1, 2)).take(self._games)

        letters, through = self._written(tiles, plays)
        # Written backwards, so that the earliest play on a square has the last word.
        laid = np.flatnonzero(staying.take(letters.moves) & ~through)[::-1]
        if before is not None:
            laid = laid[self.codes.take(letters.squares.take(laid)) == EMPTY]
        squares = letters.squares.take(laid)
        self._filled_at[squares] = letters.moves.take(laid)
        self.codes[squares] = letters.codes.take(laid)

        occupied = self.holds(letters.squares, letters.moves)
        # The tiles that each play lays, and how many they are.
        self.new = letters.only(~occupied & ~through)
        self.counts = np.bincount(self.new.moves, minlength=len(moves))
        self._refuse_wrong_letters(letters, through, occupied)
        self._refuse_loose_plays(plays, staying)

    def holds(self, squares: Ints, moves: Ints) -> Mask:
        """Whether each square had a tile before that move."""
        return self._filled_at.take(squares) < moves

    def _refuse(self, failing: Mask, *why: MessagePart) -> None:
        play = (self._moves["tiles"], " at ", self._moves["position"], " ")
        self._checks.refuse(failing, "illegal_placement", "position", *play, *why)

    def _written(self, tiles: Written, plays: Mask) -> tuple[Letters, Mask]:
        """The letters of the plays that fit the board, and which are written as played through."""
        layout = self.layout
        tiles = tiles.only(plays.take(tiles.owners))
        through = tiles.codes == EMPTY
        if (tiles.codes < 0).any():
            through |= np.cumsum(tiles.codes == OPEN) > np.cumsum(tiles.codes == CLOSE)
            through = through[tiles.codes >= 0]
            tiles = tiles.only(tiles.codes >= 0)

        rows, columns, across = start_squares(to_arrow(self._moves["position"]))
        further = np.diff(tiles.offsets) - 1
        fits = (rows >= 1) & (rows + further * ~across <= layout.height)
        fits &= columns + further * across <= layout.width
        edges = f"rows are 1 to {layout.height} and columns A to {column_name(layout.width - 1)}"
        self._refuse(plays & ~fits, f"runs off the board; {edges}")

        # The step from one square of each play to the next.
        self.steps = np.where(across, 1, layout.stride)
        starts = self._games * layout.area + rows * layout.stride + columns
        origins = starts - tiles.offsets[:-1] * self.steps
        squares = origins.take(tiles.owners) + np.arange(len(through)) * self.steps.take(
            tiles.owners
        )
        on_board = fits.take(tiles.owners)
        return Letters(tiles.owners, squares, tiles.codes).only(on_board), through[on_board]

    def _refuse_wrong_letters(self, letters: Letters, through: Mask, occupied: Mask) -> None:
        there = self.codes.take(letters.squares)

        def square(at: int) -> str:
            return self.layout.square_name(letters.squares[at])

        def tile(at: int) -> str:
            return f"{self.notation.name(there[at])} at {square(at)}"

        clash = occupied & (letters.codes != EMPTY) & (there >> 1 != letters.codes >> 1)
        self._refuse_letters(
            letters, clash, "lies over the ", tile, "; it can only play through that letter"
        )
        self._refuse_letters(
            letters, through & ~occupied, "plays through ", square, ", but that square is empty"
        )

    def _refuse_letters(
        self,
        letters: Letters,
        failing: Mask,
        before: str,
        describe: Callable[[int], str],
        after: str,
    ) -> None:
        """Refuse the plays with a failing letter, and describe the first one of each."""
        places = np.flatnonzero(failing)

        def firsts(moves: Ints) -> pa.Array:
            return pa.array(map(describe, places[np.searchsorted(letters.moves[places], moves)]))

        self._refuse(
            mask_from_indices(letters.moves[places], len(self._moves)), before, firsts, after
        )

    def _refuse_loose_plays(self, plays: Mask, staying: Mask) -> None:
        new, layout, size = self.new, self.layout, len(plays)
        wrong_count = plays & ((self.counts == 0) | (self.counts > RACK_SIZE))
        self._refuse(wrong_count, "lays ", self.counts, f" tiles; a play lays 1 to {RACK_SIZE}")

        touching = np.zeros(len(new.moves), bool)
        for step in (-1, 1, -layout.stride, layout.stride):
            touching |= self.holds(new.squares + step, new.moves)
        joined = mask_from_indices(new.moves[touching], size)
        plays_before = offsets_of(plays & staying)
        opening = (
            plays
            & self._starts_empty
            & (plays_before[:-1] == plays_before[np.searchsorted(self._games, self._games)])
        )
        firsts = new.only(opening.take(new.moves))
        on_start = mask_from_indices(
            firsts.moves[firsts.squares % layout.area == layout.start_square], size
        )
        start = layout.square_name(layout.start_square)
        why = f"is the first play, so it must cover {start} with two or more tiles"
        self._refuse(opening & ~(on_start & (self.counts > 1)), why)
        self._refuse(plays & ~opening & ~joined, "is not joined to the tiles on the board")

    def picture(self, move: int, *, with_play: bool) -> dict[str, Any]:
        """The board after a move: its squares, their premiums, and where the move laid tiles."""
        layout = self.layout
        start = self._games[move] * layout.area
        squares = np.arange(start, start + layout.area)
        codes = np.where(self.holds(squares, np.array(move)), self.codes[squares], EMPTY)
        first, end = np.searchsorted(self.new.moves, [move, move + with_play])
        new = self.new.squares[first:end] - start
        codes[new] = self.new.codes[first:end]
        grid = codes.reshape(-1, layout.stride)[1:-1, 1:-1]
        names = {code: self.notation.name(code) for code in np.unique(grid).tolist()}
        return {
            "rows": self.notation.write(
                grid.ravel(), np.arange(0, grid.size + 1, layout.width)
            ).to_pylist(),
            "new": [
                [square // layout.stride - 1, square % layout.stride - 1] for square in new.tolist()
            ],
            "squares": [[names[code] for code in row] for row in grid.tolist()],
            "premiums": layout.premiums,
        }
