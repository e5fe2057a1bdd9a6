"""Positions in words, for patterns; and positions drawn, for examples."""

import json
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.text import text_or_empty
from pipeline.games.scrabble.equipment.layout import column_name
from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.verify.spec import Traits, at_least
from pipeline.verify.suites.board.model import tiles_in_words
from pipeline.verify.suites.board.wrong_maps import drawn_board

_TIMES = {2: "double", 3: "triple", 4: "quadruple"}


def position_traits(settings: ScrabbleSettings, cases: pd.DataFrame) -> Traits:
    """What may be said of valid positions."""
    layout, tile_set = settings.variant.layout, settings.variant.tile_set
    tiles = tiles_in_words(cases, settings)
    tiles = tiles[~tiles["is_lone"] | tiles["is_main"]]
    new, main, blank = tiles["is_new"], tiles["is_main"], tiles["code"] % 2 == 1
    rows, columns = np.divmod(tiles["square"].to_numpy(), layout.stride)
    factors = {
        "letter": layout.letter_factors[tiles["square"]],
        "word": layout.word_factors[tiles["square"]],
    }

    def count(chosen: pd.Series) -> np.ndarray:
        return np.bincount(tiles.loc[chosen, "case"], minlength=len(cases))

    having = {
        ("run down", "run across"): tiles["is_down"],
        ("form a cross-word", "form no cross-word"): ~main,
        ("are on a board with tiles", "are the first play"): ~new,
        ("play through an old tile", "play through no old tile"): main & ~new,
        ("lay a blank", "lay no blank"): new & blank,
        ("use an old blank", "use no old blank"): ~new & blank,
    }
    down = tiles["is_down"]
    along = pd.Series(np.where(down, rows, columns), down.index)
    across = pd.Series(np.where(down, columns, rows), down.index)
    length = np.where(down, layout.height, layout.width)
    breadth = np.where(down, layout.width, layout.height)
    on_edge = (along == 1) | (along == length) | (across == 1) | (across == breadth)
    having |= {
        ("touch the edge of the board", "stay off the edge"): main & on_edge,
        ("start at the edge of the board", ""): main & (along == 1),
        ("end at the edge of the board", ""): main & (along == length),
        ("run along the edge of the board", ""): main & ((across == 1) | (across == breadth)),
    }
    things = {f"a new tile on a {kind} premium": new & (own > 1) for kind, own in factors.items()}
    for kind, own in factors.items():
        things |= {f"a new tile on a {name} {kind}": new & (own == n) for n, name in _TIMES.items()}
        things[f"an old tile on a {kind} premium"] = ~new & (own > 1)
        things[f"a blank on a {kind} premium"] = new & blank & (own > 1)
        things[f"a {kind} premium in a cross-word"] = new & ~main & (own > 1)
    things |= {f"a tile in row {row}": rows == row for row in range(1, layout.height + 1)}
    things |= {f"a tile in column {column_name(n)}": columns == n + 1 for n in range(layout.width)}
    for face, symbol in enumerate(tile_set.symbols, 1):
        things[f"the letter {tile_set.spelling(symbol)}"] = tiles["code"] == 2 * face
    having |= {(f"have {thing}", f"do not have {thing}"): own for thing, own in things.items()}
    return (
        {phrases: count(chosen) > 0 for phrases, chosen in having.items()}
        | at_least("lay {} tiles", count(new & main))
        | at_least("have a main word of {} letters", count(main))
        | at_least("form {} cross-words", count(new & ~main))
        | at_least("cover {} word premiums", count(new & main & (factors["word"] > 1)))
    )


def bad_shapes(cases: Mapping[str, pa.Array]) -> np.ndarray:
    """What is wrong with the shape of each invalid play. Empty where it is something else."""
    columns = [text_or_empty(cases[name]).to_pylist() for name in ("board", "tiles")]
    return np.array([_bad_shape(board, tiles) for board, tiles in zip(*columns, strict=True)], str)


def _bad_shape(board: str, tiles: str) -> str:
    try:
        squares = sorted((int(row), int(column)) for row, column, _ in json.loads(tiles))
        (top, left), (bottom, right) = squares[0], squares[-1]
        if len({row for row, _ in squares}) > 1 and len({column for _, column in squares}) > 1:
            return "plays that are not in one line"
        if len(squares) > RACK_SIZE:
            return f"plays of more than {RACK_SIZE} tiles"
        between = product(range(top, bottom + 1), range(left, right + 1))
        rows = board.split("/")
        has_gap = any(own not in squares and rows[own[0]][own[1]] == "." for own in between)
    except (ValueError, TypeError, IndexError):
        return ""
    return "plays with a gap" if has_gap else ""


def drawn_position(settings: ScrabbleSettings, case: Mapping[str, Any]) -> list[str]:
    """The board as lines of text, with the new tiles in brackets. Empty if it cannot be read."""
    layout = settings.variant.layout
    rows = [re.findall(r"\[[^\]]*\]|.", row) for row in (case["board"] or "").split("/")]
    try:
        new = {(row, column): f"[{letter}]" for row, column, letter in json.loads(case["tiles"])}
    except (ValueError, TypeError):
        return []
    if [len(row) for row in rows] != [layout.width] * layout.height:
        return []
    old = {
        (row, column): tile
        for row, tiles in enumerate(rows)
        for column, tile in enumerate(tiles)
        if tile != "."
    }
    return drawn_board(layout, old | new, "[ ] new")
