"""Jobs that need all the rows of a key together, such as all of a player's sessions.

Such a job is a groupby over more rows than fit in memory. It takes three passes:

1. Read. The job's `parse` checks each batch. The rows are partitioned by a hash of their key, so
   that each group lies in one partition, and the batch itself is put aside.
2. Combine. The job's `combine` works on a few partitions at a time, and so sees whole groups. Its
   results are cut up again, by the batch that each came from.
3. Finish. Each batch gets its results back in its own order, and the job's `finish` completes it.

Nothing is partitioned while the rows take less than the job's `bytes_combined_whole`. Its `combine`
then gets them all in one call, without ROW_ORDER, for which their position stands.

`Passes` holds the work of each pass. `grouped_tasks` runs it on threads, and what does not fit in
memory meanwhile waits in TMPDIR. `shuffle.py` runs it on a cluster.

The "sent" rows, which go from the first pass to the second, have these columns:

    the job's `sent`  those of them that `parse` gave
    refused           True for a row that already has an error
    ROW_ORDER         the row's position in the input
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, inverse, offsets_of, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, taken, to_frame, to_table
from pipeline.columns.hashes import partition_numbers
from pipeline.columns.partitions import (
    ROW_ORDER,
    ROWS_AT_ONCE,
    PartitionedTable,
    partition_ranges,
    partitioned,
    with_row_order_shifted,
)
from pipeline.engine.job import GameSettings, Job, Settings, Task
from pipeline.engine.spill import Exchange, Spool
from pipeline.engine.whole import WholeFrame
from pipeline.tables.batch import Batch, Scored
from pipeline.tables.reading.base import Load
from pipeline.threads import in_order

# A ROW_ORDER has the row's number within its batch in these low bits, and the batch's number above.
_ROW_BITS = 32
# The name of the per-row results, among the tables that the second pass gives back.
ROWS = ""
# The name, among the tables of groups, of the rows that `combine` refuses. That table has
# ROW_ORDER and the error columns.
REFUSALS = "refusals"

# Among the per-row results of partitioned rows: each row's number within its batch.
_ROW_IN_BATCH = "row_in_batch"

# How much is kept in memory before the rest spills: of the waiting batches, of the partitioned
# rows, and of each table of results.
BYTES_IN_MEMORY = {"batches": 256 << 20, "partitions": 256 << 20, "results": 96 << 20}


@dataclass(frozen=True)
class Combined:
    """What a grouped job makes of some whole groups."""

    # One row for each row given, in the same order; or no columns, for a job without `finish`.
    rows: pd.DataFrame
    # Tables of groups. A group goes back to the batch that has its ROW_ORDER, usually that of its
    # first row. A table without that column goes whole to the first batch.
    groups: Mapping[str, pd.DataFrame] = field(default_factory=dict)


class ParsedBatch(NamedTuple):
    """A batch after the job's `parse`."""

    # The sent rows, as the module describes them, but as yet without ROW_ORDER.
    sent: pd.DataFrame
    # The job's `kept` columns.
    kept: pd.DataFrame
    checks: Checks
    # The batch itself, with its keys in their plain spelling.
    batch: Batch


@dataclass(frozen=True, kw_only=True)
class GroupedJob(Job[GameSettings]):
    """A job with one function for each of the three passes: `parse`, `combine` and `finish`."""

    # Takes a batch's input columns, checks each row alone, and gives the parsed columns.
    parse: Callable[[pd.DataFrame, Checks, GameSettings], pd.DataFrame]
    # The parsed text column that names the group. None if no group spans two batches.
    key: str | None
    # Takes sent rows, and gives each a byte that is the same within a group. By default it is a
    # hash of the key.
    partition: Callable[[pd.DataFrame], Ints] | None = None
    # The parsed columns that `combine` is given if they exist, beside `refused` and ROW_ORDER.
    sent: tuple[str, ...]
    # About how many rows `combine` is given at once. More cost memory, and fewer cost time.
    rows_at_once: int = ROWS_AT_ONCE
    # Sent rows of up to so many bytes are not partitioned. That suits only a quick `combine`, since
    # it then has one thread.
    bytes_combined_whole: int = 0
    # Its share of BYTES_IN_MEMORY. Beside a slow `combine`, spilling costs next to no time.
    memory_share: float = 1
    # The parsed columns that wait for `finish`.
    kept: tuple[str, ...] = ()
    # Takes the sent rows of some whole groups, each group in input order.
    combine: Callable[[pd.DataFrame, GameSettings], Combined]
    # Takes a batch's input columns, and its kept and combined ones. Gives the results. Without
    # it, rows get errors but no results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, GameSettings], pd.DataFrame] | None

    def parsed(self, batch: Batch, settings: GameSettings) -> ParsedBatch:
        """Run `parse` on a batch."""
        batch, checks = self.with_plain_keys(batch)
        rows = self.parse(self.inputs(batch), checks, settings.for_batch(batch))
        sent = {name: rows[name] for name in self.sent if name in rows}
        sent["refused"] = checks.refused.copy()
        kept = rows.filter(self.kept) if self.kept else pd.DataFrame(index=rows.index)
        return ParsedBatch(frame_of(sent), kept, checks, batch)

    def finished(
        self,
        batch: Batch,
        kept: pd.DataFrame,
        checks: Checks,
        combined: Combined,
        settings: GameSettings,
    ) -> Scored:
        """Run `finish` on a batch, and attach the groups that first appear in it.

        `kept` and `combined.rows` have a row for each row of the batch, in its order. The rows
        that `combine` refused are added to `checks`.
        """
        groups = {name: _in_row_order(table) for name, table in combined.groups.items()}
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
        """Score a batch that holds whole groups, by all three passes at once."""
        sent, kept, checks, batch = self.parsed(batch, settings)
        # By way of Arrow, so that the columns have the types that partitioning would give them.
        combined = self.combine(to_frame(to_table(in_batch(sent, 0))), settings)
        return self.finished(batch, kept, checks, combined, settings)


def in_batch(sent: pd.DataFrame, number: int) -> pd.DataFrame:
    """Give ROW_ORDER to the sent rows of the batch that has this position in the input, from 0."""
    first_order = number << _ROW_BITS
    return sent.assign(**{ROW_ORDER: np.arange(first_order, first_order + len(sent))})


def _in_row_order(groups: pd.DataFrame) -> pd.DataFrame:
    """Sort the groups stably by any ROW_ORDER, under a fresh index. Sorted ones are not moved."""
    if ROW_ORDER in groups and not groups[ROW_ORDER].is_monotonic_increasing:
        return taken(groups, np.argsort(groups[ROW_ORDER].to_numpy(), kind="stable"))
    return groups.reset_index(drop=True)


@dataclass(frozen=True)
class Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The columns that were taken out of `batch.columns` because `batch.table` holds the same data,
    # which a spill would store twice. Each has its position in the table, and its own type.
    columns_in_table: dict[str, tuple[int, pa.DataType]]
    checks: Checks
    kept: pd.DataFrame

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        arrays = (self.batch.table, *self.batch.columns.values(), *self.batch.ids.values())
        return sum(array.nbytes for array in (*arrays, *(own for _, own in self.kept.items())))


@dataclass(frozen=True)
class Passes:
    """The work of each pass, which is the same on threads and on a cluster."""

    job: GroupedJob[Any]
    key: str
    settings: Settings
    # Whether any output repeats the input's own columns.
    copies_input: bool = True

    def read(self, batch: Batch) -> tuple[Waiting, pd.DataFrame]:
        """Run the first pass on a batch.

        Returns what must wait for the third pass, cut down to what that needs, and the sent rows.
        """
        sent, kept, checks, batch = self.job.parsed(batch, self.settings)
        if not self.job.finish:
            # The summary reads the recorded values, and nothing reads the rest.
            recorded = batch.columns.keys() & {self.job.recorded}
            batch = replace(batch, columns={name: batch.columns[name] for name in recorded})
        if not self.copies_input:
            # A table without columns would lose its length in a spill.
            batch = replace(batch, table=pa.table({"nothing": pa.nulls(len(batch))}))
        in_table = _columns_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in in_table}
        return Waiting(replace(batch, columns=columns), in_table, checks, kept), sent

    def partitioned(self, sent: pd.DataFrame, number: int) -> PartitionedTable:
        """Cut the sent rows of the batch with that number into partitions of whole groups."""
        sent = in_batch(sent, number)
        if self.job.partition:
            return partitioned(sent, self.job.partition(sent))
        return partitioned(sent, partition_numbers(to_arrow(sent[self.key])))

    def ranges(self, sizes: Ints) -> list[range]:
        """Choose the ranges of partitions to combine together, given each partition's size."""
        return partition_ranges(sizes, self.job.rows_at_once)

    def combine(self, rows: pd.DataFrame, rows_by_batch: Ints) -> dict[str, PartitionedTable]:
        """Run the second pass on the sent rows of some partitions, or on the whole input's.

        `rows` are in order of batch, and `rows_by_batch` says how many came from each. Returns the
        per-row results under ROWS, and the job's tables of groups under their own names. Each
        table is partitioned by the batch that it goes back to.
        """
        combined = self.job.combine(rows, self.settings)
        is_whole = ROW_ORDER not in rows
        tables = {}
        if self.job.finish:
            results = to_table(combined.rows)
            if not is_whole:
                places = rows_in_batch(rows[ROW_ORDER]).astype(np.int32)
                results = results.append_column(_ROW_IN_BATCH, pa.array(places))
            tables[ROWS] = PartitionedTable(results, offsets_of(rows_by_batch))
        for name, groups in combined.groups.items():
            sizes = np.bincount([0], minlength=len(rows_by_batch)) * len(groups)
            if ROW_ORDER in groups:
                if is_whole:
                    groups = groups.assign(
                        **{ROW_ORDER: _as_orders(groups[ROW_ORDER], rows_by_batch)}
                    )
                groups = _in_row_order(groups)
                batch_of_group = groups[ROW_ORDER].to_numpy() >> _ROW_BITS
                sizes = np.bincount(batch_of_group, minlength=len(rows_by_batch))
            tables[name] = PartitionedTable(to_table(groups), offsets_of(sizes))
        return tables

    def finish(self, waiting: Waiting, tables: Mapping[str, pd.DataFrame]) -> Scored:
        """Run the third pass on a batch, given its share of each table from `combine`."""
        # A cluster may run this twice on the same `waiting`, which must therefore not change.
        batch, checks = waiting.batch, waiting.checks.copy()
        restored = {
            name: to_arrow(batch.table.column(position)).cast(kind)
            for name, (position, kind) in waiting.columns_in_table.items()
        }
        batch = replace(batch, columns=batch.columns | restored)
        groups = dict(tables)
        rows = groups.pop(ROWS, pd.DataFrame())
        if _ROW_IN_BATCH in rows:
            # From partition order back to the batch's own.
            order = inverse(rows[_ROW_IN_BATCH].to_numpy())
            rows = taken(rows.drop(columns=_ROW_IN_BATCH), order)
        combined = Combined(rows, groups)
        return self.job.finished(batch, waiting.kept, checks, combined, self.settings)


def rows_in_batch(orders: pd.Series) -> Ints:
    """Turn each ROW_ORDER of the input into the row's number within its own batch."""
    return orders.to_numpy() & ((1 << _ROW_BITS) - 1)


def _as_orders(positions: pd.Series, rows_by_batch: Ints) -> Ints:
    """Turn positions among all the input's rows into their ROW_ORDER."""
    starts = offsets_of(rows_by_batch)
    batches = np.searchsorted(starts, positions, side="right") - 1
    return (batches << _ROW_BITS) + positions.to_numpy() - starts.take(batches)


def after_batches(rows: pa.Table, count: int) -> pa.Table:
    """Shift the rows' ROW_ORDER, as if `count` more batches had come before them."""
    return with_row_order_shifted(rows, count << _ROW_BITS)


def _columns_in_table(batch: Batch) -> dict[str, tuple[int, pa.DataType]]:
    """Find the job's columns that share their memory with a column of the batch's table.

    Returns, by name, the position in the table and the type that the job's column has.
    """
    positions = {
        _memory_identity(to_arrow(column)): position
        for position, column in enumerate(batch.table.columns)
    }
    found = {}
    for name, column in batch.columns.items():
        identity = _memory_identity(column)
        if identity in positions:
            found[name] = (positions[identity], column.type)
    return found


def _memory_identity(column: pa.Array) -> tuple[object, ...]:
    """Make a key that is equal for two columns that share their memory."""
    kind, buffers = column.type, column.buffers()
    if kind in (pa.string(), pa.large_string()):
        validity, _offsets, characters = buffers
        if characters:
            # A cast between the two string types makes new offsets, and shares the rest.
            kind, buffers = pa.string(), [validity, characters]
    if pa.types.is_dictionary(kind):
        buffers += column.dictionary.buffers()
    addresses = [buffer.address for buffer in buffers if buffer is not None]
    return kind, column.offset, *addresses


def grouped_tasks(passes: Passes, loads: Iterable[Load]) -> Iterator[Task]:
    """Run the first two passes on this machine's threads, and yield the third as tasks."""
    run = _LocalRun(passes)
    spool_numbers = run.read_all(loads)
    run.combine_all()
    for number, spool_number in enumerate(spool_numbers):
        yield partial(run.finish, number, spool_number)


class _LocalRun:
    """Holds the rows between the passes of a run on threads."""

    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        share = passes.job.memory_share
        self._budgets = {name: int(size * share) for name, size in BYTES_IN_MEMORY.items()}
        self._waiting = Spool[Waiting](self._budgets["batches"])
        # The sent rows of each batch: unpartitioned while there is room, and after that with each
        # batch as a sender.
        self._whole: WholeFrame | None = None
        if passes.job.bytes_combined_whole:
            self._whole = WholeFrame(passes.job.bytes_combined_whole)
        self._partitions = Exchange(self._budgets["partitions"])
        # Each table of results. A range of partitions is a sender, and a batch a receiver.
        self._results: dict[str, Exchange] = {}

    def read_all(self, loads: Iterable[Load]) -> list[int]:
        """Run the first pass, and return each batch's number in the spool of waiting batches."""
        spool_numbers = []
        reads = (partial(self._read, number, load) for number, load in enumerate(loads))
        for number, (spool_number, sent) in enumerate(in_order(reads)):
            spool_numbers.append(spool_number)
            if sent is None or (self._whole and self._whole.add(sent)):
                continue
            self._send(number, sent)
            if self._whole:
                # That batch found no room, so the earlier ones are partitioned too.
                earlier = enumerate(self._whole.frames())
                self._whole = None
                list(in_order(partial(self._send, *numbered) for numbered in earlier))
        return spool_numbers

    def _read(self, number: int, load: Load) -> tuple[int, pd.DataFrame | None]:
        """Read a batch. Gives its number in the spool, and its rows if they may stay whole."""
        waiting, sent = self._passes.read(load())
        spool_number = self._waiting.add(waiting, waiting.nbytes)
        if self._whole:
            return spool_number, sent
        self._send(number, sent)
        return spool_number, None

    def _send(self, number: int, sent: pd.DataFrame) -> None:
        self._partitions.send(number, self._passes.partitioned(sent, number))

    def combine_all(self) -> None:
        """Run the second pass on all the rows, and keep the results for the third."""
        if self._whole:
            rows, rows_by_batch = self._whole.whole(), np.array(self._whole.lengths)
            self._whole = None
            self._keep(
                0, self._passes.combine(rows, rows_by_batch), self._passes.job.bytes_combined_whole
            )
            return
        # Reading leaves gaps in the heap, which are too small for the arrays of the next pass.
        pa.default_memory_pool().release_unused()
        # A row for each batch, and a column for each partition.
        sizes = self._partitions.sizes()

        def combine(partitions: range) -> None:
            rows = self._partitions.receive(partitions)
            results = self._passes.combine(rows, sizes[:, partitions].sum(axis=1))
            self._keep(partitions.start, results, self._budgets["results"])

        ranges = self._passes.ranges(sizes.sum(axis=0))
        # This runs them on the threads. They leave their results in the exchanges.
        list(in_order(partial(combine, partitions) for partitions in ranges))
        # The third pass needs the room that the sent rows took.
        del self._partitions

    def _keep(self, sender: int, results: Mapping[str, PartitionedTable], budget: int) -> None:
        for name, table in results.items():
            self._results.setdefault(name, Exchange(budget)).send(sender, table)

    def finish(self, number: int, spool_number: int) -> Scored:
        """Run the third pass on a batch."""
        this_batch = range(number, number + 1)
        tables = {name: exchange.receive(this_batch) for name, exchange in self._results.items()}
        return self._passes.finish(self._waiting.get(spool_number), tables)
