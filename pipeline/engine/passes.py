"""A grouped job and its three passes, which are the same on threads and on a cluster.

Batches are read and split by key; each split is combined; and each batch gets its results back.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import Ints, inverse, offsets_of, to_arrow
from pipeline.columns.checks import Checks
from pipeline.columns.frames import frame_of, to_table
from pipeline.columns.splits import POSITION, Shares, split_by_key, with_positions_moved
from pipeline.engine.job import Job, OwnOptions

# A position is the number of a batch, and then the row's number within it.
_ROW_BITS = 32
# Among the tables that a split gives back, the one with a row for each row.
ROWS = ""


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
    # Its columns that `combine` is given if they exist, beside `refused` and POSITION.
    sent: tuple[str, ...]
    # Its columns that wait for `finish`.
    kept: tuple[str, ...] = ()
    # Takes whole groups, each in input order, and the rows of the opening table with their keys.
    combine: Callable[[pd.DataFrame, pd.DataFrame, OwnOptions], Combined]
    # Takes a batch's input columns, and its kept and combined ones. Gives the results.
    finish: Callable[[pd.DataFrame, pd.DataFrame, Checks, OwnOptions], pd.DataFrame]
    # Why the rows cannot be scored file by file, and so no run can be resumed.
    unsplittable: str


@dataclass(frozen=True)
class Waiting:
    """A batch between the first pass and the last."""

    batch: Batch
    # The batch's columns that are simply columns of its table, which a spill would store twice.
    places: dict[str, int]
    checks: Checks
    kept: pd.DataFrame
    # The row of the batch at each place of its splits.
    order: Ints


@dataclass(frozen=True)
class Passes:
    job: GroupedJob[Any]
    options: Any

    def split_opening(self, opening: pd.DataFrame | None) -> Shares | None:
        """The opening table by split. Its rows stand before the input's first."""
        if opening is None:
            return None
        opening = opening.assign(**{POSITION: np.arange(-len(opening), 0)})
        return split_by_key(opening, self.job.key)[0]

    def read(self, number: int, batch: Batch) -> tuple[Waiting, Shares]:
        """Check a batch. Gives what must wait for the last pass, and its rows by split."""
        checks = Checks.after(batch.faults, len(batch))
        rows = self.job.score(self.job.inputs(batch), checks, self.options.for_batch(batch))
        sent = rows.filter(self.job.sent).assign(refused=checks.refused)
        sent[POSITION] = np.arange(len(batch)) + (number << _ROW_BITS)
        shares, order = split_by_key(sent, self.job.key)

        places = _places_in_table(batch)
        columns = {name: column for name, column in batch.columns.items() if name not in places}
        batch = replace(batch, columns=columns)
        kept = rows[list(self.job.kept)]
        return Waiting(batch, places, checks, kept, order.astype(np.int32)), shares

    def combine(
        self, rows: pd.DataFrame, opening: pd.DataFrame, rows_by_batch: Ints
    ) -> dict[str, Shares]:
        """The results of whole groups, under ROWS, and the tables of groups: each with a share
        for every batch.
        """
        combined = self.job.combine(rows, opening, self.options)
        tables = {ROWS: Shares(to_table(combined.rows), offsets_of(rows_by_batch))}
        later_batches = np.arange(1, len(rows_by_batch) + 1) << _ROW_BITS
        for name, groups in combined.groups.items():
            groups = groups.sort_values(POSITION, kind="stable")
            bounds = np.append(0, groups[POSITION].searchsorted(later_batches))
            tables[name] = Shares(to_table(groups), bounds)
        return tables

    def finish(self, waiting: Waiting, tables: Mapping[str, pd.DataFrame]) -> Scored:
        """A batch with its results, and with the groups that first appear in it."""
        # A cluster may run this twice on the same `waiting`, so that stays as it is.
        batch, checks = waiting.batch, waiting.checks.copy()
        columns = {
            name: to_arrow(batch.table.column(place)) for name, place in waiting.places.items()
        }
        batch = replace(batch, columns=batch.columns | columns)
        combined = tables[ROWS].take(inverse(waiting.order)).reset_index(drop=True)
        rows = pd.concat([waiting.kept, combined], axis=1)
        workings = self.job.finish(frame_of(batch.columns), rows, checks, self.options)
        scored = self.job.scored(batch, workings, checks, self.options)
        scored.groups = {
            name: groups.sort_values(POSITION, kind="stable", ignore_index=True)
            for name, groups in tables.items()
            if name != ROWS
        }
        return scored


def after_batches(rows: pa.Table, count: int) -> pa.Table:
    """The rows with their positions moved on, as if `count` more batches had come before them."""
    return with_positions_moved(rows, count << _ROW_BITS)


def _places_in_table(batch: Batch) -> dict[str, int]:
    places = {
        _identity(to_arrow(column)): place for place, column in enumerate(batch.table.columns)
    }
    identities = {name: _identity(column) for name, column in batch.columns.items()}
    return {name: places[identity] for name, identity in identities.items() if identity in places}


def _identity(column: pa.Array) -> tuple[object, ...]:
    addresses = (buffer.address for buffer in column.buffers() if buffer is not None)
    return column.type, column.offset, *addresses
