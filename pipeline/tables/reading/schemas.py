"""One schema for files whose columns differ."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from pipeline.columns.arrays import fits_int64, to_arrow, without_dictionary
from pipeline.columns.matching import name_key
from pipeline.columns.text import as_text, is_text
from pipeline.tables.reading.parquet import CATEGORICAL, with_wide_codes


def _keys(names: Sequence[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for key in map(name_key, names):
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """A type that holds every value exactly. Text is the last resort, since a float would round."""
    kinds = kinds - {pa.null()} or kinds
    if len(kinds) == 1:
        return kinds.pop()
    if all(pa.types.is_dictionary(kind) and is_text(kind.value_type) for kind in kinds):
        return pa.dictionary(pa.int32(), pa.string())
    if all(map(fits_int64, kinds)):
        return pa.int64()
    if all(map(pa.types.is_floating, kinds)):
        return pa.float64()
    return pa.string()


def _common_field(fields: Sequence[pa.Field]) -> pa.Field:
    first = fields[0]
    if all(field.type == first.type and field.metadata == first.metadata for field in fields):
        return first
    kind = _common_type({field.type for field in fields})
    # What one file says of its column, such as the values of an enum, is not true of the others.
    return pa.field(
        first.name, kind, metadata={CATEGORICAL: ""} if pa.types.is_dictionary(kind) else None
    )


def united(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of any of the files, matched by name, in a type that holds all its values."""
    if len(schemas) == 1:
        return schemas[0]
    fields: dict[tuple[str, int], list[pa.Field]] = {}
    for schema in schemas:
        for key, field in zip(_keys(schema.names), schema, strict=True):
            fields.setdefault(key, []).append(field)
    common = [with_wide_codes(_common_field(same)) for same in fields.values()]
    if all(schema.equals(schemas[0]) for schema in schemas):
        return pa.schema(common, schemas[0].metadata)
    return pa.schema([field.with_nullable(True) for field in common])


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """A file's rows under the united schema."""
    present = dict(zip(_keys(table.column_names), table.columns, strict=True))
    columns = []
    for key, field in zip(_keys(schema.names), schema, strict=True):
        column = to_arrow(present[key]) if key in present else pa.nulls(len(table))
        if column.type == pa.null():
            column = pa.nulls(len(table), field.type)
        elif field.type == pa.string():
            column = as_text(column)
        elif pa.types.is_dictionary(field.type):
            column = column.cast(field.type)
        elif column.type != field.type:
            column = without_dictionary(column).cast(field.type)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)
