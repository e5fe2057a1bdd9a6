"""The ways in which a board scorer goes wrong, as switches on one model of the scorer."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pipeline.columns.arrays import Ints, Mask, offsets_of
from pipeline.columns.checks import Checks
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.verify.board_job import lay_plays
from pipeline.games.tiles.verify import letter_values, other_tile_set, wrong_letter
from pipeline.verify.fault_model import Mistake, Model, Terms, Theory, Ways, mistakes_of

# Each kind of square, and its letter and word factors.
_SQUARES = {
    "plain": (1, 1),
    "DL": (2, 1),
    "TL": (3, 1),
    "QL": (4, 1),
    "DW": (1, 2),
    "TW": (1, 3),
    "QW": (1, 4),
}
_FACTORS = np.array(list(_SQUARES.values()))
_PREMIUMS = {"both": "premiums", "letter": "letter premiums", "word": "word premiums"}

_REUSES = {way: f"counts {what} under old tiles again" for way, what in _PREMIUMS.items()} | {
    "main": "counts premiums under the main word's old tiles again",
    "cross": "counts premiums under the old tiles of cross-words again",
}
# Some programs double the first play by a rule of its own, and have no premium on its square.
_BUT_START = ", but not at the start"
# A claim about a whole kind of square must rest on at least so many of them.
_FEWEST_SQUARES = 3

_LETTER_KINDS, _WORD_KINDS = ("DL", "TL", "QL"), ("DW", "TW", "QW")
_AS_LETTER, _AS_WORD = (
    dict(zip(*kinds, strict=True))
    for kinds in ((_WORD_KINDS, _LETTER_KINDS), (_LETTER_KINDS, _WORD_KINDS))
)
# What a program may make of whole kinds of square.
_CHANGED_KINDS = {
    "treats every word premium as a letter premium": _AS_LETTER,
    "treats every letter premium as a word premium": _AS_WORD,
    "exchanges letter premiums and word premiums": _AS_LETTER | _AS_WORD,
    "ignores word premiums": dict.fromkeys(_WORD_KINDS, "plain"),
    "exchanges double and triple letter squares": {"DL": "TL", "TL": "DL"},
    "exchanges double and triple word squares": {"DW": "TW", "TW": "DW"},
}
_KINDS_OF_CHANGE = (
    *["premiums_exchanged"] * 3,
    "word_premium_ignored",
    "letter_premium_swapped",
    "word_premium_swapped",
)

MISTAKES = (
    *(
        Mistake("kinds", what, kind, f"Your program {what}")
        for what, kind in zip(_CHANGED_KINDS, _KINDS_OF_CHANGE, strict=True)
    ),
    *mistakes_of(
        "letter",
        "premium_on_every_copy",
        {"copies": "gives a letter premium to every copy of that letter in the word"},
    ),
    *mistakes_of("letter", "letter_premium_ignored", {"ignored": "ignores letter premiums"}),
    *mistakes_of(
        "cross",
        "cross_words_ignored",
        # The second also counts a main word of one letter.
        dict.fromkeys(("ignored", "main"), "scores only the main word, and no cross-words"),
    ),
    *mistakes_of(
        "cross",
        "cross_word_premium_ignored",
        {way: f"ignores {what} in cross-words" for way, what in _PREMIUMS.items()},
    ),
    *mistakes_of(
        "reuse",
        "premium_reused",
        _REUSES
        | {
            f"{way}{_BUT_START}": f"{_REUSES[way]}, except on the start square"
            for way in ("both", "word", "main")
        },
    ),
    *mistakes_of(
        "single",
        "single_tile_twice",
        {
            "alone": "counts a single tile again, as a main word of one letter",
            "either": "counts a single tile again, as a word of one letter",
            "word": "counts a single tile's word twice",
        },
    ),
    *mistakes_of(
        "new blank",
        "blank_scored",
        {"scored": "scores a new blank as its letter; a blank is worth 0"},
    ),
    *mistakes_of(
        "old blank",
        "blank_scored",
        {"scored": "scores a blank that is already on the board as its letter"},
    ),
    *mistakes_of("bingo", "bingo_ignored", {"ignored": "gives no bonus for playing seven tiles"}),
    *mistakes_of(
        "bingo",
        "bingo_by_length",
        {
            "7": "gives the bonus for a word of seven letters, not for seven tiles",
            "7+": "gives the bonus for a word of seven letters or more, not for seven tiles",
        },
    ),
    *mistakes_of(
        "bingo order",
        "bingo_multiplied",
        {"first": "multiplies the bonus for seven tiles by the word premium"},
    ),
    *mistakes_of(
        "stack",
        "word_premiums_added",
        dict.fromkeys(("factors", "extras"), "adds two word premiums instead of multiplying them"),
    ),
    *mistakes_of(
        "down",
        "down_reads_across",
        {
            "all": "reads the premiums of a down play across the board",
            "main": "reads the premiums of a down play's main word across the board",
            "mirrored": "swaps row and column when it reads the premiums of a down play",
        },
    ),
)


def _changed_kind(kind: str, actual: str) -> Mistake:
    """The mistake of every square of one kind."""
    message = f"Every {kind} square is {actual} in your program"
    particulars = (("expected", kind), ("actual", actual))
    return Mistake(kind, actual, "premium_kind", message, particulars=particulars)


def _changed_kinds(mistake: Mistake) -> dict[str, str]:
    """What the mistake makes of each whole kind of square that it changes."""
    if mistake.step == "kinds":
        return _CHANGED_KINDS[mistake.way]
    if mistake.step in _SQUARES:
        return {mistake.step: mistake.way}
    if mistake.kind == "letter_premium_ignored":
        return dict.fromkeys(_LETTER_KINDS, "plain")
    return {}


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
        self._lengths = main.size().to_numpy()
        self._laid = main["laid"].first().to_numpy()
        self._main_words = main["word"].first().to_numpy()
        self._starts = main["square"].first().to_numpy()
        tiles["slot"] = tiles[tiles["is_new"]].groupby("case")["square"].rank("dense") - 1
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
        for kind, way in (_CHANGED_KINDS.get(ways.get("kinds", ""), {}) | dict(ways)).items():
            if kind in _SQUARES:
                board[(right == _SQUARES[kind]).all(axis=1)] = _SQUARES[way]
        for step, way in ways.items():
            if step[0].isdecimal():
                board[list(map(int, step.split()))] = _SQUARES[way]
        return board[self._squares_read(ways.get("down"))]

    def terms(self, ways: Ways) -> Terms:
        return self._terms(ways, self._factors(ways))

    def _terms(self, ways: Ways, factors: Ints) -> Terms:
        tiles = self._tiles
        is_new, is_main, words = tiles["is_new"], tiles["is_main"], tiles["word"]
        reuse, but_start, _ = ways.get("reuse", "").partition(_BUT_START)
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
        word_factors = self._stacked(
            np.where(counting("word"), factors[:, 1], 1), ways.get("stack")
        )
        is_blank = tiles["code"] & 1 == 1
        has_value = ~is_blank | np.where(is_new, "new blank" in ways, "old blank" in ways)
        weights = letter_factors * word_factors[words] * has_value * self._times(ways)

        bingos = {
            "ignored": False,
            "7": self._lengths == RACK_SIZE,
            "7+": self._lengths >= RACK_SIZE,
        }.get(ways.get("bingo", ""), self._laid == RACK_SIZE)
        bonuses = np.full(len(self.cases), self._variant.bingo_bonus) * bingos
        if "bingo order" in ways:
            bonuses *= word_factors[self._main_words]
        return Terms(bonuses, (tiles["code"] >> 1) - 1, weights, self._offsets)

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
        is_alone = single == "alone" or ways.get("cross") == "main"
        lone_counts = single == "either" or tiles["is_main"] & is_alone
        times = np.where(
            tiles["is_lone"], lone_counts, 1 + ((single == "word") & (tiles["laid"] == 1))
        )
        if ways.get("cross") in ("ignored", "main"):
            times *= tiles["is_main"]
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

    def narrowed(self, theory: Theory) -> Theory:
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
                kind: way for kind, way in _changed_kinds(mistake).items() if kind in on_board
            }
            if all(len(squares_by_kind[kind]) >= _FEWEST_SQUARES for kind in changes):
                mistakes.append(mistake)
                continue
            for kind, actual in changes.items():
                if len(squares_by_kind[kind]) >= _FEWEST_SQUARES and mistake.step == "kinds":
                    mistakes.append(_changed_kind(kind, actual))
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
            sorted({*np.ravel(self._layout.premiums)} - {"", *ways}), _SQUARES
        ):
            is_right = self.terms({**ways, kind: actual}).predict(table) == answers
            gains[kind, actual] = (is_right.sum() - was_right.sum()) * is_right[was_right].all()
        if max(gains.values(), default=0) < 2:
            return []
        kind, actual = max(gains, key=gains.__getitem__)
        return [_changed_kind(str(kind), actual)]

    def _wrong_squares(self, ways: Ways, table: Ints, answers: Ints) -> list[Mistake]:
        """Try every premium under each case's first new tile, then under its second, and so on."""
        tiles, factors = self._tiles, self._factors(ways)
        was_right = self._terms(ways, factors).predict(table) == answers
        read, trials = self._squares_read(ways.get("down")), []
        for slot in range(RACK_SIZE):
            chosen = tiles["slot"] == slot
            cases, firsts = np.unique(tiles["case"][chosen], return_index=True)
            for premium, own in zip(_SQUARES, _FACTORS, strict=True):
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
