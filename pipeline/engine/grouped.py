"""A grouped job and its three passes.

Batches are parsed and partitioned by key; each partition is combined; and each batch gets its
results back. What does not fit in memory meanwhile waits in TMPDIR.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import BATCH_ROWS, Batch, Scored
from pipeline.columns.arrays import Ints, inverse, offsets_of, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, taken, to_frame, to_table
from pipeline.columns.partitions import (
    PARTITIONS,
    ROW_ORDER,
    ROWS_AT_ONCE,
    PartitionedTable,
    partition_by_key,
    partition_ranges,
    with_row_order_shifted,
)
from pipeline.engine.job import GameSettings, Job, Settings, Task
from pipeline.engine.spill import Exchange, Spool
from pipeline.summary.counts import fits_a_sheet
from pipeline.summary.tally import Counts, added
from pipeline.tables.reading.base import Load
from pipeline.threads import in_order

# A ROW_ORDER is the number of a batch, and then the row's number within it.
_ROW_BITS = 32
# Among the tables that a partition gives back, the one with a row for each row.
ROWS = ""
# Among the tables of groups, the rows that `combine` refuses: ROW_ORDER and the error columns.
REFUSALS = "refusals"

# For waiting batches, for the rows on their way to partitions, and for each table of a prior and
# of results.
BYTES_IN_MEMORY = {
    "batches": 256 << 20,
    "partitions": 256 << 20,
    "prior": 96 << 20,
    "results": 96 << 20,
}


@dataclass(frozen=True)
class Prior:
    """What is known of the groups beside the input's rows."""

    # Tables that have the job's key, such as opening totals. Their rows precede the input's.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # What concerns every group. The job's `survey` adds to it.
    shared: Counts = field(default_factory=dict)
    # Gives the prior to use in place of this one, from the input's sent rows and their survey.
    recall: "Callable[[Iterable[pd.DataFrame], Counts], Prior] | None" = None
    # True for just one of a run's calls of `combine`, which can so speak for the whole input.
    is_first: bool = True

    def partitioned(self, key: str) -> dict[str, Exchange]:
        """Each table by partition, with a ROW_ORDER below 0."""
        exchanges = {name: Exchange(BYTES_IN_MEMORY["prior"]) for name in self.tables}

        def send(name: str, start: int, first_order: int) -> None:
            rows = self.tables[name].iloc[start : start + BATCH_ROWS]
            rows = rows.assign(**{ROW_ORDER: np.arange(len(rows)) + first_order + start})
            exchanges[name].send(start, partition_by_key(rows, key)[0])

        sends = []
        first_order = -sum(map(len, self.tables.values()))
        for name, table in self.tables.items():
            starts = range(0, max(len(table), 1), BATCH_ROWS)
            sends += [partial(send, name, start, first_order) for start in starts]
            first_order += len(table)
        list(in_order(sends))
        return exchanges


@dataclass(frozen=True)
class Combined:
    """What a grouped job makes of some whole groups."""

    # One row for each row given, in the same order; or no columns, for a job without `finish`.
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
    # About how many rows `combine` is given at once. More cost memory, and fewer cost time.
    rows_at_once: int = ROWS_AT_ONCE
    # Its share of BYTES_IN_MEMORY. Beside a slow `combine`, spilling costs next to no time.
    memory_share: float = 1
    # The parsed columns that wait for `finish`.
    kept: tuple[str, ...] = ()
    # Takes whole groups, each in input order, and what is known of them beforehand.
    combine: Callable[[pd.DataFrame, Prior, GameSettings], Combined]
    # Takes a batch's sent rows, and counts what every group, or the summary, must know of them.
    survey: Callable[[pd.DataFrame], Counts] = lambda rows: {}
    # Takes a batch's input columns, and its kept and combined ones. Gives the results. Without
    # it, rows get errors but no results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, GameSettings], pd.DataFrame] | None

    def parsed(
        self, batch: Batch, settings: GameSettings, number: int = 0
    ) -> tuple[pd.DataFrame, pd.DataFrame, Checks, Batch]:
        """The sent and kept columns of the batch with that number, its checks, and itself."""
        batch, checks = self.with_plain_keys(batch)
        rows = self.parse(self.inputs(batch), checks, settings.for_batch(batch))
        first = number << _ROW_BITS
        sent = {name: rows[name].array for name in self.sent if name in rows}
        sent |= {"refused": checks.refused.copy(), ROW_ORDER: np.arange(first, first + len(batch))}
        return frame_of(sent), rows.filter(self.kept), checks, batch

    def finished(
        self,
        batch: Batch,
        kept: pd.DataFrame,
        checks: Checks,
        combined: Combined,
        settings: GameSettings,
    ) -> Scored:
        """The batch with its results, and with the groups that first appear in it."""
        groups = {
            name: _sorted_by(table, table[ROW_ORDER].to_numpy())
            for name, table in combined.groups.items()
        }
        if REFUSALS in groups:
            refusals = groups.pop(REFUSALS)
            checks.refuse_listed(rows_in_batch(refusals[ROW_ORDER]), refusals)
        workings = pd.DataFrame(index=pd.RangeIndex(len(batch)))
        if self.finish:
            rows = pd.concat([kept, combined.rows.reset_index(drop=True)], axis=1)
            workings = self.finish(frame_of(batch.columns), rows, checks, settings)
        scored = self.scored(batch, workings, checks, settings)
        scored.groups = groups
        return scored

    def run(self, batch: Batch, settings: GameSettings) -> Scored:
        """Score a batch that holds whole groups."""
        sent, kept, checks, batch = self.parsed(batch, settings)
        survey = self.survey(sent)
        combined = self.combine(to_frame(to_table(sent)), Prior(shared=survey), settings)
        return replace(self.finished(batch, kept, checks, combined, settings), survey=survey)


def _sorted_by(groups: pd.DataFrame, key: Ints) -> pd.DataFrame:
    if (key[1:] >= key[:-1]).all():
        return groups.reset_index(drop=True)
    return taken(groups, np.argsort(key, kind="stable"))


@dataclass(frozen=True)
class Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The batch's columns that are simply columns of its table, which a spill would store twice:
    # the place of each there, and its own type.
    places: dict[str, tuple[int, pa.DataType]]
    checks: Checks
    kept: pd.DataFrame
    # The row of the batch at each place of its partitions. Empty if no results come back.
    order: Ints
    survey: Counts

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        arrays = (self.batch.table, *self.batch.columns.values(), self.order)
        return sum(array.nbytes for array in arrays) + int(self.kept.memory_usage().sum())


@dataclass(frozen=True)
class Passes:
    """The work of each pass, which is the same on threads and on a cluster."""

    job: GroupedJob[Any]
    key: str
    settings: Settings
    # Whether any output repeats the input's own columns.
    copies_input: bool = True

    def read(self, number: int, batch: Batch) -> tuple[Waiting, PartitionedTable]:
        """Parse a batch. Gives what must wait for the last pass, and its rows by partition."""
        sent, kept, checks, batch = self.job.parsed(batch, self.settings, number)
        partitions, order = partition_by_key(sent, self.key)
        if not self.job.finish:
            # Only the summary reads the batch again.
            summed = self.job.summed_columns if fits_a_sheet(batch) else ()
            read_again = (*summed, self.job.recorded)
            columns = {name: own for name, own in batch.columns.items() if name in read_again}
            batch, order = replace(batch, columns=columns), order[:0]
        if not self.copies_input:
            # A table without columns would lose its length in a spill.
            batch = replace(batch, table=pa.table({"nothing": pa.nulls(len(batch))}))
        places = _places_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in places}
        batch = replace(batch, columns=columns)
        survey = self.job.survey(sent)
        return Waiting(batch, places, checks, kept, order.astype(np.int32), survey), partitions

    def ranges(self, sizes: Ints) -> list[range]:
        """The ranges of partitions, of these sizes, that are combined together."""
        return partition_ranges(sizes, self.job.rows_at_once)

    def combine(
        self, rows: pd.DataFrame, prior: Prior, rows_by_batch: Ints, leading: int = 0
    ) -> dict[str, PartitionedTable]:
        """The results under ROWS, and the tables of groups, each with a partition for every batch.

        The groups that the prior lists come before the input's. They go to the first batch, or if
        they are many, to so many `leading` batches of their own.
        """
        combined = self.job.combine(rows, prior, self.settings)
        tables = {}
        if self.job.finish:
            sizes = np.pad(rows_by_batch, (leading, 0))
            tables[ROWS] = PartitionedTable(to_table(combined.rows), offsets_of(sizes))
        ends = np.append(
            np.arange(1 - leading, 1) * BATCH_ROWS,
            np.arange(1, len(rows_by_batch) + 1) << _ROW_BITS,
        )
        for name, groups in combined.groups.items():
            # Each batch sorts its own groups, so here they only have to lie together.
            batches = np.searchsorted(ends, groups[ROW_ORDER].to_numpy(), side="right")
            groups = _sorted_by(groups, batches)
            sizes = np.bincount(batches, minlength=len(ends))
            tables[name] = PartitionedTable(to_table(groups), offsets_of(sizes))
        return tables

    def finish(self, waiting: Waiting, tables: Mapping[str, pd.DataFrame]) -> Scored:
        """Give a batch the results that the partitions sent back."""
        # A cluster may run this twice on the same `waiting`, so that stays as it is.
        batch, checks = waiting.batch, waiting.checks.copy()
        columns = {
            name: to_arrow(batch.table.column(place)).cast(kind)
            for name, (place, kind) in waiting.places.items()
        }
        batch = replace(batch, columns=batch.columns | columns)
        groups = dict(tables)
        rows = taken(groups.pop(ROWS, pd.DataFrame()), inverse(waiting.order))
        combined = Combined(rows, groups)
        scored = self.job.finished(batch, waiting.kept, checks, combined, self.settings)
        return replace(scored, survey=waiting.survey)


def rows_in_batch(orders: pd.Series) -> Ints:
    """The row that each ROW_ORDER of the input stands for, within its own batch."""
    return orders.to_numpy() & ((1 << _ROW_BITS) - 1)


def after_batches(rows: pa.Table, count: int) -> pa.Table:
    """The rows with their ROW_ORDER moved on, as if `count` more batches had come before them."""
    return with_row_order_shifted(rows, count << _ROW_BITS)


def _places_in_table(batch: Batch) -> dict[str, tuple[int, pa.DataType]]:
    places = {
        _identity(to_arrow(column)): place for place, column in enumerate(batch.table.columns)
    }
    return {
        name: (places[identity], column.type)
        for name, column in batch.columns.items()
        if (identity := _identity(column)) in places
    }


def _identity(column: pa.Array) -> tuple[object, ...]:
    """The same for two columns that share their memory, even as the two kinds of string."""
    kind, buffers = column.type, column.buffers()
    if kind in (pa.string(), pa.large_string()) and buffers[2]:
        kind, buffers = pa.string(), buffers[::2]
    if pa.types.is_dictionary(kind):
        buffers += column.dictionary.buffers()
    return kind, column.offset, *(buffer.address for buffer in buffers if buffer is not None)


def grouped_tasks(passes: Passes, prior: Prior, loads: Iterable[Load]) -> Iterator[Task]:
    """Run the first two passes on this machine's threads, and give the last as tasks."""
    run = _Run(passes)
    reads = (partial(run.read, number, load) for number, load in enumerate(loads))
    tickets = list(in_order(reads))
    # Reading leaves gaps in the heap, which are too small for the arrays of the next pass.
    pa.default_memory_pool().release_unused()
    leading = run.combine_all(prior)
    for number, ticket in enumerate([None] * leading + tickets):
        yield partial(run.finish, number, ticket)


class _Run:
    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        share = passes.job.memory_share
        self._budgets = {name: int(size * share) for name, size in BYTES_IN_MEMORY.items()}
        self._waiting = Spool[Waiting](self._budgets["batches"])
        self._partitions = Exchange(self._budgets["partitions"])
        self._surveys: list[Counts] = []
        self._results: dict[str, Exchange] = {}

    def read(self, number: int, load: Load) -> int:
        """Parse a batch and send its rows to their partitions. Gives its place in the spool."""
        batch = load()
        if number == 0:
            self._empty = partial(self._passes.read, 0, batch.take(np.arange(0)))
        waiting, partitions = self._passes.read(number, batch)
        self._partitions.send(number, partitions)
        self._surveys.append(waiting.survey)
        return self._waiting.add(waiting, waiting.nbytes)

    def combine_all(self, prior: Prior) -> int:
        """Combine every partition, and send the results back. Gives how many batches lead."""
        sizes = self._partitions.sizes()
        surveyed = reduce(added, self._surveys)
        if prior.recall:
            rows = map(self._partitions.receive, partition_ranges(sizes.sum(axis=0)))
            prior = prior.recall(rows, surveyed)
        shared = added(prior.shared, surveyed)
        tables = prior.partitioned(self._passes.key)
        del prior
        known = sum((own.sizes().sum(axis=0) for own in tables.values()), np.zeros(PARTITIONS, int))
        # Millions of groups in one batch would be one thread's work, and take too much memory.
        leading = int(known.sum()) // BATCH_ROWS

        def combine(partitions: range) -> None:
            own = {name: table.receive(partitions) for name, table in tables.items()}
            rows, rows_by_batch = (
                self._partitions.receive(partitions),
                sizes[:, partitions].sum(axis=1),
            )
            results = self._passes.combine(
                rows, Prior(own, shared, is_first=partitions.start == 0), rows_by_batch, leading
            )
            for name, table in results.items():
                exchange = self._results.setdefault(name, Exchange(self._budgets["results"]))
                exchange.send(partitions.start, table)

        list(
            in_order(
                partial(combine, own) for own in self._passes.ranges(sizes.sum(axis=0) + known)
            )
        )
        del self._partitions
        return leading

    def finish(self, number: int, ticket: int | None) -> Scored:
        """The batch with that number. One that leads has no ticket, and no rows."""
        own = range(number, number + 1)
        tables = {name: exchange.receive(own) for name, exchange in self._results.items()}
        waiting = self._empty()[0] if ticket is None else self._waiting.get(ticket)
        return self._passes.finish(waiting, tables)
