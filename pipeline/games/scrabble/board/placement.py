"""Lays the plays of many games on their boards at once, and refuses the illegal placements.

A square is filled only once, since a withdrawn play is never seen by a later one. So one array can
hold the move that filled each square. A move sees a tile wherever that number is lower than its
own, and every play is judged against the board as it then stood, without a loop.

Here a move is a row number in the frame of moves. A square is an index into all the games' boards,
laid end to end: `game * layout.area + row * layout.stride + column`. Rows and columns count from 1,
because each board has an empty border, which makes it safe to look one step past the edge.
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

# In place of the move that filled a square: it stays empty, or it had a tile from the start.
_NEVER = np.iinfo(np.int32).max
_FROM_THE_START = -1


@dataclass(frozen=True)
class Letters:
    """Letters of plays, in order of move. Each array has one item for each letter."""

    moves: Ints
    squares: Ints
    codes: Ints

    def only(self, kept: Mask) -> "Letters":
        """Keep the chosen letters."""
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        return Letters(self.moves.take(places), self.squares.take(places), self.codes.take(places))


def start_squares(positions: pa.Array) -> tuple[Ints, Ints, Mask]:
    """Parse positions into a row and a column, from 1, and whether the play runs across.

    `8D` runs across, and `D8` down. A null gives row 0, which is off the board.
    """
    names, codes = factorize(positions)
    names = pc.ascii_upper(names.fill_null("0A"))
    rows = pc.replace_substring_regex(names, r"\D", "").cast(pa.int64()).to_numpy()
    letters = pc.replace_substring_regex(names, r"\d", "").to_pylist()
    columns = np.array([ord(letter) - ord("A") + 1 for letter in letters], np.int64)
    across = pc.match_substring_regex(names, r"^\d").to_numpy(zero_copy_only=False)
    return rows.take(codes), columns.take(codes), across.take(codes)


class Boards:
    """The boards of many games, with every play laid. Illegal plays are refused in `checks`.

    Args:
        moves: A frame with `game`, numbered from 0 and sorted, `position` and `tiles`.
        tiles: The column `tiles`, encoded.
        plays: For each move, whether it is a play to lay.
        staying: For each move, whether later plays see its tiles. A withdrawn play does not stay.
        before: The codes that each game starts with, by game, row and column. By default, none.

    Attributes:
        codes: For each square, the tile that it holds in the end.
        new: The tiles that the plays lay, without those that they play through.
        counts: For each move, how many tiles it lays.
        steps: For each move, the distance from one of its squares to the next.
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
        # For each move, whether its game began on an empty board.
        self._starts_empty = np.ones(len(moves), bool)
        if before is not None and len(before):
            self.codes[:] = np.pad(before, ((0, 0), (1, 1), (1, 1))).ravel()
            self._filled_at[self.codes != EMPTY] = _FROM_THE_START
            self._starts_empty = ~before.any(axis=(1, 2)).take(self._games)

        letters, through = self._locate_letters(tiles, plays)
        # Assigned backwards, so that the earliest play on a square is the one that remains.
        laid = np.flatnonzero(staying.take(letters.moves) & ~through)[::-1]
        if before is not None:
            laid = laid[self.codes.take(letters.squares.take(laid)) == EMPTY]
        squares = letters.squares.take(laid)
        self._filled_at[squares] = letters.moves.take(laid)
        self.codes[squares] = letters.codes.take(laid)

        occupied = self.holds(letters.squares, letters.moves)
        self.new = letters.only(~occupied & ~through)
        self.counts = np.bincount(self.new.moves, minlength=len(moves))
        self._refuse_wrong_letters(letters, through, occupied)
        why = "adds no tile to the board; check its position, or whether it is entered twice"
        self._refuse(plays & (self.counts == 0), why)
        why = f" tiles to the board, but a rack holds {RACK_SIZE}"
        self._refuse(plays & (self.counts > RACK_SIZE), "adds ", self.counts, why)
        opening = self._opening_plays(plays, staying)
        self._refuse_bad_openings(opening)
        self._refuse_unjoined(plays & ~opening)

    def holds(self, squares: Ints, moves: Ints) -> Mask:
        """Test whether each square had a tile before the move that is paired with it."""
        return self._filled_at.take(squares) < moves

    def _refuse(self, failing: Mask, *why: MessagePart) -> None:
        play = (self._moves["tiles"], " at ", self._moves["position"], " ")
        self._checks.refuse(failing, "illegal_placement", "position", *play, *why)

    def _locate_letters(self, tiles: Written, plays: Mask) -> tuple[Letters, Mask]:
        """Find the square of each letter of the plays, and refuse those that run off the board.

        Returns the letters of the other plays, and for each letter whether it is written as played
        through: as a dot, or in brackets. It also sets `steps`.
        """
        layout = self.layout
        tiles = tiles.only(plays.take(tiles.owners))
        through = tiles.codes == EMPTY
        # Brackets have negative codes. They take no square, so they are dropped.
        if (tiles.codes < 0).any():
            through |= np.cumsum(tiles.codes == OPEN) > np.cumsum(tiles.codes == CLOSE)
            through = through[tiles.codes >= 0]
            tiles = tiles.only(tiles.codes >= 0)

        # One item for each move.
        rows, columns, across = start_squares(to_arrow(self._moves["position"]))
        further = np.diff(tiles.offsets) - 1
        last_rows = np.where(across, rows, rows + further)
        last_columns = np.where(across, columns + further, columns)
        fits = (rows >= 1) & (last_rows <= layout.height) & (last_columns <= layout.width)
        edges = f"rows are 1 to {layout.height} and columns A to {column_name(layout.width - 1)}"
        self._refuse(plays & ~fits, f"runs off the board; {edges}")
        self.steps = np.where(across, 1, layout.stride)
        starts = self._games * layout.area + rows * layout.stride + columns
        # Flat letter `i` lies on `start + (i - offset) * step`, which is `origin + i * step`.
        origins = starts - tiles.offsets[:-1] * self.steps

        # One item for each letter.
        owners = tiles.owners
        squares = origins.take(owners) + np.arange(len(owners)) * self.steps.take(owners)
        on_board = fits.take(owners)
        return Letters(owners, squares, tiles.codes).only(on_board), through[on_board]

    def _refuse_wrong_letters(self, letters: Letters, through: Mask, occupied: Mask) -> None:
        """Refuse plays that cover a different letter, or that play through an empty square.

        Both masks have an item for each letter.
        """
        there = self.codes.take(letters.squares)

        def square(at: int) -> str:
            return self.layout.square_name(letters.squares[at])

        def tile(at: int) -> str:
            return f"{self.notation.name(there[at])} at {square(at)}"

        # Faces are compared, so a blank on the board may be written as a capital.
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
        """Refuse the plays that have a failing letter.

        The message names each play's first one: `describe` words it from its index in `letters`,
        and `before` and `after` are the text around that.
        """
        places = np.flatnonzero(failing)

        def describe_first(moves: Ints) -> pa.Array:
            firsts = places[np.searchsorted(letters.moves[places], moves)]
            return pa.array(map(describe, firsts))

        failing_moves = mask_from_indices(letters.moves[places], len(self._moves))
        self._refuse(failing_moves, before, describe_first, after)

    def _opening_plays(self, plays: Mask, staying: Mask) -> Mask:
        """Find the plays that are made on an empty board. After a withdrawal, a game has two."""
        # For each move, how many plays have stayed before it, in all the games so far.
        plays_before = offsets_of(plays & staying)[:-1]
        first_move_of_game = np.searchsorted(self._games, self._games)
        return plays & self._starts_empty & (plays_before == plays_before[first_move_of_game])

    def _refuse_bad_openings(self, opening: Mask) -> None:
        layout = self.layout
        tiles = self.new.only(opening.take(self.new.moves))
        is_on_start = tiles.squares % layout.area == layout.start_square
        covers_start = mask_from_indices(tiles.moves[is_on_start], len(opening))
        start = layout.square_name(layout.start_square)
        why = f"is the first play, so it must cover {start} with two or more tiles"
        self._refuse(opening & ~(covers_start & (self.counts > 1)), why)

    def _refuse_unjoined(self, plays: Mask) -> None:
        """Refuse those of these plays that lay no tile beside an earlier one."""
        new, stride = self.new, self.layout.stride
        has_neighbour = np.zeros(len(new.moves), bool)
        for step in (-1, 1, -stride, stride):
            has_neighbour |= self.holds(new.squares + step, new.moves)
        joined = mask_from_indices(new.moves[has_neighbour], len(plays))
        self._refuse(plays & ~joined, "is not joined to the tiles on the board")

    def picture(self, move: int, *, with_play: bool) -> dict[str, Any]:
        """Describe the board for a drawing, as it stood before a move or with the move's play.

        rows      Each row as one text
        new       The row and the column, from 0, of each tile that the play lays
        squares   For each row, a list of its tiles' names
        premiums  For each row, a list of its premiums
        """
        layout = self.layout
        start = self._games[move] * layout.area
        squares = np.arange(start, start + layout.area)
        codes = np.where(self.holds(squares, np.array(move)), self.codes[squares], EMPTY)
        new_places = []
        if with_play:
            first, end = np.searchsorted(self.new.moves, [move, move + 1])
            new_squares = self.new.squares[first:end] - start
            codes[new_squares] = self.new.codes[first:end]
            for square in new_squares.tolist():
                row, column = divmod(square, layout.stride)
                new_places.append([row - 1, column - 1])

        # Without the border.
        grid = codes.reshape(-1, layout.stride)[1:-1, 1:-1]
        row_offsets = np.arange(0, grid.size + 1, layout.width)
        names = {code: self.notation.name(code) for code in np.unique(grid).tolist()}
        return {
            "rows": self.notation.write(grid.ravel(), row_offsets).to_pylist(),
            "new": new_places,
            "squares": [[names[code] for code in row] for row in grid.tolist()],
            "premiums": layout.premiums,
        }
