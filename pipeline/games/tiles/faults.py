"""A wrong table of letter values, as a fault of another program."""

from typing import Any

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.verify.fault_model import LACKING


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
