"""A board's size, its premium squares, and where the first play must lie."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.columns.arrays import Ints
from pipeline.errors import ScorepipeError
from pipeline.wording import listed

LARGEST_SIDE = 26
FACTORS = {"D": 2, "T": 3, "Q": 4}
# How a board that is drawn in text shows each premium.
MARKS = {"DL": "'", "TL": '"', "QL": "^", "DW": "-", "TW": "=", "QW": "~", "": "."}


@dataclass(frozen=True)
class Layout:
    """Squares are numbered row by row inside an empty border, which stops a step off the edge."""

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
        return self.number_of(self.start)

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

    def holds(self, squares: Iterable[tuple[int, int]]) -> bool:
        """Whether all these rows and columns, counted from 0, are on the board."""
        height, width = self.height, self.width
        return all(0 <= row < height and 0 <= column < width for row, column in squares)

    def number_of(self, square: tuple[int, int]) -> int:
        """The number of the square in this row and column."""
        return (square[0] + 1) * self.stride + square[1] + 1

    def place_of(self, number: int) -> tuple[int, int]:
        """Undo `number_of`."""
        return number // self.stride - 1, number % self.stride - 1

    def kind_of(self, square: tuple[int, int]) -> str:
        """Its premium, or `plain`."""
        return self.premiums[square[0]][square[1]] or "plain"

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
SUPER = mirrored(
    21,
    {
        "QW": "A1",
        "TW": "H1 D4 K4 A8 D11",
        "DW": "B2 I2 C3 J3 E5 F6 G7 H8 B9 C10 K11",
        "QL": "F3 C6",
        "TL": "E2 B5 I5 E9 I9",
        "DL": "D1 K1 A4 G4 J6 D7 K7 F10 J10 A11 G11",
    },
)
# By the names that --board and game records use.
LAYOUTS = {
    "standard": STANDARD,
    "standard15": STANDARD,
    "crosswordgame": STANDARD,
    "super": SUPER,
    "standard21": SUPER,
    "supercrosswordgame": SUPER,
}


def parse_layout(name: str, text: str) -> Layout:
    """A board from a grid of premiums and empty cells, with `*` on the start square."""
    rows: list[tuple[str, ...]] = []
    starts = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip(" ") or line.lower().startswith(("#", "sep=")):
            continue
        place = f"{name}, line {number}"
        cells = [cell.strip(' "').upper() for cell in re.split("[,;\t|]", line)]
        starts += [(len(rows), column) for column, cell in enumerate(cells) if "*" in cell]
        rows.append(tuple(cell.replace("*", "").strip() for cell in cells))
        if unknown := [cell for cell in rows[-1] if not re.fullmatch("([DTQ][LW])?", cell)]:
            raise ScorepipeError(
                f"{place}: {listed(unknown[:1])} is no square; it must be DL, TL, QL, DW, "
                "TW, QW or empty."
            )
        if len(cells) != len(rows[0]):
            raise ScorepipeError(
                f"{place}: the row has {len(cells)} squares, and the first has {len(rows[0])}."
            )
        if max(len(rows), len(cells)) > LARGEST_SIDE:
            raise ScorepipeError(f"{place}: a board has at most {LARGEST_SIDE} rows and columns.")
        if len(starts) > 1:
            raise ScorepipeError(f"{place}: a second square has *; a board has one start square.")
    if not rows:
        raise ScorepipeError(
            f"{name} is empty. A board has a line for each row, and a cell for each square."
        )
    return Layout(tuple(rows), starts[0] if starts else (len(rows) // 2, len(rows[0]) // 2))
