"""A board's size, its premium squares, and where the first play must lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.columns.arrays import Ints

FACTORS = {"D": 2, "T": 3, "Q": 4}


@dataclass(frozen=True)
class Layout:
    """Squares are numbered row by row inside an empty border, so a step off the edge finds no
    tile.
    """

    # Row by row: `DL`, `TL`, `QL`, `DW`, `TW`, `QW`, or nothing.
    premiums: tuple[tuple[str, ...], ...]
    # The row and the column of the start square, from 0.
    start: tuple[int, int]

    @property
    def height(self) -> int:
        return len(self.premiums)

    @property
    def width(self) -> int:
        return len(self.premiums[0])

    @property
    def stride(self) -> int:
        """The step from a square to the one below."""
        return self.width + 2

    @property
    def area(self) -> int:
        """How many square numbers one board takes."""
        return self.stride * (self.height + 2)

    @property
    def start_square(self) -> int:
        return (self.start[0] + 1) * self.stride + self.start[1] + 1

    @cached_property
    def letter_factors(self) -> Ints:
        """By square number."""
        return self._factors("L")

    @cached_property
    def word_factors(self) -> Ints:
        """By square number."""
        return self._factors("W")

    def _factors(self, kind: str) -> Ints:
        factor_of = {prefix + kind: factor for prefix, factor in FACTORS.items()}
        factors = [[factor_of.get(premium, 1) for premium in row] for row in self.premiums]
        return np.pad(np.array(factors, np.int8), 1, constant_values=1).ravel()

    def square_name(self, square: int) -> str:
        """Such as `H8`."""
        row, column = divmod(square % self.area, self.stride)
        return f"{column_name(column - 1)}{row}"


def column_name(column: int) -> str:
    """The letter of a column that is counted from 0."""
    return chr(ord("A") + column)


def mirrored(size: int, quarter: dict[str, str]) -> Layout:
    """A square board from the premiums of its top left quarter, started in the centre."""
    premiums = np.full((size, size), "", object)
    for premium, names in quarter.items():
        for name in names.split():
            row, column = int(name[1:]) - 1, ord(name[0]) - ord("A")
            premiums[np.ix_([row, -1 - row], [column, -1 - column])] = premium
    return Layout(tuple(map(tuple, premiums)), (size // 2, size // 2))


STANDARD = mirrored(
    15, {"TW": "A1 H1 A8", "DW": "B2 C3 D4 E5 H8", "TL": "F2 B6 F6", "DL": "D1 G3 A4 H4 C7 G7 D8"}
)
