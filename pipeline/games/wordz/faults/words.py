"""The ways in which word points go wrong."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints
from pipeline.columns.checks import Checks
from pipeline.columns.text import matches, text_or_empty
from pipeline.games.tiles.faults import letter_symbols, letter_values, wrong_letter
from pipeline.games.tiles.letters import Words, read_words
from pipeline.games.wordz.faults.arithmetic import OVERFLOW
from pipeline.games.wordz.words import WordOptions, tile_choices
from pipeline.verify.fault_model import Mistake, Model, Terms, Ways

_ODD = {
    "accented letters and ligatures": r"[^\x00-\x7f]",
    "accented letters": r"[^\x00-\x7fŒœÆæ]",
    "the ligatures Œ and Æ": "[ŒœÆæ]",
}
_MARKS = r"\pM"
_LENGTHS = {
    "characters": (
        "takes the length in characters as written, "
        "so a ligature is one letter and a loose accent another"
    ),
    "composed": "counts Œ and Æ as one letter of the length; they are two",
    "bytes": "takes the length in UTF-8 bytes, so an accented letter counts twice",
    "marks": "counts a loose accent as a letter of the length",
    "decomposed": "counts every accent as a letter of the length",
    "scored": "leaves the accented letters or ligatures that it does not score out of the length",
}


class WordsModel(Model):
    column = "points"
    mistakes = (
        Mistake(
            "length",
            "ignored",
            "length_ignored",
            "Your program does not multiply by the number of letters",
        ),
        Mistake(
            "length",
            "added",
            "length_ignored",
            "Your program adds the number of letters instead of multiplying by it",
        ),
        Mistake(
            "table 0",
            "other",
            "other_language",
            "Your program scores French words with the English letter values",
        ),
        Mistake(
            "table 1",
            "other",
            "other_language",
            "Your program scores English words with the French letter values",
        ),
        *(
            Mistake(
                "zero",
                what,
                "accents",
                f"Your program scores {what} as 0; they count as their plain letters",
            )
            for what in _ODD
        ),
        *(
            Mistake(
                "refuse",
                pattern,
                "accents",
                f"Your program refuses {what}; they count as their plain letters",
            )
            for what, pattern in _ODD.items()
        ),
        Mistake(
            "refuse",
            _MARKS,
            "accents",
            "Your program refuses an accent that is written as a separate character",
        ),
        *(
            Mistake("count", way, "accents", f"Your program {what}")
            for way, what in _LENGTHS.items()
        ),
        Mistake("width", "32", "overflow", OVERFLOW),
    )
    has_letters = True

    def __init__(self, cases: pd.DataFrame, options: WordOptions) -> None:
        super().__init__(cases, options)
        self._tile_sets, self._choices = tile_choices(cases, options)
        self._written = pc.utf8_trim_whitespace(text_or_empty(cases["word"]))
        self._read: dict[str | None, Words] = {}
        self.values = np.concatenate(list(map(letter_values, self._tile_sets)))

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        choice, place = divmod(symbol, len(self._tile_sets[0].symbols))
        tile_set = self._tile_sets[choice]
        if len(self._tile_sets) > 1:
            where = f"'s {tile_set.name.capitalize()} table"
        else:
            where = ""
        return {
            **wrong_letter(
                tile_set.spelling(tile_set.symbols[place]), int(self.values[symbol]), actual, where
            ),
            "tile_set": tile_set.name,
        }

    def _words(self, dropped: str | None) -> Words:
        if dropped not in self._read:
            if dropped:
                text = pc.replace_substring_regex(self._written, _ODD[dropped], "")
            else:
                text = self._written
            self._read[dropped] = read_words(
                text, self._tile_sets[0], Checks(len(text)), trim=False, fold=True
            )
        return self._read[dropped]

    def _lengths(self, way: str | None, scored: Words) -> Ints:
        text, right = self._written, self._words(None).lengths
        if way == "decomposed":
            text = pc.utf8_normalize(text, "NFD")
        elif way == "composed":
            text = pc.utf8_normalize(text, "NFC")
        if way in ("marks", "decomposed"):
            return right + pc.count_substring_regex(text, _MARKS).to_numpy()
        if way in ("characters", "composed"):
            return pc.utf8_length(text).to_numpy().astype(np.int64)
        if way == "bytes":
            return pc.binary_length(text).to_numpy().astype(np.int64)
        return scored.lengths if way == "scored" else right

    def terms(self, ways: Ways) -> Terms:
        words = self._words(ways.get("zero"))
        lengths = self._lengths(ways.get("count"), words)
        tables = np.array(
            [(choice + (f"table {choice}" in ways)) % len(self._tile_sets) for choice in range(2)]
        )
        firsts = tables[self._choices] * len(self._tile_sets[0].symbols)
        return Terms(
            lengths * (ways.get("length") == "added"),
            letter_symbols(words.letters, self._tile_sets[0]) + np.repeat(firsts, words.lengths),
            np.repeat(np.ones_like(lengths) if "length" in ways else lengths, words.lengths),
            words.offsets,
            matches(self._written, ways["refuse"]) if "refuse" in ways else False,
            "width" in ways,
        )
