"""Positions that tell one board scorer's fault from another, and positions from random games."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, islice, product
from random import Random
from typing import Any

import pyarrow as pa
from numpy.random import Generator

from pipeline.games.scrabble.equipment.layout import column_name
from pipeline.games.scrabble.rules import RACK_SIZE, Variant

Square = tuple[int, int]
Laid = dict[Square, str]
Case = tuple[Any, ...]

ACROSS, DOWN = (0, 1), (1, 0)
_MOST_SQUARE_CASES = 240
_MOST_PREMIUM_SPANS = 24
PLAYS_IN_A_GAME = 20
_BLANK_SHARE = 0.06


def moved(square: Square, step: Square, times: int = 1) -> Square:
    """The square that is so many steps on."""
    return square[0] + times * step[0], square[1] + times * step[1]


def run_of(start: Square, step: Square, length: int) -> list[Square]:
    """So many squares in a line."""
    return [moved(start, step, place) for place in range(length)]


def described(old: Laid, new: Laid, step: Square) -> dict[str, Any]:
    """A play in each of the ways that a program may want it."""
    tiles, start = old | new, min(new)
    while moved(start, step, -1) in tiles:
        start = moved(start, step, -1)
    word = ""
    while letter := tiles.get(moved(start, step, len(word))):
        word += letter
    place = (str(start[0] + 1), column_name(start[1]))
    return {
        "row": start[0],
        "column": start[1],
        "direction": "across" if step == ACROSS else "down",
        "word": word,
        "position": "".join(place if step == ACROSS else place[::-1]),
        "tiles": [[*square, new[square]] for square in sorted(new)],
    }


def tiles_on(board: str) -> Laid:
    """Read the column `board`."""
    return {
        (row, column): letter
        for row, line in enumerate(board.split("/"))
        for column, letter in enumerate(line)
        if letter != "."
    }


def as_json(value: Any) -> str:
    """Compact JSON, for one cell."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@dataclass(frozen=True)
class Positions:
    """The classic suite, whose boards hold only the tiles that a case needs."""

    variant: Variant

    @property
    def _centre(self) -> Square:
        return self.variant.layout.start

    @property
    def _letters(self) -> str:
        return self.variant.tile_set.letters

    def fits(self, squares: Iterable[Square]) -> bool:
        """Whether all these squares are on the board."""
        layout = self.variant.layout
        return all(
            0 <= row < layout.height and 0 <= column < layout.width for row, column in squares
        )

    def _spelt(self, squares: Sequence[Square], skip: int = 0) -> Laid:
        """Letters whose values differ, so that a premium on the wrong one shows."""
        values = dict(self.variant.tile_set.tiles)
        one_of_each = {
            values[letter]: letter for letter in reversed(self._letters) if values[letter]
        }
        letters = [letter for _, letter in sorted(one_of_each.items())] or list(self._letters)
        return dict(zip(squares, islice(cycle(letters), skip, None), strict=False))

    def board_text(self, old: Laid) -> str:
        """The column `board`."""
        layout = self.variant.layout
        rows = [["."] * layout.width for _ in range(layout.height)]
        for (row, column), letter in old.items():
            rows[row][column] = letter
        return "/".join(map("".join, rows))

    def case(self, old: Laid, new: Laid, step: Square) -> Case:
        """The job's columns for one play."""
        *place, tiles = described(old, new, step).values()
        return self.board_text(old), *place, as_json(tiles)

    def _played(self, old: Laid, new: Laid, step: Square) -> Iterator[Case]:
        """The case, if it fits.

        Programs know a first play by the start square, so that is filled.
        """
        if self._centre in new and old:
            return
        if self._centre not in new:
            old = self._spelt([self._centre]) | old
        if self.fits([*old, *new]):
            yield from self._reached(old, new, step)

    def _reached(self, old: Laid, new: Laid, step: Square) -> Iterator[Case]:
        yield self.case(old, new, step)

    def _extending(self, squares: list[Square], step: Square) -> Iterator[Case]:
        """A play on these squares, which adds to one old tile in its line."""
        if self._centre in squares:
            for more in ([moved(squares[-1], step)], [moved(squares[0], step, -1)]):
                yield from self._played({}, self._spelt(squares + more, 1), step)
            return
        ends = (moved(squares[0], step, -1), moved(squares[-1], step))
        for end in [end for end in ends if self.fits([end])][:1]:
            yield from self._played(self._spelt([end]), self._spelt(squares, 1), step)

    def _every_square(self) -> Iterator[Case]:
        layout = self.variant.layout
        length = -(-layout.height * layout.width // _MOST_SQUARE_CASES)
        for square in product(range(layout.height), range(layout.width)):
            for step, along in ((ACROSS, square[1]), (DOWN, square[0])):
                if along % length == 0:
                    run = [own for own in run_of(square, step, length) if self.fits([own])]
                    yield from self._extending(run, step)

    def _every_letter(self) -> Iterator[Case]:
        for letter in self._letters:
            for step in (ACROSS, DOWN):
                yield from self._played({}, {moved(self._centre, step): letter}, step)

    def _blanks_and_cross_words(self, step: Square) -> Iterator[Case]:
        """On one square of each kind: single tiles entered both ways, and parallel plays."""
        layout, side = self.variant.layout, step[::-1]
        squares = sorted(product(range(layout.height), range(layout.width)), reverse=True)
        roomy = [
            own
            for own in squares
            if own != self._centre and self.fits([moved(own, step), moved(own, side)])
        ]
        for square in {
            layout.premiums[row][column]: (row, column) for row, column in roomy
        }.values():
            ahead, beside = moved(square, step), moved(square, side)
            one = self._spelt([square], 2)
            two = self._spelt([square, ahead], 2)
            blank = {square: one[square].lower()}
            for old, new in (
                (self._spelt([beside]), one),
                (self._spelt([beside, ahead]), one),
                (self._spelt([beside]), two),
                (self._spelt([beside, moved(ahead, side)]), two),
                (self._spelt([ahead]), blank),
                (self._spelt([beside]), two | blank),
                (one, self._spelt([ahead])),
                (blank, self._spelt([ahead])),
                (one, self._spelt([beside, moved(ahead, side)])),
                (blank, self._spelt([beside, moved(ahead, side)])),
            ):
                yield from self._played(old, new, step)

    def _long_plays(self, step: Square) -> Iterator[Case]:
        """Seven tiles against seven letters."""
        for length in range(2, RACK_SIZE + 1):
            run = run_of(moved(self._centre, step, -(length // 2)), step, length)
            yield from self._played({}, self._spelt(run), step)
        for start, (laid, old) in product(
            ((0, 0), (1, 1), (2, 2)), ((6, 1), (7, 1), (1, 6), (6, 2), (7, 2), (3, 5))
        ):
            run = run_of(start, step, laid + old)
            yield from self._played(self._spelt(run[laid:]), self._spelt(run[:laid], 1), step)

    def _several_word_premiums(self, step: Square) -> Iterator[Case]:
        layout = self.variant.layout
        for line in range(layout.height if step == ACROSS else layout.width):
            run = run_of(
                moved((0, 0), step[::-1], line),
                step,
                layout.width if step == ACROSS else layout.height,
            )
            premiums = [
                own
                for own in run
                if layout.premiums[own[0]][own[1]].endswith("W") and own != self._centre
            ]
            for chosen in (*combinations(premiums, 2), *combinations(premiums, 3)):
                between = [own for own in run if chosen[0] < own < chosen[-1] and own not in chosen]
                if between:
                    yield from self._played(self._spelt(between), self._spelt(chosen, 1), step)

    def _illegal(self, step: Square) -> Iterator[Case]:
        layout = self.variant.layout
        opening = self._spelt(run_of(self._centre, step, 2))
        corner = self._spelt(run_of((0, 0), step, 2))
        last = (layout.height - 1, layout.width - 1)
        plays = [
            ({}, corner),
            (opening, corner),
            (opening, self._spelt(run_of(moved(self._centre, (1, 1), -2), step, 2))),
            (opening, self._spelt(run_of(moved(self._centre, step), step, 2), 2)),
        ]
        if min(last) > 0:
            plays.append(
                (opening | self._spelt([moved(last, step, -1)]), self._spelt(run_of(last, step, 2)))
            )
        for old, new in plays:
            if self.fits(old) and min(min(new)) >= 0:
                yield from self._reached(old, new, step)

    def edge_cases(self) -> Iterator[Case]:
        """The designed cases."""
        yield from self._every_letter()
        for step in (ACROSS, DOWN):
            yield from self._long_plays(step)
            yield from self._blanks_and_cross_words(step)
            yield from islice(self._several_word_premiums(step), _MOST_PREMIUM_SPANS)
            yield from self._illegal(step)
        yield from self._every_square()

    def _random_play(self, old: Laid, step: Square, random: Random) -> Laid:
        """New tiles through or beside an old one. There may be none."""
        anchor = random.choice(list(old)) if old else self._centre
        anchor = moved(anchor, step[::-1], random.choice((-1, 0, 0, 1)) if old else 0)
        size = random.randint(2 - bool(old), RACK_SIZE)
        run = run_of(moved(anchor, step, -random.randrange(size)), step, size + bool(old))
        free = [square for square in run if square not in old][:RACK_SIZE]
        if not self.fits(run) or (old and anchor not in old and anchor not in free):
            return {}
        letters = random.choices(self._letters, k=len(free))
        return {
            square: letter.lower() if random.random() < _BLANK_SHARE else letter
            for square, letter in zip(free, letters, strict=True)
        }

    def _random_games(self, random: Random) -> Iterator[Case]:
        while True:
            old: Laid = {}
            for step in random.choices((ACROSS, DOWN), k=PLAYS_IN_A_GAME):
                if new := self._random_play(old, step, random):
                    yield self.case(old, new, step)
                    old |= new

    def random_cases(self, generator: Generator, size: int) -> list[pa.Array]:
        """Positions from games of random letters."""
        games = self._random_games(Random(int(generator.integers(2**63))))
        return [pa.array(column) for column in zip(*islice(games, size), strict=True)]
