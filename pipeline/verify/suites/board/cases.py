"""Positions that tell one board scorer's fault from another, and positions from random games."""

from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice, product
from random import Random

import pyarrow as pa
from numpy.random import Generator

from pipeline.games.scrabble.rules import RACK_SIZE, Variant
from pipeline.verify.spec import Case
from pipeline.verify.suites.board.random_games import (
    ACROSS,
    DOWN,
    Game,
    Laid,
    Square,
    moved,
    run_of,
)

_MOST_SQUARE_CASES = 240
_MOST_PREMIUM_SPANS = 24
_PLAYS_IN_A_GAME = 20
_BLANK_SHARE = 0.06


class Positions:
    def __init__(self, variant: Variant) -> None:
        self.variant, self._letters = variant, variant.tile_set.letters
        self._layout, self._centre = variant.layout, variant.layout.start

    def _spelt(self, squares: Sequence[Square], skip: int = 0) -> Laid:
        """Letters whose values differ, so that a premium on the wrong one shows."""
        values = dict(self.variant.tile_set.tiles)
        one_of_each = {
            values[letter]: letter for letter in reversed(self._letters) if values[letter]
        }
        letters = [letter for _, letter in sorted(one_of_each.items())] or list(self._letters)
        return dict(zip(squares, islice(cycle(letters), skip, None), strict=False))

    def _played(
        self, old: Laid, new: Laid, step: Square, *, may_be_lone: bool = False
    ) -> Iterator[Case]:
        """The case, if it fits. Programs know a first play by the start square, so it is filled."""
        if self._centre in new and old:
            return
        if self._centre not in new:
            old = self._spelt([self._centre]) | old
        game = Game(self.variant)
        if self._layout.holds([*old, *new]) and (new := game.lead_up_to(old, new, step)):
            yield game.case(new, step, may_be_lone=may_be_lone)

    def _extending(self, squares: list[Square], step: Square) -> Iterator[Case]:
        """A play on these squares, which adds to one old tile in its line."""
        if self._centre in squares:
            for more in ([moved(squares[-1], step)], [moved(squares[0], step, -1)]):
                yield from self._played({}, self._spelt(squares + more, 1), step)
            return
        ends = (moved(squares[0], step, -1), moved(squares[-1], step))
        for end in [end for end in ends if self._layout.holds([end])][:1]:
            yield from self._played(self._spelt([end]), self._spelt(squares, 1), step)

    def _every_square(self) -> Iterator[Case]:
        layout = self._layout
        length = -(-layout.height * layout.width // _MOST_SQUARE_CASES)
        for square in product(range(layout.height), range(layout.width)):
            for step, along in ((ACROSS, square[1]), (DOWN, square[0])):
                if along % length == 0:
                    run = [own for own in run_of(square, step, length) if self._layout.holds([own])]
                    yield from self._extending(run, step)

    def _every_letter(self) -> Iterator[Case]:
        for letter in self._letters:
            for step in (ACROSS, DOWN):
                yield from self._played({}, {moved(self._centre, step): letter}, step)

    def _blanks_and_cross_words(self, step: Square) -> Iterator[Case]:
        """On one square of each kind: single tiles entered both ways, and parallel plays."""
        layout, side = self._layout, step[::-1]
        roomy = product(reversed(range(layout.height - 1)), reversed(range(layout.width - 1)))
        of_each_kind = {layout.kind_of(own): own for own in roomy if own != self._centre}
        for square in of_each_kind.values():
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
        layout = self._layout
        lines, length = (layout.height, layout.width)[:: 1 if step == ACROSS else -1]
        for start in run_of((0, 0), step[::-1], lines):
            run = run_of(start, step, length)
            premiums = [own for own in run if "W" in layout.kind_of(own) and own != self._centre]
            for chosen in (*combinations(premiums, 2), *combinations(premiums, 3)):
                between = [own for own in run if chosen[0] < own < chosen[-1] and own not in chosen]
                if between:
                    yield from self._played(self._spelt(between), self._spelt(chosen, 1), step)

    def _illegal(self, step: Square) -> Iterator[Case]:
        layout = self._layout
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
            over_the_edge = self._spelt(run_of(last, step, 2))
            plays.append((opening | self._spelt([moved(last, step, -1)]), over_the_edge))
        for old, new in plays:
            game = Game(self.variant)
            fits = layout.holds(old) and min(min(new)) >= 0
            if fits and (new := game.lead_up_to(old, new, step)):
                yield game.case(new, step)

    def edge_cases(self) -> Iterator[Case]:
        """The designed cases."""
        yield from self._every_letter()
        for step in (ACROSS, DOWN):
            yield from self._long_plays(step)
            yield from self._blanks_and_cross_words(step)
            yield from islice(self._several_word_premiums(step), _MOST_PREMIUM_SPANS)
            yield from self._illegal(step)
        yield from self._every_square()

    def later_cases(self) -> Iterator[Case]:
        """A lone tile; and a blank before and after a real tile of its letter, along and across."""
        layout, values = self._layout, dict(self.variant.tile_set.tiles)
        real = max(self._letters, key=values.__getitem__)
        squares = product(range(1, layout.height - 1), range(1, layout.width - 1))
        of_each_kind = {layout.premiums[row][column][-1:]: (row, column) for row, column in squares}
        for step, way in product((ACROSS, DOWN), (1, -1)):
            for square in of_each_kind.values():
                old = self._spelt([moved(square, step[::-1], way)])
                yield from self._played(old, self._spelt([square], 3 + way), step, may_be_lone=True)
            square = of_each_kind.get("L", moved(self._centre, (1, 1)))
            ahead, beside = moved(square, step, way), moved(square, step[::-1], way)
            behind = self._spelt([moved(square, step, -way)])
            for one, other in ((real, real.lower()), (real.lower(), real)):
                yield from self._played(behind, {square: one, ahead: other}, step)
                yield from self._played({ahead: other}, {square: one}, step)
                yield from self._played({beside: other}, {square: one, **behind}, step)

    def strict_cases(self) -> Iterator[Case]:
        """Plays that are joined to the board, but bent, broken or too long; then the edge cases."""
        for step in (ACROSS, DOWN):
            side = step[::-1]
            opening = run_of(self._centre, step, 2)
            for old in ([], opening):
                start = moved(self._centre, side) if old else self._centre
                for shape in (
                    [start, moved(start, step, 2)],
                    [start, moved(start, step), moved(start, step, 3)],
                    [start, moved(start, step), moved(moved(start, step), side)],
                    [start, moved(start, (1, 1))],
                    run_of(moved(start, step, -RACK_SIZE // 2), step, RACK_SIZE + 1),
                    run_of(moved(start, step, -RACK_SIZE // 2), step, RACK_SIZE + 2),
                ):
                    # A first play of two tiles apart would be refused for its word of one letter.
                    if self._layout.holds([*old, *shape]) and (old or len(shape) > 2):
                        game = Game(self.variant)
                        if old:
                            game.play(game.drawn(self._spelt(old)), step)
                        yield game.case(game.drawn(self._spelt(shape, 1)), step)
        yield from self.edge_cases()

    def _random_play(self, old: Laid, step: Square, random: Random) -> Laid:
        """New tiles through or beside an old one. There may be none."""
        anchor = random.choice(list(old)) if old else self._centre
        anchor = moved(anchor, step[::-1], random.choice((-1, 0, 0, 1)) if old else 0)
        size = random.randint(2 - bool(old), RACK_SIZE)
        run = run_of(moved(anchor, step, -random.randrange(size)), step, size + bool(old))
        free = [square for square in run if square not in old][:RACK_SIZE]
        if not self._layout.holds(run) or (old and anchor not in old and anchor not in free):
            return {}
        letters = random.choices(self._letters, k=len(free))
        return {
            square: letter.lower() if random.random() < _BLANK_SHARE else letter
            for square, letter in zip(free, letters, strict=True)
        }

    def _random_games(self, random: Random) -> Iterator[Case]:
        while True:
            game = Game(self.variant)
            for step in random.choices((ACROSS, DOWN), k=_PLAYS_IN_A_GAME):
                # The other player holds a rack.
                if game.board and game.bag.total() < 2 * RACK_SIZE:
                    break
                if new := game.drawn(self._random_play(game.board, step, random)):
                    yield game.case(new, step)
                    game.play(new, step)

    def random_cases(self, generator: Generator, size: int) -> list[pa.ChunkedArray]:
        """Positions from games of random letters."""
        games = self._random_games(Random(int(generator.integers(2**63))))
        return pa.Table.from_pylist(list(islice(games, size))).columns
