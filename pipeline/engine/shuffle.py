"""A grouped job's passes on a Dask cluster.

Dask's shuffle takes the rows to their partitions, and the results back to their parts. It moves
parcels: frames in which each row holds what one sender has for one receiver, as Arrow bytes. A
frame of the rows themselves would need one type for each column, known in advance, where ours
widen with their values.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of
from pipeline.columns.frames import frame_of
from pipeline.columns.partitions import PartitionedTable, stacked
from pipeline.engine.cluster import Cluster
from pipeline.engine.grouped import Passes, Prior, Waiting, after_batches
from pipeline.engine.part import Part, deserialize, serialize
from pipeline.engine.plan import Plan
from pipeline.summary.tally import Counts, added


@dataclass(frozen=True)
class _ReadPart:
    """A part after the first pass. Its batches are numbered from 0."""

    waiting: list[Waiting]
    partitions: list[PartitionedTable]
    notices: list[str]


def _parcels(sender: int, contents: Iterable[Any]) -> pd.DataFrame:
    """One parcel for each receiver, in order."""
    packed = pa.array(map(serialize, contents), pa.large_binary())
    return frame_of(
        {
            "receiver": np.arange(len(packed)),
            "sender": np.full(len(packed), sender),
            "content": packed,
        }
    )


def _unpacked(parcels: pd.DataFrame) -> list[Any]:
    return list(map(deserialize, parcels.sort_values("sender")["content"]))


def _delivered(sent: Sequence[Any], receivers: int) -> list[Any]:
    """From each sender's delayed parcels to each receiver's."""
    parcels = dd.from_delayed(sent, meta=_parcels(0, []), verify_meta=False)
    divisions = [*range(receivers), receivers - 1]
    return parcels.set_index("receiver", divisions=divisions, shuffle_method="p2p").to_delayed()


def _read(passes: Passes, part: Part) -> _ReadPart:
    read = _ReadPart([], [], [])
    for number, load in enumerate(part.loads(read.notices)):
        waiting, partitions = passes.read(number, load())
        read.waiting.append(waiting)
        read.partitions.append(partitions)
    return read


def _sizes(read: _ReadPart) -> Ints:
    return np.diff([partitions.bounds for partitions in read.partitions])


def _survey(read: _ReadPart) -> Counts:
    return reduce(added, (waiting.survey for waiting in read.waiting))


def _to_partitions(first_batch: int, ranges: Sequence[range], read: _ReadPart) -> pd.DataFrame:
    contents = (
        [after_batches(table.rows(partitions), first_batch) for table in read.partitions]
        for partitions in ranges
    )
    return _parcels(first_batch, contents)


def _combine(
    passes: Passes,
    sender: int,
    rows_by_batch: Ints,
    batches_by_part: Sequence[range],
    shared: Counts,
    known: bytes,
    parcels: pd.DataFrame,
) -> pd.DataFrame:
    rows = stacked(table for tables in _unpacked(parcels) for table in tables)
    combined = passes.combine(
        rows, Prior(deserialize(known), shared, is_first=sender == 0), rows_by_batch
    )
    contents = ([_of_batch(combined, batch) for batch in own] for own in batches_by_part)
    return _parcels(sender, contents)


def _of_batch(combined: Mapping[str, PartitionedTable], batch: int) -> dict[str, pa.Table]:
    return {name: partitions.rows(range(batch, batch + 1)) for name, partitions in combined.items()}


def _write(passes: Passes, part: Part, read: _ReadPart, parcels: pd.DataFrame) -> bytes:
    by_batch = zip(*_unpacked(parcels), strict=True)
    results = (
        {name: stacked(tables[name] for tables in returned) for name in returned[0]}
        for returned in by_batch
    )
    tasks = (
        partial(passes.finish, waiting, tables)
        for waiting, tables in zip(read.waiting, results, strict=True)
    )
    return part.write(tasks, read.notices)


def shuffled(
    plan: Plan, passes: Passes, parts: Sequence[Part], cluster: Cluster
) -> Iterator[bytes]:
    """Run the parts together, and give the checkpoint of each."""
    tables = plan.prior.partitioned(passes.key)
    # The prior goes only to the tasks that combine, each its own partitions.
    light = copy(plan)
    light.prior = Prior()
    parts = [replace(part, plan=light) for part in parts]

    reads = [cluster.submit(_read, passes, part) for part in parts]
    sizes_by_part = list(cluster.results([cluster.submit(_sizes, read) for read in reads]))
    sizes = np.concatenate(sizes_by_part)
    surveys = cluster.results([cluster.submit(_survey, read) for read in reads])
    shared = reduce(added, surveys, plan.prior.shared)
    bounds = offsets_of(np.array(list(map(len, sizes_by_part)))).tolist()
    batches_by_part = [range(*own) for own in pairwise(bounds)]
    ranges = passes.ranges(sizes.sum(axis=0))

    outgoing = [
        cluster.delayed(partial(_to_partitions, batches.start, ranges), read)
        for read, batches in zip(reads, batches_by_part, strict=True)
    ]
    returning = []
    for partitions, parcels in zip(ranges, _delivered(outgoing, len(ranges)), strict=True):
        rows_by_batch = sizes[:, partitions].sum(axis=1)
        known = serialize({name: table.receive(partitions) for name, table in tables.items()})
        combine = partial(
            _combine, passes, partitions.start, rows_by_batch, batches_by_part, shared, known
        )
        returning.append(cluster.delayed(combine, parcels))
    writes = [
        cluster.delayed(partial(_write, passes, part), read, parcels)
        for part, read, parcels in zip(parts, reads, _delivered(returning, len(parts)), strict=True)
    ]
    return cluster.results(cluster.compute(writes))
