"""Jobs that need all the rows of a key together, such as all of a player's sessions.

Such a job is a groupby over more rows than fit in memory. It takes three passes:

1. Read. The job's `parse` checks each batch. The rows are partitioned by a hash of their key, so
   that each group lies in one partition, and the batch itself is put aside.
2. Combine. The job's `combine` works on a few partitions at a time, and so sees whole groups. Its
   results are cut up again, by the batch that each came from.
3. Finish. Each batch gets its results back in its own order, and the job's `finish` completes it.

`Passes` holds the work of each pass. `grouped_tasks` runs it on threads, and what does not fit in
memory meanwhile waits in TMPDIR. `shuffle.py` runs it on a cluster.

The "sent" rows, which go from the first pass to the second, have these columns:

    the job's `sent`  those of them that `parse` gave
    refused           True for a row that already has an error
    ROW_ORDER         the row's position in the input; a prior's rows have negative ones
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, NamedTuple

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

# A ROW_ORDER has the row's number within its batch in these low bits, and the batch's number above.
_ROW_BITS = 32
# The name of the per-row results, among the tables that the second pass gives back.
ROWS = ""
# The name, among the tables of groups, of the rows that `combine` refuses. That table has
# ROW_ORDER and the error columns.
REFUSALS = "refusals"

# How much is kept in memory before the rest spills: of the waiting batches, of the sent rows, of
# each table of the prior, and of each table of results.
BYTES_IN_MEMORY = {
    "batches": 256 << 20,
    "partitions": 256 << 20,
    "prior": 96 << 20,
    "results": 96 << 20,
}


@dataclass(frozen=True)
class Prior:
    """What is known of the groups before the input's first row."""

    # Tables that have the job's key, such as opening totals. Their rows precede the input's.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # Counts that concern every group. The job's `survey` of the input is added to them.
    shared: Counts = field(default_factory=dict)
    # Called after the first pass, with the sent rows and their survey. It returns the prior to use
    # in place of this one. A ledger so loads only the earlier rows that this input needs.
    recall: "Callable[[Iterable[pd.DataFrame], Counts], Prior] | None" = None
    # True in just one of a run's calls of `combine`. That call reports what concerns the whole
    # input, so that it is reported once.
    is_first: bool = True

    def partitioned(self, key: str) -> dict[str, Exchange]:
        """Partition each table by its `key` column, and add a ROW_ORDER.

        The rows are numbered through all the tables, and end at -1, just before the input's.
        """
        exchanges = {name: Exchange(BYTES_IN_MEMORY["prior"]) for name in self.tables}

        def send(name: str, start: int, first_order: int) -> None:
            rows = self.tables[name].iloc[start : start + BATCH_ROWS]
            rows = rows.assign(**{ROW_ORDER: np.arange(len(rows)) + first_order + start})
            partitions, _ = partition_by_key(rows, key)
            exchanges[name].send(start, partitions)

        sends = []
        first_order = -sum(map(len, self.tables.values()))
        for name, table in self.tables.items():
            # An empty table is sent too, for its columns.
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


class ParsedBatch(NamedTuple):
    """A batch after the job's `parse`."""

    # The sent rows, as the module describes them.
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
    # The parsed columns that `combine` is given if they exist, beside `refused` and ROW_ORDER.
    sent: tuple[str, ...]
    # About how many rows `combine` is given at once. More cost memory, and fewer cost time.
    rows_at_once: int = ROWS_AT_ONCE
    # Its share of BYTES_IN_MEMORY. Beside a slow `combine`, spilling costs next to no time.
    memory_share: float = 1
    # The parsed columns that wait for `finish`.
    kept: tuple[str, ...] = ()
    # Takes the sent rows of some whole groups, each group in input order, and their prior.
    combine: Callable[[pd.DataFrame, Prior, GameSettings], Combined]
    # Takes a batch's sent rows, and counts what every group, or the summary, must know of them.
    survey: Callable[[pd.DataFrame], Counts] = lambda rows: {}
    # Takes a batch's input columns, and its kept and combined ones. Gives the results. Without
    # it, rows get errors but no results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, GameSettings], pd.DataFrame] | None

    def parsed(self, batch: Batch, settings: GameSettings, number: int = 0) -> ParsedBatch:
        """Run `parse` on a batch. `number` is the batch's position in the input, from 0."""
        batch, checks = self.with_plain_keys(batch)
        rows = self.parse(self.inputs(batch), checks, settings.for_batch(batch))
        first_order = number << _ROW_BITS
        sent = {name: rows[name].array for name in self.sent if name in rows}
        sent["refused"] = checks.refused.copy()
        sent[ROW_ORDER] = np.arange(first_order, first_order + len(batch))
        return ParsedBatch(frame_of(sent), rows.filter(self.kept), checks, batch)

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
        """Score a batch that holds whole groups, by all three passes at once."""
        sent, kept, checks, batch = self.parsed(batch, settings)
        survey = self.survey(sent)
        # By way of Arrow, so that the columns have the types that partitioning would give them.
        combined = self.combine(to_frame(to_table(sent)), Prior(shared=survey), settings)
        return replace(self.finished(batch, kept, checks, combined, settings), survey=survey)


def _sorted_by(groups: pd.DataFrame, key: Ints) -> pd.DataFrame:
    """Sort the rows stably by `key`, which has a value for each. Sorted rows are not moved."""
    if (key[1:] >= key[:-1]).all():
        return groups.reset_index(drop=True)
    return taken(groups, np.argsort(key, kind="stable"))


@dataclass(frozen=True)
class Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The columns that were taken out of `batch.columns` because `batch.table` holds the same data,
    # which a spill would store twice. Each has its position in the table, and its own type.
    columns_in_table: dict[str, tuple[int, pa.DataType]]
    checks: Checks
    kept: pd.DataFrame
    # The batch's row numbers in partition order, which is the order in which results come back.
    # Empty for a job without `finish`.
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
        """Run the first pass on a batch.

        Returns what must wait for the third pass, cut down to what that needs, and the sent rows
        by partition.
        """
        sent, kept, checks, batch = self.job.parsed(batch, self.settings, number)
        partitions, order = partition_by_key(sent, self.key)
        if not self.job.finish:
            batch = self._with_only_summary_columns(batch)
            order = order[:0]
        if not self.copies_input:
            # A table without columns would lose its length in a spill.
            batch = replace(batch, table=pa.table({"nothing": pa.nulls(len(batch))}))
        in_table = _columns_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in in_table}
        batch = replace(batch, columns=columns)
        survey = self.job.survey(sent)
        return Waiting(batch, in_table, checks, kept, order.astype(np.int32), survey), partitions

    def _with_only_summary_columns(self, batch: Batch) -> Batch:
        """Drop the columns that the summary does not read. Without `finish`, nothing else does."""
        needed = [self.job.recorded]
        if fits_a_sheet(batch):
            needed += self.job.summed_columns
        columns = {name: column for name, column in batch.columns.items() if name in needed}
        return replace(batch, columns=columns)

    def ranges(self, sizes: Ints) -> list[range]:
        """Choose the ranges of partitions to combine together, given each partition's size."""
        return partition_ranges(sizes, self.job.rows_at_once)

    def combine(
        self, rows: pd.DataFrame, prior: Prior, rows_by_batch: Ints, extra_batches: int = 0
    ) -> dict[str, PartitionedTable]:
        """Run the second pass on the sent rows of some partitions.

        `rows` are in order of batch, and `rows_by_batch` says how many came from each. Returns the
        per-row results under ROWS, and the job's tables of groups under their own names. Each
        table is partitioned by the batch that it goes back to.

        Groups from the prior, such as players with an opening total, are written first, in
        `extra_batches` batches of their own. If that is 0, they go to the input's first batch.
        """
        combined = self.job.combine(rows, prior, self.settings)
        tables = {}
        if self.job.finish:
            # The extra batches have no rows.
            sizes = np.pad(rows_by_batch, (extra_batches, 0))
            tables[ROWS] = PartitionedTable(to_table(combined.rows), offsets_of(sizes))
        ends = _batch_ends(extra_batches, len(rows_by_batch))
        for name, groups in combined.groups.items():
            batch_of_group = np.searchsorted(ends, groups[ROW_ORDER].to_numpy(), side="right")
            # Each batch sorts its own groups, so here they only have to lie together.
            groups = _sorted_by(groups, batch_of_group)
            sizes = np.bincount(batch_of_group, minlength=len(ends))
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
        # From partition order back to the batch's own.
        rows = taken(groups.pop(ROWS, pd.DataFrame()), inverse(waiting.order))
        combined = Combined(rows, groups)
        scored = self.job.finished(batch, waiting.kept, checks, combined, self.settings)
        return replace(scored, survey=waiting.survey)


def _batch_ends(extra_batches: int, input_batches: int) -> Ints:
    """The ROW_ORDER before which each batch ends: first the extra batches, then the input's.

    The extra batches share out the prior's negative orders, BATCH_ROWS to each, and so the last of
    them ends at 0. The first also takes any remainder.
    """
    extra_ends = np.arange(1 - extra_batches, 1) * BATCH_ROWS
    input_ends = np.arange(1, input_batches + 1) << _ROW_BITS
    return np.append(extra_ends, input_ends)


def rows_in_batch(orders: pd.Series) -> Ints:
    """Turn each ROW_ORDER of the input into the row's number within its own batch."""
    return orders.to_numpy() & ((1 << _ROW_BITS) - 1)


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


def grouped_tasks(passes: Passes, prior: Prior, loads: Iterable[Load]) -> Iterator[Task]:
    """Run the first two passes on this machine's threads, and yield the third as tasks."""
    run = _LocalRun(passes)
    reads = (partial(run.read, number, load) for number, load in enumerate(loads))
    spool_numbers = list(in_order(reads))
    # Reading leaves gaps in the heap, which are too small for the arrays of the next pass.
    pa.default_memory_pool().release_unused()
    extra_batches = run.combine_all(prior)
    for number in range(extra_batches):
        yield partial(run.finish, number, None)
    for number, spool_number in enumerate(spool_numbers, start=extra_batches):
        yield partial(run.finish, number, spool_number)


class _LocalRun:
    """Holds the rows between the passes of a run on threads."""

    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        share = passes.job.memory_share
        self._budgets = {name: int(size * share) for name, size in BYTES_IN_MEMORY.items()}
        self._waiting = Spool[Waiting](self._budgets["batches"])
        # The sent rows. Each batch is a sender.
        self._partitions = Exchange(self._budgets["partitions"])
        self._surveys: list[Counts] = []
        # Each table of results. A range of partitions is a sender, and a batch a receiver.
        self._results: dict[str, Exchange] = {}

    def read(self, number: int, load: Load) -> int:
        """Run the first pass on a batch, and return its number in the spool of waiting batches."""
        batch = load()
        if number == 0:
            # An extra batch needs the input's columns, without any rows.
            self._read_empty_batch = partial(self._passes.read, 0, batch.take(np.arange(0)))
        waiting, partitions = self._passes.read(number, batch)
        self._partitions.send(number, partitions)
        self._surveys.append(waiting.survey)
        return self._waiting.add(waiting, waiting.nbytes)

    def combine_all(self, prior: Prior) -> int:
        """Run the second pass on every partition, and keep the results for the third.

        Returns the number of extra batches, which take the prior's groups.
        """
        # A row for each batch, and a column for each partition.
        sizes = self._partitions.sizes()
        input_sizes = sizes.sum(axis=0)
        survey = reduce(added, self._surveys)
        if prior.recall:
            sent_rows = map(self._partitions.receive, partition_ranges(input_sizes))
            prior = prior.recall(sent_rows, survey)
        shared = added(prior.shared, survey)
        prior_exchanges = prior.partitioned(self._passes.key)
        # A recalled prior can be large, and its rows are in the exchanges now.
        del prior
        prior_sizes = np.zeros(PARTITIONS, int)
        for exchange in prior_exchanges.values():
            prior_sizes += exchange.sizes().sum(axis=0)
        # Millions of groups in one batch would be one thread's work, and take too much memory.
        # A prior of under one batch needs none of its own, and goes with the input's first.
        extra_batches = int(prior_sizes.sum()) // BATCH_ROWS

        def combine(partitions: range) -> None:
            prior_tables = {
                name: exchange.receive(partitions) for name, exchange in prior_exchanges.items()
            }
            own_prior = Prior(prior_tables, shared, is_first=partitions.start == 0)
            rows = self._partitions.receive(partitions)
            rows_by_batch = sizes[:, partitions].sum(axis=1)
            results = self._passes.combine(rows, own_prior, rows_by_batch, extra_batches)
            for name, table in results.items():
                exchange = self._results.setdefault(name, Exchange(self._budgets["results"]))
                exchange.send(partitions.start, table)

        ranges = self._passes.ranges(input_sizes + prior_sizes)
        tasks = (partial(combine, partitions) for partitions in ranges)
        # This runs them on the threads. They leave their results in the exchanges.
        list(in_order(tasks))
        # The third pass needs the room that the sent rows took.
        del self._partitions
        return extra_batches

    def finish(self, number: int, spool_number: int | None) -> Scored:
        """Run the third pass on a batch.

        `number` counts the extra batches too. Those are not in the spool, and have None for it.
        """
        this_batch = range(number, number + 1)
        tables = {name: exchange.receive(this_batch) for name, exchange in self._results.items()}
        if spool_number is None:
            waiting, _ = self._read_empty_batch()
        else:
            waiting = self._waiting.get(spool_number)
        return self._passes.finish(waiting, tables)
