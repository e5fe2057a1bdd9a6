"""A set of tiles: their letters, their values, and how many of each there are."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.errors import ScorepipeError
from pipeline.wording import clipped

HIGHEST_VALUE = 1000
BLANK = "?"
_MOST_LETTERS = 4
# A tile of several letters is handled as one private-use character. The next one is its blank.
_FIRST_SYMBOL = 0xE000


class Tile(NamedTuple):
    """One line of a tile set. `place` says where it was written, for a message."""

    place: str
    letters: str
    value: int
    number: int | None = None


@dataclass(frozen=True)
class TileSet:
    name: str
    # Each tile's symbol and value. A symbol is one character: usually the capital letter.
    tiles: tuple[tuple[str, int], ...]
    # The symbols of tiles of several letters, and those letters, longest first.
    spellings: tuple[tuple[str, str], ...] = ()
    # How many of each symbol, and of BLANK, the bag holds. Empty if that is not known.
    counts: tuple[tuple[str, int], ...] = ()

    @property
    def symbols(self) -> str:
        """Every tile's symbol, in order."""
        return "".join(sorted(symbol for symbol, _ in self.tiles))

    @property
    def letters(self) -> str:
        """The tiles of one letter, in order."""
        return "".join(filter(str.isalpha, self.symbols))

    @property
    def alphabet(self) -> str:
        """The tiles as a message names them."""
        plain = self.letters.replace("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "A-Z")
        return plain + "".join(f"[{letters}]" for _, letters in self.spellings)

    def lower(self, symbol: str) -> str:
        """The symbol in lower case, which on a board is a blank. It may have none, as ß has not."""
        if not symbol.isalpha():
            return chr(ord(symbol) + 1)
        if len(symbol.lower()) == 1:
            return symbol.lower()
        return symbol

    def spelling(self, symbol: str) -> str:
        """The letters on one tile, in lower case if the symbol is."""
        for own, letters in self.spellings:
            if symbol in (own, self.lower(own)):
                return letters if symbol == own else letters.lower()
        return symbol

    def to_symbols(self, text: pa.Array) -> pa.Array:
        """Text with one character for each tile: `[CH]E` and `[ch]E` become two characters."""
        for symbol, letters in self.spellings:
            text = pc.replace_substring(text, f"[{letters.lower()}]", self.lower(symbol))
            text = pc.replace_substring_regex(text, rf"(?i)\[{letters}\]", symbol)
        return text

    def word_to_symbols(self, words: pa.Array) -> pa.Array:
        """Likewise for lone words, in which brackets are optional and the longest tile is taken."""
        if not self.spellings:
            return words
        tiles = "|".join(letters for _, letters in self.spellings)
        bracketed = pc.replace_substring_regex(words, rf"(?i)\[({tiles})\]|({tiles})", r"[\1\2]")
        return self.to_symbols(bracketed)

    def from_symbols(self, text: pa.Array) -> pa.Array:
        """Undo `to_symbols`."""
        for symbol, letters in self.spellings:
            text = pc.replace_substring(text, symbol, f"[{letters}]")
            text = pc.replace_substring(text, self.lower(symbol), f"[{letters.lower()}]")
        return text


def _capitals(tile: Tile) -> str:
    letters = unicodedata.normalize("NFC", tile.letters.strip())
    if letters == BLANK and tile.value == 0:
        return letters
    letters = re.sub(r"^\[(.+)\]$", r"\1", letters)
    if len(letters) > _MOST_LETTERS or not letters.replace("·", "").isalpha():
        raise ScorepipeError(
            f'{tile.place}: "{clipped(tile.letters, 40)}" is no tile; it must be a letter, '
            f"up to {_MOST_LETTERS} letters such as CH, or ? with the value 0."
        )
    # ß and ı have no capital that leads back to them.
    if letters.upper().lower() == letters.lower():
        return letters.upper()
    return letters


def make_tile_set(name: str, lines: Iterable[Tile]) -> TileSet:
    """Check a list of tiles, and make it a set."""
    tiles: dict[str, Tile] = {}
    for tile in lines:
        letters = _capitals(tile)
        if letters in tiles:
            raise ScorepipeError(f'{tile.place}: the letter "{letters}" is listed twice.')
        if type(tile.value) is not int or not 0 <= tile.value <= HIGHEST_VALUE:
            raise ScorepipeError(
                f'{tile.place}: the value of "{letters}" must be a whole number '
                f"from 0 to {HIGHEST_VALUE:,}."
            )
        tiles[letters] = tile
    if not tiles.keys() - {BLANK}:
        raise ScorepipeError(f"{name} lists no letters.")

    several = sorted((letters for letters in tiles if len(letters) > 1), key=len, reverse=True)
    symbols = {letters: letters for letters in tiles}
    symbols |= {letters: chr(_FIRST_SYMBOL + 2 * n) for n, letters in enumerate(several)}
    counts = {symbols[key]: tile.number for key, tile in tiles.items() if tile.number is not None}
    return TileSet(
        name,
        tuple(
            (symbols[letters], tile.value) for letters, tile in tiles.items() if letters != BLANK
        ),
        tuple((symbols[letters], letters) for letters in several),
        tuple(counts.items()) if len(counts) == len(tiles) else (),
    )
