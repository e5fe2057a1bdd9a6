"""A PostgreSQL server."""

import re
import time
from collections.abc import Sequence

import pyarrow as pa

from pipeline.columns.arrays import to_arrow
from pipeline.columns.text import as_text
from pipeline.errors import ScorepipeError
from pipeline.tables.databases import base
from pipeline.tables.databases.base import Database, TableColumn, cause_of, quoted, quoted_table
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
_FOREIGN_KEYS = """
    SELECT own.attname::text AS header, confrelid::regclass::text AS other_table,
        other.attname::text AS other_header
    FROM pg_catalog.pg_constraint, unnest(conkey, confkey) AS pair (own_number, other_number)
    JOIN pg_catalog.pg_attribute AS own ON own.attnum = own_number
    JOIN pg_catalog.pg_attribute AS other ON other.attnum = other_number
    WHERE own.attrelid = conrelid AND other.attrelid = confrelid AND conrelid = to_regclass($1)
    ORDER BY conparentid DESC"""
_BYTES_IN_ROW = 32
_SECONDS_TO_WAIT_FOR_A_ROW = 0.2
_LOCK_NOT_AVAILABLE = "55P03"


def _column(header: str, type_name: str, category: str) -> TableColumn:
    name = quoted(header)
    if type_name not in _TYPES:
        # The cast also takes the padding off char(n).
        kind = "text" if category in _TEXT_CATEGORIES else type_name
        return TableColumn(header, frozenset([kind]), f"{name}::text")
    if _TYPES[type_name] == "time":
        # The driver would turn infinity into some real moment.
        name = f"CASE WHEN isfinite({name}) THEN {name} END"
    return TableColumn(header, frozenset([_TYPES[type_name]]), name)


def _without_quotations(cause: str) -> str:
    """libpq quotes parts of the address, and in a mistyped one any part may be the password's."""
    cause = re.sub(r"^connection to server .*? failed: ", "", cause)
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

    def _begin(self, mode: str, seconds_to_wait: float) -> None:
        # Local settings stay out of other clients' work, where a pool shares the connection.
        self._run(
            f"BEGIN ISOLATION LEVEL {mode}",
            "SET LOCAL client_encoding = 'UTF8'",
            f"SET LOCAL lock_timeout = {1000 * seconds_to_wait:.0f}",
            # A policy that would hide rows is then an error.
            "SET LOCAL row_security = off",
        )

    def begin_snapshot(self) -> None:
        self._begin("REPEATABLE READ, READ ONLY", base.SECONDS_TO_WAIT_FOR_A_LOCK)

    def tables(self) -> list[str]:
        return self._fetch(_TABLES)["name"].to_pylist()

    def headers(self, table: str) -> dict[str, bool]:
        found = self._fetch(_COLUMNS, (quoted_table(table),)).to_pylist()
        return {row["header"]: row["is_readable"] for row in found}

    def foreign_keys(self, table: str) -> dict[str, tuple[str, str]]:
        # A key to a partitioned table comes again for each partition. The table's own comes last.
        found = self._fetch(_FOREIGN_KEYS, (quoted_table(table),)).to_pylist()
        return {row["header"]: (row["other_table"], row["other_header"]) for row in found}

    def table_id(self, table: str) -> str:
        return self._fetch("SELECT to_regclass($1)::text", (quoted_table(table),))[0][0].as_py()

    def columns(self, table: str, headers: Sequence[str], where: str | None) -> list[TableColumn]:
        found = self._fetch(_COLUMNS, (quoted_table(table),)).to_pylist()
        types = {row["header"]: (row["type"], row["category"]) for row in found}
        return [_column(header, *types[header]) for header in headers]

    def update(
        self, table: str, key: TableColumn, column: TableColumn, changes: pa.Table
    ) -> pa.Table:
        # Arrays need no right to make a temporary table.
        arrays = {name: to_arrow(changes[name]) for name in changes.column_names}
        keys = "$1"
        if key.types == {"uuid"}:
            arrays["row_key"], keys = as_text(arrays["row_key"]), "$1::uuid[]"
        lists = {name: pa.ListArray.from_arrays([0, len(own)], own) for name, own in arrays.items()}
        statement = f"""UPDATE {quoted_table(table)} SET {quoted(column.header)} = changes.new_value
            FROM unnest({keys}, $2, $3) AS changes (row_key, old_value, new_value)
            WHERE {key.sql} = changes.row_key
                AND {column.sql} IS NOT DISTINCT FROM changes.old_value
            RETURNING {key.sql}, {column.sql}"""
        # To wait long for one row would keep the others locked, and the game could deadlock.
        deadline = time.monotonic() + base.SECONDS_TO_WAIT_FOR_A_LOCK
        while True:
            # At this level, a row that was waited for is compared again.
            self._begin("READ COMMITTED", _SECONDS_TO_WAIT_FOR_A_ROW)
            # The table was just read, so it is in memory, and its index halves the transaction.
            self._run("SET LOCAL random_page_cost = 1")
            try:
                return self._fetch(statement, pa.record_batch(lists))
            except self._connection.Error as error:
                if error.sqlstate != _LOCK_NOT_AVAILABLE or time.monotonic() > deadline:
                    raise
            self._run("ROLLBACK")
            time.sleep(_SECONDS_TO_WAIT_FOR_A_ROW)
