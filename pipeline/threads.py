"""Calls on a pool of threads, with their results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa

from pipeline.option_names import IN_API

Item = TypeVar("Item")


def thread_count() -> int:
    """How many threads to work on. It is Arrow's setting, which --threads changes."""
    return pa.cpu_count()


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Work on so many threads for a while; with None, on as many as there are cores."""
    before = thread_count()
    pa.set_cpu_count(count or before)
    try:
        yield
    finally:
        pa.set_cpu_count(before)


@contextmanager
def thread_pool(count: int) -> Iterator[Executor]:
    """A pool that does not wait on leaving: after an error, a thread may be stuck on a pipe."""
    pool = ThreadPoolExecutor(count, initializer=IN_API.set, initargs=(IN_API.get(),))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(calls: Iterable[Callable[[], Item]]) -> Iterator[Item]:
    """The result of each call. Only a few calls run ahead of the consumer."""
    threads = thread_count()
    with thread_pool(threads) as pool:
        pending: deque[Future[Item]] = deque()
        for call in calls:
            pending.append(pool.submit(call))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
