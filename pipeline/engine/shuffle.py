"""Runs the three passes of a grouped job, as `grouped.py` describes them, on a Dask cluster.

A part is a share of the input files, and a partition is the rows whose keys hash alike. To shuffle
is Dask's word for sending rows between workers.

Each part is read on some worker. One Dask shuffle takes its rows to their partitions, where they
are combined. A second takes the results back to their parts, which are then written.

The shuffles move frames of parcels, not the rows themselves. Dask needs one type for each column,
known in advance, and our columns widen with their values. A frame of parcels has these columns:

    receiver  the position of the range of partitions, or of the part, that the parcel goes to
    sender    a number that puts a receiver's parcels in order
    content   all that this sender has for this receiver, as bytes from `serialize`
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import Ints, offsets_of
from pipeline.columns.frames import frame_of
from pipeline.columns.partitions import PartitionedTable, stacked
from pipeline.engine.cluster import Cluster
from pipeline.engine.grouped import Passes, Waiting, after_batches
from pipeline.engine.part import Part, deserialize, serialize
from pipeline.engine.plan import Plan


@dataclass(frozen=True)
class _ReadPart:
    """A part after the first pass. Its batches are numbered from 0."""

    waiting: list[Waiting]
    partitions: list[PartitionedTable]
    notices: list[str]


def _parcels(sender: int, contents: Iterable[Any]) -> pd.DataFrame:
    """Make a frame of parcels, in which receiver `i` gets the `i`th of the contents."""
    packed = pa.array(map(serialize, contents), pa.large_binary())
    return frame_of(
        {
            "receiver": np.arange(len(packed)),
            "sender": np.full(len(packed), sender),
            "content": packed,
        }
    )


def _unpacked(parcels: pd.DataFrame) -> list[Any]:
    """Return the contents of a frame of parcels, in order of sender."""
    return list(map(deserialize, parcels.sort_values("sender")["content"]))


def _delivered(sent: Sequence[Any], receivers: int) -> list[Any]:
    """Shuffle a delayed frame of parcels from each sender into one for each receiver."""
    parcels = dd.from_delayed(sent, meta=_parcels(0, []), verify_meta=False)
    # One Dask partition for each receiver. Dask's last division is inclusive, and so is repeated.
    divisions = [*range(receivers), receivers - 1]
    return parcels.set_index("receiver", divisions=divisions, shuffle_method="p2p").to_delayed()


def _passes(plan: Plan) -> Passes:
    assert plan.passes
    return plan.passes


def _read(part: Part, plan: Plan) -> _ReadPart:
    """Run the first pass on one part."""
    passes = _passes(plan)
    read = _ReadPart(waiting=[], partitions=[], notices=[])
    for number, load in enumerate(part.loads(read.notices)):
        waiting, sent = passes.read(load())
        read.waiting.append(waiting)
        read.partitions.append(passes.partitioned(sent, number))
    return read


def _sizes(read: _ReadPart) -> Ints:
    """Count a part's rows. The matrix has a row per batch and a column per partition."""
    return np.diff([partitions.bounds for partitions in read.partitions])


def _to_partitions(first_batch: int, ranges: Sequence[range], read: _ReadPart) -> pd.DataFrame:
    """Pack a part's rows as parcels, one for each range of partitions.

    `first_batch` is the number that the part's first batch has in the whole run.
    """

    def tables_for(partitions: range) -> list[pa.Table]:
        return [after_batches(batch.rows(partitions), first_batch) for batch in read.partitions]

    return _parcels(first_batch, map(tables_for, ranges))


def _combine(
    sender: int,
    rows_by_batch: Ints,
    batches_by_part: Sequence[range],
    plan: Plan,
    parcels: pd.DataFrame,
) -> pd.DataFrame:
    """Run the second pass on one range of partitions, and pack a parcel of results for each part.

    `sender` is the first partition of the range. Each parcel holds a list with an item for each
    batch of the part, which is that batch's tables by name.
    """
    rows = stacked(chain.from_iterable(_unpacked(parcels)))
    combined = _passes(plan).combine(rows, rows_by_batch)

    def results_for(batches: range) -> list[dict[str, pa.Table]]:
        return [_of_batch(combined, batch) for batch in batches]

    return _parcels(sender, map(results_for, batches_by_part))


def _of_batch(combined: Mapping[str, PartitionedTable], batch: int) -> dict[str, pa.Table]:
    return {name: partitions.rows(range(batch, batch + 1)) for name, partitions in combined.items()}


def _write(part: Part, plan: Plan, read: _ReadPart, parcels: pd.DataFrame) -> bytes:
    """Run the third pass on one part, write the part, and return its checkpoint."""
    # Transposed: from each sender's results for every batch, to each batch's from every sender.
    by_batch = zip(*_unpacked(parcels), strict=True)
    tasks = (
        partial(_passes(plan).finish, waiting, _stacked_by_name(from_senders))
        for waiting, from_senders in zip(read.waiting, by_batch, strict=True)
    )
    return part.write(plan, tasks, read.notices)


def _stacked_by_name(from_senders: Sequence[Mapping[str, pa.Table]]) -> dict[str, pd.DataFrame]:
    """Concatenate the senders' tables of each name."""
    names = from_senders[0].keys()
    return {name: stacked(tables[name] for tables in from_senders) for name in names}


def shuffled(plan: Plan, parts: Sequence[Part], cluster: Cluster) -> Iterator[bytes]:
    """Run all three passes over the parts, and yield the checkpoint of each part in order.

    A checkpoint holds what the summary needs of a part, once its results are written.
    """
    # A plan may hold millions of known players, so it travels once, and not with every task.
    shared_plan = cluster.submit(lambda: plan)

    # First pass. `reads` are futures: the rows stay on the workers, and only counts come back.
    reads = [cluster.submit(_read, part, shared_plan) for part in parts]
    sizes_by_part = list(cluster.results([cluster.submit(_sizes, read) for read in reads]))
    sizes = np.concatenate(sizes_by_part)
    batch_counts = np.array(list(map(len, sizes_by_part)))
    batch_bounds = offsets_of(batch_counts).tolist()
    batches_by_part = [range(start, stop) for start, stop in pairwise(batch_bounds)]
    ranges = _passes(plan).ranges(sizes.sum(axis=0))

    # Second pass. Unlike `submit`, `delayed` runs nothing until `compute` is called.
    outgoing = [
        cluster.delayed(partial(_to_partitions, batches.start, ranges), read)
        for read, batches in zip(reads, batches_by_part, strict=True)
    ]
    returning = []
    for partitions, parcels in zip(ranges, _delivered(outgoing, len(ranges)), strict=True):
        rows_by_batch = sizes[:, partitions].sum(axis=1)
        combine = partial(_combine, partitions.start, rows_by_batch, batches_by_part)
        returning.append(cluster.delayed(combine, shared_plan, parcels))

    # Third pass.
    writes = [
        cluster.delayed(partial(_write, part), shared_plan, read, parcels)
        for part, read, parcels in zip(parts, reads, _delivered(returning, len(parts)), strict=True)
    ]
    return cluster.results(cluster.compute(writes))
