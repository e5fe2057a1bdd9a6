"""One part of a run: what a worker is given, what it does, and the checkpoint that it leaves."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline._version import __version__
from pipeline.columns.frames import to_frame, to_table
from pipeline.engine.batches import run_batches
from pipeline.engine.job import Task
from pipeline.engine.plan import Plan
from pipeline.errors import ScorepipeError
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole

# Reads a share of a run's input and adds to the notices.
Piece = Callable[[list[str]], Iterable[Load]]

_TREE = "state.json"
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4")
# Each kind's type, and its way to a table and back.
_KINDS: dict[str, tuple[type, Callable[[Any], pa.Table], Callable[[pa.Table], Any]]] = {
    "$table": (pa.Table, lambda table: table, lambda table: table),
    "$numpy": (
        np.ndarray,
        lambda array: pa.table({"values": array}),
        lambda table: table["values"].to_numpy(),
    ),
    "$frame": (pd.DataFrame, to_table, to_frame),
    "$series": (
        pd.Series,
        lambda series: to_table(series.to_frame("values")),
        lambda table: to_frame(table)["values"],
    ),
}


@dataclass(frozen=True)
class Part:
    """All that a worker needs. It reads and writes the data itself."""

    plan: Plan
    piece: Piece
    tables: dict[str, Location]
    checkpoint: Location
    # The version that planned the run.
    version: str = field(default_factory=lambda: __version__)

    def is_done(self) -> bool:
        """Whether an earlier run left this part's checkpoint, and the very tables that it names."""
        try:
            return bool(deserialize(self.checkpoint.read())["checksums"] == self._checksums())
        except (ValueError, KeyError, zipfile.BadZipFile):
            return False

    def _checksums(self) -> dict[str, int]:
        return {name: location.checksum() for name, location in self.tables.items()}

    def loads(self, notices: list[str]) -> Iterable[Load]:
        """The part's batches."""
        if self.version != __version__:
            raise ScorepipeError(
                f"A worker has scorepipe {__version__}, and this run {self.version}. "
                "Install the same version on every worker."
            )
        return self.piece(notices)

    def run(self) -> bytes:
        """Score the part, write its tables, and give its checkpoint."""
        notices: list[str] = []
        return self.write(self.plan.tasks(self.loads(notices)), notices)

    def write(self, tasks: Iterable[Task], notices: list[str]) -> bytes:
        """Write the tables of these scored batches, and give the checkpoint."""
        fold, views = Fold(self.plan.tallies()), self.plan.views()
        with Outputs() as files:
            outputs = [
                (views[name], ParquetSink(files.open(where))) for name, where in self.tables.items()
            ]
            rows = run_batches(tasks, fold, outputs, lambda rows: True)
            for _, sink in outputs:
                sink.close()
            files.commit()
        checkpoint = serialize(
            {
                "rows": rows,
                "states": fold.states,
                "notices": notices,
                "checksums": self._checksums(),
            }
        )
        write_whole(self.checkpoint, checkpoint)
        return checkpoint


def serialize(state: Any) -> bytes:
    """Plain values, arrays, tables and frames, nested in any way, as JSON with the arrays as Arrow.

    Reading it back can run no code.
    """
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:

        def keep(array: Any) -> Any:
            kind = next(kind for kind, (own, _, _) in _KINDS.items() if isinstance(array, own))
            table = _KINDS[kind][1](array)
            name = str(len(archive.namelist()))
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
                writer.write_table(table)
            archive.writestr(zipfile.ZipInfo(name), sink.getvalue())
            return {kind: name}

        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(state, default=keep))
    return stored.getvalue()


def deserialize(stored: bytes) -> Any:
    """Undo `serialize`."""
    archive = zipfile.ZipFile(io.BytesIO(stored))

    def restore(item: dict[str, Any]) -> Any:
        for kind in item.keys() & _KINDS.keys():
            return _KINDS[kind][2](pa.ipc.open_stream(archive.read(item[kind])).read_all())
        return item

    return json.loads(archive.read(_TREE), object_hook=restore)
