"""A model of a board scorer, on which each of `board_mistakes.py` is a switch."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, offsets_of
from pipeline.columns.checks import Checks
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.verify.board_job import lay_plays
from pipeline.games.scrabble.verify.board_mistakes import (
    ACROSS_FIRST,
    BUT_START,
    CHANGED_KINDS,
    MISTAKES,
    SQUARES,
    changed_kind,
    changed_kinds,
)
from pipeline.games.tiles.verify import letter_values, other_tile_set, wrong_letter
from pipeline.verify.comparison import are_numbers
from pipeline.verify.fault_model import Mistake, Model, Terms, Theory, Ways

_FACTORS = np.array(list(SQUARES.values()))
# A claim about a whole kind of square must rest on at least so many of them.
_FEWEST_SQUARES = 3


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


class BoardModel(Model):
    column = "score"
    mistakes = MISTAKES
    has_letters = True

    def __init__(self, cases: pd.DataFrame, settings: ScrabbleSettings) -> None:
        super().__init__(cases, settings)
        self._variant, self._layout = settings.variant, settings.variant.layout
        self.values = letter_values(self._variant.tile_set)
        tiles = tiles_in_words(cases, settings)
        main = tiles[tiles["is_main"]].groupby("case")
        self._laid = main["laid"].first().to_numpy()
        self._main_words = main["word"].first().to_numpy()
        self._starts = main["square"].first().to_numpy()
        tiles["slot"] = tiles[tiles["is_new"]].groupby("case")["square"].rank("dense") - 1
        forms_two_words = (tiles["laid"] == 1) & ~tiles["is_lone"].groupby(tiles["case"]).transform(
            "any"
        )
        tiles["is_main_across_first"] = tiles["is_main"] ^ (forms_two_words & tiles["is_down"])
        tiles["copy"] = tiles.groupby(["word", "code"]).ngroup()
        self._tiles = {name: column.to_numpy() for name, column in tiles.items()}
        self._offsets = offsets_of(np.bincount(tiles["case"]))
        self._word_starts = offsets_of(np.bincount(tiles["word"]))[:-1]

    def other_rules(self, theory: Theory) -> dict[str, Any] | None:
        return other_tile_set(self._variant.tile_set, theory.wrong_values)

    def wrong_value(self, symbol: int, actual: int) -> dict[str, Any]:
        tile_set = self._variant.tile_set
        return wrong_letter(
            tile_set.spelling(tile_set.symbols[symbol]), int(self.values[symbol]), actual
        )

    def _squares_read(self, way: str | None) -> Ints:
        """The square at which the program looks for each tile's premium."""
        tiles, stride = self._tiles, self._layout.stride
        if way is None:
            return tiles["square"]
        rows, columns = np.divmod(tiles["square"], stride)
        start = self._starts[tiles["case"]]
        across = start + np.minimum(rows - start // stride, stride - 1 - start % stride)
        if way == "mirrored":
            read = np.minimum(columns * stride + rows, self._layout.area - 1)
        else:
            read = across
        misread = tiles["is_down"] & (tiles["is_main"] | (tiles["is_new"] & (way != "main")))
        return np.where(misread, read, tiles["square"])

    def _factors(self, ways: Ways) -> Ints:
        """The letter and word factor that the program finds under each tile."""
        board = np.column_stack([self._layout.letter_factors, self._layout.word_factors]).astype(
            np.int64
        )
        right = board.copy()
        for kind, way in (CHANGED_KINDS.get(ways.get("kinds", ""), {}) | dict(ways)).items():
            if kind in SQUARES:
                board[(right == SQUARES[kind]).all(axis=1)] = SQUARES[way]
        for step, way in ways.items():
            if step[0].isdecimal():
                board[list(map(int, step.split()))] = SQUARES[way]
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

        letter_factors = np.where(
            counting("letter") & (ways.get("letter") != "ignored"), factors[:, 0], 1
        )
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

    def _changed(self, squares: list[int], actual: str) -> Mistake:
        """The mistake of squares that are all of one kind."""
        row, column = divmod(squares[0], self._layout.stride)
        names = tuple(map(self._layout.square_name, squares))
        expected = self._layout.premiums[row - 1][column - 1] or "plain"
        if len(names) > 1:
            who = f"{', '.join(names[:-1])} and {names[-1]} are"
        elif squares == [self._layout.start_square]:
            who = f"{names[0]}, the start square, is"
        else:
            who = f"{names[0]} is"
        return Mistake(
            " ".join(map(str, squares)),
            actual,
            "square_premium",
            f"{who} {actual} in your program and should be {expected}",
            particulars=(
                ("square", names[0]),
                ("squares", names),
                ("expected", expected),
                ("actual", actual),
            ),
        )

    def narrowed(self, theory: Theory, answers: Ints) -> Theory:
        return self._only_squares_tried(theory.without(*self._symptoms(theory, answers)))

    def _symptoms(self, theory: Theory, answers: Ints) -> list[Mistake]:
        """The wrong squares whose kind of premium goes wrong elsewhere too, for no known reason.

        A fault in how premiums are applied may look like a wrong square where a word starts or
        ends, as it always does in a corner.
        """
        is_answered = are_numbers(answers)
        is_missed = answers != theory.predict(self)
        squares, cases = (self._tiles[name][self._tiles["is_new"]] for name in ("square", "case"))
        # For each square: L for a letter premium, W for a word premium, or nothing.
        kinds = np.array([[premium[-1:] for premium in row] for row in self._layout.premiums])
        kinds = np.pad(kinds, 1, constant_values="").ravel()
        wrong = [mistake for mistake in theory.mistakes if mistake.step.isdecimal()]
        is_claimed = np.isin(squares, [int(mistake.step) for mistake in wrong])
        symptoms = []
        for mistake in wrong:
            kind = kinds[int(mistake.step)]
            has_kind = mask_from_indices(
                cases[(kinds[squares] == kind) & ~is_claimed], len(answers)
            )
            with_kind, others = (
                is_missed[is_answered & has_kind],
                is_missed[is_answered & ~has_kind],
            )
            usual_share = others.sum() / max(len(others), 1)
            if kind and with_kind.sum() >= _FEWEST_SQUARES and with_kind.mean() > 2 * usual_share:
                symptoms.append(mistake)
        return symptoms

    def _only_squares_tried(self, theory: Theory) -> Theory:
        """Speak of a kind of square only if several were played on, and else of those squares."""
        tried = np.unique(self._tiles["square"][self._tiles["is_new"]])
        squares_by_kind = defaultdict(list)
        for square in tried.tolist():
            row, column = divmod(square, self._layout.stride)
            squares_by_kind[self._layout.premiums[row - 1][column - 1]].append(square)
        on_board = set(np.ravel(self._layout.premiums))

        mistakes = []
        for mistake in theory.mistakes:
            changes = {
                kind: way for kind, way in changed_kinds(mistake).items() if kind in on_board
            }
            if all(len(squares_by_kind[kind]) >= _FEWEST_SQUARES for kind in changes):
                mistakes.append(mistake)
                continue
            for kind, actual in changes.items():
                if len(squares_by_kind[kind]) >= _FEWEST_SQUARES and mistake.step == "kinds":
                    mistakes.append(changed_kind(kind, actual))
                else:
                    mistakes += [self._changed([own], actual) for own in squares_by_kind[kind]]
        return Theory(tuple(mistakes), theory.wrong_values)

    def merged(self, theory: Theory) -> Theory:
        alike, others = defaultdict(list), []
        for mistake in theory.mistakes:
            if mistake.step.isdecimal():
                alike[dict(mistake.particulars)["expected"], mistake.way].append(int(mistake.step))
            else:
                others.append(mistake)
        changed = (self._changed(sorted(squares), actual) for (_, actual), squares in alike.items())
        return Theory((*others, *changed), theory.wrong_values)

    def further_mistakes(self, ways: Ways, table: Ints, answers: Ints) -> list[Mistake]:
        return self._wrong_kind(ways, table, answers) or self._wrong_squares(ways, table, answers)

    def _wrong_kind(self, ways: Ways, table: Ints, answers: Ints) -> list[Mistake]:
        """The one kind of square whose change mends most cases, if it spoils none."""
        was_right = self.terms(ways).predict(table) == answers
        gains = {}
        for kind, actual in product(
            sorted({*np.ravel(self._layout.premiums)} - {"", *ways}), SQUARES
        ):
            is_right = self.terms({**ways, kind: actual}).predict(table) == answers
            gains[kind, actual] = (is_right.sum() - was_right.sum()) * is_right[was_right].all()
        if max(gains.values(), default=0) < 2:
            return []
        kind, actual = max(gains, key=gains.__getitem__)
        return [changed_kind(str(kind), actual)]

    def _wrong_squares(self, ways: Ways, table: Ints, answers: Ints) -> list[Mistake]:
        """Try every premium under each case's first new tile, then under its second, and so on."""
        tiles, factors = self._tiles, self._factors(ways)
        was_right = self._terms(ways, factors).predict(table) == answers
        read, trials = self._squares_read(ways.get("down")), []
        for slot in range(RACK_SIZE):
            chosen = tiles["slot"] == slot
            cases, firsts = np.unique(tiles["case"][chosen], return_index=True)
            for premium, own in zip(SQUARES, _FACTORS, strict=True):
                tried = np.where(chosen[:, None], own, factors)
                is_right = self._terms(ways, tried).predict(table) == answers
                gain = is_right[cases].astype(int) - was_right[cases]
                trials.append(
                    pd.DataFrame(
                        {
                            "square": read[chosen][firsts],
                            "premium": premium,
                            "case": cases,
                            "gain": gain,
                        }
                    )[gain != 0]
                )
        trial = pd.concat(trials)
        trial = trial[trial.groupby(["square", "premium"])["gain"].transform("min") > 0]

        # A case that two squares could mend goes to the square that mends more.
        found = []
        while len(trial) and (votes := trial.value_counts(["square", "premium"])).iloc[0] >= 2:
            square, premium = votes.index[0]
            if str(square) not in ways and self._is_on_board(square):
                found.append(self._changed([int(square)], premium))
            mended = trial.loc[(trial["square"] == square) & (trial["premium"] == premium), "case"]
            trial = trial[~trial["case"].isin(mended) & (trial["square"] != square)]
        return found

    def _is_on_board(self, square: int) -> bool:
        row, column = divmod(square, self._layout.stride)
        return 1 <= row <= self._layout.height and 1 <= column <= self._layout.width
