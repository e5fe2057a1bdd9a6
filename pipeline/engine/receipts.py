"""A part's tally states as bytes: JSON, with arrays as Arrow. Reading one back can run no code."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa

_TREE = "state.json"
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4")


def serialize(state: Any) -> bytes:
    """Plain values, NumPy arrays and Arrow tables, nested in any way, as bytes."""
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:

        def keep(array: Any) -> Any:
            kind = "$numpy" if isinstance(array, np.ndarray) else "$table"
            table = pa.table({"values": array}) if kind == "$numpy" else array
            name, sink = str(len(archive.namelist())), pa.BufferOutputStream()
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
        if name := item.get("$numpy") or item.get("$table"):
            table = pa.ipc.open_stream(archive.read(name)).read_all()
            if "$table" in item:
                return table
            return table["values"].to_numpy()
        return item

    return json.loads(archive.read(_TREE), object_hook=restore)
