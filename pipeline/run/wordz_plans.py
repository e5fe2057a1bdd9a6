"""The two Wordz runs whose rows depend on each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import frame_of, narrowed
from pipeline.games.wordz_accumulate import Sessions, accumulate
from pipeline.games.wordz_players import Players, player_findings
from pipeline.games.wordz_replay import Found, Replayed
from pipeline.run.engine import Work, in_order
from pipeline.run.plans import BY, Plan
from pipeline.run.spool import Spool
from pipeline.summary.model import Findings
from pipeline.tables.reading.base import Load

_BATCHES_IN_WINDOW = 2
_MOST_ROWS_IN_WINDOW = 1 << 22
_REPLAY_BYTES_IN_MEMORY = 448 << 20


@dataclass
class Accumulate(Plan):
    opening: Players = field(default_factory=Players)

    unsplittable = "A running total needs every row before it"

    def works(self, loads: Iterable[Load], threads: int) -> Iterator[Work]:
        self._players = self.opening
        window: list[Sessions] = []
        rows = 0
        for sessions in in_order((partial(self._read, load) for load in loads), threads):
            window.append(sessions)
            rows += len(sessions.points)
            # Each window looks up every known player again, so it grows with their number.
            if len(window) >= _BATCHES_IN_WINDOW and rows >= min(len(self._players), _MOST_ROWS_IN_WINDOW):
                yield from self._settled(window)
                window, rows = [], 0
        if window:
            yield from self._settled(window)

    def _read(self, load: Load) -> Sessions:
        return Sessions.read(load(), self.options)

    def _settled(self, window: list[Sessions]) -> list[Work]:
        self._players, totals = accumulate(self._players, window)
        return [partial(sessions.scored, own, self.options) for sessions, own in zip(window, totals, strict=True)]

    def findings(self) -> Sequence[Findings]:
        return [player_findings(self._players, self.opening)]


@dataclass
class Replay(Plan):
    """Two passes, since the last row of the log can show the first one's round to be impossible."""

    opening: Players = field(default_factory=Players)

    unsplittable = "A round's words may be in any file"

    def works(self, loads: Iterable[Load], threads: int) -> Iterator[Work]:
        spool, found = Spool(_REPLAY_BYTES_IN_MEMORY), []
        for scored, words in in_order((partial(self._first_pass, load) for load in loads), threads):
            spool.add(scored, scored.batch.table.nbytes + 8 * len(scored))
            found.append(words)
        self._replayed = Replayed(found, self.opening)
        for number in range(len(spool)):
            yield partial(self._second_pass, spool, number)

    def _first_pass(self, load: Load) -> tuple[Scored, Found]:
        scored = self._score(load)
        found = Found.of(scored)
        scored.batch.columns = {
            name: column for name, column in scored.batch.columns.items() if name in ("player", "word", BY)
        }
        # Small whole numbers take an eighth of the room while they wait.
        scored.workings = frame_of({name: narrowed(scored.values(name)) for name in scored.adds[1:]})
        scored.workings["normalized_word"] = pd.arrays.ArrowExtensionArray(found.words)
        return scored, found

    def _second_pass(self, spool: Spool, number: int) -> Scored:
        scored = spool.get(number)
        scored.workings = scored.workings.astype(dict.fromkeys(scored.adds[1:], "int64"))
        return self._replayed.finish(scored, number)

    def findings(self) -> Sequence[Findings]:
        return self._replayed.findings()
