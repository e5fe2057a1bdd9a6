"""A batch of games as scored rows: one for each event, or one for each word and adjustment."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Mask, arrow, decoded, frame_of, labelled, nullable
from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.gcg.events import KINDS, MALFORMED, NOBODY, PLAY
from pipeline.gcg.records import Record
from pipeline.gcg.replay import Replay
from pipeline.gcg.slips import Sheets, mark_slips

EVENT_COLUMNS = {
    "game": "The file",
    "line": "The line, from 1",
    "player": "The full name, or else the nickname",
    "event": ", ".join(f"`{kind}`" for kind in KINDS),
    "rack": "The rack, as far as it was written",
    "position": "Where the play starts",
    "word": "The whole word, blanks in lower case; or the tiles exchanged or left",
    "words_formed": "The main word and its cross-words, parted by spaces",
    "recorded_score": "The score that was written down",
    "score": "The event's score",
    "score_delta": "`score` minus `recorded_score`; empty for a withdrawal written as +0",
    "recorded_total": "The total that was written down",
    "total": "The player's total so far; empty once one of their rows is refused",
}


class Audited(Scored):
    def __init__(self, records: Sequence[Record]) -> None:
        self.replay = replay = Replay(records)
        self.sheets = sheets = Sheets(replay)
        events, offsets, size = replay.events, replay.word_offsets, len(replay.events)
        readable, has_words = events.kind != MALFORMED, np.diff(offsets) > 0
        main = {name: arrow(column).take(nullable(offsets[:-1], has_words)) for name, column in replay.words.items()}
        names = pa.array([name for _, name in replay.seats], pa.string()).take(
            nullable(replay.seat, replay.seat != NOBODY)
        )
        columns = {
            "game": labelled(events.game, [record.name for record in records]),
            "line": pa.array(events.line),
            "player": pc.coalesce(names, nullable(events.nickname, readable)),
            "event": nullable(labelled(events.kind * readable, KINDS), readable),
            "rack": events.rack,
            "position": events.position,
            "word": pc.coalesce(main["word"], events.tiles),
            "words_formed": nullable(
                pc.binary_join(pa.ListArray.from_arrays(offsets, replay.words["word"]), " "), has_words
            ),
            "recorded_score": nullable(events.recorded_score, readable),
            "recorded_total": nullable(events.recorded_total, readable),
        }
        workings = frame_of({"score": replay.scores, "has_word": events.kind == PLAY})
        workings["stands"] = has_words & (np.bincount(replay.turn, minlength=size) == 1)
        workings["score_delta"] = pd.arrays.ArrowExtensionArray(
            nullable(replay.scores - events.recorded_score, ~sheets.unrecorded)
        )
        workings["total"] = pd.arrays.ArrowExtensionArray(nullable(sheets.totals, sheets.total_known))
        unwritten = {"turn": pa.array(events.line[replay.turn]), "player": names, "game_number": pa.array(events.game)}
        batch = Batch(pa.table(columns), {**main, **columns, **unwritten}, decoded(columns["game"]), events.line)
        super().__init__(batch, workings, replay.checks, ("score", "score_delta", "total"), mark_slips(replay, sheets))

    def table(self) -> pa.Table:
        return super().table().select([*EVENT_COLUMNS, *ERROR_COLUMNS])

    def located(self, chosen: Mask) -> pa.Table:
        table = self.table().filter(chosen)
        return table.append_column("file", table["game"])

    def words(self) -> pa.Table:
        """What `scrabble --rules tournament` reads. A refused event has an empty word, and is refused there too."""
        replay = self.replay
        others = np.flatnonzero(np.diff(replay.word_offsets) == 0)
        events = np.concatenate([replay.word_events, others])
        order = np.argsort(events, kind="stable")
        events, is_word = events[order], order < len(replay.word_events)
        labels = {name: decoded(self.batch.columns[name]).take(events) for name in ("game", "player", "turn")}
        words = {name: arrow(column).take(nullable(order, is_word)) for name, column in replay.words.items()}
        return pa.table(
            {**labels, **words, "adjustment": nullable(replay.scores[events], ~is_word & self.good[events])}
        )
