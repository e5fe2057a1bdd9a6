"""One move of a game record, with its board and each word's working."""

from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.columns.text import value_text
from pipeline.errors import ScorepipeError
from pipeline.explain import explain_play
from pipeline.games.job import Options
from pipeline.games.tile_sets import TileSet
from pipeline.gcg.audit import Audited
from pipeline.gcg.events import PLAY
from pipeline.gcg.records import Names, read_record
from pipeline.tables.locations import Location


def explain_move(path: str, line: int | None, tile_set: TileSet | None) -> dict[str, Any]:
    record = read_record(Location.of(path), tile_set, Names())
    if record.unreadable:
        raise ScorepipeError(f"{record.name}: {record.unreadable}.")
    audited = Audited([record])
    replay, lines = audited.replay, audited.replay.events.line
    if line is None:
        event = int(np.flatnonzero(replay.events.kind == PLAY).max(initial=0))
    elif line in lines:
        event = int(np.searchsorted(lines, line))
    else:
        nearest = min(lines.tolist(), key=lambda other: abs(other - line))
        raise ScorepipeError(f"{record.name} has no event on line {line}. The nearest is line {nearest}.")
    good = bool(audited.good[event])
    words = pa.table(replay.words).filter(replay.word_events == event).to_pylist()
    options = Options(tile_set=record.tile_set)
    return {
        **audited.table().slice(event, 1).to_pylist()[0],
        "refused": not good,
        "working": replay.working(event) if good else None,
        "words": [
            explain_play({name: value_text(value) or "" for name, value in word.items()}, "tournament", options)
            for word in words
        ],
        "board": replay.boards.picture(event, with_play=good),
    }
