"""Scores batches on a pool of threads, and writes the results in input order.

Only a few batches are under way at a time, so memory does not grow with the input.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from pipeline.engine.job import ExtraOutput, Task
from pipeline.report.aggregate import Fold
from pipeline.tables.writing.sinks import Sink
from pipeline.threads import thread_count, thread_pool

# How many batches may be under way beyond one for each worker. They keep the workers busy while
# the writer merges totals.
_SPARE_BATCHES = 2


class _Prepared(NamedTuple):
    """What a worker makes of one batch, for the writer."""

    rows: int
    # What each aggregate measured.
    states: list[Any]
    # For each output, the encoded rows; or the table itself, if its extra output numbers the rows.
    pieces: list[Any]


def run_batches(
    tasks: Iterable[Task],
    fold: Fold,
    outputs: Sequence[tuple[ExtraOutput, Sink]],
    go_on: Callable[[int], bool],
) -> int:
    """Run each task, write its batch to the outputs, and add it to the fold's aggregates.

    Returns the number of rows. No more tasks are started once `go_on(rows so far)` is false.
    """
    rows = 0
    threads = thread_count()

    def prepare(task: Task) -> _Prepared:
        scored = task()
        pieces = []
        for extra_output, sink in outputs:
            table = extra_output.table(scored)
            if extra_output.numbering:
                # Only the writer knows how many rows came before, so it must encode this one.
                pieces.append(table)
            else:
                pieces.append(sink.encode(table))
        return _Prepared(len(scored), fold.measure(scored), pieces)

    def write(future: Future[_Prepared]) -> None:
        nonlocal rows
        prepared = future.result()
        for (extra_output, sink), piece in zip(outputs, prepared.pieces, strict=True):
            if extra_output.numbering:
                piece = sink.encode(extra_output.counted_on(piece, rows))
            sink.write(piece)
        fold.add(prepared.states)
        rows += prepared.rows

    # This thread reads, the pool scores, and one more thread writes.
    with thread_pool(threads) as workers, thread_pool(1) as writer:
        pending: deque[Future[None]] = deque()
        for task in tasks:
            pending.append(writer.submit(write, workers.submit(prepare, task)))
            if len(pending) > threads + _SPARE_BATCHES:
                pending.popleft().result()
            if not go_on(rows):
                break
        while pending:
            pending.popleft().result()
    return rows
