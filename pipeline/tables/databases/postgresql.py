"""A PostgreSQL server."""

import re
from collections.abc import Sequence

import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.text import as_text
from pipeline.errors import ScorepipeError
from pipeline.tables.databases import base
from pipeline.tables.databases.base import Column, Database, cause_of, quoted, quoted_table
from pipeline.wording import may_hold_password

# The types that the driver reads as they are, and what we call them. The rest are read as text.
_TYPES = {
    **dict.fromkeys(["int2", "int4", "int8"], "integer"),
    **dict.fromkeys(["float4", "float8"], "real"),
    **dict.fromkeys(["date", "timestamp", "timestamptz"], "time"),
    "bool": "boolean",
    "bytea": "blob",
    "uuid": "uuid",
}
# The categories of strings and of enums.
_TEXT_CATEGORIES = ("S", "E")
_COLUMNS = """
    SELECT attname::text AS header, has_column_privilege(attrelid, attnum, 'SELECT') AS is_readable,
        coalesce(base.typname, own.typname)::text AS type, own.typcategory::text AS category
    FROM pg_catalog.pg_attribute
    JOIN pg_catalog.pg_type AS own ON own.oid = atttypid
    LEFT JOIN pg_catalog.pg_type AS base ON base.oid = own.typbasetype
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum"""
_TABLES = """
    SELECT concat_ws('.', nullif(table_schema, current_schema), table_name) AS name
    FROM information_schema.tables
    WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
    ORDER BY name"""
_BYTES_IN_ROW = 32


def _column(header: str, type_name: str, category: str) -> Column:
    name = quoted(header)
    if type_name not in _TYPES:
        # The cast also takes the padding off char(n).
        kind = "text" if category in _TEXT_CATEGORIES else type_name
        return Column(header, frozenset([kind]), f"{name}::text")
    if _TYPES[type_name] == "time":
        # The driver would turn infinity into some real moment.
        name = f"CASE WHEN isfinite({name}) THEN {name} END"
    return Column(header, frozenset([_TYPES[type_name]]), name)


def _without_quotations(cause: str) -> str:
    """libpq quotes parts of the address, and in a mistyped one any part may be the password's."""
    cause = re.sub(r"^connection to server .*? failed: (FATAL: )?", "", cause)
    return re.sub(r'".*"|".*', '"…"', cause)


class PostgreSQL(Database):
    def __init__(self, address: str) -> None:
        postgresql = base.driver("adbc-driver-postgresql")
        try:
            super().__init__(postgresql.connect(address, autocommit=True))
        except postgresql.Error as error:
            cause = cause_of(error)
            if may_hold_password(address):
                cause = _without_quotations(cause)
            raise ScorepipeError(f"Cannot connect to the database: {cause}.") from None

    def _batch_options(self, rows: int) -> dict[str, str]:
        return {"adbc.postgresql.batch_size_hint_bytes": str(rows * _BYTES_IN_ROW)}

    def _begin(self, mode: str) -> None:
        # Local settings stay out of other clients' work, where a pool shares the connection.
        self._run(
            f"BEGIN ISOLATION LEVEL {mode}",
            "SET LOCAL client_encoding = 'UTF8'",
            f"SET LOCAL lock_timeout = {1000 * base.SECONDS_TO_WAIT_FOR_A_LOCK}",
            # A policy that would hide rows is then an error.
            "SET LOCAL row_security = off",
        )

    def begin_snapshot(self) -> None:
        self._begin("REPEATABLE READ, READ ONLY")

    def tables(self) -> list[str]:
        return self._fetch(_TABLES)["name"].to_pylist()

    def headers(self, table: str) -> dict[str, bool]:
        found = self._fetch(_COLUMNS, (quoted_table(table),)).to_pylist()
        return {row["header"]: row["is_readable"] for row in found}

    def columns(self, table: str, headers: Sequence[str], where: str | None) -> list[Column]:
        found = self._fetch(_COLUMNS, (quoted_table(table),)).to_pylist()
        types = {row["header"]: (row["type"], row["category"]) for row in found}
        return [_column(header, *types[header]) for header in headers]

    def update(self, table: str, key: Column, column: Column, changes: pa.Table) -> pa.Table:
        # Arrays need no right to make a temporary table.
        arrays = {name: to_arrow(changes[name]) for name in changes.column_names}
        keys = "$1"
        if key.types == {"uuid"}:
            arrays["row_key"], keys = as_text(arrays["row_key"]), "$1::uuid[]"
        lists = {name: pa.ListArray.from_arrays([0, len(own)], own) for name, own in arrays.items()}
        # At this level, a row that the game has locked is waited for, and then compared again.
        self._begin("READ COMMITTED")
        # The table was just read, so it is in memory, and its index halves the transaction.
        self._run("SET LOCAL random_page_cost = 1")
        return self._fetch(
            f"""UPDATE {quoted_table(table)} SET {quoted(column.header)} = changes.new_value
            FROM unnest({keys}, $2, $3) AS changes (row_key, old_value, new_value)
            WHERE {key.sql} = changes.row_key
                AND {column.sql} IS NOT DISTINCT FROM changes.old_value
            RETURNING {key.sql}""",
            pa.record_batch(lists),
        )
