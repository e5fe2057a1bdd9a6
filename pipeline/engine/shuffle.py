"""A grouped job's passes as a graph of Dask tasks.

Rows travel between workers only, and the scheduler works out again whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints, offsets_of
from pipeline.columns.splits import POSITION, Shares, neighbouring_splits, stacked
from pipeline.engine.grouped import GroupedPlan
from pipeline.engine.part import Part
from pipeline.engine.passes import ROW_BITS, Passes, Waiting

# A part's batches, numbered from 0, after the first pass; and the notices of its file.
_Read = tuple[list[tuple[Waiting, Shares]], list[str]]


def _compact(table: pa.Table) -> pa.Table:
    """A copy, since a slice would be sent with the whole table that it was cut from."""
    columns = [
        pa.concat_arrays(column.chunks or [pa.array([], column.type)]) for column in table.columns
    ]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _read(passes: Passes, part: Part) -> _Read:
    notices: list[str] = []
    batches = [passes.read(number, load()) for number, load in enumerate(part.loads(notices))]
    return batches, notices


def _sizes(read: _Read) -> Ints:
    return np.diff([shares.bounds for _, shares in read[0]])


def _outgoing(read: _Read, splits: range, first_batch: int) -> pa.Table:
    tables = (shares.rows(splits) for _, shares in read[0])
    table = pa.concat_tables(tables, promote_options="permissive")
    positions = table[POSITION].to_numpy() + (first_batch << ROW_BITS)
    return _compact(table.drop_columns(POSITION).append_column(POSITION, pa.array(positions)))


def _combine(
    passes: Passes, tables: list[pa.Table], opening: pa.Table | None, rows_by_batch: Ints
) -> dict[str, Shares]:
    return passes.combine(
        stacked(tables), pd.DataFrame() if opening is None else stacked([opening]), rows_by_batch
    )


def _returning(combined: dict[str, Shares], batches: range) -> dict[str, Shares]:
    return {
        name: Shares(
            _compact(shares.rows(batches)),
            shares.bounds[batches.start : batches.stop + 1] - shares.bounds[batches.start],
        )
        for name, shares in combined.items()
    }


def _write(passes: Passes, part: Part, read: _Read, returned: list[dict[str, Shares]]) -> bytes:
    def finish(number: int, waiting: Waiting) -> Scored:
        own = range(number, number + 1)
        tables = {name: stacked(each[name].rows(own) for each in returned) for name in returned[0]}
        return passes.finish(waiting, tables)

    batches, notices = read
    return part.write(
        (partial(finish, number, waiting) for number, (waiting, _) in enumerate(batches)), notices
    )


def shuffled(
    plan: GroupedPlan,
    parts: Sequence[Part],
    submit: Callable[..., Any],
    result: Callable[[Any], Any],
) -> list[Any]:
    """The future of each part's receipt. `submit` starts a task, and `result` waits for one."""
    passes = Passes(plan.job, plan.options)
    opening = passes.split_opening(plan.opening)
    # The opening table goes only to the tasks that combine, each its own share.
    light = copy(plan)
    light.opening = None
    parts = [replace(part, plan=light) for part in parts]

    reads = [submit(_read, passes, part) for part in parts]
    by_part = list(map(result, [submit(_sizes, read) for read in reads]))
    firsts, sizes = offsets_of(np.array(list(map(len, by_part)))).tolist(), np.concatenate(by_part)
    combined = []
    for splits in neighbouring_splits(sizes.sum(axis=0), plan.job.rows_at_once):
        tables = [
            submit(_outgoing, read, splits, first)
            for read, first in zip(reads, firsts, strict=False)
        ]
        known = opening and _compact(opening.rows(splits))
        combined.append(submit(_combine, passes, tables, known, sizes[:, splits].sum(axis=1)))
    return [
        submit(
            _write,
            passes,
            part,
            read,
            [submit(_returning, each, range(*bounds)) for each in combined],
        )
        for part, read, bounds in zip(parts, reads, pairwise(firsts), strict=True)
    ]
