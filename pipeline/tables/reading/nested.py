"""A dotted --column, such as word=input.word, reaches into a JSON object or a struct."""

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import to_arrow
from pipeline.columns.names import Wanted
from pipeline.tables.reading.base import TableFile
from pipeline.tables.reading.json_lines import JsonFile
from pipeline.tables.reading.json_values import members


def nested_paths(wanted: Wanted, file: TableFile) -> list[str]:
    """The wanted headers that are no column of the file, but a path that it holds."""
    headers = [header for header in wanted.headers.values() if header not in file.schema.names]
    if isinstance(file, JsonFile):
        return [header for header in headers if header in file.paths]
    return [
        header for header in headers if "." in header and _has_path(pa.struct(file.schema), header)
    ]


def _has_path(kind: pa.DataType, path: str) -> bool:
    for name in path.split("."):
        if not pa.types.is_struct(kind) or kind.get_field_index(name) < 0:
            return False
        kind = kind.field(name).type
    return True


def nested_column(table: pa.Table, path: str) -> pa.Array:
    """The values at that path."""
    root, *names = path.split(".")
    column = to_arrow(table[root])
    if pa.types.is_struct(column.type):
        return pc.struct_field(column, names)
    return members(column, names)
