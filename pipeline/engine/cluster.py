"""Parts on a Dask cluster. Only their receipts travel back."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Any

import pyarrow as pa

from pipeline.engine.shuffle import shuffled
from pipeline.errors import ScorepipeError, reason
from pipeline.tables.locations import without_credentials

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60
# Dask's own setting returns freed memory at once, and every batch would fault it in again.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 64 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}


@contextmanager
def on_cluster(address: str, workers: int) -> Iterator[Callable[[Sequence[Any]], Iterator[bytes]]]:
    """Gives a function from parts to their receipts, in order. `local` starts a cluster here."""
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
        yield lambda parts: _receipts(client, parts, name)


def _guarded(task: Callable[..., Any], *given: Any) -> Any:
    # The cluster decides how many tasks a worker runs at once.
    pa.set_cpu_count(1)
    try:
        for failure in (value for value in given if isinstance(value, ScorepipeError)):
            return failure
        return task(*given)
    except ScorepipeError as error:
        # Raised, it would also be logged as a traceback on the worker.
        return error


def _receipts(client: Any, parts: Sequence[Any], name: str) -> Iterator[bytes]:
    order = count()

    def submit(task: Callable[..., Any], *given: Any) -> Any:
        # Earlier tasks go first, so that their receipts can be merged and let go.
        return client.submit(_guarded, task, *given, pure=False, priority=-next(order))

    result = partial(_result, client, name)
    if parts and parts[0].plan.shuffles:
        futures = shuffled(parts[0].plan, parts, submit, result)[::-1]
    else:
        futures = [submit(part.run) for part in parts][::-1]
    while futures:
        yield result(futures.pop())


def _result(client: Any, name: str, future: Any) -> Any:
    try:
        value = _awaited(client, future, name)
    except ScorepipeError:
        raise
    except Exception as error:
        advice = (
            "Every worker needs this scorepipe and the same files. "
            "--resume keeps the finished parts of a job that scores each row alone."
        )
        raise ScorepipeError(
            f"The cluster at {name} failed: {reason(error).rstrip('.')}. {advice}"
        ) from error
    if isinstance(value, ScorepipeError):
        raise value
    return value


def _awaited(client: Any, future: Any, name: str) -> Any:
    staffed = time.monotonic()
    while time.monotonic() - staffed < _SECONDS_WITHOUT_WORKERS:
        try:
            return future.result(timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            staffed = time.monotonic() if client.nthreads() else staffed
    raise ScorepipeError(
        f"The scheduler {name} has had no worker for {_SECONDS_WITHOUT_WORKERS} seconds. "
        "Start one, then pass --resume."
    )
