"""The job that scores one play on a given board."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.columns.arrays import mask_from_indices, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of
from pipeline.columns.numbers import read_numbers
from pipeline.columns.text import matches, text_or_empty
from pipeline.engine.job import Column, Result, RowJob
from pipeline.games.scrabble.board.notation import BARE_BLANK, EMPTY, notation_of
from pipeline.games.scrabble.board.placement import Boards, start_squares
from pipeline.games.scrabble.board.words import formed_words
from pipeline.games.scrabble.rules import Variant, score_plays
from pipeline.games.scrabble.settings import ScrabbleSettings

_POSITION = r"^([0-9]{1,2}[A-Za-z]|[A-Za-z][0-9]{1,2})$"
_TILE = r"\[\s*(?P<row>[0-9]{1,3})\s*,\s*(?P<column>[0-9]{1,3})\s*,"


def _read_boards(column: pd.Series, variant: Variant, checks: Checks) -> np.ndarray:
    """Each case's tile codes, by row and column."""
    height, width = variant.layout.height, variant.layout.width
    text = text_or_empty(column)
    fits = matches(
        variant.tile_set.to_symbols(text), rf"^([^/]{{{width}}}/){{{height - 1}}}[^/]{{{width}}}$"
    )
    why = f"the board must be {height} rows of {width} squares, joined by /"
    checks.refuse(~fits, "invalid_board", "board", why)
    squares = pc.if_else(fits, pc.replace_substring(text, "/", ""), "." * (height * width))
    codes = notation_of(variant.tile_set).read(squares).codes.reshape(-1, height, width)
    is_foreign = (codes != EMPTY) & (codes <= BARE_BLANK)
    why = "the board holds something that is neither a tile nor a dot"
    checks.refuse(is_foreign.any(axis=(1, 2)), "invalid_board", "board", why)
    return np.where(is_foreign, EMPTY, codes)


def lay_plays(frame: pd.DataFrame, checks: Checks, variant: Variant) -> Boards:
    """Each case's `word`, laid at its `position` on its own `board`."""
    size = len(frame)
    before = _read_boards(frame["board"], variant, checks)
    words = text_or_empty(frame["word"])
    positions = text_or_empty(frame["position"])
    is_position = matches(positions, _POSITION)
    why = ('position "', positions, '" must be such as 8D, or D8 for down')
    checks.refuse(~is_position, "invalid_play", "position", *why)
    tiles = notation_of(variant.tile_set).read(words)
    is_foreign = mask_from_indices(tiles.owners[tiles.codes <= BARE_BLANK], size)
    why = ('word "', words, '" must be the whole main word, in tiles of the set')
    checks.refuse(is_foreign | (np.diff(tiles.offsets) == 0), "invalid_play", "word", *why)
    moves = frame_of(
        {
            "game": np.arange(size),
            "tiles": words,
            "position": pc.if_else(is_position, positions, None),
        }
    )
    plays = ~checks.refused
    return Boards(moves, tiles, plays, plays, variant, checks, before)


def _refuse_contradictions(
    frame: pd.DataFrame, boards: Boards, checks: Checks, settings: ScrabbleSettings
) -> None:
    """A program may read any of the columns, so they must all say the same."""
    rows, columns, across = start_squares(
        pc.if_else(~checks.refused, text_or_empty(frame["position"]), None)
    )
    for name, expected in (("row", rows - 1), ("column", columns - 1)):
        numbers = read_numbers(frame[name], settings.number_format)
        differs = ~numbers.readable | (numbers.values != expected)
        checks.refuse(differs, "invalid_play", name, f"{name} disagrees with position")
    directions = pc.ascii_lower(text_or_empty(frame["direction"]))
    differs = pc.not_equal(directions, pc.if_else(across, "across", "down")).to_numpy(False)
    checks.refuse(differs, "invalid_play", "direction", "direction disagrees with position")

    layout = boards.layout
    listed = (
        pd.Series(text_or_empty(frame["tiles"]).to_pandas()).str.extractall(_TILE).astype("int64")
    )
    squares = listed.index.get_level_values(0).to_numpy("int64") * layout.area
    squares += ((listed["row"] + 1) * layout.stride + listed["column"] + 1).to_numpy()
    odd = np.setxor1d(squares, boards.new.squares) // layout.area
    why = "tiles must list the squares that the word newly covers"
    checks.refuse(np.isin(np.arange(len(frame)), odd), "invalid_play", "tiles", why)


def score_positions(
    frame: pd.DataFrame, checks: Checks, settings: ScrabbleSettings
) -> pd.DataFrame:
    """The score of each play, with its cross-words."""
    boards = lay_plays(frame, checks, settings.variant)
    _refuse_contradictions(frame, boards, checks, settings)
    words = formed_words(boards, ~checks.refused)
    scores = score_plays(words.plays, settings.variant)["score"].to_numpy()
    return frame_of({"score": segment_sums(scores, words.offsets)})


BOARD = RowJob(
    name="board",
    title="Scrabble plays on a board",
    noun="play",
    reads=(
        Column(
            "board",
            "The rows before the play, joined by `/`; `.` is empty, and lower case a blank",
            is_long=True,
        ),
        Column("row", "Where the main word starts, from 0", "whole number"),
        Column("column", "Likewise", "whole number"),
        Column("direction", "`across` or `down`"),
        Column("word", "The whole main word"),
        Column("position", "Its place: `8D` runs across, and `D8` down"),
        Column("tiles", 'The new tiles, as JSON: `[[7,3,"C"],[7,4,"a"]]`'),
        Column(
            "moves",
            "The plays that led to the board, as JSON objects of the six columns above",
            need="rule",
            is_offered=True,
            is_long=True,
        ),
    ),
    adds=(Result("score", "The play's score"),),
    main="score",
    codes={
        "invalid_board": "The board has the wrong size, or holds what is no tile.",
        "invalid_play": "The word or its position cannot be read, or the columns disagree.",
        "illegal_placement": "Off the board, over another letter, or not joined to the rest.",
    },
    score=score_positions,
    totals_by_player=False,
)
