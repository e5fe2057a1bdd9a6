"""Feeds game records to the engine, in batches of whole games.

Files are read and split into games in order, so that each player keeps their first spelling. The
parsing is put off: each batch is a `Load`, a function that a worker calls.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pyarrow as pa

from pipeline.columns.frames import frame_of, to_table
from pipeline.engine.cluster import Cluster
from pipeline.engine.inputs import Input, InputPartitions
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load
from pipeline.tables.reading.encodings import Encoding
from pipeline.tournament.game_records.gcg.files import record_locations
from pipeline.tournament.game_records.gcg.reader import read_games
from pipeline.tournament.game_records.gcg.records import Names, Record, RecordReader

_TABLE_COLUMNS = [
    "game",
    "line",
    "turn",
    "player",
    "rack",
    "position",
    "move",
    "recorded_score",
    "recorded_total",
    "board_layout",
    "tile_set",
]
# Each batch has a fixed cost in time, and its memory grows with its size.
_GAMES_IN_BATCH = 2500
_LINES_IN_BATCH = 200_000
# So that very long lines also fill a batch, this many characters count as one more line.
_CHARACTERS_PER_LINE = 100
# A cluster gets about this many parts or more, if there are enough files.
_FEWEST_PARTS = 16


class RecordInput(Input):
    """The records in some files, folders, globs and archives."""

    def __init__(self, paths: Sequence[str], encoding: Encoding, notices: list[str]) -> None:
        self.locations = record_locations(paths, notices)
        # Learns each player's spelling as the records are read.
        self.names = Names()
        self._encoding = encoding
        self._files_read = 0
        self.loads = _loads(self._counted(), encoding, self.names, {}, notices)

    def _counted(self) -> Iterator[Location]:
        """Yield the locations, and count those that are done for `share_read`."""
        for location in self.locations:
            yield location
            self._files_read += 1

    def share_read(self) -> float:
        return self._files_read / len(self.locations)

    def partitioned(self, cluster: Cluster | None) -> InputPartitions:
        """Split the files into parts for a cluster.

        The workers first read them all for the players' names and for copies, so that all agree.
        """
        assert cluster, "only a cluster runs a job in parts if it cannot be resumed"
        locations, encoding = self.locations, self._encoding
        size = min(_GAMES_IN_BATCH, math.ceil(len(locations) / _FEWEST_PARTS))
        shares = [locations[start : start + size] for start in range(0, len(locations), size)]
        originals: dict[bytes, str] = {}
        for later in cluster.map(partial(_after_reading, share, encoding) for share in shares):
            self.names.extend(later.names)
            originals = later.originals | originals
        pieces = [partial(_loads, share, encoding, self.names, originals) for share in shares]
        return InputPartitions(pieces, repr(encoding))


def _in_batches(records: Iterable[Record]) -> Iterator[Load]:
    """Yield a function for each batch of these records, which parses its games."""
    batch: list[Record] = []
    lines = 0
    for record in records:
        batch.append(record)
        lines += record.text.count("\n") + len(record.text) // _CHARACTERS_PER_LINE
        if len(batch) == _GAMES_IN_BATCH or lines > _LINES_IN_BATCH:
            yield partial(read_games, batch)
            batch, lines = [], 0
    if batch:
        yield partial(read_games, batch)


def _loads(
    locations: Iterable[Location],
    encoding: Encoding,
    names: Names,
    originals: dict[bytes, str],
    notices: list[str],
) -> Iterator[Load]:
    """The batches of these files, from a reader that has the run's `names` and the rest."""
    return _in_batches(RecordReader(encoding, names, notices, originals).records(locations))


def _after_reading(locations: Sequence[Location], encoding: Encoding) -> RecordReader:
    """Read these files only for what the reader learns of them."""
    reader = RecordReader(encoding)
    for _ in reader.records(locations):
        pass
    return reader


def moves_table(source: RecordInput, notices: list[str]) -> pa.Table:
    """Convert the records to a table that `scorepipe moves` reads, with `_TABLE_COLUMNS`.

    A line that cannot be read keeps its text as its `move`. A file that cannot be read is added
    to `notices`.
    """
    tables = []
    for load in source.loads:
        batch = load()
        moves = frame_of(batch.columns | {name: batch.table[name] for name in ("game", "turn")})
        unread = moves.loc[moves["unreadable"] != "", ["game", "unreadable"]].drop_duplicates()
        notices += [f"{name}: {reason}." for name, reason in unread.itertuples(index=False)]
        tables.append(to_table(moves[_TABLE_COLUMNS]))
    return pa.concat_tables(tables)
