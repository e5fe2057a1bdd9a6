"""Connects to a Dask cluster, or starts a local one, and runs calls on it.

Dask is optional, so it is imported only when a cluster is asked for. Its logging is turned off,
and every failure reaches the user as one ScorepipeError.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Any, TypeVar

import pyarrow as pa

from pipeline.errors import ScorepipeError, reason
from pipeline.tables.locations import without_credentials

Item = TypeVar("Item")

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60
# Dask's own setting returns freed memory at once, and every batch would fault it in again.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 64 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}


@contextmanager
def on_cluster(address: str, workers: int) -> Iterator["Cluster"]:
    """Connect to the scheduler at `address`. The address `local` starts so many `workers` here."""
    try:
        import dask
        import distributed
    except ImportError as error:
        raise ScorepipeError(
            '--scheduler needs Dask. Install it from the project folder: pip install ".[dask]"'
        ) from error
    name = without_credentials(address)
    with ExitStack() as stack:
        # Dask logs tracebacks for faults that it recovers from, or that the run reports itself.
        logging.disable(logging.CRITICAL)
        stack.callback(logging.disable, logging.NOTSET)
        try:
            target: Any = address
            if address == "local":
                stack.enter_context(
                    dask.config.set({"distributed.nanny.pre-spawn-environ": _KEEP_FREED_MEMORY})
                )
                local = distributed.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    silence_logs=logging.CRITICAL + 1,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                )
                target = stack.enter_context(local)
            client = distributed.Client(target, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
            stack.callback(client.close, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise ScorepipeError(
                f"Cannot reach the scheduler {name}: {reason(error).replace(address, name)}."
            ) from error
        yield Cluster(client, name)


def _on_one_thread(call: Callable[..., Any], *arguments: Any) -> Any:
    # The cluster decides how many tasks a worker runs at once.
    pa.set_cpu_count(1)
    return call(*arguments)


def _returning_errors(call: Callable[..., Any], *arguments: Any) -> Any:
    """Make the call, and return a ScorepipeError instead of raising it.

    Dask would log a raised error as a traceback. An argument that is such an error comes from an
    earlier call that failed, and is passed on.
    """
    for argument in arguments:
        if isinstance(argument, ScorepipeError):
            return argument
    try:
        return _on_one_thread(call, *arguments)
    except ScorepipeError as error:
        return error


class Cluster:
    """A connection to a scheduler. Whatever goes wrong there is a ScorepipeError here."""

    def __init__(self, client: Any, name: str) -> None:
        self._client = client
        self._name = name
        self._order = count()

    def submit(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Start a call on some worker, and return its future."""
        # Earlier calls go first, so that their results can be merged and freed.
        priority = -next(self._order)
        return self._client.submit(
            _returning_errors, call, *arguments, pure=False, priority=priority
        )

    def delayed(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Prepare a call for `compute`. Its arguments may be futures, or other delayed calls."""
        import dask

        return dask.delayed(partial(_on_one_thread, call), pure=False)(*arguments)

    def compute(self, calls: Sequence[Any]) -> list[Any]:
        """Start these delayed calls, and give their futures."""
        return self._client.compute(list(calls))

    def map(self, calls: Iterable[Callable[[], Item]]) -> Iterator[Item]:
        """Start all the calls, and yield their results in order."""
        return self.results([self.submit(call) for call in calls])

    def results(self, futures: list[Any]) -> Iterator[Any]:
        """Yield each future's result, in order.

        This empties the list, since a worker keeps a result as long as its future is referenced.
        """
        futures.reverse()
        while futures:
            yield self._result(futures.pop())

    def _result(self, future: Any) -> Any:
        try:
            value = self._awaited(future)
        except ScorepipeError:
            raise
        except Exception as error:
            advice = "Every worker needs this scorepipe and the same files."
            raise ScorepipeError(
                f"The cluster at {self._name} failed: {reason(error).rstrip('.')}. {advice}"
            ) from error
        if isinstance(value, ScorepipeError):
            raise value
        return value

    def _awaited(self, future: Any) -> Any:
        """Wait for the result for as long as the cluster has a worker."""
        worker_last_seen = time.monotonic()
        while time.monotonic() - worker_last_seen < _SECONDS_WITHOUT_WORKERS:
            try:
                return future.result(timeout=_SECONDS_TO_CONNECT)
            except TimeoutError:
                if self._client.nthreads():
                    worker_last_seen = time.monotonic()
        raise ScorepipeError(
            f"The scheduler {self._name} has had no worker for {_SECONDS_WITHOUT_WORKERS} seconds. "
            "Start one, and run the command again."
        )
