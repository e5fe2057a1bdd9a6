"""What each event of a batch of games is worth, or why that cannot be known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, Mask, arrow, expand, labelled, marked, offsets_of
from pipeline.columns.checks import Checks, Fault
from pipeline.columns.groups import reduce_by
from pipeline.games.job import Options
from pipeline.games.letters import code_points
from pipeline.games.scrabble import BINGO_BONUS, TOURNAMENT
from pipeline.gcg.board import RACK_SIZE, Boards, capitals
from pipeline.gcg.events import (
    CHALLENGE_BONUS,
    END_RACK,
    KINDS,
    MALFORMED,
    NOBODY,
    PLAY,
    RACK_PENALTY,
    TIME_PENALTY,
    WITHDRAWN,
    read_events,
    seat_players,
)
from pipeline.gcg.records import Record

_FORM = '" is no event; a play is written >nick: RACK 8D WORD +score total'


class Replay:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.events = events = read_events(records)
        self.seats, self.seat = seat_players(records, events)
        self.checks = Checks(len(events))
        self._tile_sets = list(dict.fromkeys(record.tile_set for record in records))
        self._tile_set_of = np.array([self._tile_sets.index(record.tile_set) for record in records])[events.game]
        self._refuse_unreadable()
        # For each withdrawal, the play that it takes back; for other events, the event itself.
        self.turn = self._match_withdrawals()
        self.boards = self._lay_tiles()
        strangers = ('the nickname "', events.nickname, '" is on no #player line; it must be one that is')
        self.checks.refuse(self.seat == NOBODY, "unknown_player", "player", *strangers)
        why = "the play that is withdrawn could not be scored"
        self.checks.refuse(self.checks.refused[self.turn], "board_unknown", None, why)
        self.word_events, self.words = self.boards.words((events.kind == PLAY) & ~self.checks.refused)
        self.word_scores = self._scored(self.word_events, self.words)
        self.scores = self._event_scores()
        self._refuse_foreign_scores()

    def _of_games(self, texts: list[str]) -> tuple[Mask, pa.Array]:
        return np.array(list(map(bool, texts)))[self.events.game], labelled(self.events.game, texts)

    def _refuse_whole(self, texts: list[str], code: str) -> None:
        failing, messages = self._of_games(texts)
        if len(rows := np.flatnonzero(failing & ~self.checks.refused)):
            self.checks.add(Fault(rows, code, None, messages.take(rows).dictionary_decode()))

    def _refuse_unreadable(self) -> None:
        events = self.events
        self._refuse_whole([record.unreadable for record in self.records], "malformed_event")
        self._refuse_whole([record.unsupported for record in self.records], "unsupported_game")
        empty = pc.binary_length(events.text).to_numpy() == 0
        self.checks.refuse(
            empty, "malformed_event", None, "the file has no events; a game record has lines that start with >"
        )
        self.checks.refuse(events.kind == MALFORMED, "malformed_event", None, '"', events.text, _FORM)

    def _match_withdrawals(self) -> Ints:
        events, places = self.events, np.arange(len(self.events))
        moves = (events.kind == PLAY) | (events.kind == WITHDRAWN) | events.might_be_play()
        before = np.append(-1, np.maximum.accumulate(np.where(moves, places, -1))[:-1])
        mover, asker = self.seat[before], self.seat
        same_player = (mover == asker) | (mover == NOBODY) | (asker == NOBODY)
        fitting = (
            (before >= 0) & (events.game[before] == events.game) & (events.kind[before] != WITHDRAWN) & same_player
        )
        withdrawals = events.kind == WITHDRAWN
        why = "there is nothing to withdraw; the last play on the board must be this player's"
        self.checks.refuse(withdrawals & ~fitting, "malformed_event", None, why)
        return np.where(withdrawals & fitting, before, places)

    def _lay_tiles(self) -> Boards:
        events, checks, size = self.events, self.checks, len(self.events)
        staying = ~marked(self.turn[self.turn != np.arange(size)], size)
        plays, own = (events.kind == PLAY) & ~checks.refused, Checks(size)
        self._refuse_unknown_tiles(plays | (np.isin(events.kind, (END_RACK, RACK_PENALTY)) & ~checks.refused), own)
        boards = Boards(events, plays, staying, own)
        # Past the first play that could not be placed, a fault of placement proves nothing.
        spoiling = np.flatnonzero(((own.refused & plays) | events.might_be_play()) & staying)
        spoilt_at = reduce_by(events.game[spoiling], len(self.records), spoiling, "min")[events.game]
        line = lambda rows: events.line[spoilt_at[rows]]  # noqa: E731
        checks.refuse(
            plays & (np.arange(size) > spoilt_at),
            "board_unknown",
            None,
            "the board is unknown after line ",
            line,
            "; mend that line first",
        )
        for fault in own.faults:
            if (fresh := ~checks.refused[fault.rows]).any():
                checks.add(Fault(fault.rows[fresh], fault.code, fault.column, fault.messages.filter(fresh)))
        return boards

    def _refuse_unknown_tiles(self, with_tiles: Mask, checks: Checks) -> None:
        for number, tile_set in enumerate(self._tile_sets):
            rows = np.flatnonzero(with_tiles & (self._tile_set_of == number))
            points, offsets = code_points(self.events.tiles.take(rows))
            foreign = ~np.isin(capitals(points), list(map(ord, f"{tile_set.letters}.?()[]")))
            owners = rows[expand(offsets[:-1], np.diff(offsets))[0]]
            why = f'" holds a letter that is not among the {tile_set.name} tiles; name the right set with --tile-set'
            checks.refuse(marked(owners[foreign], len(with_tiles)), "unknown_tile", "word", '"', self.events.tiles, why)

    def _scored(self, events: Ints, columns: dict[str, Any]) -> Ints:
        """The Scrabble job's scores for these words, each under its own game's tile set."""
        scores = np.zeros(len(events), np.int64)
        for number, tile_set in enumerate(self._tile_sets):
            chosen = self._tile_set_of[events] == number
            own = {
                name: arrow(column) if chosen.all() else arrow(column).filter(chosen)
                for name, column in columns.items()
            }
            scored = TOURNAMENT.run_columns(own, Options(tile_set=tile_set))
            scores[chosen] = scored.values("score") * scored.good
        return scores

    def _event_scores(self) -> Ints:
        events, good = self.events, ~self.checks.refused
        scores = reduce_by(self.word_events, len(events), self.word_scores, "sum")
        racks = np.flatnonzero(np.isin(events.kind, (END_RACK, RACK_PENALTY)) & good)
        scores[racks] = self._scored(racks, {"word": pc.replace_substring(events.tiles.take(racks), "?", "")})
        # Going out earns twice the tiles left, or once where their holder loses the same.
        self.doubled = ~marked(events.game[events.kind == RACK_PENALTY], len(self.records))[events.game]
        as_recorded = np.isin(events.kind, (CHALLENGE_BONUS, TIME_PENALTY))
        cases = [events.kind == END_RACK, np.isin(events.kind, (RACK_PENALTY, WITHDRAWN)), as_recorded]
        return np.select(cases, [scores * (1 + self.doubled), -scores[self.turn], events.recorded_score], scores) * good

    def _refuse_foreign_scores(self) -> None:
        """In a game with unknown tiles, a score that differs is more likely another set's than a slip."""
        events, foreign = self.events, np.zeros(len(self.records), bool)
        for fault in self.checks.faults:
            foreign[events.game[fault.rows]] |= fault.code == "unknown_tile"
        doubtful = foreign[events.game] & (self.scores != events.recorded_score)
        why = "the score differs, but this game has letters from another tile set; name it with --tile-set"
        self.checks.refuse(doubtful, "unknown_tile", "word", why)
        if (dropped := doubtful[self.word_events]).any():
            self.words = {name: arrow(column).filter(~dropped) for name, column in self.words.items()}
            self.word_events, self.word_scores = self.word_events[~dropped], self.word_scores[~dropped]
        self.scores *= ~doubtful

    @property
    def word_offsets(self) -> Ints:
        return offsets_of(np.bincount(self.word_events, minlength=len(self.events)))

    def working(self, event: int) -> str:
        """How an event comes to its score, as in `QUIZ 44 + QI 11 = 55`."""
        kind, score, tiles = self.events.kind[event], self.scores[event], self.events.tiles[event].as_py()
        if kind == PLAY:
            words = slice(*np.searchsorted(self.word_events, [event, event + 1]))
            bonus = BINGO_BONUS * int(self.boards.counts[event] == RACK_SIZE)
            points = self.word_scores[words].copy()
            points[0] -= bonus
            terms = [
                f"{word} {value}" for word, value in zip(self.words["word"][words].to_pylist(), points, strict=True)
            ]
            terms += [f"bingo {bonus}"] if bonus else []
            return f"{' + '.join(terms)} = {score}" if len(terms) > 1 else terms[0]
        if kind == END_RACK and self.doubled[event]:
            return f"twice {tiles} {score // 2} = {score}"
        if kind in (END_RACK, RACK_PENALTY):
            return f"{tiles} {score}"
        return (
            f"minus line {self.events.line[self.turn[event]]} = {score}"
            if kind == WITHDRAWN
            else f"{KINDS[kind].replace('_', ' ')} {score}"
        )
