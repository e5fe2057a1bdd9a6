"""Small changes to a board case, which pair it with a control or make it simpler.

Each keeps the position one that a game can reach: by legal plays, with tiles from one bag.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.verify.board_cases import (
    ACROSS,
    DOWN,
    Laid,
    Square,
    moved,
    run_of,
    tiles_on,
)
from pipeline.games.scrabble.verify.board_games import Game, GamePositions, around
from pipeline.games.scrabble.verify.board_job import BOARD_WITH_MOVES
from pipeline.games.tiles.tile_sets import BLANK
from pipeline.verify.spec import Case


@dataclass(frozen=True)
class Position:
    """A board case, taken apart."""

    earlier: tuple[Laid, ...]
    new: Laid
    step: Square
    # False if the case has no `moves` that lead to its board. That is then the one earlier play.
    has_history: bool

    @classmethod
    def of(cls, case: Case) -> "Position | None":
        """None if the case cannot be read, or has tiles of several letters."""
        if "[" in case["board"] + case["word"]:
            return None
        board = tiles_on(case["board"])
        step = DOWN if case["direction"].lower() == "down" else ACROSS
        position = None
        with suppress(ValueError, TypeError, KeyError):
            if new := _laid(json.loads(case["tiles"])):
                position = cls((board,), new, step, has_history=False)
                plays = tuple(_laid(move["tiles"]) for move in json.loads(case["moves"]))
                replayed = cls(plays, new, step, has_history=True)
                if replayed.board == board:
                    position = replayed
        return position

    @property
    def board(self) -> Laid:
        """The old tiles."""
        return {square: letter for play in self.earlier for square, letter in play.items()}

    def scored_squares(self) -> list[Square]:
        """The squares of the words that the play forms."""
        tiles = self.board | self.new
        squares = dict.fromkeys(self.new)
        for start in self.new:
            for step in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                square = moved(start, step)
                while square in tiles:
                    squares[square] = None
                    square = moved(square, step)
        return list(squares)

    def regrouped(self) -> Iterator["Position"]:
        """The same tiles, with the line drawn elsewhere between this play and the one before."""
        for end in _ends(self.new):
            alone, rest = {end: self.new[end]}, _without(self.new, end)
            yield replace(self, earlier=(*self.earlier, alone), new=rest)
            yield replace(self, earlier=(*self.earlier, rest), new=alone)
        *before, last = self.earlier or [{}]
        for end in _ends(last) if last else ():
            rest = _without(last, end)
            earlier = (*before, rest) if rest else tuple(before)
            yield replace(self, earlier=earlier, new=self.new | {end: last[end]})

    def with_letter(self, square: Square, letter: str) -> "Position":
        """With another tile on that square."""
        *earlier, new = (
            play | {square: letter} if square in play else play
            for play in (*self.earlier, self.new)
        )
        return replace(self, earlier=tuple(earlier), new=new)


def _laid(tiles: list[tuple[int, int, str]]) -> Laid:
    return {(int(row), int(column)): str(letter) for row, column, letter in tiles}


def _without(tiles: Laid, square: Square) -> Laid:
    return {own: letter for own, letter in tiles.items() if own != square}


def _ends(tiles: Laid) -> list[Square]:
    return sorted({max(tiles), min(tiles)}, reverse=True)


def _step_of(play: Laid) -> Square:
    return DOWN if min(play)[0] != max(play)[0] else ACROSS


@dataclass(frozen=True)
class BoardChanges:
    positions: GamePositions

    def variations(self, case: Case, random: Random) -> Iterator[Case]:
        """Another letter on one square; old tiles against new ones; and a blank on one square."""
        position = Position.of(case)
        if not position:
            return
        tile_set = self.positions.variant.tile_set
        values, tiles, bag = (
            dict(tile_set.tiles),
            position.board | position.new,
            self._bag(position),
        )
        squares = [square for square in position.scored_squares() if tiles[square] in values]
        random.shuffle(squares)
        for square in squares:
            others = [own for own in tile_set.letters if values[own] != values[tiles[square]]]
            if others := [own for own in others if bag[own] > 0]:
                yield from self._as_case(position.with_letter(square, random.choice(others)), case)
        for changed in position.regrouped():
            yield from self._as_case(changed, case)
        for square in squares if bag[BLANK] > 0 else ():
            yield from self._as_case(position.with_letter(square, tiles[square].lower()), case)

    def simplifications(self, case: Case) -> Iterator[Case]:
        """One new tile less; a letter for a blank; and fewer earlier plays, or a shorter one."""
        position = Position.of(case)
        if not position:
            return
        for square in _ends(position.new):
            yield from self._as_case(replace(position, new=_without(position.new, square)), case)
        bag = self._bag(position)
        for square, letter in (position.board | position.new).items():
            if letter not in bag and bag[letter.upper()] > 0:
                yield from self._as_case(position.with_letter(square, letter.upper()), case)
        if not position.has_history:
            return
        plays = position.earlier
        for number, play in enumerate(plays):
            before, after = plays[:number], plays[number + 1 :]
            histories = [before, (*before, *after)] if after else [before]
            if len(play) > 1:
                histories += [(*before, _without(play, end), *after) for end in _ends(play)]
            for history in histories:
                yield from self._as_case(replace(position, earlier=history), case)

    def _bag(self, position: Position) -> Counter[str]:
        """The tiles that are not on the board."""
        bag = Game(self.positions).bag
        bag.subtract(
            own if own in bag else BLANK for own in (position.board | position.new).values()
        )
        return bag

    def _as_case(self, position: Position, like: Case) -> Iterator[Case]:
        """Yield the position with the columns that `like` has, if all its plays are legal."""
        if not self.positions.fits([*position.board, *position.new]):
            return
        game = Game(self.positions)
        if position.has_history:
            for play in position.earlier:
                if not self._is_legal(game.board, play):
                    return
                game.play(play, _step_of(play))
        else:
            game.board = position.board
        if self._is_legal(game.board, position.new):
            step = _step_of(position.new) if len(position.new) > 1 else position.step
            cells = game.case(position.new, step)
            columns = dict(zip(BOARD_WITH_MOVES.rule_columns, map(str, cells), strict=True))
            if not position.has_history:
                columns["moves"] = like.get("moves", "")
            yield {name: columns[name] for name in like}

    def _is_legal(self, board: Laid, play: Laid) -> bool:
        """Whether the play lies in one unbroken line, and starts the game or joins the board."""
        if not 0 < len(play) <= RACK_SIZE or play.keys() & board.keys():
            return False
        first, last = min(play), max(play)
        line = run_of(first, _step_of(play), max(last[0] - first[0], last[1] - first[1]) + 1)
        if not play.keys() <= set(line) <= play.keys() | board.keys():
            return False
        if board:
            return any(near in board for square in play for near in around(square))
        return len(play) > 1 and self.positions.variant.layout.start in play
