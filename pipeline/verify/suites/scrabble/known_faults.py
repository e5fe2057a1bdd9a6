"""The ways in which a Scrabble scorer goes wrong."""

from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, expand_runs, mask_from_indices, rows_holding
from pipeline.columns.checks import Checks
from pipeline.columns.text import text_or_empty
from pipeline.games.scrabble.plays.job import read_plays
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.tiles.letters import code_points
from pipeline.verify.fault_model import Mistake, Terms, Theory, Ways, mistakes_of
from pipeline.verify.spec import Ask, frame_of_cases
from pipeline.verify.suites.letter_values import measured_letters
from pipeline.verify.suites.words import LetterModel, letter_symbols

# The tile on which a program puts the word premium: one with no letter premium, or the first.
_EXCHANGES = ("first free", "last free", "first")
# Where a letter is put to measure it. A dot is any other letter.
_FORMS = ("*", "**", "***", "*.", ".*", "..*.", ".**.", ".*.*.", "*.**.", ".*.*.*.", ".*.", "*..*")
_ADDS = "adds {} premium's factor instead of multiplying by it"
_SWAPS = "swaps double and triple {} premiums"
_ANY_CASE = "letter case makes no difference"
_BONUS = "adds 50 points for {}, which the rules do not give here"


def _counting_from_one(settings: ScrabbleSettings) -> ScrabbleSettings:
    """Such a program also takes the position after the last letter."""
    return replace(settings, position_base=settings.position_base + 1)


def _from_one(way: str, also: str = "") -> list[Mistake]:
    what = f"counts positions from 1; they count from 0{also}"
    return mistakes_of("position", "positions_from_one", what, way, accepts_as=_counting_from_one)


MISTAKES = (
    *mistakes_of("letter", "letter_premium_ignored", "ignores letter premiums", "ignored"),
    *mistakes_of("letter", "letter_premium_added", _ADDS.format("a letter"), "added"),
    *mistakes_of("letter", "letter_premium_swapped", _SWAPS.format("letter"), "swapped"),
    *mistakes_of("word", "word_premium_ignored", "ignores the word premium", "ignored"),
    *mistakes_of("word", "word_premium_added", _ADDS.format("the word"), "added", "always added"),
    *mistakes_of("word", "word_premium_swapped", _SWAPS.format("word"), "swapped"),
    *mistakes_of(
        "order",
        "word_premium_first",
        "applies the word premium before the letter premiums, so it misses their bonus",
        "word first",
    ),
    *_from_one("0 ignored"),
    *_from_one("0 refused", ", and it refuses position 0"),
    *_from_one("0 is last", ", and it takes position 0 for the last letter"),
    *mistakes_of(
        "copies",
        "premium_on_every_copy",
        "applies a letter premium to every copy of that letter, not to the one tile",
        "last wins",
        "multiplied",
        "summed",
    ),
    *mistakes_of(
        "copies",
        "premium_at_first_copy",
        "looks up a letter's premium at the first copy of that letter in the word",
        "first",
    ),
    *mistakes_of(
        "letter",
        "premiums_exchanged",
        "takes letter premiums for word premiums, and the other way round",
        *_EXCHANGES,
    ),
    *mistakes_of("bonus", "bingo_bonus", _BONUS.format("a word of seven letters"), "7"),
    *mistakes_of("bonus", "bingo_bonus", _BONUS.format("a word of seven letters or more"), "7+"),
    *mistakes_of(
        "bonus order", "bingo_bonus", "multiplies a 50-point bonus by the word premium", "first"
    ),
    *mistakes_of("case", "lower_case_zero", f"scores lower-case letters as 0; {_ANY_CASE}", "zero"),
    *mistakes_of(
        "case",
        "lower_case_refused",
        f"refuses lower-case letters; {_ANY_CASE}",
        "refused",
        is_refusal=True,
    ),
    *mistakes_of("scale", "doubled", "counts every letter twice", "doubled"),
)
TOURNAMENT_MISTAKES = (
    *mistakes_of(
        "blanks",
        "blanks_ignored",
        "gives a blank its letter's value; a blank is worth 0",
        "ignored",
    ),
    *mistakes_of("bingo", "bingo_ignored", "ignores the bingo column", "ignored"),
    *mistakes_of("adjustment", "adjustment_ignored", "ignores adjustments", "ignored"),
)


def _swapped(factors: Ints) -> Ints:
    return np.select([factors == 2, factors == 3], [3, 2], factors)


class ScrabbleModel(LetterModel):
    def __init__(self, cases: pd.DataFrame, settings: ScrabbleSettings) -> None:
        super().__init__(cases, settings)
        self._plays = read_plays(cases, Checks(len(cases)), settings, tournament=True)
        self._symbols = letter_symbols(self._plays.words.letters, self.tile_set)
        # Without a word premium, adding its factor is just one more point.
        has_word_premium = (self._plays.word_factors > 1).any()
        self.mistakes = [own for own in MISTAKES if own.step != "word" or has_word_premium]
        if {"blanks", "bingo", "adjustment"} & set(cases):
            self.mistakes += TOURNAMENT_MISTAKES

    @cached_property
    def _lower_case(self) -> Mask:
        written = pc.utf8_normalize(
            pc.utf8_trim_whitespace(text_or_empty(self.cases["word"])), "NFC"
        )
        return code_points(self.tile_set.word_to_symbols(written))[0] != self._plays.words.letters

    def _premiums(self, ways: Ways) -> tuple[Ints, Ints, Mask]:
        """The letters that get a premium, flat; their factors; and the rows that are refused."""
        words, squares = self._plays.words, self._plays.premiums
        rows = squares.rows
        positions = squares.positions - ("position" in ways)
        refused = mask_from_indices(rows[positions < 0], len(self.cases)) & (
            ways.get("position") == "0 refused"
        )
        kept = (positions >= 0) | (ways.get("position") == "0 is last")
        rows, factors = rows[kept], squares.factors[kept]
        places = words.offsets[rows] + positions[kept] % words.lengths[rows]
        if ways.get("copies") == "first":
            owners, everywhere = expand_runs(words.offsets[rows], places - words.offsets[rows])
            is_later_copy = words.letters[everywhere] == words.letters[places[owners]]
            seen = ~mask_from_indices(owners[is_later_copy], len(rows))
            rows, places, factors = rows[seen], places[seen], factors[seen]
        if "copies" in ways:
            owners, everywhere = expand_runs(words.offsets[rows], words.lengths[rows])
            copies = words.letters[everywhere] == words.letters[places[owners]]
            places, factors = everywhere[copies], factors[owners[copies]]
        return places, _swapped(factors) if ways.get("letter") == "swapped" else factors, refused

    def _exchanged(self, way: str, letter_factors: Ints, word_factors: Ints) -> tuple[Ints, Ints]:
        """The letter and word factors, each taken for the other."""
        offsets, size = self._plays.words.offsets, len(self.cases)
        tiles = pd.Series(np.repeat(np.arange(size), np.diff(offsets)))
        products = (
            pd.Series(letter_factors).groupby(tiles).prod().reindex(range(size), fill_value=1)
        )
        free = tiles if way == "first" else tiles[letter_factors == 1]
        chosen = free.drop_duplicates(keep="last" if way == "last free" else "first")
        exchanged = np.ones_like(letter_factors)
        exchanged[chosen.index] = word_factors[chosen]
        return exchanged, products.to_numpy()

    def terms(self, ways: Ways) -> Terms:
        plays, size = self._plays, len(self.cases)
        lengths, offsets = plays.words.lengths, plays.words.offsets
        places, factors, refused = self._premiums(ways)
        letter_factors = np.ones(len(self._symbols), np.int64)
        added = np.zeros(size, np.int64)
        if ways.get("letter") == "added":
            if ways.get("copies") == "last wins":
                letter_factors[places] = factors
                places = np.unique(places)
                factors, letter_factors[places] = letter_factors[places], 1
            np.add.at(added, rows_holding(places, offsets), factors)
        elif ways.get("letter") != "ignored":
            if ways.get("copies") == "last wins":
                letter_factors[places] = factors
            elif ways.get("copies") == "summed":
                np.add.at(letter_factors, places, factors - 1)
            else:
                np.multiply.at(letter_factors, places, factors)

        word = ways.get("word", "")
        if word == "swapped":
            word_factors = _swapped(plays.word_factors)
        else:
            word_factors = plays.word_factors
        after = (
            word_factors * ((word == "always added") | (word_factors > 1)) * word.endswith("added")
        )
        if word not in ("", "swapped"):
            word_factors = np.ones(size, np.int64)
        if ways.get("letter") in _EXCHANGES:
            letter_factors, word_factors = self._exchanged(
                ways["letter"], letter_factors, word_factors
            )
        each = np.repeat(word_factors, lengths)
        if "order" in ways:
            weights = each + letter_factors - 1
            after += added
        else:
            weights = each * letter_factors
            after += added * word_factors
        if "blanks" not in ways:
            weights[plays.places(plays.blanks)] = 0
        if "scale" in ways:
            weights *= 2
        if ways.get("case") == "zero":
            weights[self._lower_case] = 0
        if ways.get("case") == "refused":
            owners = np.repeat(np.arange(size), lengths)
            refused |= mask_from_indices(owners[self._lower_case], size)
        after += self._bonuses(ways, word_factors)
        if "adjustment" not in ways:
            after += plays.adjustments
        return Terms(after, self._symbols, weights, offsets, refused)

    def _bonuses(self, ways: Ways, word_factors: Ints) -> Ints:
        lengths = self._plays.words.lengths
        by_length = {"7": lengths == 7, "7+": lengths >= 7}.get(ways.get("bonus", ""), False)
        by_column = self._plays.bingos & ("bingo" not in ways)
        bonuses = self.settings.variant.bingo_bonus * (by_length | by_column)
        if "bonus order" in ways:
            return bonuses * word_factors
        return bonuses


def measure_plays(settings: ScrabbleSettings, ask: Ask, random: Random, known: Theory) -> Theory:
    """The program's wrong letters, read off words that hold each letter once, twice or thrice."""
    tile_set = settings.variant.tile_set
    cases = []
    for form in _FORMS:
        word = "".join(random.choice(tile_set.letters) if own == "." else own for own in form)
        cases += [{"word": word.replace("*", letter)} for letter in tile_set.letters]
    return measured_letters(ScrabbleModel(frame_of_cases(cases), settings), ask(cases))
