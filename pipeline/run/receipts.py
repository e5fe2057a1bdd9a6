"""A part's tally states as bytes: JSON, with arrays as Arrow. Reading one back can run no code."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa

_TREE = "state.json"
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4")


def packed(state: Any) -> bytes:
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:

        def keep(array: Any) -> Any:
            if isinstance(array, np.ndarray) and array.dtype == object:
                return {"$integers": array.tolist()}
            name, table, sink = (str(len(archive.namelist())), pa.table({"values": array}), pa.BufferOutputStream())
            with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
                writer.write_table(table)
            archive.writestr(zipfile.ZipInfo(name), sink.getvalue())
            return {"$numpy" if isinstance(array, np.ndarray) else "$arrow": name}

        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(state, default=keep))
    return stored.getvalue()


def unpacked(stored: bytes) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(stored))

    def restore(item: dict[str, Any]) -> Any:
        if "$integers" in item:
            return np.array(item["$integers"], object)
        if name := item.get("$numpy") or item.get("$arrow"):
            array = pa.ipc.open_stream(archive.read(name)).read_all()["values"].combine_chunks()
            return array if "$arrow" in item else array.to_numpy(zero_copy_only=False)
        return item

    return json.loads(archive.read(_TREE), object_hook=restore)
