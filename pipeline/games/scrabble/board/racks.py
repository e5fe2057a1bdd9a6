"""Counting tiles: on racks, in plays and on the board."""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
from pipeline.games.scrabble.board.moves import EXCHANGE, PASS, PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.notation import BARE_BLANK, Written, bag_faces
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.rules import RACK_SIZE


class TileCounts:
    """Matrices with a row for each move and a column for each face. Face 0 is the blank.

    held      The rack; at the end of a game, the tiles left
    used      The tiles laid or exchanged
    on_board  The board before the move
    """

    def __init__(self, replay: Replay) -> None:
        moves, new = replay.moves, replay.boards.new
        self._shape = (len(moves), len(replay.notation.faces))
        self._names = pa.array(
            ["a blank", *map(replay.variant.tile_set.spelling, replay.notation.faces[1:])]
        )
        racks = replay.notation.read(to_arrow(moves["rack"]))
        self.rack_sizes = np.diff(racks.offsets)
        self.held = self._count_faces(racks)
        self.used = self._count(new.moves, bag_faces(new.codes))

        laid = self.used * moves["stands"].to_numpy()[:, None]
        # The running sums may wrap, but their differences within a game do not.
        self.on_board = np.cumsum(laid, axis=0, dtype=np.int16) - laid
        games = moves["game"].to_numpy()
        self.on_board -= self.on_board[np.searchsorted(games, games)]

        for events, counts in (((EXCHANGE,), self.used), (WITH_END_RACK, self.held)):
            rows = np.flatnonzero(replay.has_event(*events))
            written = replay.notation.read(to_arrow(moves["tiles"]).take(rows))
            counts[rows] = self._count_faces(written)

    def _count_faces(self, tiles: Written) -> Ints:
        known = tiles.codes >= BARE_BLANK
        return self._count(tiles.owners[known], tiles.codes[known] >> 1, len(tiles.offsets) - 1)

    def _count(self, moves: Ints, faces: Ints, rows: int | None = None) -> Ints:
        shape = (self._shape[0] if rows is None else rows, self._shape[1])
        counts = np.zeros(shape, np.int16)
        np.add.at(counts.reshape(-1), moves * shape[1] + faces, np.int16(1))
        return counts

    def names(self, faces: Ints) -> pa.Array:
        """The faces as a message names them."""
        return self._names.take(faces)


def _cells(matrix: Mask, rows: Mask) -> pd.DataFrame:
    """The `move` and `face` of each true cell in these rows."""
    moves, faces = np.divmod(np.flatnonzero(matrix), matrix.shape[1])
    return pd.DataFrame({"move": moves, "face": faces})[rows[moves]]


def _faces_by_move(cells: pd.DataFrame, size: int) -> Ints:
    firsts = cells.drop_duplicates("move")
    faces = np.zeros(size, np.intp)
    faces[firsts["move"]] = firsts["face"]
    return faces


def flag_tiles_not_held(replay: Replay, counts: TileCounts) -> None:
    """Only a rack of seven tiles is sure to be whole."""
    moves = replay.moves
    lacking = _cells(
        counts.used > counts.held,
        replay.has_event(PLAY, EXCHANGE) & (counts.rack_sizes == RACK_SIZE),
    )
    faces = _faces_by_move(lacking, len(moves))
    why = (
        "the rack ",
        moves["rack"],
        " lacks ",
        lambda rows: counts.names(faces[rows]),
        " for ",
        moves["tiles"],
    )
    replay.checks.flag(
        mask_from_indices(lacking["move"], len(moves)), "rack_mismatch", "rack", *why
    )


def flag_surplus_tiles(replay: Replay, counts: TileCounts) -> None:
    """Once for each game and tile. The racks on withdrawal and bonus lines prove nothing."""
    in_set, moves = replay.notation.counts, replay.moves
    if in_set is None:
        return
    seen = counts.on_board + np.maximum(counts.held, counts.used)
    surplus = _cells(
        seen > in_set, replay.has_event(PLAY, EXCHANGE, PASS, *WITH_END_RACK) & replay.good
    )
    surplus = surplus.assign(game=moves["game"].to_numpy()[surplus["move"]]).drop_duplicates(
        ["game", "face"]
    )
    faces = _faces_by_move(surplus, len(moves))
    why = (
        "the board and the rack hold ",
        lambda rows: counts.names(faces[rows]),
        " ",
        lambda rows: seen[rows, faces[rows]],
        f" times, and the {replay.variant.tile_set.name} set has ",
        lambda rows: in_set[faces[rows]],
    )
    replay.checks.flag(mask_from_indices(surplus["move"], len(moves)), "bag_mismatch", "rack", *why)
