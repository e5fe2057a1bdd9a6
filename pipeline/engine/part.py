"""One part of a run: a piece of the input, which is read, scored and written on its own.

A part writes its tables as Parquet, and then a checkpoint. That holds its number of rows, the
states of its aggregates, its notices, and its tables' checksums. The run's summary is merged from
the checkpoints, so --resume need not score a finished part again.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline._version import __version__
from pipeline.columns.frames import to_frame, to_table
from pipeline.engine.batches import run_batches
from pipeline.engine.job import Task
from pipeline.engine.plan import Plan
from pipeline.errors import ScorepipeError
from pipeline.report.aggregate import Fold
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole

# Reads one piece of a run's input. It appends any notices to the list that it is given.
Piece = Callable[[list[str]], Iterable[Load]]

_JSON_MEMBER = "state.json"
_IPC_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4")


class _Codec(NamedTuple):
    """How one type of array is stored as an Arrow table."""

    stores: type
    encode: Callable[[Any], pa.Table]
    decode: Callable[[pa.Table], Any]


# By the tag that stands for such an array in the JSON.
_CODECS = {
    "$table": _Codec(pa.Table, encode=lambda table: table, decode=lambda table: table),
    "$numpy": _Codec(
        np.ndarray,
        encode=lambda array: pa.table({"values": array}),
        decode=lambda table: table["values"].to_numpy(),
    ),
    "$frame": _Codec(pd.DataFrame, encode=to_table, decode=to_frame),
    "$series": _Codec(
        pd.Series,
        encode=lambda series: to_table(series.to_frame("values")),
        decode=lambda table: to_frame(table)["values"],
    ),
}


@dataclass(frozen=True)
class Part:
    """What a worker needs beside the plan. It reads and writes the data itself."""

    piece: Piece
    # Where to write each of the plan's extra outputs, by name.
    tables: dict[str, Location]
    checkpoint: Location
    # The version that planned the run.
    version: str = field(default_factory=lambda: __version__)

    def is_done(self) -> bool:
        """Whether an earlier run left this part's checkpoint, and tables that still match it."""
        try:
            checkpoint = deserialize(self.checkpoint.read())
            return bool(checkpoint["checksums"] == self._checksums())
        except (ValueError, KeyError, zipfile.BadZipFile):
            return False

    def _checksums(self) -> dict[str, int]:
        return {name: location.checksum() for name, location in self.tables.items()}

    def loads(self, notices: list[str]) -> Iterable[Load]:
        """Return a load for each batch. Raises on a worker with another version of scorepipe."""
        if self.version != __version__:
            raise ScorepipeError(
                f"A worker has scorepipe {__version__}, and this run {self.version}. "
                "Install the same version on every worker."
            )
        return self.piece(notices)

    def run(self, plan: Plan) -> bytes:
        """Score the part, write its tables, and give its checkpoint."""
        notices: list[str] = []
        return self.write(plan, plan.tasks(self.loads(notices)), notices)

    def write(self, plan: Plan, tasks: Iterable[Task], notices: list[str]) -> bytes:
        """Run the tasks, write their tables and then the checkpoint, and return the checkpoint."""
        fold, extra_outputs = Fold(plan.aggregates()), plan.extra_outputs()
        with Outputs() as files:
            outputs = [
                (extra_outputs[name], ParquetSink(files.open(where)))
                for name, where in self.tables.items()
            ]
            rows = run_batches(tasks, fold, outputs, go_on=lambda rows: True)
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
    """Serialize plain values, arrays, tables and frames, nested in any way, as a zip archive.

    One member holds the structure as JSON. Each array is a member of its own, in Arrow's format,
    and the JSON refers to it as in `{"$frame": "0"}`. Unlike a pickle, it runs no code when read.
    """
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:

        def store_array(array: Any) -> dict[str, str]:
            tag = next(tag for tag, codec in _CODECS.items() if isinstance(array, codec.stores))
            table = _CODECS[tag].encode(array)
            member = str(len(archive.namelist()))
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema, options=_IPC_OPTIONS) as writer:
                writer.write_table(table)
            # A ZipInfo has a fixed date, so the same state gives the same bytes.
            archive.writestr(zipfile.ZipInfo(member), sink.getvalue())
            return {tag: member}

        archive.writestr(zipfile.ZipInfo(_JSON_MEMBER), json.dumps(state, default=store_array))
    return stored.getvalue()


def deserialize(stored: bytes) -> Any:
    """Undo `serialize`."""
    archive = zipfile.ZipFile(io.BytesIO(stored))

    def restore_array(item: dict[str, Any]) -> Any:
        for tag, codec in _CODECS.items():
            if tag in item:
                table = pa.ipc.open_stream(archive.read(item[tag])).read_all()
                return codec.decode(table)
        return item

    return json.loads(archive.read(_JSON_MEMBER), object_hook=restore_array)
