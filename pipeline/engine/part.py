"""One part of a run: what a worker is given, and what it does."""

import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from pipeline._version import __version__
from pipeline.engine.batches import Task, run_batches
from pipeline.engine.plans import Plan
from pipeline.engine.receipts import deserialize, serialize
from pipeline.errors import ScorepipeError
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location, failures
from pipeline.tables.writing.parquet.sink import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole

# Reads a share of a run's input for its plan, and adds to the notices.
Piece = Callable[[list[str]], Iterable[Any]]


@dataclass(frozen=True)
class Part:
    """All that a worker needs. It reads and writes the data itself."""

    plan: Plan
    piece: Piece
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

    def loads(self, notices: list[str]) -> Iterable[Any]:
        """What the plan makes its tasks from."""
        if self.version != __version__:
            raise ScorepipeError(
                f"A worker has scorepipe {__version__}, and this run {self.version}. "
                "Install the same version on every worker."
            )
        return self.piece(notices)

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
