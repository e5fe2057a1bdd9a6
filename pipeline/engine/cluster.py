"""Parts on a Dask cluster. Only their receipts travel back."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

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


def _run(part: Any) -> bytes | ScorepipeError:
    # The cluster decides how many parts a worker runs at once.
    pa.set_cpu_count(1)
    try:
        return part.run()
    except ScorepipeError as error:
        # Raised, it would also be logged as a traceback on the worker.
        return error


def _receipts(client: Any, parts: Sequence[Any], name: str) -> Iterator[bytes]:
    # Earlier parts go first, so that their receipts can be merged and let go.
    futures = [
        client.submit(_run, part, pure=False, priority=-number) for number, part in enumerate(parts)
    ][::-1]
    while futures:
        try:
            receipt = _awaited(client, futures.pop(), name)
        except ScorepipeError:
            raise
        except Exception as error:
            advice = (
                "Every worker needs this scorepipe and the same files. "
                "--resume keeps the finished parts."
            )
            raise ScorepipeError(
                f"The cluster at {name} failed: {reason(error).rstrip('.')}. {advice}"
            ) from error
        if isinstance(receipt, ScorepipeError):
            raise receipt
        yield receipt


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
