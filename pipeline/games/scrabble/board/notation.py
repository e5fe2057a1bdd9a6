"""Encodes tiles as small integers, so that NumPy can work on them, and decodes them to text.

A face is what a tile shows: 0 for the blank, and from 1 for the tile set's letters. A tile's code
is twice its face, plus 1 if it is a blank. So `code >> 1` is the face, and `code & 1` marks a
blank. With English tiles:

    text   .  ?  A  a  B  b        Lower case is a blank that stands for that letter.
    code   0  1  2  3  4  5

A tile of several letters, such as `[CH]`, is first replaced by one character, its symbol.
"""

import string
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from pipeline.columns.arrays import Ints, Mask, offsets_of, text_bytes
from pipeline.games.tiles.letters import code_points, text_of
from pipeline.games.tiles.tile_sets import BLANK, TileSet

# An empty square or a dot in a word; and a blank that stands for no letter yet, as on a rack.
EMPTY, BARE_BLANK = 0, 1
# The brackets around letters that are played through; and a character that is not in the tile set.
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
    """A column of texts, encoded: one flat array with an item for each tile, dot and bracket."""

    codes: Ints
    # For each code, the row of the text that it is from.
    owners: Ints
    # For each text, where its codes start; and lastly where they all end.
    offsets: Ints

    def only(self, kept: Mask) -> "Written":
        """Keep the chosen codes. Every text keeps its row, even if it is left empty."""
        if kept.all():
            return self
        return Written(self.codes[kept], self.owners[kept], offsets_of(kept).take(self.offsets))


class Notation:
    """The lookup tables of one tile set. Get it from `notation_of`, which caches it.

    faces           A string with each face's symbol
    face_values     For each face, its points
    counts          For each face, how many the bag holds; None if the tile set does not say
    values          For each code, its points, which are 0 for a blank
    first_tileless  The lowest code of the letters that only a blank can stand for
    """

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
        # For each code, its character's Unicode code point.
        point_type = np.uint8 if "".join(characters).isascii() else np.uint32
        self._points: Ints = np.array(list(map(ord, characters)), point_type)
        # For each code point, its code. The last entry serves all higher code points.
        self._codes = np.full(max(int(self._points.max()), 127) + 2, FOREIGN, np.int16)
        # Assigned backwards, so that a character with two codes keeps the lower one.
        self._codes[self._points[::-1]] = np.arange(len(characters))[::-1]
        self._codes[list(map(ord, tileless))] = FOREIGN
        for mark, code in _MARKS.items():
            self._codes[ord(mark)] = code

        self.face_values = np.array(
            [dict(tile_set.tiles).get(face, 0) for face in self.faces], np.int16
        )
        self.values = np.repeat(self.face_values, 2)
        self.values[1::2] = 0
        self.counts = None
        if tile_set.counts:
            self.counts = np.array(
                [dict(tile_set.counts).get(face, 0) for face in self.faces], np.int16
            )

    def read(self, texts: pa.Array) -> Written:
        """Encode every tile, dot and bracket of these texts. A null counts as empty."""
        texts = self.tile_set.to_symbols(texts.fill_null("") if texts.null_count else texts)
        points, offsets = text_bytes(texts)
        # ASCII bytes are code points already. Any other text must be decoded.
        if points.max(initial=0) >= 0x80:
            points, offsets = code_points(texts)
        owners = np.repeat(np.arange(len(texts)), np.diff(offsets))
        return Written(self._codes.take(points, mode="clip"), owners, offsets)

    def write(self, codes: Ints, offsets: Ints) -> pa.Array:
        """Decode flat codes to one text for each run in `offsets`, with blanks in lower case."""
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
    """Build the lookup tables of a tile set, once for each set."""
    return Notation(tile_set)


def bag_faces(codes: Ints) -> Ints:
    """Give the face that each laid tile had in the bag: 0 for a blank, whatever it stands for."""
    # The second factor is 0 for a blank, else 1. This runs on every tile, so it does not branch.
    return (codes >> 1) * (~codes & 1)
