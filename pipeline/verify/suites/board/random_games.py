"""Lays out board cases as a game can hold them: reached by legal plays, with tiles from one bag."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import Any

from pipeline.games.scrabble.equipment.layout import column_name
from pipeline.games.scrabble.rules import RACK_SIZE, Variant
from pipeline.games.tiles.tile_sets import BLANK
from pipeline.verify.spec import Case
from pipeline.verify.suites.board.job import BOARD

Square = tuple[int, int]
Laid = dict[Square, str]

ACROSS, DOWN = (0, 1), (1, 0)
# A tile beside the play would add a cross-word, so a path goes this far round to avoid one.
_DETOUR = 40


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


def step_of(play: Iterable[Square]) -> Square:
    """The direction of some tiles. That of a single one is ACROSS."""
    return DOWN if len({row for row, _ in play}) > 1 else ACROSS


def around(square: Square) -> list[Square]:
    """The four squares beside this one."""
    return [moved(square, step, times) for step in (ACROSS, DOWN) for times in (1, -1)]


def _along_word(old: Laid, new: Laid, step: Square) -> Square:
    """A single tile is played in a direction in which it makes a word."""
    first = min(new)
    has_word = len(new) > 1 or moved(first, step) in old or moved(first, step, -1) in old
    return step if has_word else step[::-1]


def _as_plays(path: Sequence[Square]) -> Iterator[list[Square]]:
    """The straight stretches of a path, each of at most a rack."""
    play = list(path[:1])
    for square in path[1:]:
        is_straight = any(len({own[axis] for own in (*play, square)}) == 1 for axis in (0, 1))
        if is_straight and len(play) < RACK_SIZE and square in around(play[-1]):
            play.append(square)
        else:
            yield play
            play = [square]
    yield from [play] if play else []


def _path(variant: Variant, laid: Iterable[Square], goal: Square, new: Laid) -> list[Square] | None:
    """The squares that join the goal to those laid, away from the new tiles."""
    beside = {square for own in new for square in around(own)}
    queue: list[tuple[int, int, Square, tuple[Square, ...]]] = [(0, 0, own, ()) for own in laid]
    heapify(queue)
    seen = set(new) - {goal}
    while queue:
        _, cost, square, path = heappop(queue)
        if square == goal:
            return list(path)
        if square not in seen:
            seen.add(square)
            for onward in around(square):
                if onward not in seen and variant.layout.holds([onward]):
                    own = cost + 1 + _DETOUR * (onward in beside and onward != goal)
                    left = abs(onward[0] - goal[0]) + abs(onward[1] - goal[1])
                    # Counting what is left twice goes straight for the goal.
                    heappush(queue, (own + 2 * left, own, onward, (*path, onward)))
    return None


class Game:
    """A board, the plays that made it, and what is left in the bag."""

    def __init__(self, variant: Variant) -> None:
        self._variant, tile_set = variant, variant.tile_set
        self.board: Laid = {}
        self._moves: list[str] = []
        unlimited = dict.fromkeys([*tile_set.letters, BLANK], variant.layout.area)
        counts = dict(tile_set.counts) or unlimited
        self.bag = Counter({tile: counts.get(tile, 0) for tile in unlimited})

    def drawn(self, wanted: Laid) -> Laid:
        """These tiles from the bag; for one that it lacks, the letter that it has most of."""
        tiles = {}
        for square, letter in wanted.items():
            tile = letter if letter in self.bag else BLANK
            if not letter or self.bag[tile] < 1:
                tile = letter = max(self._variant.tile_set.letters, key=self.bag.__getitem__)
            self.bag[tile] -= 1
            tiles[square] = letter
        return tiles

    def case(self, new: Laid, step: Square, *, may_be_lone: bool = False) -> Case:
        """The job's columns for this play. A `lone` tile is a main word of one letter."""
        if not may_be_lone:
            step = _along_word(self.board, new, step)
        *place, tiles = described(self.board, new, step).values()
        cells = (self.board_text, *place, as_json(tiles), self.moves_text)
        return dict(zip(BOARD.rule_columns, map(str, cells), strict=True))

    @property
    def board_text(self) -> str:
        """The column `board`."""
        layout = self._variant.layout
        rows = [["."] * layout.width for _ in range(layout.height)]
        for (row, column), letter in self.board.items():
            rows[row][column] = letter
        return "/".join(map("".join, rows))

    @property
    def moves_text(self) -> str:
        """The column `moves`."""
        return f"[{','.join(self._moves)}]"

    def play(self, new: Laid, step: Square) -> None:
        """Lay tiles that have been drawn."""
        self._moves.append(as_json(described(self.board, new, _along_word(self.board, new, step))))
        self.board = self.board | new

    def lead_up_to(self, old: Laid, new: Laid, step: Square) -> Laid:
        """Play from the start until the old tiles are laid, and draw the new ones.

        Returns those, or nothing if no plays can lead there.
        """
        layout = self._variant.layout
        centre = layout.start
        squares = [centre] if old else []
        if list(old) == [centre]:
            free = [own for own in around(centre) if own not in new and layout.holds([own])]
            free.sort(
                key=lambda own: (
                    any(near in new for near in around(own)),
                    own[step[0]] == centre[step[0]],
                )
            )
            old = old | dict.fromkeys(free[:1], "")
        for goal in old:
            if (path := _path(self._variant, squares, goal, new)) is None:
                return {}
            squares += path
        new, letters = self.drawn(new), self.drawn(old)
        letters |= self.drawn({square: "" for square in squares if square not in old})
        for play in _as_plays(squares):
            self.play({square: letters[square] for square in play}, step_of(play))
        has_word = len(self.board) != 1 and len(self.board) + len(new) > 1
        return new if has_word and min(self.bag.values()) >= 0 else {}
