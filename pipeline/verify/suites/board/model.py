"""A model of a board scorer, on which each of `known_faults.py` is a switch."""

from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, offsets_of
from pipeline.columns.checks import Checks
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.verify.comparison import are_numbers
from pipeline.verify.fault_model import Fault, Mistake, Terms, Theory, Ways
from pipeline.verify.suites.board.job import lay_plays
from pipeline.verify.suites.board.known_faults import (
    ACROSS_FIRST,
    BUT_START,
    KIND_MISTAKES,
    MISTAKES,
    SQUARES,
    kinds_on,
    wrong_squares,
)
from pipeline.verify.suites.board.wrong_maps import (
    kind_mistakes,
    program_map,
    with_map,
    with_squares_merged,
)
from pipeline.verify.suites.words import LetterModel

_FACTORS = np.array(list(SQUARES.values()))


def tiles_in_words(cases: pd.DataFrame, settings: ScrabbleSettings) -> pd.DataFrame:
    """One row for each tile of each word that valid cases form, case by case.

    A new tile also stands alone, as a `lone` word, in each direction in which it forms none.
    """
    boards = lay_plays(cases, Checks(len(cases)), settings.variant)
    formed = formed_words(boards, np.ones(len(cases), bool))
    layout = boards.layout
    offsets = formed.plays.words.offsets
    words = np.repeat(np.arange(len(formed.moves)), np.diff(offsets))
    steps = formed.squares[offsets[:-1] + 1] - formed.squares[offsets[:-1]]
    tiles = pd.DataFrame({"case": formed.moves[words], "word": words, "square": formed.squares})
    tiles["is_main"] = (steps == boards.steps[formed.moves])[words]
    tiles["is_new"] = ~boards.holds(formed.squares, tiles["case"].to_numpy())

    singles = tiles[tiles["is_new"] & (boards.counts[tiles["case"]] == 1)]
    lone = singles.drop_duplicates("case", keep=False)
    lone = lone.assign(word=lone["word"] + len(steps), is_main=~lone["is_main"], is_lone=True)
    tiles = pd.concat([tiles.assign(is_lone=False), lone]).sort_values(
        "case", kind="stable", ignore_index=True
    )
    tiles["word"] = pd.factorize(tiles["word"])[0]
    tiles["code"] = boards.codes[tiles["square"]]
    tiles["square"] %= layout.area
    tiles["laid"] = boards.counts[tiles["case"]]
    tiles["is_down"] = (boards.steps != 1)[tiles["case"]]
    return tiles


class BoardModel(LetterModel):
    def __init__(self, cases: pd.DataFrame, settings: ScrabbleSettings) -> None:
        super().__init__(cases, settings)
        self._variant, self._layout = settings.variant, settings.variant.layout
        tiles = tiles_in_words(cases, settings)
        main = tiles[tiles["is_main"]].groupby("case")
        self._laid = main["laid"].first().to_numpy()
        self._main_words = main["word"].first().to_numpy()
        self._starts = main["square"].first().to_numpy()
        forms_two_words = (tiles["laid"] == 1) & ~tiles["is_lone"].groupby(tiles["case"]).transform(
            "any"
        )
        tiles["is_main_across_first"] = tiles["is_main"] ^ (forms_two_words & tiles["is_down"])
        tiles["copy"] = tiles.groupby(["word", "code"]).ngroup()
        self._tiles = {name: column.to_numpy() for name, column in tiles.items()}
        self._offsets = offsets_of(np.bincount(tiles["case"]))
        self._word_starts = offsets_of(np.bincount(tiles["word"]))[:-1]
        # Each new tile's `case`, `square` and its `kind`.
        self._tried = tiles.loc[tiles["is_new"] & tiles["is_main"], ["case", "square"]]
        kinds = pd.Series(np.take(list(SQUARES), program_map(self._layout, {})))
        self._tried["kind"] = self._tried["square"].map(kinds)
        # A few squares of a kind say nothing of the others.
        tried = self._tried.groupby("kind")["square"].nunique() / kinds.value_counts()
        self.mistakes = (*kind_mistakes(self._layout, tried.index[tried > 3 / 4]), *MISTAKES)

    def _squares_read(self, way: str | None) -> Ints:
        """The square at which the program looks for each tile's premium."""
        tiles, stride = self._tiles, self._layout.stride
        if way is None:
            return tiles["square"]
        rows = tiles["square"] // stride
        start = self._starts[tiles["case"]]
        across = start + np.minimum(rows - start // stride, stride - 1 - start % stride)
        misread = tiles["is_down"] & (tiles["is_main"] | (tiles["is_new"] & (way != "main")))
        return np.where(misread, across, tiles["square"])

    def _factors(self, ways: Ways) -> Ints:
        """The letter and word factor that the program finds under each tile."""
        board = _FACTORS[program_map(self._layout, ways)]
        return board[self._squares_read(ways.get("down"))]

    def terms(self, ways: Ways) -> Terms:
        return self._terms(ways, self._factors(ways))

    def _terms(self, ways: Ways, factors: Ints) -> Terms:
        tiles = self._tiles
        is_new, is_main, words = tiles["is_new"], tiles["is_main"], tiles["word"]
        reuse, but_start, _ = ways.get("reuse", "").partition(BUT_START)
        cross = ways.get("cross")

        def counting(kind: str) -> Mask:
            reused = np.where(
                is_main, reuse in ("both", kind, "main"), reuse in ("both", kind, "cross")
            )
            if but_start:
                reused &= tiles["square"] != self._layout.start_square
            return (is_new | reused) & (is_main | (cross not in ("both", kind)))

        letter_factors = np.where(counting("letter"), factors[:, 0], 1)
        if ways.get("letter") == "copies":
            letter_factors = (
                1 + np.bincount(tiles["copy"], letter_factors - 1).astype(np.int64)[tiles["copy"]]
            )
        under_tiles = np.where(counting("word"), factors[:, 1], 1)
        word_factors = self._stacked(under_tiles, ways.get("stack"))
        on_tiles = word_factors[words]
        if ways.get("stack") == "early":
            on_tiles = pd.Series(under_tiles[::-1]).groupby(words[::-1]).cumprod().to_numpy()[::-1]
        is_blank = tiles["code"] & 1 == 1
        has_value = ~is_blank | np.where(is_new, "new blank" in ways, "old blank" in ways)
        weights = letter_factors * on_tiles * has_value * self._times(ways)

        bonuses = np.where(self._bingos(ways.get("bingo", "")), self._variant.bingo_bonus, 0)
        if "bingo order" in ways:
            bonuses *= word_factors[self._main_words]
        return Terms(bonuses, (tiles["code"] >> 1) - 1, weights, self._offsets)

    def _main_word(self, way: str) -> tuple[str, Mask]:
        """The way without its choice of the main word, and the tiles of that word."""
        way, across_first, _ = way.partition(ACROSS_FIRST)
        return way, self._tiles["is_main_across_first" if across_first else "is_main"]

    def _bingos(self, way: str) -> Mask:
        """The cases that the program gives the bonus."""
        if not way:
            return self._laid == RACK_SIZE
        if way == "ignored":
            return np.zeros(len(self.cases), bool)
        way, is_main = self._main_word(way)
        lengths = np.bincount(self._tiles["case"][is_main], minlength=len(self.cases))
        return lengths == RACK_SIZE if way == "7" else lengths >= RACK_SIZE

    def _stacked(self, factors: Ints, way: str | None) -> Ints:
        """Each word's factor, from those of its tiles."""
        if way == "factors":
            return np.maximum(np.add.reduceat(factors * (factors > 1), self._word_starts), 1)
        if way == "extras":
            return np.add.reduceat(factors - 1, self._word_starts) + 1
        return np.multiply.reduceat(factors, self._word_starts)

    def _times(self, ways: Ways) -> Ints:
        """How often the program counts each tile's word."""
        tiles, single = self._tiles, ways.get("single")
        cross, is_main = self._main_word(ways.get("cross", ""))
        is_alone = single == "alone" or cross == "main"
        lone_counts = single == "either" or tiles["is_main"] & is_alone
        times = np.where(
            tiles["is_lone"], lone_counts, 1 + ((single == "word") & (tiles["laid"] == 1))
        )
        if cross in ("ignored", "main"):
            times *= is_main
        return times

    def predict_on(self, kind: str, squares: Ints, theory: Theory) -> Ints:
        """The theory's answers, if one square of each case is of this kind."""
        factors, read = self._factors(theory.ways), self._squares_read(theory.ways.get("down"))
        factors[read == squares[self._tiles["case"]]] = SQUARES[kind]
        return self._terms(theory.ways, factors).predict(theory.table(self))

    def further_mistakes(self, theory: Theory, answers: Ints) -> list[Mistake]:
        """The squares that would fix most cases on them, if the map could not be measured."""
        if KIND_MISTAKES[0].step in theory.measured:
            return []
        is_missed = are_numbers(answers) & (answers != theory.predict(self))
        tried = self._tried.assign(is_missed=is_missed[self._tried["case"]])
        is_suspect = tried.groupby("square")["is_missed"].transform("mean") > 1 / 2
        # A fault in how premiums are applied looks like a wrong square in a corner.
        elsewhere = tried["is_missed"].mask(is_suspect).groupby(tried["kind"]).transform("mean")
        is_suspect &= ~(elsewhere.astype(float) > max(2 * is_missed.mean(), 0.2))
        found = []
        for square, on_it in tried[is_suspect].groupby("square"):
            squares = np.full(len(answers), square)
            fixes = {
                kind: (self.predict_on(kind, squares, theory) == answers)[on_it["case"]].mean()
                for kind in kinds_on(self._layout)
                if kind != on_it["kind"].iloc[0]
            }
            kind = max(fixes, key=fixes.__getitem__)
            if fixes[kind] > 1 / 2 and str(square) not in {*theory.measured, *theory.ways}:
                found.append(wrong_squares(self._layout, [int(square)], kind))
        return found

    def merged(self, theory: Theory) -> Theory:
        return with_squares_merged(theory, self._layout)

    def described(self, fault: Fault, theory: Theory, is_all_said: bool) -> dict[str, Any]:
        row = super().described(fault, theory, is_all_said)
        if row["kind"] == "square_premium" or fault in KIND_MISTAKES:
            return with_map(row, theory, self._layout, is_all_said=is_all_said)
        return row
