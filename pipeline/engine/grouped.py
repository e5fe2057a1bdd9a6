"""A grouped job and its three passes.

Batches are parsed and partitioned by key; each partition is combined; and each batch gets its
results back. What does not fit in memory meanwhile waits in TMPDIR.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Ints, inverse, offsets_of, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_frame, to_table
from pipeline.columns.partitions import (
    ROW_ORDER,
    PartitionedTable,
    partition_by_key,
    partition_ranges,
    with_row_order_shifted,
)
from pipeline.engine.job import GameSettings, Job, Settings, Task
from pipeline.engine.spill import Exchange, Spool
from pipeline.tables.reading.base import Load
from pipeline.threads import in_order

# A ROW_ORDER is the number of a batch, and then the row's number within it.
_ROW_BITS = 32
# Among the tables that a partition gives back, the one with a row for each row.
ROWS = ""

# For waiting batches, for the rows on their way to partitions, and for each table of results.
BYTES_IN_MEMORY = {"batches": 256 << 20, "partitions": 256 << 20, "results": 96 << 20}


@dataclass(frozen=True)
class Combined:
    """What a grouped job makes of some whole groups."""

    # One row for each row given, in the same order.
    rows: pd.DataFrame
    # Tables of groups. Each has a ROW_ORDER, usually that of the group's first row.
    groups: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GroupedJob(Job[GameSettings]):
    """`parse` reads and checks each row alone, `combine` sees whole groups, and `finish` ends."""

    parse: Callable[[pd.DataFrame, Checks, GameSettings], pd.DataFrame]
    # The parsed text column that names the group. None if no group spans two batches.
    key: str | None
    # The parsed columns that `combine` is given if they exist, beside `refused` and ROW_ORDER.
    sent: tuple[str, ...]
    # The parsed columns that wait for `finish`.
    kept: tuple[str, ...] = ()
    # Takes whole groups, each in input order, and the rows of the opening table with their keys.
    combine: Callable[[pd.DataFrame, pd.DataFrame, GameSettings], Combined]
    # Takes a batch's input columns, and its kept and combined ones. Gives the results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, GameSettings], pd.DataFrame]

    def parsed(
        self, batch: Batch, settings: GameSettings, number: int = 0
    ) -> tuple[pd.DataFrame, pd.DataFrame, Checks]:
        """The sent columns of the batch with that number, its kept columns, and its checks."""
        checks = Checks.after(batch.errors, len(batch))
        rows = self.parse(self.inputs(batch), checks, settings.for_batch(batch))
        sent = rows.filter(self.sent).assign(refused=checks.refused)
        sent[ROW_ORDER] = np.arange(len(batch)) + (number << _ROW_BITS)
        return sent, rows.filter(self.kept), checks

    def finished(
        self,
        batch: Batch,
        kept: pd.DataFrame,
        checks: Checks,
        combined: Combined,
        settings: GameSettings,
    ) -> Scored:
        """The batch with its results, and with the groups that first appear in it."""
        rows = pd.concat([kept, combined.rows.reset_index(drop=True)], axis=1)
        workings = self.finish(frame_of(batch.columns), rows, checks, settings)
        scored = self.scored(batch, workings, checks, settings)
        scored.groups = {
            name: groups.sort_values(ROW_ORDER, kind="stable", ignore_index=True)
            for name, groups in combined.groups.items()
        }
        return scored

    def run(self, batch: Batch, settings: GameSettings) -> Scored:
        """Score a batch that holds whole groups."""
        sent, kept, checks = self.parsed(batch, settings)
        combined = self.combine(to_frame(to_table(sent)), pd.DataFrame(), settings)
        return self.finished(batch, kept, checks, combined, settings)


@dataclass(frozen=True)
class Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The batch's columns that are simply columns of its table, which a spill would store twice.
    places: dict[str, int]
    checks: Checks
    kept: pd.DataFrame
    # The row of the batch at each place of its partitions.
    order: Ints


@dataclass(frozen=True)
class Passes:
    """The work of each pass, which is the same on threads and on a cluster."""

    job: GroupedJob[Any]
    key: str
    settings: Settings

    def partition_opening(self, opening: pd.DataFrame | None) -> PartitionedTable | None:
        """The opening table by partition. Its rows stand before the input's first."""
        if opening is None:
            return None
        opening = opening.assign(**{ROW_ORDER: np.arange(-len(opening), 0)})
        return partition_by_key(opening, self.key)[0]

    def read(self, number: int, batch: Batch) -> tuple[Waiting, PartitionedTable]:
        """Parse a batch. Gives what must wait for the last pass, and its rows by partition."""
        sent, kept, checks = self.job.parsed(batch, self.settings, number)
        partitions, order = partition_by_key(sent, self.key)
        places = _places_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in places}
        batch = replace(batch, columns=columns)
        return Waiting(batch, places, checks, kept, order.astype(np.int32)), partitions

    def combine(
        self, rows: pd.DataFrame, opening: pd.DataFrame, rows_by_batch: Ints
    ) -> dict[str, PartitionedTable]:
        """The results of whole groups, under ROWS, and the tables of groups: each with a partition
        for every batch.
        """
        combined = self.job.combine(rows, opening, self.settings)
        tables = {ROWS: PartitionedTable(to_table(combined.rows), offsets_of(rows_by_batch))}
        later_batches = np.arange(1, len(rows_by_batch) + 1) << _ROW_BITS
        for name, groups in combined.groups.items():
            groups = groups.sort_values(ROW_ORDER, kind="stable")
            bounds = np.append(0, groups[ROW_ORDER].searchsorted(later_batches))
            tables[name] = PartitionedTable(to_table(groups), bounds)
        return tables

    def finish(self, waiting: Waiting, tables: Mapping[str, pd.DataFrame]) -> Scored:
        """Give a batch the results that the partitions sent back."""
        # A cluster may run this twice on the same `waiting`, so that stays as it is.
        batch, checks = waiting.batch, waiting.checks.copy()
        columns = {
            name: to_arrow(batch.table.column(place)) for name, place in waiting.places.items()
        }
        batch = replace(batch, columns=batch.columns | columns)
        groups = dict(tables)
        rows = groups.pop(ROWS).take(inverse(waiting.order))
        return self.job.finished(batch, waiting.kept, checks, Combined(rows, groups), self.settings)


def after_batches(rows: pa.Table, count: int) -> pa.Table:
    """The rows with their ROW_ORDER moved on, as if `count` more batches had come before them."""
    return with_row_order_shifted(rows, count << _ROW_BITS)


def _places_in_table(batch: Batch) -> dict[str, int]:
    places = {
        _identity(to_arrow(column)): place for place, column in enumerate(batch.table.columns)
    }
    identities = {name: _identity(column) for name, column in batch.columns.items()}
    return {name: places[identity] for name, identity in identities.items() if identity in places}


def _identity(column: pa.Array) -> tuple[object, ...]:
    addresses = (buffer.address for buffer in column.buffers() if buffer is not None)
    return column.type, column.offset, *addresses


def grouped_tasks(
    passes: Passes, opening: pd.DataFrame | None, loads: Iterable[Load]
) -> Iterator[Task]:
    """Run the first two passes on this machine's threads, and give the last as tasks."""
    run = _Run(passes, opening)
    reads = (partial(run.read, number, load) for number, load in enumerate(loads))
    tickets = list(in_order(reads))
    run.combine_all()
    for number, ticket in enumerate(tickets):
        yield partial(run.finish, number, ticket)


class _Run:
    def __init__(self, passes: Passes, opening: pd.DataFrame | None) -> None:
        self._passes = passes
        self._opening: Exchange | None = None
        if partitions := passes.partition_opening(opening):
            self._opening = Exchange(BYTES_IN_MEMORY["partitions"])
            self._opening.send(0, partitions)
        self._waiting = Spool[Waiting](BYTES_IN_MEMORY["batches"])
        self._partitions = Exchange(BYTES_IN_MEMORY["partitions"])
        self._results: dict[str, Exchange] = {}

    def read(self, number: int, load: Load) -> int:
        """Parse a batch and send its rows to their partitions. Gives its place in the spool."""
        waiting, partitions = self._passes.read(number, load())
        self._partitions.send(number, partitions)
        size = waiting.batch.table.nbytes + int(waiting.kept.memory_usage().sum())
        return self._waiting.add(waiting, size + waiting.order.nbytes)

    def combine_all(self) -> None:
        """Combine every partition, and send the results back to their batches."""
        sizes = self._partitions.sizes()
        ranges = partition_ranges(sizes.sum(axis=0))
        calls = (
            partial(self._combine, partitions, sizes[:, partitions].sum(axis=1))
            for partitions in ranges
        )
        list(in_order(calls))
        del self._partitions

    def _combine(self, partitions: range, rows_by_batch: Ints) -> None:
        opening = self._opening.receive(partitions) if self._opening else pd.DataFrame()
        tables = self._passes.combine(self._partitions.receive(partitions), opening, rows_by_batch)
        for name, table in tables.items():
            exchange = self._results.setdefault(name, Exchange(BYTES_IN_MEMORY["results"]))
            exchange.send(partitions.start, table)

    def finish(self, number: int, ticket: int) -> Scored:
        own = range(number, number + 1)
        tables = {name: exchange.receive(own) for name, exchange in self._results.items()}
        return self._passes.finish(self._waiting.get(ticket), tables)
