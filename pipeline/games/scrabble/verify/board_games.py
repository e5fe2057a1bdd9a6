"""The same positions as a game can hold them: reached by legal plays, with tiles from one bag."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import product
from random import Random

from numpy.random import Generator

from pipeline.games.scrabble.rules import RACK_SIZE
from pipeline.games.scrabble.verify.board_cases import (
    ACROSS,
    DOWN,
    PLAYS_IN_A_GAME,
    Case,
    Laid,
    Positions,
    Square,
    as_json,
    described,
    moved,
    run_of,
)
from pipeline.games.tiles.tile_sets import BLANK
from pipeline.verify.fault_model import Theory

# A tile beside the play would add a cross-word, so a path goes this far round to avoid one.
_DETOUR = 40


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


class Game:
    """A board, the plays that made it, and what is left in the bag."""

    def __init__(self, positions: Positions) -> None:
        self._positions, tile_set = positions, positions.variant.tile_set
        self.board: Laid = {}
        self._moves: list[str] = []
        unlimited = dict.fromkeys([*tile_set.letters, BLANK], positions.variant.layout.area)
        counts = dict(tile_set.counts) or unlimited
        self.bag = Counter({tile: counts.get(tile, 0) for tile in unlimited})

    def drawn(self, wanted: Laid) -> Laid:
        """These tiles from the bag; for one that it lacks, the letter that it has most of."""
        tiles = {}
        for square, letter in wanted.items():
            tile = letter if letter in self.bag else BLANK
            if not letter or self.bag[tile] < 1:
                tile = letter = max(
                    self._positions.variant.tile_set.letters, key=self.bag.__getitem__
                )
            self.bag[tile] -= 1
            tiles[square] = letter
        return tiles

    def case(self, new: Laid, step: Square) -> Case:
        """The job's columns for this play."""
        columns = self._positions.case(self.board, new, _along_word(self.board, new, step))
        return *columns, self.moves_text

    @property
    def moves_text(self) -> str:
        """The column `moves`."""
        return f"[{','.join(self._moves)}]"

    def play(self, new: Laid, step: Square) -> None:
        """Lay tiles that have been drawn."""
        self._moves.append(as_json(described(self.board, new, _along_word(self.board, new, step))))
        self.board = self.board | new


class GamePositions(Positions):
    """Each case also has the `moves` that led to its board."""

    def _path(self, laid: Iterable[Square], goal: Square, new: Laid) -> list[Square] | None:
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
                    if onward not in seen and self.fits([onward]):
                        own = cost + 1 + _DETOUR * (onward in beside and onward != goal)
                        left = abs(onward[0] - goal[0]) + abs(onward[1] - goal[1])
                        # Counting what is left twice goes straight for the goal.
                        heappush(queue, (own + 2 * left, own, onward, (*path, onward)))
        return None

    def _reached(self, old: Laid, new: Laid, step: Square) -> Iterator[Case]:
        """The case, after plays that lay the old tiles, if any plays can."""
        squares = [self._centre] if old else []
        if list(old) == [self._centre]:
            free = [own for own in around(self._centre) if own not in new and self.fits([own])]
            free.sort(
                key=lambda own: (
                    any(near in new for near in around(own)),
                    own[step[0]] == self._centre[step[0]],
                )
            )
            old = old | dict.fromkeys(free[:1], "")
        for goal in old:
            if (path := self._path(squares, goal, new)) is None:
                return
            squares += path
        game = Game(self)
        new, letters = game.drawn(new), game.drawn(old)
        letters |= game.drawn({square: "" for square in squares if square not in old})
        for play in _as_plays(squares):
            game.play(
                {square: letters[square] for square in play},
                ACROSS if play[0][0] == play[-1][0] else DOWN,
            )
        if len(game.board) != 1 and len(game.board) + len(new) > 1 and min(game.bag.values()) >= 0:
            yield game.case(new, step)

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
                    if self.fits([*old, *shape]) and (old or len(shape) > 2):
                        game = Game(self)
                        if old:
                            game.play(game.drawn(self._spelt(old)), step)
                        yield game.case(game.drawn(self._spelt(shape, 1)), step)
        yield from self.edge_cases()

    def _random_games(self, random: Random) -> Iterator[Case]:
        while True:
            game = Game(self)
            for step in random.choices((ACROSS, DOWN), k=PLAYS_IN_A_GAME):
                # The other player holds a rack.
                if game.board and game.bag.total() < 2 * RACK_SIZE:
                    break
                if new := game.drawn(self._random_play(game.board, step, random)):
                    yield game.case(new, step)
                    game.play(new, step)

    def probes(self, theory: Theory, generator: Generator) -> Iterator[Case]:
        """Fresh plays on each square that the theory holds to be wrong."""
        random = Random(int(generator.integers(2**63)))
        for mistake in theory.mistakes:
            if mistake.step.isdecimal():
                row, column = divmod(int(mistake.step), self.variant.layout.stride)
                yield from self._plays_ending_on((row - 1, column - 1), random)

    def _plays_ending_on(self, square: Square, random: Random) -> Iterator[Case]:
        """From each side, two tiles that add to an old one, and two that are laid beside one."""
        for step, way in product((ACROSS, DOWN), (1, -1)):
            inner = moved(square, step, way)
            beside = [moved(inner, step[::-1], side) for side in (1, -1)]
            for old in (moved(inner, step, way), *[own for own in beside if self.fits([own])][:1]):
                tiles = {own: random.choice(self._letters) for own in (old, inner, square)}
                if square == self._centre:
                    yield from self._played({}, {own: tiles[own] for own in (inner, square)}, step)
                else:
                    yield from self._played({old: tiles.pop(old)}, tiles, step)
