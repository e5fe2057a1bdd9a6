"""Tiles as small whole numbers, and the way to and from text."""

import string
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, offsets_of, text_bytes
from pipeline.games.tiles.letters import code_points, text_of
from pipeline.games.tiles.tile_sets import BLANK, TileSet

# A tile's code is twice its face, plus 1 for a blank. Faces count from 1; face 0 is the bare blank.
EMPTY, BARE_BLANK = 0, 1
OPEN, CLOSE, FOREIGN = -1, -2, -3
_MARKS = {
    ".": EMPTY,
    BLANK: BARE_BLANK,
    "_": BARE_BLANK,
    "(": OPEN,
    "[": OPEN,
    ")": CLOSE,
    "]": CLOSE,
}


@dataclass(frozen=True)
class Written:
    """The codes of some texts, flat, and the text that each code is from."""

    codes: Ints
    owners: Ints
    offsets: Ints

    def only(self, kept: Mask) -> "Written":
        """Without the other codes."""
        if kept.all():
            return self
        return Written(self.codes[kept], self.owners[kept], offsets_of(kept).take(self.offsets))


class Notation:
    """The codes of one tile set. `notation_of` makes it."""

    def __init__(self, tile_set: TileSet) -> None:
        self.tile_set = tile_set
        # A blank may stand for a letter that has no tile, as Z has none in Norwegian.
        tileless = "".join(
            letter for letter in string.ascii_uppercase if letter not in tile_set.symbols
        )
        self.faces = BLANK + tile_set.symbols + tileless
        self.first_tileless = 2 * (len(self.faces) - len(tileless))
        characters = [".", BLANK]
        for symbol in self.faces[1:]:
            characters += [symbol, tile_set.lower(symbol)]
        self._points: Ints = np.array(
            list(map(ord, characters)), np.uint8 if "".join(characters).isascii() else np.uint32
        )
        # The last entry serves all higher code points.
        self._codes = np.full(max(int(self._points.max()), 127) + 2, FOREIGN, np.int16)
        self._codes[self._points[::-1]] = np.arange(len(characters))[::-1]
        self._codes[list(map(ord, tileless))] = FOREIGN
        self._codes[list(map(ord, _MARKS))] = list(_MARKS.values())

        self.face_values = np.array(
            [dict(tile_set.tiles).get(face, 0) for face in self.faces], np.int16
        )
        self.values = np.repeat(self.face_values, 2)
        self.values[1::2] = 0
        # By face, or None if the set does not say.
        self.counts = None
        if tile_set.counts:
            self.counts = np.array(
                [dict(tile_set.counts).get(face, 0) for face in self.faces], np.int16
            )

    def read(self, texts: pa.Array) -> Written:
        """The code of every tile, dot and bracket."""
        texts = self.tile_set.to_symbols(texts.fill_null("") if texts.null_count else texts)
        points, offsets = text_bytes(texts)
        if points.max(initial=0) >= 0x80:
            points, offsets = code_points(texts)
        owners = np.repeat(np.arange(len(texts)), np.diff(offsets))
        return Written(self._codes.take(points, mode="clip"), owners, offsets)

    def write(self, codes: Ints, offsets: Ints) -> pa.Array:
        """Runs of codes as text, with blanks in lower case."""
        return self.tile_set.from_symbols(text_of(self._points.take(codes), offsets))

    def capitals(self, codes: Ints) -> Ints:
        """The code point of each tile's symbol, whether or not it is a blank."""
        return self._points.take(codes & ~1)

    def values_of(self, capitals: Ints) -> Ints:
        """The value of the tile with each code point, or 0 if there is none."""
        return self.values.take(self._codes.take(capitals, mode="clip"), mode="clip")

    def name(self, code: int) -> str:
        """One tile's letters, without brackets."""
        return self.tile_set.spelling(chr(self._points[code]))


@cache
def notation_of(tile_set: TileSet) -> Notation:
    """The codes of this tile set."""
    return Notation(tile_set)


def bag_faces(codes: Ints) -> Ints:
    """What each tile on a board was in the bag: a blank is face 0, whatever it stands for."""
    return (codes >> 1) * (~codes & 1)
