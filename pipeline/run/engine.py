"""Works through batches on a pool of threads, and hands the results on in input order. It knows no game."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
from pipeline.summary.tally import Fold
from pipeline.tables.writing.sinks import Sink

# Beyond one for each worker, so that they stay busy while the writer merges totals.
_SPARE_BATCHES = 2

Item = TypeVar("Item")
# Reads and scores one batch, in whichever thread calls it.
Work = Callable[[], Scored]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class View:
    """A table to make of each scored batch."""

    table: Callable[[Any], pa.Table]
    # A column of row numbers within the batch, which must count on from the batches before.
    numbering: str | None = None

    def counted_on(self, table: pa.Table, rows_before: int) -> pa.Table:
        if not self.numbering:
            return table
        place = table.column_names.index(self.numbering)
        return table.set_column(place, self.numbering, pc.add(table.column(place), rows_before))


@contextmanager
def _threads(count: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        # After an error or an interrupt, a thread may be stuck on a pipe.
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(calls: Iterable[Callable[[], Item]], threads: int) -> Iterator[Item]:
    with _threads(threads) as pool:
        pending: deque[Future[Item]] = deque()
        for call in calls:
            pending.append(pool.submit(call))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def pump(
    works: Iterable[Work], fold: Fold, taps: Sequence[tuple[View, Sink]], threads: int, go_on: Callable[[int], bool]
) -> int:
    """Write every batch to the taps and add it to the fold, while `go_on(rows so far)`. Returns the rows."""
    rows = 0

    def prepare(work: Work) -> tuple[int, list[Any], list[Any]]:
        scored = work()
        pieces = [view.table(scored) if view.numbering else sink.encode(view.table(scored)) for view, sink in taps]
        return len(scored), fold.measure(scored), pieces

    def deliver(prepared: Future[tuple[int, list[Any], list[Any]]]) -> None:
        nonlocal rows
        size, states, pieces = prepared.result()
        for (view, sink), piece in zip(taps, pieces, strict=True):
            sink.write(sink.encode(view.counted_on(piece, rows)) if view.numbering else piece)
        fold.add(states)
        rows += size

    # This thread reads, the pool scores, and one more thread writes.
    with _threads(threads) as workers, _threads(1) as writer:
        pending: deque[Future[None]] = deque()
        for work in works:
            pending.append(writer.submit(deliver, workers.submit(prepare, work)))
            if len(pending) > threads + _SPARE_BATCHES:
                pending.popleft().result()
            if not go_on(rows):
                break
        while pending:
            pending.popleft().result()
    return rows
