"""The ways in which word points, the mastery bonus and levels go wrong."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints
from pipeline.columns.checks import Checks
from pipeline.columns.numbers import read_numbers
from pipeline.columns.text import matches, text_or_empty
from pipeline.engine.job import Settings
from pipeline.games.tiles.letters import Words, read_words
from pipeline.games.wordz.rules import COUNTS, FULL_BONUS, MODES, OTHER, level, levels_of
from pipeline.games.wordz.score_rounds import read_modes
from pipeline.games.wordz.score_words import tile_choices
from pipeline.games.wordz.settings import WordzSettings
from pipeline.verify.fault_model import Mistake, Model, Terms, Ways, mistakes_of, wrapped
from pipeline.verify.suites.words import letter_symbols, letter_values, wrong_letter

_OVERFLOWS = "overflows 32 bits"
_SCORES = "scores {} words with the {} letter values"
_AS_PLAIN = "they count as their plain letters"

_ODD = {
    "accented letters and ligatures": r"[^\x00-\x7f]",
    "accented letters": r"[^\x00-\x7fŒœÆæ]",
    "the ligatures Œ and Æ": "[ŒœÆæ]",
}
_OFF_BY_ONE = "level_off_by_one"
_FLOAT_ROOTS = (
    "then divide",
    "floor then divide",
    "of hundredths",
    "of whole hundredths",
    "single",
)
_NARROW_TOTALS = ("negative refused", "negative is 0", "magnitude", "unsigned", "capped")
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


def rounded(values: Ints, way: str | None) -> Ints:
    """Floats as whole numbers, rounded in that way, or else down."""
    if way == "half up":
        values = np.floor(values + 0.5)
    elif way == "half even":
        values = np.rint(values)
    elif way == "up":
        values = np.ceil(values)
    return np.floor(values).astype(np.int64)


def roundings(what: str) -> list[Mistake]:
    """The wrong ways to round the `bonus` or the `level`."""
    how = f"rounds the {what} {{}}; it is rounded down"
    nearest = how.format("to the nearest whole number")
    return [
        *mistakes_of("round", f"{what}_rounded", nearest, "half up", "half even"),
        *mistakes_of("round", f"{what}_rounded", how.format("up"), "up"),
    ]


def _accent_mistakes() -> Iterator[Mistake]:
    for what, pattern in _ODD.items():
        yield from mistakes_of("zero", "accents", f"scores {what} as 0; {_AS_PLAIN}", what)
        refuses = f"refuses {what}; {_AS_PLAIN}"
        yield from mistakes_of("refuse", "accents", refuses, pattern, is_refusal=True)
    refuses = "refuses an accent that is written as a separate character"
    yield from mistakes_of("refuse", "accents", refuses, _MARKS, is_refusal=True)
    for way, what in _LENGTHS.items():
        yield from mistakes_of("count", "accents", what, way)


class WordsModel(Model):
    column = "points"
    mistakes = (
        *mistakes_of(
            "length", "length_ignored", "does not multiply by the number of letters", "ignored"
        ),
        *mistakes_of(
            "length",
            "length_ignored",
            "adds the number of letters instead of multiplying by it",
            "added",
        ),
        *mistakes_of("table 0", "other_language", _SCORES.format("French", "English"), "other"),
        *mistakes_of("table 1", "other_language", _SCORES.format("English", "French"), "other"),
        *_accent_mistakes(),
        *mistakes_of("width", "overflow", _OVERFLOWS, "32"),
    )
    has_letters = True

    def __init__(self, cases: pd.DataFrame, settings: WordzSettings) -> None:
        super().__init__(cases, settings)
        self._tile_sets, self._choices = tile_choices(cases, settings)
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


class RoundsModel(Model):
    column = "mastery_bonus"
    mistakes = (
        *roundings("bonus"),
        *mistakes_of(
            "divide",
            "bonus_float_division",
            "divides first, in floats, and so loses a point; multiply first",
            "bonus",
            "share",
        ),
        *mistakes_of(
            "other", "bonus_wrong_mode", "pays the bonus in the mode other, which has none", "paid"
        ),
        *mistakes_of("circle", "bonus_wrong_mode", "pays no bonus in the mode circle", "unpaid"),
        *mistakes_of("grid", "bonus_wrong_mode", "pays no bonus in the mode grid", "unpaid"),
        *mistakes_of(
            "unfinished",
            "bonus_unfinished_round",
            "pays a bonus for a round with required words missing",
            *("total", "found", "found of total"),
        ),
        *mistakes_of("width", "overflow", _OVERFLOWS, "floored", "truncated"),
    )

    def __init__(self, cases: pd.DataFrame, settings: Settings) -> None:
        super().__init__(cases, settings)
        self._modes = read_modes(cases["mode"], Checks(len(cases)))
        self._counts = [read_numbers(cases[name], settings.number_format).values for name in COUNTS]

    def terms(self, ways: Ways) -> Terms:
        required, found, extra = self._counts
        if ways.get("unfinished", "").startswith("found"):
            share = found
        else:
            share = required
        words = np.maximum((found if ways.get("unfinished") == "found" else required) + extra, 1)
        if "width" in ways:
            product = wrapped(FULL_BONUS * share)
        else:
            product = FULL_BONUS * share
        if ways.get("divide") == "bonus":
            bonus = rounded(FULL_BONUS / words * share, ways.get("round"))
        elif ways.get("divide") == "share":
            bonus = rounded(FULL_BONUS * (share / words), ways.get("round"))
        elif "round" in ways:
            bonus = rounded(product / words, ways["round"])
        elif ways.get("width") == "truncated":
            bonus = np.sign(product) * (abs(product) // words)
        else:
            bonus = product // words
        pays = np.array([(mode in ways) == (mode == MODES[OTHER]) for mode in MODES])[self._modes]
        return Terms(bonus * pays * ((found == required) | ("unfinished" in ways)))


class LevelsModel(Model):
    column = "level"
    mistakes: Sequence[Mistake] = (
        *roundings("level"),
        *mistakes_of("offset", _OFF_BY_ONE, "gives a level one too high; levels start at 0", "+1"),
        *mistakes_of("offset", _OFF_BY_ONE, "gives a level one too low", "-1", "-1, at least 0"),
        *mistakes_of(
            "boundary",
            _OFF_BY_ONE,
            "grants a level one point late; the threshold itself reaches it",
            "late",
        ),
        *mistakes_of("boundary", _OFF_BY_ONE, "grants a level one point early", "early"),
        *mistakes_of(
            "root",
            "level_float_sqrt",
            "takes the square root in floats, which is wrong for large totals; use an integer root",
            *_FLOAT_ROOTS,
        ),
        *mistakes_of("width", "overflow", _OVERFLOWS, *_NARROW_TOTALS),
    )

    def __init__(self, cases: pd.DataFrame, settings: Settings) -> None:
        super().__init__(cases, settings)
        self._totals = read_numbers(cases["total_points"], settings.number_format).values

    def terms(self, ways: Ways) -> Terms:
        totals, width = self._totals, ways.get("width", "")
        if width:
            narrowed = {
                "magnitude": abs(wrapped(totals)),
                "unsigned": totals & 0xFFFFFFFF,
                "capped": np.minimum(totals, 2**31 - 1),
            }
            totals = narrowed.get(width, wrapped(totals))
        refused = (totals < 0) & (width == "negative refused")
        totals = np.maximum(totals + {"late": -1, "early": 1}.get(ways.get("boundary", ""), 0), 0)
        if "root" in ways:
            levels = rounded(self._float_levels(totals, ways["root"]), ways.get("round"))
        else:
            levels = self._exact_levels(totals, ways.get("round"))
        levels += int(ways.get("offset", "0")[:2])
        if ways.get("offset") == "-1, at least 0":
            levels = np.maximum(levels, 0)
        return Terms(levels, refused=refused)

    def _exact_levels(self, totals: Ints, rounding: str | None) -> Ints:
        levels = level(totals, self.settings.curve)
        half = (10 * levels + 5) ** 2
        even = (totals > half) | ((totals == half) & (levels % 2 == 1))
        return levels + {
            "half up": totals >= half,
            "half even": even,
            "up": totals > 100 * levels**2,
        }.get(rounding or "", 0)

    def _float_levels(self, totals: Ints, way: str) -> Ints:
        if way == "of whole hundredths":
            return np.sqrt(totals // 100)
        if way == "of hundredths":
            # Python divides whole numbers exactly and rounds once.
            return np.sqrt((totals.astype(np.longdouble) / 100).astype(float))
        roots = np.sqrt(totals.astype(np.float32 if way == "single" else float))
        if way.startswith("floor"):
            return roots // 10
        return roots / 10


class NextLevelModel(LevelsModel):
    column = "next_level_at"
    mistakes = mistakes_of("width", "overflow", f"{_OVERFLOWS} in next_level_at", "32")

    def terms(self, ways: Ways) -> Terms:
        return Terms(
            levels_of(pd.Series(self._totals))["next_level_at"].to_numpy(), wraps="width" in ways
        )


class CurveModel(LevelsModel):
    """A table has no root to take, and nothing to round."""

    mistakes = (
        *(one for one in LevelsModel.mistakes if one.step in ("offset", "boundary", "width")),
        *mistakes_of("curve", "curve_ignored", "uses the formula, not the curve", "ignored"),
    )

    def terms(self, ways: Ways) -> Terms:
        return Terms(level(self._totals)) if "curve" in ways else super().terms(ways)
