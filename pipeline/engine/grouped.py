"""A grouped job on this machine's threads. What does not fit in memory waits in TMPDIR."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints
from pipeline.columns.keys import are_integers
from pipeline.columns.splits import neighbouring_splits
from pipeline.engine.batches import Task
from pipeline.engine.exchange import Exchange
from pipeline.engine.passes import GroupedJob, Passes, Waiting
from pipeline.engine.plans import Plan
from pipeline.engine.spool import Spool
from pipeline.tables.reading.base import Load
from pipeline.threads import in_order

# For the batches that wait, for the rows on their way to the splits, and for each table of results.
BYTES_IN_MEMORY = {"batches": 256 << 20, "splits": 256 << 20, "results": 96 << 20}


@dataclass
class GroupedPlan(Plan):
    """Runs a grouped job on this machine's threads."""

    job: GroupedJob[Any]
    # What was known of the groups before the first row, such as players' opening totals.
    opening: pd.DataFrame | None = None

    def why_unsplittable(self) -> str:
        return self.job.unsplittable

    def note_integers(self, kinds: Mapping[str, pa.DataType]) -> None:
        key = self.job.key
        if (
            key in kinds
            and self.opening is not None
            and not are_integers(self.opening[key], kinds[key])
        ):
            kinds = {name: kind for name, kind in kinds.items() if name != key}
        super().note_integers(kinds)

    def tasks(self, loads: Iterable[Load]) -> Iterator[Task]:
        run = _Run(Passes(self.job, self.options), self.opening)
        reads = (partial(run.read, number, load) for number, load in enumerate(loads))
        tickets = list(in_order(reads))
        run.combine_all()
        for number, ticket in enumerate(tickets):
            yield partial(run.finish, number, ticket)


class _Run:
    def __init__(self, passes: Passes, opening: pd.DataFrame | None) -> None:
        self._passes = passes
        self._opening: Exchange | None = None
        if shares := passes.split_opening(opening):
            self._opening = Exchange(BYTES_IN_MEMORY["splits"])
            self._opening.send(0, shares)
        self._waiting = Spool[Waiting](BYTES_IN_MEMORY["batches"])
        self._splits = Exchange(BYTES_IN_MEMORY["splits"])
        self._results: dict[str, Exchange] = {}

    def read(self, number: int, load: Load) -> int:
        """Check a batch and send its rows to their splits. Gives the batch's place in the spool."""
        waiting, shares = self._passes.read(number, load())
        self._splits.send(number, shares)
        size = waiting.batch.table.nbytes + int(waiting.kept.memory_usage().sum())
        return self._waiting.add(waiting, size + waiting.order.nbytes)

    def combine_all(self) -> None:
        """Combine every split, and send the results back to their batches."""
        sizes = self._splits.sizes()
        ranges = neighbouring_splits(sizes.sum(axis=0))
        calls = (partial(self._combine, splits, sizes[:, splits].sum(axis=1)) for splits in ranges)
        list(in_order(calls))
        del self._splits

    def _combine(self, splits: range, rows_by_batch: Ints) -> None:
        opening = self._opening.receive(splits) if self._opening else pd.DataFrame()
        tables = self._passes.combine(self._splits.receive(splits), opening, rows_by_batch)
        for name, shares in tables.items():
            exchange = self._results.setdefault(name, Exchange(BYTES_IN_MEMORY["results"]))
            exchange.send(splits.start, shares)

    def finish(self, number: int, ticket: int) -> Scored:
        own = range(number, number + 1)
        tables = {name: exchange.receive(own) for name, exchange in self._results.items()}
        return self._passes.finish(self._waiting.get(ticket), tables)
