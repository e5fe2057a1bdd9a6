"""The boards of many games at once.

A square is filled only once, since a withdrawn play is seen by no other. So one array holds when each
square was filled, and every play can be judged against the board as it then stood, without a loop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, distinct, expand, marked, offsets_of, segment_sums
from pipeline.columns.checks import Checks
from pipeline.columns.text import joined
from pipeline.games.letters import code_points, text_of
from pipeline.gcg.events import Events
from pipeline.gcg.squares import AREA, CENTRE, LETTER_FACTORS, SIZE, STRIDE, WORD_FACTORS, square_name

RACK_SIZE = 7
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Letters:
    """Letters as written in plays, flat: the event, square and code point of each."""

    events: Ints
    squares: Ints
    points: Ints

    def only(self, kept: Mask) -> "Letters":
        return Letters(self.events[kept], self.squares[kept], self.points[kept])


def capitals(points: Ints) -> Ints:
    table = np.arange(points.max(initial=0) + 1, dtype=np.uint32)
    for point in np.flatnonzero(np.bincount(points)).tolist():
        if len(capital := chr(point).upper()) == 1 and capital.lower() == chr(point):
            table[point] = ord(capital)
    return table.take(points)


def _starts(positions: pa.Array) -> tuple[Ints, Ints, Mask]:
    """Each position's row and column, from 1, and whether the play runs across."""
    names, codes = distinct(pc.ascii_upper(positions))
    parsed = [
        (int(name[:-1]), ord(name[-1]) - 64, 1) if name[0].isdigit() else (int(name[1:]), ord(name[0]) - 64, 0)
        for name in names.to_pylist()
    ]
    rows, columns, across = np.array(parsed, np.intp).reshape(-1, 3).take(codes, axis=0).T
    return rows, columns, across == 1


def _first(letters: Letters, failing: Mask, describe: Callable[[int], str]) -> Callable[[Ints], pa.Array]:
    """A message part about the first failing letter of each event."""
    places = np.flatnonzero(failing)
    return lambda events: pa.array(map(describe, places[np.searchsorted(letters.events[places], events)].tolist()))


class Boards:
    """Lays the `plays`, and refuses those that cannot lie where they say. Only the `staying` ones remain."""

    def __init__(self, events: Events, plays: Mask, staying: Mask, checks: Checks) -> None:
        self._events, self._checks = events, checks
        self._steps = np.ones(len(events), np.intp)
        self._filled_at = np.full((events.game.max() + 1) * AREA, _NEVER, np.int32)
        self._tiles = np.zeros(len(self._filled_at), np.uint32)
        letters, through = self._written(np.flatnonzero(plays))
        # Written backwards, so that the earliest play on a square has the last word.
        laid = np.flatnonzero(staying[letters.events] & ~through)[::-1]
        self._filled_at[letters.squares[laid]], self._tiles[letters.squares[laid]] = (
            letters.events[laid],
            letters.points[laid],
        )
        occupied = self._holds(letters.squares, letters.events)
        self.new = letters.only(~occupied & ~through)
        self.counts = np.bincount(self.new.events, minlength=len(events))
        self._judge(letters, through, occupied, plays, staying)

    def _holds(self, squares: Ints, events: Ints) -> Mask:
        return self._filled_at.take(squares) < events

    def _refuse(self, failing: Mask, *why: Any) -> None:
        events = self._events
        self._checks.refuse(failing, "illegal_placement", "position", events.tiles, " at ", events.position, " ", *why)

    def _written(self, plays: Ints) -> tuple[Letters, Mask]:
        """The letters of the plays that fit on the board, and which are written as played through."""
        events = self._events
        points, offsets = code_points(events.tiles.take(plays))
        opens, closes = np.isin(points, [ord("("), ord("[")]), np.isin(points, [ord(")"), ord("]")])
        is_letter = ~opens & ~closes
        through = ((np.cumsum(opens) > np.cumsum(closes)) | (points == ord(".")))[is_letter]
        lengths = segment_sums(is_letter, offsets)
        rows, columns, across = _starts(events.position.take(plays))
        ends = np.where(across, columns, rows) + lengths - 1
        fits = (rows >= 1) & (rows <= SIZE) & (columns <= SIZE) & (ends <= SIZE)
        self._refuse(marked(plays[~fits], len(events)), "runs off the board; rows are 1 to 15 and columns A to O")
        self._steps[plays] = np.where(across, 1, STRIDE)
        owners, places = expand(np.zeros(len(plays), np.intp), lengths)
        squares = (events.game[plays] * AREA + rows * STRIDE + columns)[owners] + places * self._steps[plays][owners]
        return Letters(plays[owners], squares, points[is_letter]).only(fits[owners]), through[fits[owners]]

    def _judge(self, letters: Letters, through: Mask, occupied: Mask, plays: Mask, staying: Mask) -> None:
        size, new = len(plays), self.new
        there = self._tiles.take(letters.squares)
        clash = occupied & (letters.points != ord(".")) & (capitals(there) != capitals(letters.points))
        gap = through & ~occupied
        where = _first(letters, clash, lambda at: f"{chr(there[at])} at {square_name(letters.squares[at])}")
        self._refuse(
            marked(letters.events[clash], size), "lies over the ", where, "; it can only play through that letter"
        )
        where = _first(letters, gap, lambda at: square_name(letters.squares[at]))
        self._refuse(marked(letters.events[gap], size), "plays through ", where, ", but that square is empty")
        self._refuse(
            plays & ((self.counts == 0) | (self.counts > RACK_SIZE)),
            "lays ",
            self.counts,
            f" tiles; a play lays 1 to {RACK_SIZE}",
        )
        touching = np.any([self._holds(new.squares + step, new.events) for step in (-1, 1, -STRIDE, STRIDE)], axis=0)
        joined_on = marked(new.events[touching], size)
        earlier = offsets_of(plays & staying)
        opening = earlier[:-1] == earlier[np.searchsorted(self._events.game, self._events.game)]
        centred = marked(new.events[new.squares % AREA == CENTRE], size) & (self.counts > 1)
        self._refuse(plays & opening & ~centred, "is the first play, so it must cover H8 with two or more tiles")
        self._refuse(plays & ~opening & ~joined_on, "is not joined to the tiles on the board")

    def _reach(self, squares: Ints, steps: Ints, events: Ints) -> Ints:
        """How many tiles lie in a row beyond each square."""
        reach, going = np.zeros(len(squares), np.intp), np.arange(len(squares))
        while len(going := going[self._holds(squares[going] + (reach[going] + 1) * steps[going], events[going])]):
            reach[going] += 1
        return reach

    def words(self, plays: Mask) -> tuple[Ints, dict[str, Any]]:
        """The words that these plays form, main word first: each one's event, and the Scrabble job's columns."""
        new = self.new.only(plays[self.new.events])
        firsts = np.flatnonzero(np.diff(new.events, prepend=-1))
        lasts = np.append(firsts[1:], len(new.events))[: len(firsts)] - 1
        # A candidate runs from one new tile to another: along the play, or across it through a single tile.
        singles = np.arange(len(new.events))
        heads, tails = np.concatenate([firsts, singles]), np.concatenate([lasts, singles])
        events = new.events[heads]
        steps = np.where(np.arange(len(heads)) < len(firsts), self._steps[events], STRIDE + 1 - self._steps[events])
        starts = new.squares[heads] - steps * self._reach(new.squares[heads], -steps, events)
        lengths = (new.squares[tails] - starts) // steps + self._reach(new.squares[tails], steps, events) + 1
        kept = np.flatnonzero(lengths > 1)
        kept = kept[np.argsort(events[kept], kind="stable")]
        heads, tails, events, steps, starts, lengths = (
            part[kept] for part in (heads, tails, events, steps, starts, lengths)
        )

        owners, places = expand(np.zeros(len(kept), np.intp), lengths)
        squares, offsets = starts[owners] + places * steps[owners], offsets_of(lengths)
        points, is_new = self._tiles.take(squares), ~self._holds(squares, events[owners])
        points[is_new] = new.points[expand(heads, tails - heads + 1)[1]]
        letter_factors = np.where(is_new, LETTER_FACTORS.take(squares % AREA), 1)
        word_factors = np.where(is_new, WORD_FACTORS.take(squares % AREA), 1)

        def listed(chosen: Mask, *parts: Ints) -> pa.Array:
            items = joined(*(pa.array(part[chosen]).cast(pa.string()) for part in parts), separator=":")
            return pc.binary_join(pa.ListArray.from_arrays(offsets_of(chosen).take(offsets), items), ";")

        return events, {
            "word": text_of(points, offsets),
            "letter_multipliers": listed(letter_factors > 1, places, letter_factors),
            "word_multiplier": np.multiply.reduceat(word_factors, offsets[:-1]),
            "blanks": listed(capitals(points) != points, places),
            "bingo": (self.counts[events] == RACK_SIZE) & (np.diff(events, prepend=-1) > 0),
        }

    def picture(self, event: int, *, with_play: bool) -> dict[str, Any]:
        """The board after an event, as 15 rows of text, and the row and column of each tile that it laid."""
        start = self._events.game[event] * AREA
        squares = np.arange(start, start + AREA)
        tiles = np.where(self._holds(squares, np.array(event)), self._tiles[squares], ord("."))
        new = self.new.only((self.new.events == event) & with_play)
        tiles[new.squares - start] = new.points
        rows = ["".join(map(chr, row)) for row in tiles.reshape(STRIDE, STRIDE)[1:-1, 1:-1].tolist()]
        return {
            "rows": rows,
            "new": [[place - 1 for place in divmod(square, STRIDE)] for square in (new.squares - start).tolist()],
        }
