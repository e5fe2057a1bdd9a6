"""A user's list of words, and the phonies: the words played that it lacks."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, factorize, text_bytes
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.tile_sets import TileSet


def _plain_capitals(words: pa.Array) -> pa.Array:
    if (text_bytes(words)[0] == ord("[")).any():
        words = pc.replace_substring_regex(words, r"[\[\]]", "")
    return pc.utf8_upper(words)


class WordList:
    """Whatever follows a word on its line, such as a definition, is passed over."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = pc.utf8_trim_whitespace(pa.array(lines, pa.string()))
        words = pc.list_element(pc.utf8_split_whitespace(text, max_splits=1), 0)
        self._words = _plain_capitals(pc.utf8_normalize(pc.ascii_trim(words, '",;'), "NFC"))
        self._by_tile_set: dict[TileSet, frozenset[str]] = {}

    def lacks(self, words: pa.Array, tile_set: TileSet) -> Mask:
        """Which of these words, as a board writes them, are not in the list."""
        if tile_set not in self._by_tile_set:
            self._by_tile_set[tile_set] = frozenset(self._spelt_with(tile_set).to_pylist())
        # Arrow's `is_in` would hash the whole list again for each call.
        spellings, codes = factorize(words)
        listed = self._by_tile_set[tile_set]
        is_lacking = [word not in listed for word in _plain_capitals(spellings).to_pylist()]
        return np.array(is_lacking, bool).take(codes)

    def _spelt_with(self, tile_set: TileSet) -> pa.Array:
        """An accented letter that has no tile is played as its plain one."""
        words = self._words
        characters = set(text_bytes(words)[0].tobytes().decode()) - set(tile_set.letters)
        for character in filter(str.isalpha, characters):
            plain = {"Œ": "OE", "Æ": "AE", "ẞ": "SS"}.get(
                character, unicodedata.normalize("NFD", character)[0]
            )
            if plain != character:
                words = pc.replace_substring(words, character, plain)
        return words


def load_word_list(path: str, files: SideFiles) -> WordList:
    """The list in a text file."""
    text = files.text(path)
    if not text.strip() or "\0" in text:
        raise ScorepipeError(f"{path} is no word list. It must be text, with one word on a line.")
    return WordList(text.splitlines())
