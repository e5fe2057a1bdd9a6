"""Reads and rewrites a ledger's files of sessions, one Parquet row group at a time.

A search reads one column first, and the others only in the groups where it found something.

Rewriting every file takes longer than a full run. So a row that is replaced stays in its file, and
its place is noted as forgotten. A file is rewritten only when that must be, or is worth it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.columns.arrays import Ints, Mask, mask_from_indices, to_arrow
from pipeline.games.wordz.history.ledger.storage import Ledger, rewritten_name
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.blocks import may_be_two_rows
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Output, Outputs
from pipeline.threads import in_order

# Enough to be worth building a hash table of a night's keys for.
_ROWS_AT_ONCE = 1 << 20
# A file with a larger share of forgotten rows is rewritten without them.
_MOST_FORGOTTEN = 0.1
# Up to so many rows are cut out of a table without copying the others.
_MOST_GAPS = 256
_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class RowGroup:
    """One row group of a night's file. Its columns are the `sessions` of `views.py`."""

    night: int
    file: Location
    metadata: pq.FileMetaData
    number: int
    size: int
    # The places, within the group, of the rows that the ledger has forgotten.
    forgotten: Ints
    # True if it holds a row of a player who is erased tonight.
    has_erased: bool = False

    @property
    def is_remembered(self) -> Mask:
        """The rows that are not forgotten."""
        return ~mask_from_indices(self.forgotten, self.size)

    def forgetting(self, rows: Mask, *, has_erased: bool) -> "RowGroup":
        """The group with these rows forgotten too."""
        forgotten = np.union1d(self.forgotten, np.flatnonzero(rows))
        return replace(self, forgotten=forgotten, has_erased=has_erased)

    def distinct(self, name: str) -> list[int]:
        """The different values in a column of integers. Mostly the footer tells, without a read."""
        place = self.metadata.schema.names.index(name)
        statistics = self.metadata.row_group(self.number).column(place).statistics
        if statistics.min == statistics.max:
            return [statistics.min]
        return list(pc.unique(self.read([name])[name]).to_pylist())

    def owners(self, players: pa.ChunkedArray) -> pa.Array:
        """Whose each row is, given the group's column `player`. The empty name is nobody.

        Format 1 put a line that may be two rows under the first one's player. It is nobody's.
        """
        if self.metadata.metadata[b"format_version"] != b"1":
            return to_arrow(players)
        messages = to_arrow(self.read(["error_message"])["error_message"])
        return pc.if_else(may_be_two_rows(messages), "", to_arrow(players))

    def read(self, columns: list[str] | None = None) -> pa.Table:
        """These columns of all its rows, or every column."""
        with (
            failures("read", self.file.name),
            pq.ParquetFile(self.file.path, metadata=self.metadata) as file,
        ):
            return file.read_row_group(self.number, columns, use_threads=False)


class Sessions:
    """Every row that a ledger has, in the order in which the nights brought them."""

    def __init__(self, ledger: Ledger) -> None:
        self.groups: list[RowGroup] = []
        footers: list[pq.FileMetaData] = []
        forgotten = {}
        if ledger.has("forgotten"):
            by_group = ledger.read("forgotten").groupby(["night", "row_group"])["row"]
            forgotten = {key: rows.to_numpy() for key, rows in by_group}
        for night, name in ledger.manifest.session_files().items():
            file = ledger.folder / name
            with failures("read", file.name):
                metadata = pq.read_metadata(file.path)
            footers.append(metadata)
            for number in range(metadata.num_row_groups):
                size = metadata.row_group(number).num_rows
                rows = forgotten.get((night, number), _NO_ROWS)
                self.groups.append(RowGroup(night, file, metadata, number, size, rows))
        # Every night's file has the same.
        self.schema: pa.Schema = footers[-1].schema.to_arrow_schema()

    def chunks(self) -> Iterator[list[RowGroup]]:
        """The row groups, in lists of about a million rows."""
        chunk, rows = [], 0
        for group in self.groups:
            chunk.append(group)
            rows += group.size
            if rows >= _ROWS_AT_ONCE:
                yield chunk
                chunk, rows = [], 0
        if chunk:
            yield chunk

    def nights_to_rewrite(self) -> set[int]:
        """The nights whose file holds an erased player, or many forgotten rows."""
        nights = set()
        for night, own in groupby(self.groups, key=lambda group: group.night):
            groups = list(own)
            forgotten = sum(len(group.forgotten) for group in groups)
            is_wasteful = forgotten > _MOST_FORGOTTEN * sum(group.size for group in groups)
            if is_wasteful or any(group.has_erased for group in groups):
                nights.add(night)
        return nights

    def rewrite(
        self, nights: set[int], tonight: int, folder: Location, outputs: Outputs
    ) -> dict[int, Output]:
        """Stage these nights' files anew, without their forgotten rows. Gives each night's."""
        groups = [group for group in self.groups if group.night in nights]
        staged: dict[int, Output] = {}
        sinks: dict[int, ParquetSink] = {}

        def encodings() -> Iterator[Callable[[], Any]]:
            # A file is opened only when its turn is near, since there may be thousands.
            for group in groups:
                if group.night not in sinks:
                    name = rewritten_name(group.night, tonight)
                    staged[group.night] = outputs.open(folder / name)
                    sinks[group.night] = ParquetSink(staged[group.night])
                yield partial(_encode_remembered, sinks[group.night], group)

        for group, encoded in zip(groups, in_order(encodings()), strict=True):
            sinks[group.night].write(encoded)
            if group.number == group.metadata.num_row_groups - 1:
                sinks[group.night].close()
                staged[group.night].seal()
        return staged

    def forgotten_rows(self, rewritten: set[int]) -> pa.Table:
        """The `night`, `row_group` and `row` of each forgotten row that is not rewritten away."""
        groups = [group for group in self.groups if group.night not in rewritten]
        counts = np.array([len(group.forgotten) for group in groups], np.int64)
        return pa.table(
            {
                "night": np.array([group.night for group in groups], np.int64).repeat(counts),
                "row_group": np.array([group.number for group in groups], np.int64).repeat(counts),
                "row": np.concatenate([_NO_ROWS, *(group.forgotten for group in groups)]),
            }
        )


def _encode_remembered(sink: ParquetSink, group: RowGroup) -> object:
    """Encode the rows that are not forgotten. A row that is nobody's keeps no erased name."""
    rows = group.read()
    place = rows.schema.get_field_index("player")
    rows = rows.set_column(place, rows.field(place), group.owners(rows["player"]))
    return sink.encode(_only(rows, group.is_remembered))


def _only(table: pa.Table, chosen: Mask) -> pa.Table:
    """The chosen rows. `filter` would be slow at both extremes, which are the usual cases."""
    if len(table) - np.count_nonzero(chosen) > _MOST_GAPS:
        return table.take(np.flatnonzero(chosen))
    bounds = pairwise([-1, *np.flatnonzero(~chosen), len(table)])
    return pa.concat_tables(table.slice(gap + 1, next_gap - gap - 1) for gap, next_gap in bounds)


class Search:
    """Picks rows out of some row groups. A group's column is read only if need be, and once."""

    def __init__(self, groups: Sequence[RowGroup]) -> None:
        self._groups = groups
        self._columns: list[dict[str, pa.ChunkedArray]] = [{} for _ in groups]
        self.is_remembered = np.concatenate([group.is_remembered for group in groups])

    def rows(self, chosen: Mask, names: Sequence[str]) -> pa.Table:
        """These columns of the chosen rows, of which there must be one at least."""
        ends = np.cumsum([group.size for group in self._groups])
        masks = np.split(chosen, ends[:-1])
        tables = []
        for group, columns, mask in zip(self._groups, self._columns, masks, strict=True):
            if not mask.any():
                continue
            if unread := [name for name in names if name not in columns]:
                columns |= zip(unread, group.read(unread).columns, strict=True)
            tables.append(_only(pa.table({name: columns[name] for name in names}), mask))
        return pa.concat_tables(tables)
