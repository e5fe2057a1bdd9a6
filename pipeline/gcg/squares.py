"""The standard board's squares, with a border so that a step off the edge finds an empty one."""

import numpy as np

from pipeline.columns.arrays import Ints

SIZE = 15
STRIDE = SIZE + 2
AREA = STRIDE * STRIDE
CENTRE = 8 * STRIDE + 8


def _premiums(quarter: dict[int, str]) -> Ints:
    factors = np.ones((STRIDE, STRIDE), np.int64)
    for factor, names in quarter.items():
        for name in names.split():
            row, column = int(name[1:]), ord(name[0]) - ord("A") + 1
            factors[np.ix_([row, SIZE + 1 - row], [column, SIZE + 1 - column])] = factor
    return factors.ravel()


WORD_FACTORS = _premiums({3: "A1 H1 A8", 2: "B2 C3 D4 E5 H8"})
LETTER_FACTORS = _premiums({3: "F2 B6 F6", 2: "D1 G3 A4 H4 C7 G7 D8"})


def premium_at(row: int, column: int) -> str:
    """`TW`, `DW`, `TL`, `DL` or nothing, for a row and a column counted from 0."""
    square = (row + 1) * STRIDE + column + 1
    return {2: "DW", 3: "TW"}.get(WORD_FACTORS[square]) or {2: "DL", 3: "TL"}.get(LETTER_FACTORS[square], "")


def square_name(square: int) -> str:
    row, column = divmod(square % AREA, STRIDE)
    return f"{chr(ord('A') + column - 1)}{row}"
