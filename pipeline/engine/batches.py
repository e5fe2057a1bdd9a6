"""Works through batches on a pool of threads, and hands the results on in input order.

It knows no game.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any

from pipeline.engine.job import Task, View
from pipeline.summary.tally import Fold
from pipeline.tables.writing.sinks import Sink
from pipeline.threads import thread_count, thread_pool

# Beyond one for each worker, so that they stay busy while the writer merges totals.
_SPARE_BATCHES = 2


def run_batches(
    tasks: Iterable[Task],
    fold: Fold,
    outputs: Sequence[tuple[View, Sink]],
    go_on: Callable[[int], bool],
) -> int:
    """Write every batch to the outputs and add it to the fold, while `go_on(rows so far)`.

    Returns the rows.
    """
    rows = 0
    threads = thread_count()

    def prepare(task: Task) -> tuple[int, list[Any], list[Any]]:
        scored = task()
        pieces = []
        for view, sink in outputs:
            table = view.table(scored)
            pieces.append(table if view.numbering else sink.encode(table))
        return len(scored), fold.measure(scored), pieces

    def deliver(prepared: Future[tuple[int, list[Any], list[Any]]]) -> None:
        nonlocal rows
        size, states, pieces = prepared.result()
        for (view, sink), piece in zip(outputs, pieces, strict=True):
            if view.numbering:
                piece = sink.encode(view.counted_on(piece, rows))
            sink.write(piece)
        fold.add(states)
        rows += size

    # This thread reads, the pool scores, and one more thread writes.
    with thread_pool(threads) as workers, thread_pool(1) as writer:
        pending: deque[Future[None]] = deque()
        for task in tasks:
            pending.append(writer.submit(deliver, workers.submit(prepare, task)))
            if len(pending) > threads + _SPARE_BATCHES:
                pending.popleft().result()
            if not go_on(rows):
                break
        while pending:
            pending.popleft().result()
    return rows
