"""Counting tiles: on racks, in plays and on the board."""

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Ints, to_arrow
from pipeline.games.scrabble.board.moves import PLAY
from pipeline.games.scrabble.board.notation import BARE_BLANK, bag_faces
from pipeline.games.scrabble.board.replay import Replay
from pipeline.games.scrabble.variant import RACK_SIZE


class TileCounts:
    """Matrices with a row for each move and a column for each face. Face 0 is the blank."""

    def __init__(self, replay: Replay) -> None:
        self._shape = (len(replay.moves), len(replay.notation.faces))
        racks = replay.notation.read(to_arrow(replay.moves["rack"]))
        self.rack_sizes = np.diff(racks.offsets)
        racks = racks.only(racks.codes >= BARE_BLANK)
        self.held = self._count(racks.owners, racks.codes >> 1)
        new = replay.boards.new
        self.laid = self._count(new.moves, bag_faces(new.codes))

    def _count(self, moves: Ints, faces: Ints) -> Ints:
        rows, columns = self._shape
        counts = np.bincount(moves * columns + faces, minlength=rows * columns)
        return counts.astype(np.int16).reshape(self._shape)


def flag_tiles_not_held(replay: Replay, counts: TileCounts) -> None:
    """Only a rack of seven tiles is sure to be whole."""
    lacking = counts.laid > counts.held
    failing = replay.has_event(PLAY) & (counts.rack_sizes == RACK_SIZE) & lacking.any(axis=1)

    def tile(rows: Ints) -> pa.Array:
        names = ["a blank", *map(replay.variant.tile_set.spelling, replay.notation.faces[1:])]
        return pa.array(names).take(lacking[rows].argmax(axis=1))

    why = ("the rack ", replay.moves["rack"], " lacks ", tile, " for ", replay.moves["tiles"])
    replay.checks.flag(failing, "rack_mismatch", "rack", *why)
