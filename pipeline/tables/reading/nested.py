"""The values inside JSON objects and Parquet structs, by dotted paths such as `_id.$oid`."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import to_arrow
from pipeline.columns.text import JSON
from pipeline.tables.reading.base import TableFile
from pipeline.tables.reading.json import DECODER, JsonFile, Pairs, json_column


def inner_paths(file: TableFile) -> dict[str, list[str]]:
    """For each column that holds objects, the paths to what is inside them, the deepest first."""
    objects = {own.name: [own.type] for own in file.schema if pa.types.is_struct(own.type)}
    if isinstance(file, JsonFile):
        objects = {name: list(shapes.values()) for name, shapes in file.objects.items()}
    return {
        name: list(dict.fromkeys(path for own in values for path in _paths_in(own, name)))
        for name, values in objects.items()
        if "." not in name
    }


def _paths_in(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, pa.StructType):
        value = Pairs((field.name, field.type) for field in value)
    for key, item in value if isinstance(value, Pairs) else ():
        yield from _paths_in(item, f"{path}.{key}")
        yield f"{path}.{key}"


def _member(value: Any, name: str) -> Any:
    if isinstance(value, Pairs):
        return dict(value).get(name)
    # MongoDB wraps only some of a column's values, as in `{"$numberLong": "5"}`.
    return value if name.startswith("$") else None


def nested_column(table: pa.Table, path: str) -> pa.Array:
    """The values at that path."""
    root, *names = path.split(".")
    column = to_arrow(table[root])
    if pa.types.is_struct(column.type):
        return pc.struct_field(column, names)
    values = [cell and DECODER.decode(cell) for cell in column.storage.to_pylist()]
    for name in names:
        values = [_member(own, name) for own in values]
    return json_column(values, JSON)
