"""One part of a run: what a worker is given, and what it does."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from pipeline._version import __version__
from pipeline.engine.batches import Task, run_batches
from pipeline.engine.plans import Plan
from pipeline.engine.receipts import deserialize, serialize
from pipeline.errors import ScorepipeError
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.inputs import InputFile, Shape
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.sources import Source
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole


@dataclass(frozen=True)
class Part:
    """All that a worker needs. It reads and writes the data itself."""

    plan: Plan
    source: Source
    reading: ReadOptions
    shape: Shape
    # Parquet row groups, or None for the whole file.
    groups: range | None
    tables: dict[str, Location]
    receipt: Location
    # The version that planned the run.
    version: str = field(default_factory=lambda: __version__)

    def is_done(self) -> bool:
        """Whether an earlier run left this part's receipt, and the very tables that it names."""
        try:
            return bool(deserialize(self.receipt.read())["checksums"] == self._checksums())
        except (ValueError, KeyError, zipfile.BadZipFile):
            return False

    def _checksums(self) -> dict[str, int]:
        return {name: _checksum(location) for name, location in self.tables.items()}

    def loads(self, notices: list[str]) -> Iterator[Load]:
        """The part's batches, and then an empty one, so that even no rows have their columns."""
        if self.version != __version__:
            raise ScorepipeError(
                f"A worker has scorepipe {__version__}, and this run {self.version}. "
                "Install the same version on every worker."
            )
        file = InputFile(self.source, self.plan.wanted(), self.reading, notices)
        if self.groups is not None and isinstance(file.table, ParquetFile):
            file.table.groups = self.groups
        yield from (load for load, _ in file.loads(self.shape))
        yield partial(self.shape.empty_batch, self.reading)

    def run(self) -> bytes:
        """Score the part, write its tables, and give its receipt."""
        notices: list[str] = []
        return self.write(self.plan.tasks(self.loads(notices)), notices)

    def write(self, tasks: Iterable[Task], notices: list[str]) -> bytes:
        """Write the tables of these scored batches, and give the receipt."""
        fold, views = Fold(self.plan.tallies()), self.plan.views()
        with Outputs() as files:
            outputs = [
                (views[name], ParquetSink(files.open(where))) for name, where in self.tables.items()
            ]
            rows = run_batches(tasks, fold, outputs, lambda rows: True)
            for _, sink in outputs:
                sink.close()
            files.commit()
        receipt = serialize(
            {
                "rows": rows,
                "states": fold.states,
                "notices": notices,
                "checksums": self._checksums(),
            }
        )
        write_whole(self.receipt, receipt)
        return receipt


def _checksum(location: Location) -> int:
    checksum = 0
    with failures("read", location.name), location.open() as file:
        while chunk := file.read(1 << 22):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
