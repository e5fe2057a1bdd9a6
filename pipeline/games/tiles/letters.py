"""Words as one flat run of letters, checked against a tile set."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    expand_runs,
    look_up,
    mask_from_indices,
    offsets_of,
    rows_holding,
    run_starts,
    text_bytes,
    text_from_bytes,
)
from pipeline.columns.checks import Checks
from pipeline.columns.text import text_or_empty
from pipeline.games.tiles.tile_sets import TileSet

WORD_ALIASES = ("word_played", "mot", "الكلمة", "كلمة")
WORD_CODES = {
    "missing_word": "The word is empty.",
    "invalid_character": "The word holds something other than the tile set's letters.",
}

_LIGATURES = {"Œ": "OE", "Æ": "AE"}
_ACCENTED = [*range(0xC0, 0x250), *range(0x1E00, 0x1F00)]
_COMBINING = r"[\x{300}-\x{36f}]"
_NAMES = {
    " ": "a space",
    "-": "a hyphen",
    "'": "an apostrophe",
    "’": "an apostrophe",
    '"': "a quotation mark",
}


@dataclass(frozen=True)
class Words:
    """Word `i` is `letters[offsets[i]:offsets[i + 1]]`, as upper-case code points."""

    letters: Ints
    offsets: Ints
    text: pa.Array

    @property
    def lengths(self) -> Ints:
        """How many tiles each word has."""
        return np.diff(self.offsets).astype(np.int64, copy=False)

    def values(self, tile_set: TileSet) -> Ints:
        """The value of every letter, flat."""
        return look_up(_value_table(tile_set), self.letters)


def read_words(
    column: Values,
    tile_set: TileSet,
    checks: Checks,
    *,
    trim: bool,
    fold: bool = False,
    optional: Mask | None = None,
) -> Words:
    """Refuse the words that the tiles cannot spell.

    With `fold`, an unlisted accented letter is its plain one.
    """
    written = text_or_empty(column)
    text = pc.utf8_trim_whitespace(written) if trim else written
    text = tile_set.word_to_symbols(text)
    data, offsets = text_bytes(text)
    empty = offsets[1:] == offsets[:-1]
    wanted = f"the letters {tile_set.alphabet}{', with or without accents' if fold else ''}"
    missing = empty if optional is None else empty & ~optional
    checks.refuse(
        missing, "missing_word", "word", f"word is empty; it must be one or more of {wanted}"
    )
    plain = tile_set.alphabet == "A-Z"
    if plain and (not fold or data.max(initial=0) < 0x80):
        # Every byte outside A-Z is refused, so there is nothing to decode.
        words = Words(data & 0xDF, offsets, pc.ascii_upper(text))
        foreign = np.flatnonzero(words.letters - np.uint8(ord("A")) > 25)
        points = data
    else:
        points, offsets = code_points(_composed(text, data, tile_set, fold))
        words = _spelt(points, offsets, tile_set, fold)
        foreign = np.flatnonzero(words.letters == 0)
    if len(foreign):
        owners = rows_holding(foreign, offsets)
        first = run_starts(owners)
        culprits = np.zeros(len(text), np.uint32)
        if points is data:
            culprits[owners[first]] = _points_at(data, foreign[first])
        else:
            culprits[owners[first]] = points[foreign[first]]
        checks.refuse(
            mask_from_indices(owners, len(text)),
            "invalid_character",
            "word",
            'word "',
            written,
            '" holds ',
            lambda rows: _described(culprits[rows]),
            f"; it may hold only {wanted}",
        )
    return words


def _composed(text: pa.Array, data: Ints, tile_set: TileSet, fold: bool) -> pa.Array:
    """The text with accents joined to their letters; with `fold`, and ligatures spelt out."""
    if ((data | 1) == 0xCD).any():
        loose = pc.match_substring_regex(text, _COMBINING)
        fixed = pc.utf8_normalize(text.filter(loose), "NFC")
        if fold:
            fixed = pc.replace_substring_regex(fixed, rf"(\pL){_COMBINING}+", r"\1")
        text = pc.replace_with_mask(text, loose, fixed)
    if fold:
        # A ligature and its two letters are both two bytes long, so the offsets stand.
        data, offsets = text_bytes(text)
        leads = np.flatnonzero(data >= 0xC3)
        pairs = data.take(leads).astype(np.uint16) << 8 | data.take(leads + 1, mode="clip")
        data = data.copy()
        for ligature, letters in _LIGATURES.items():
            for form in (ligature, ligature.lower()) if ligature not in tile_set.letters else ():
                found = leads[pairs == int.from_bytes(form.encode())]
                data[found], data[found + 1] = letters.encode()
        text = text_from_bytes(data, offsets)
    return text


def code_points(text: pa.Array) -> tuple[Ints, Ints]:
    """Every character of the texts as a number, flat, and each text's offsets into them."""
    return _decoded(text_bytes(text)[0]), offsets_of(pc.utf8_length(text).to_numpy())


def _decoded(data: Ints) -> Ints:
    return np.frombuffer(str(data.data, "utf-8").encode("utf-32-le"), np.uint32)


def _points_at(data: Ints, starts: Ints) -> Ints:
    """The characters that begin at these places in UTF-8 text."""
    widths = np.searchsorted([0, 0xC0, 0xE0, 0xF0], data[starts], side="right")
    return _decoded(data[expand_runs(starts, widths)[1]])


def _spelt(points: Ints, offsets: Ints, tile_set: TileSet, fold: bool) -> Words:
    letters = _letter_table(tile_set, fold).take(points, mode="clip")
    return Words(letters, offsets, tile_set.from_symbols(text_of(letters, offsets)))


def text_of(letters: Ints, offsets: Ints) -> pa.Array:
    """Runs of code points as strings."""
    if letters.dtype == np.uint8:
        return text_from_bytes(letters, offsets)
    widths = np.searchsorted([0, 0x80, 0x800, 0x10000], letters, side="right")
    return text_from_bytes(
        str(letters.data, "utf-32-le").encode(), offsets_of(widths).take(offsets)
    )


def _described(points: Ints) -> pa.Array:
    encoded = pa.array(points).dictionary_encode()
    names = [
        _NAMES.get(
            character,
            f'"{character}"' if _shows(character) else f"the character U+{ord(character):04X}",
        )
        for character in map(chr, encoded.dictionary.to_pylist())
    ]
    return pa.array(names).take(encoded.indices)


def _shows(character: str) -> bool:
    return character.isprintable() and not unicodedata.combining(character)


@cache
def _letter_table(tile_set: TileSet, fold: bool) -> Ints:
    """The tile that each code point stands for, or 0. The last entry serves all higher ones."""
    tiles = {symbol: symbol for symbol in tile_set.symbols}
    tiles |= {tile_set.lower(symbol): symbol for symbol in tile_set.symbols}
    for character in map(chr, _ACCENTED) if fold else ():
        base = unicodedata.normalize("NFD", character)[0]
        if character not in tiles and base.isascii() and base in tiles:
            tiles[character] = tiles[base]
    table = np.zeros(ord(max(tiles)) + 2, np.uint8 if tile_set.symbols.isascii() else np.uint32)
    for character, tile in tiles.items():
        table[ord(character)] = ord(tile)
    return table


@cache
def _value_table(tile_set: TileSet) -> Ints:
    table = np.zeros(
        ord(max(tile_set.symbols)) + 2, np.min_scalar_type(max(dict(tile_set.tiles).values()))
    )
    for letter, value in tile_set.tiles:
        table[ord(letter)] = value
    return table
