"""A progress bar for long runs, on terminals only."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.console import Console

_SECONDS_BEFORE_SHOWING = 0.5


@contextmanager
def progress_bar(console: Console, *, shown: bool) -> Iterator[Callable[[int, float], None]]:
    """Gives a function to tell of the rows done, and of the share of the input that they are."""
    if shown and console.file.isatty():
        due = time.monotonic() + _SECONDS_BEFORE_SHOWING
    else:
        due = float("inf")
    bar: Any = None

    def update(rows: int, share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due:
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

            columns = (
                "{task.description}",
                BarColumn(),
                TaskProgressColumn(),
                TimeRemainingColumn(),
            )
            bar = stack.enter_context(
                Progress(
                    *columns,
                    console=console,
                    transient=True,
                    redirect_stdout=False,
                    refresh_per_second=4,
                )
            )
            bar.add_task("", total=None)
        if bar is not None:
            # A pipe has no known length.
            bar.update(0, description=f"{rows:,} rows", completed=share, total=1 if share else None)

    with ExitStack() as stack:
        yield update
