"""Small changes to a board case, which make it simpler.

Each keeps the position one that a game can reach: by legal plays, with tiles from one bag.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from pipeline.games.scrabble.rules import RACK_SIZE, Variant
from pipeline.games.tiles.tile_sets import BLANK
from pipeline.verify.spec import Case
from pipeline.verify.suites.board.random_games import (
    ACROSS,
    DOWN,
    Game,
    Laid,
    Square,
    around,
    run_of,
    step_of,
    tiles_on,
)


@dataclass(frozen=True)
class Position:
    """A board case, taken apart."""

    earlier: tuple[Laid, ...]
    new: Laid
    step: Square

    @classmethod
    def of(cls, case: Case) -> "Position | None":
        """None unless its `moves` lead to its board, with tiles of one letter each."""
        if "[" in case["board"] + case["word"]:
            return None
        step = DOWN if case["direction"].lower() == "down" else ACROSS
        with suppress(ValueError, TypeError, KeyError):
            plays = tuple(_laid(move["tiles"]) for move in json.loads(case["moves"]))
            position = cls(plays, _laid(json.loads(case["tiles"])), step)
            if position.new and position.board == tiles_on(case["board"]):
                return position
        return None

    @property
    def board(self) -> Laid:
        """The old tiles."""
        return {square: letter for play in self.earlier for square, letter in play.items()}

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


@dataclass(frozen=True)
class BoardChanges:
    variant: Variant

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
        bag = Game(self.variant).bag
        bag.subtract(
            own if own in bag else BLANK for own in (position.board | position.new).values()
        )
        return bag

    def _as_case(self, position: Position, like: Case) -> Iterator[Case]:
        """Yield the position if all its plays are legal. A tile stays lone if it is in `like`."""
        if not self.variant.layout.holds([*position.board, *position.new]):
            return
        game = Game(self.variant)
        for play in position.earlier:
            if not self._is_legal(game.board, play):
                return
            game.play(play, step_of(play))
        if self._is_legal(game.board, position.new):
            step = step_of(position.new) if len(position.new) > 1 else position.step
            yield game.case(position.new, step, may_be_lone=len(like["word"]) == 1)

    def _is_legal(self, board: Laid, play: Laid) -> bool:
        """Whether the play lies in one unbroken line, and starts the game or joins the board."""
        if not 0 < len(play) <= RACK_SIZE or play.keys() & board.keys():
            return False
        first, last = min(play), max(play)
        line = run_of(first, step_of(play), max(last[0] - first[0], last[1] - first[1]) + 1)
        if not play.keys() <= set(line) <= play.keys() | board.keys():
            return False
        if board:
            return any(near in board for square in play for near in around(square))
        return len(play) > 1 and self.variant.layout.start in play
