"""The second kind of job: a function of a frame that holds whole groups of a key.

A run makes three passes. Batches are read and split by key; each split is combined; and each batch
gets its results back, in input order. What does not fit in memory waits in TMPDIR.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Ints, offsets_of, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_table
from pipeline.columns.keys import are_integers
from pipeline.columns.splits import POSITION, Shares, neighbouring_splits, split_by_key
from pipeline.engine.batches import Task
from pipeline.engine.exchange import Exchange
from pipeline.engine.job import Job, OwnOptions
from pipeline.engine.plans import Plan
from pipeline.engine.spool import Spool
from pipeline.tables.reading.base import Load
from pipeline.threads import in_order

# For the batches that wait, for the rows on their way to the splits, and for each table of results.
BYTES_IN_MEMORY = {"batches": 256 << 20, "splits": 256 << 20, "results": 96 << 20}
# A position is the number of a batch, and then the row's number within it.
_ROW_BITS = 32


@dataclass(frozen=True)
class Combined:
    """What a grouped job makes of some whole groups."""

    # One row for each row given, in the same order.
    rows: pd.DataFrame
    # Tables of groups. Each has a POSITION, usually that of the group's first row.
    groups: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GroupedJob(Job[OwnOptions]):
    """`score` reads and checks each row alone, `combine` sees whole groups, and `finish` ends."""

    # The text column of `score`'s frame that names the group.
    key: str
    # Its columns that `combine` is given if they exist, beside `refused` and POSITION; and those
    # kept for
    # `finish`.
    sent: tuple[str, ...]
    kept: tuple[str, ...] = ()
    # Takes whole groups, each in input order, and the rows of the opening table with their keys.
    combine: Callable[[pd.DataFrame, pd.DataFrame, OwnOptions], Combined]
    # Takes a batch's input columns, and its kept and combined ones. Gives the results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, OwnOptions], pd.DataFrame]
    # Why the rows cannot be scored file by file.
    unsplittable: str
    # About how many rows to combine in one call.
    rows_at_once: int = 1 << 17


@dataclass(frozen=True)
class _Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The batch's columns that are simply columns of its table, which a spill would store twice.
    places: dict[str, int]
    checks: Checks
    kept: pd.DataFrame
    # The row of the batch at each place of its splits.
    order: Ints


@dataclass
class GroupedPlan(Plan):
    """Runs a grouped job on this machine's threads."""

    job: GroupedJob[Any]
    # What was known of the groups before the first row, such as players' opening totals.
    opening: pd.DataFrame | None = None

    def why_unsplittable(self) -> str:
        return self.job.unsplittable

    def note_integers(self, kinds: Mapping[str, pa.DataType]) -> None:
        key = self.job.key
        if (
            key in kinds
            and self.opening is not None
            and not are_integers(self.opening[key], kinds[key])
        ):
            kinds = {name: kind for name, kind in kinds.items() if name != key}
        super().note_integers(kinds)

    def tasks(self, loads: Iterable[Load]) -> Iterator[Task]:
        run = _Run(self.job, self.options, self.opening)
        reads = (partial(run.read, number, load) for number, load in enumerate(loads))
        tickets = list(in_order(reads))
        run.combine_all()
        for number, ticket in enumerate(tickets):
            yield partial(run.finish, number, ticket)


class _Run:
    def __init__(self, job: GroupedJob[Any], options: Any, opening: pd.DataFrame | None) -> None:
        self._job = job
        self._options = options
        self._opening = Exchange(BYTES_IN_MEMORY["splits"])
        self._has_opening = opening is not None
        if opening is not None:
            opening = opening.assign(**{POSITION: np.arange(-len(opening), 0)})
            self._opening.send(0, split_by_key(opening, job.key)[0])
        self._waiting = Spool[_Waiting](BYTES_IN_MEMORY["batches"])
        self._splits = Exchange(BYTES_IN_MEMORY["splits"])
        self._results = Exchange(BYTES_IN_MEMORY["results"])
        self._groups: dict[str, Exchange] = {}

    def read(self, number: int, load: Load) -> int:
        """Check a batch and send its rows to their splits. Gives the batch's place in the spool."""
        batch = load()
        checks = Checks.after(batch.faults, len(batch))
        rows = self._job.score(self._job.inputs(batch), checks, self._options.for_batch(batch))
        sent = rows.filter(self._job.sent).assign(refused=checks.refused)
        sent[POSITION] = np.arange(len(batch)) + (number << _ROW_BITS)
        shares, order = split_by_key(sent, self._job.key)
        self._splits.send(number, shares)

        kept = rows[list(self._job.kept)]
        places = _places_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in places}
        waiting = _Waiting(
            replace(batch, columns=columns), places, checks, kept, order.astype(np.int32)
        )
        size = batch.table.nbytes + int(kept.memory_usage().sum()) + waiting.order.nbytes
        return self._waiting.add(waiting, size)

    def combine_all(self) -> None:
        """Combine every split, and send the results back to their batches."""
        sizes = self._splits.sizes()
        ranges = neighbouring_splits(sizes.sum(axis=0), self._job.rows_at_once)
        calls = (partial(self._combine, splits, sizes[:, splits].sum(axis=1)) for splits in ranges)
        list(in_order(calls))
        del self._splits

    def _combine(self, splits: range, rows_by_batch: Ints) -> None:
        if self._has_opening:
            opening = self._opening.receive(splits)
        else:
            opening = pd.DataFrame()
        combined = self._job.combine(self._splits.receive(splits), opening, self._options)
        self._results.send(splits.start, Shares(to_table(combined.rows), offsets_of(rows_by_batch)))
        later_batches = np.arange(1, len(rows_by_batch) + 1) << _ROW_BITS
        for name, groups in combined.groups.items():
            groups = groups.sort_values(POSITION, kind="stable")
            bounds = np.append(0, groups[POSITION].searchsorted(later_batches))
            exchange = self._groups.setdefault(name, Exchange(BYTES_IN_MEMORY["results"]))
            exchange.send(splits.start, Shares(to_table(groups), bounds))

    def finish(self, number: int, ticket: int) -> Scored:
        """A batch with its results, and with the groups that first appear in it."""
        waiting, own = self._waiting.get(ticket), range(number, number + 1)
        batch = waiting.batch
        for name, place in waiting.places.items():
            batch.columns[name] = to_arrow(batch.table.column(place))
        combined = self._results.receive(own)
        input_order = np.empty(len(batch), np.intp)
        input_order[waiting.order] = np.arange(len(batch))
        combined = combined.take(input_order).reset_index(drop=True)
        rows = pd.concat([waiting.kept, combined], axis=1)
        workings = self._job.finish(frame_of(batch.columns), rows, waiting.checks, self._options)
        scored = self._job.scored(batch, workings, waiting.checks, self._options)
        scored.groups = {
            name: groups.receive(own).sort_values(POSITION, kind="stable", ignore_index=True)
            for name, groups in self._groups.items()
        }
        return scored


def _places_in_table(batch: Batch) -> dict[str, int]:
    places = {
        _identity(to_arrow(column)): place for place, column in enumerate(batch.table.columns)
    }
    identities = {name: _identity(column) for name, column in batch.columns.items()}
    return {name: places[identity] for name, identity in identities.items() if identity in places}


def _identity(column: pa.Array) -> tuple[object, ...]:
    addresses = (buffer.address for buffer in column.buffers() if buffer is not None)
    return column.type, column.offset, *addresses
