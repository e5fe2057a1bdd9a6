"""Counts the tiles on racks, in plays and on the board, and flags the counts that cannot be.

A move may use only tiles from its rack, and a game may show no more of a tile than the set has.
Tiles are counted by face, as `notation.py` describes.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
from pipeline.games.scrabble.board.moves import EXCHANGE, PASS, PLAY, WITH_END_RACK
from pipeline.games.scrabble.board.notation import BARE_BLANK, Written, bag_faces
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.rules import RACK_SIZE


class TileCounts:
    """Matrices of counts, with a row for each move and a column for each face.

    held      The rack; at the end of a game, the tiles left
    used      The tiles laid or exchanged
    on_board  The board before the move

    Face 0 is the blank. `rack_sizes` has, for each move, the length of its rack as written.
    `replay.moves` must have `stands` already.
    """

    def __init__(self, replay: Replay) -> None:
        moves, new, notation = replay.moves, replay.boards.new, replay.notation
        self._face_count = len(notation.faces)
        self._names = pa.array(["a blank", *map(notation.tile_set.spelling, notation.faces[1:])])
        racks = notation.read(to_arrow(moves["rack"]))
        self.rack_sizes = np.diff(racks.offsets)
        self.held = self._count_written(racks)
        self.used = self._count(new.moves, bag_faces(new.codes), len(moves))

        laid = self.used.copy()
        laid[~moves["stands"].to_numpy()] = 0
        # One running sum goes through all the games, and each game's start is then subtracted.
        # The sum may wrap around, but its differences within a game do not.
        self.on_board = np.cumsum(laid, axis=0, dtype=np.int16) - laid
        games = moves["game"].to_numpy()
        first_move_of_game = np.searchsorted(games, games)
        self.on_board -= self.on_board[first_move_of_game]

        # Exchanges and end racks name their tiles in the column `tiles`.
        tiles = to_arrow(moves["tiles"])
        exchanges = np.flatnonzero(replay.has_event(EXCHANGE))
        self.used[exchanges] = self._count_written(notation.read(tiles.take(exchanges)))
        end_racks = np.flatnonzero(replay.has_event(*WITH_END_RACK))
        self.held[end_racks] = self._count_written(notation.read(tiles.take(end_racks)))

    def _count_written(self, tiles: Written) -> Ints:
        """Count the faces in each text. Dots, brackets and unknown letters are left out."""
        is_tile = tiles.codes >= BARE_BLANK
        return self._count(tiles.owners[is_tile], tiles.codes[is_tile] >> 1, len(tiles.offsets) - 1)

    def _count(self, rows: Ints, faces: Ints, row_count: int) -> Ints:
        """Build a matrix of counts from each tile's row and face."""
        counts = np.zeros((row_count, self._face_count), np.int16)
        np.add.at(counts.reshape(-1), rows * self._face_count + faces, np.int16(1))
        return counts

    def names(self, faces: Ints) -> pa.Array:
        """Name these faces for a message."""
        return self._names.take(faces)


def _true_cells(matrix: Mask, wanted_moves: Mask) -> pd.DataFrame:
    """List the `move` and the `face` of each true cell, in the rows of the wanted moves."""
    moves, faces = np.divmod(np.flatnonzero(matrix), matrix.shape[1])
    return pd.DataFrame({"move": moves, "face": faces})[wanted_moves[moves]]


def _first_faces(cells: pd.DataFrame, move_count: int) -> Ints:
    """Give, for each move, the first `face` that `cells` lists for that `move`; or else 0."""
    firsts = cells.drop_duplicates("move")
    faces = np.zeros(move_count, np.intp)
    faces[firsts["move"]] = firsts["face"]
    return faces


def flag_tiles_not_held(replay: Replay, counts: TileCounts) -> None:
    """Flag the plays and exchanges that use a tile which is not on the rack.

    Only racks of seven tiles are checked, since a shorter one may be written only in part.
    """
    moves = replay.moves
    is_checked = replay.has_event(PLAY, EXCHANGE) & (counts.rack_sizes == RACK_SIZE)
    lacking = _true_cells(counts.used > counts.held, is_checked)
    faces = _first_faces(lacking, len(moves))
    why = (
        "the rack ",
        moves["rack"],
        " lacks ",
        lambda rows: counts.names(faces[rows]),
        " for ",
        moves["tiles"],
    )
    failing = mask_from_indices(lacking["move"], len(moves))
    replay.checks.flag(failing, "rack_mismatch", "rack", *why)


def flag_surplus_tiles(replay: Replay, counts: TileCounts) -> None:
    """Flag a move whose board and rack hold more of a tile than the set has.

    Only the first such move is flagged, for each game and face. The racks on withdrawal and bonus
    lines prove nothing, and are not checked.
    """
    in_set, moves = replay.notation.counts, replay.moves
    if in_set is None:
        moves["has_surplus"] = False
        return
    # The rack held at least the tiles that were used, even if it is not written down.
    seen = counts.on_board + np.maximum(counts.held, counts.used)
    is_checked = replay.has_event(PLAY, EXCHANGE, PASS, *WITH_END_RACK) & replay.good
    surplus = _true_cells(seen > in_set, is_checked)
    surplus = surplus.assign(game=moves["game"].to_numpy()[surplus["move"]])
    surplus = surplus.drop_duplicates(["game", "face"])
    faces = _first_faces(surplus, len(moves))
    why = (
        "the board and the rack hold ",
        lambda rows: counts.names(faces[rows]),
        " ",
        lambda rows: seen[rows, faces[rows]],
        f" times, and the {replay.variant.tile_set.name} set has ",
        lambda rows: in_set[faces[rows]],
    )
    moves["has_surplus"] = mask_from_indices(surplus["move"], len(moves))
    replay.checks.flag(moves["has_surplus"].to_numpy(), "bag_mismatch", "rack", *why)
