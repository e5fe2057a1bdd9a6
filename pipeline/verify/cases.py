"""A seeded suite for a job: its edge cases, then random ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from pipeline.batch import BATCH_ROWS, Batch
from pipeline.columns.text import as_text
from pipeline.verify.limits import Limits
from pipeline.verify.subject import Subject

CASE_ID = "case_id"
DEFAULT_ROWS = 1000


@dataclass(frozen=True)
class Suite:
    subject: Subject
    rows: int = DEFAULT_ROWS
    seed: int = 0
    valid_only: bool = False
    limits: Limits = field(default_factory=Limits)

    def _drafts(self) -> Iterator[list[pa.Array]]:
        columns = zip(*self.subject.edge_cases(), strict=True)
        yield [pa.array(map(str, column), pa.string()) for column in columns]
        random = np.random.default_rng(self.seed)
        # The sizes are fixed, so that a longer suite starts with every shorter one.
        size = 1 << 10
        while True:
            yield list(map(as_text, self.subject.random_cases(random, size)))
            size = min(4 * size, BATCH_ROWS)

    def batches(self) -> Iterator[Batch]:
        """The cases, each with its `case_id`."""
        done = 0
        for number, draft in enumerate(self._drafts()):
            columns = dict(zip(self.subject.job.rule_columns, draft, strict=True))
            kept = self.limits.allow(columns, len(draft[0]))
            if self.valid_only:
                kept &= self.subject.job.run_columns(columns, self.subject.options).good
            if number and not kept.any():
                return
            columns = {name: column.filter(kept) for name, column in columns.items()}
            columns = {name: column.slice(0, self.rows - done) for name, column in columns.items()}
            size = len(next(iter(columns.values())))
            columns = {CASE_ID: pa.array(np.arange(done + 1, done + size + 1)), **columns}
            yield Batch(pa.table(columns), columns, lines=range(done + 1, done + size + 1))
            done += size
            if done >= self.rows:
                return

    def tables(self) -> Iterator[pa.Table]:
        """The cases with what the rules make of them."""
        for batch in self.batches():
            scored = self.subject.job.run(batch, self.subject.options)
            expected = {
                f"expected_{name}": scored.results[name] for name in (*scored.adds, "error_code")
            }
            yield pa.table({**batch.columns, **expected})
