"""What `verify` needs of any game of words: cases, changes to them, letter values, and traits."""

import string
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from pipeline.columns.arrays import Ints, offsets_of
from pipeline.columns.text import matches, text_or_empty
from pipeline.games.tiles.built_in import TILE_SETS
from pipeline.games.tiles.letters import text_of
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.option_names import TILE_SET
from pipeline.verify.fault_model import LACKING, Model, Theory
from pipeline.verify.spec import Case, Traits, at_least

_LENGTHS = (*range(2, 17), 20, 26, 40, 100)
NO_WORDS = ("", " cat", "cat ", "ice cream", "well-off", "can't", "c4t", "cat!", "cat🙂", "кот")

# A longer word is shortened only in its first so many letters.
_MOST_CHANGED = 16

_CHARACTERS = {
    "spaces": r"\s",
    "digits": r"\d",
    "punctuation": r"\pP",
    "accents": r"\p{Latin}\pM",
    "letters of other alphabets": r"[^\x00-\x7f\PL]",
}


def edge_words(letters: str) -> Iterator[str]:
    """Each letter in both cases, words of many lengths, and words that look like no text."""
    yield from letters
    yield from letters.lower()
    for length in _LENGTHS:
        yield "".join(letters[(length + 7 * place) % len(letters)] for place in range(length))
    yield from (letters, "cabbage", "Cabbage", "CABBAGE", "NULL", "NA", "NAN", "TRUE")


def random_words(random: Generator, letters: str, size: int) -> tuple[pa.Array, Ints]:
    """Words of 2 to 12 letters, a quarter of them in lower case, and their lengths."""
    lengths = random.integers(2, 13, size)
    offsets = offsets_of(lengths)
    points = np.array(list(map(ord, letters)), np.uint32).take(
        random.integers(len(letters), size=offsets[-1])
    )
    words = text_of(points, offsets)
    return pc.if_else(random.integers(4, size=size) == 0, pc.utf8_lower(words), words), lengths


def with_capitals(case: Case) -> Iterator[Case]:
    """The case with its `word` in capitals, if that is another word of the same length."""
    word = case["word"]
    if word.upper() != word and len(word.upper()) == len(word):
        yield {**case, "word": word.upper()}


def kept_places(length: int) -> Iterator[list[int]]:
    """Ways to shorten a word: without its last letter or another one, or only one half."""
    places = list(range(length))
    if length > 1:
        for dropped in dict.fromkeys([length - 1, *places[:_MOST_CHANGED]]):
            yield places[:dropped] + places[dropped + 1 :]
    if length > 3:
        yield places[: length // 2]
        yield places[length // 2 :]


def simpler_words(case: Case) -> Iterator[Case]:
    """The case with its `word` in capitals, or shorter."""
    yield from with_capitals(case)
    word = case["word"]
    for places in kept_places(len(word)):
        yield {**case, "word": "".join(word[place] for place in places)}


def letter_symbols(letters: Ints, tile_set: TileSet) -> Ints:
    """Each letter's place in the tile set's alphabet."""
    table = np.zeros(ord(tile_set.symbols[-1]) + 1, np.intp)
    table[list(map(ord, tile_set.symbols))] = np.arange(len(tile_set.symbols))
    return table.take(letters)


def letter_values(tile_set: TileSet) -> Ints:
    """The right value of each symbol, in the order of `letter_symbols`."""
    return np.array([value for _, value in sorted(tile_set.tiles)], np.int64)


def wrong_letter(letter: str, expected: int, actual: int, where: str = "") -> dict[str, Any]:
    """The diagnosis of one wrong letter value."""
    if actual == LACKING:
        message = f"{letter} is missing from your program{where}, so it refuses every word with it"
        return {
            "kind": "letter_missing",
            "message": message,
            "letter": letter,
            "expected": expected,
        }
    message = f"{letter} is worth {actual} in your program{where} and should be {expected}"
    return {
        "kind": "letter_value",
        "message": message,
        "letter": letter,
        "expected": expected,
        "actual": actual,
    }


class LetterModel(Model):
    """A model of a `score` whose table is one tile set."""

    column = "score"
    has_letters = True

    def __init__(self, cases: pd.DataFrame, settings: Any) -> None:
        super().__init__(cases, settings)
        self.tile_set: TileSet = settings.variant.tile_set
        self.values = letter_values(self.tile_set)

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        letter = self.tile_set.spelling(self.tile_set.symbols[symbol])
        return wrong_letter(letter, int(self.values[symbol]), actual)

    def other_rules(self, theory: Theory) -> dict[str, Any] | None:
        """The advice to try a built-in tile set. A letter that it lacks is refused, or worth 0."""
        if len(theory.wrong_values) < 2:
            return None
        values, letters = theory.table(self), self.tile_set.letters
        theirs = dict(zip(self.tile_set.symbols, values * (values != LACKING), strict=True))
        for name, other in TILE_SETS.items():
            if all(theirs[letter] == dict(other.tiles).get(letter, 0) for letter in letters):
                advice = TILE_SET.set_to(name)
                message = f"Your program has the letter values of another tile set: try {advice}"
                return {"kind": "other_tile_set", "message": message, "tile_set": name}
        return None


def word_traits(cases: pd.DataFrame) -> Traits:
    """The letters, case and length of each `word`."""
    written = text_or_empty(cases["word"])
    words = pd.Series(pc.utf8_upper(written).to_pylist(), dtype=object)
    things = {letter: words.str.contains(letter) for letter in string.ascii_uppercase}
    things |= {
        "lower-case letters": matches(written, r"\p{Ll}"),
        "capitals": matches(written, r"\p{Lu}"),
        "accents": matches(written, r"[^\x00-\x7f]"),
        "a vowel": words.str.contains("[AEIOU]"),
        "a repeated letter": words.str.count(r"(.).*\1") > 0,
        "the same letter twice in a row": words.str.count(r"(.)\1") > 0,
    }
    traits = {
        (f"contain {thing}", f"do not contain {thing}"): np.asarray(own)
        for thing, own in things.items()
    }
    for letter in string.ascii_uppercase:
        traits[f"start with {letter}", ""] = words.str.startswith(letter).to_numpy(bool)
        traits[f"end in {letter}", ""] = words.str.endswith(letter).to_numpy(bool)
    lengths = words.str.len().to_numpy("int64")
    traits["have an even number of letters", "have an odd number of letters"] = lengths % 2 == 0
    return at_least("have {} letters", lengths) | traits


def bad_characters(cases: Mapping[str, pa.Array]) -> np.ndarray:
    """The kind of character that makes each word invalid."""
    words = pc.utf8_normalize(text_or_empty(cases["word"]), "NFD")
    found = [matches(words, pattern) for pattern in _CHARACTERS.values()]
    return np.select(found, list(_CHARACTERS), "symbols")
