"""A part's tally states as bytes: JSON, with arrays as Arrow. Reading one back can run no code."""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.frames import to_frame, to_table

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


def serialize(state: Any) -> bytes:
    """Plain values, arrays, tables and frames, nested in any way, as bytes."""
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
