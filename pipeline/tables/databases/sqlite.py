"""A SQLite file."""

import os
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from pipeline.tables.databases import base
from pipeline.tables.databases.base import Database, TableColumn, quoted, quoted_table, rows_of
from pipeline.tables.locations import Location, failures
from pipeline.wording import may_hold_password

# A key that names no column refers to the primary key.
_FOREIGN_KEYS = """
    SELECT "from" AS header, lower("table") AS other_table, other.name AS other_header
    FROM pragma_foreign_key_list(?) JOIN pragma_table_info("table") AS other
    ON iif("to" IS NULL, other.pk = seq + 1, other.name = "to" COLLATE NOCASE)"""


def _expression(header: str, types: frozenset[str]) -> str:
    """Give a column one type in every row.

    The driver takes its type from the first batch, in which a null counts as an integer. It rounds
    the numbers of a mixed column there, and fails at another type later.
    """
    if types <= {"integer"}:
        return quoted(header)
    if "blob" in types:
        return f"ifnull(CAST({quoted(header)} AS BLOB), x'')"
    return f"ifnull(CAST({quoted(header)} AS TEXT), '')"


class SQLite(Database):
    def __init__(self, path: str, *, may_write: bool) -> None:
        name = path
        if may_hold_password(path):
            name = "the database as a SQLite file, which it is unless it starts with postgresql://"
        sqlite = base.driver("adbc-driver-sqlite")
        # The driver would blame a file that it cannot open on a lack of memory.
        with failures("open", name), open(path, "rb"):
            self.locations = [Location(name, os.path.abspath(path))]
        # Neither mode makes a file.
        address = f"{Path(path).absolute().as_uri()}?mode={'rw' if may_write else 'ro'}"
        super().__init__(sqlite.connect(address, autocommit=True))
        self._run(f"PRAGMA busy_timeout = {1000 * base.SECONDS_TO_WAIT_FOR_A_LOCK}")

    def _batch_options(self, rows: int) -> dict[str, str]:
        return {"adbc.sqlite.query.batch_rows": str(rows)}

    def begin_snapshot(self) -> None:
        self._run("BEGIN")

    def tables(self) -> list[str]:
        query = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY name"
        return self._fetch(query)["name"].to_pylist()

    def headers(self, table: str) -> dict[str, bool]:
        *schema, name = base.name_parts(table)
        query = "SELECT name FROM pragma_table_xinfo(?, ?)"
        found = self._fetch(query, (name, ".".join(schema) or "main"))
        return dict.fromkeys(found["name"].to_pylist(), True)

    def foreign_keys(self, table: str) -> dict[str, tuple[str, str]]:
        found = self._fetch(_FOREIGN_KEYS, (self.table_id(table),)).to_pylist()
        return {row["header"]: (row["other_table"], row["other_header"]) for row in found}

    def table_id(self, table: str) -> str:
        # SQLite knows the case of ASCII letters alone.
        return base.name_parts(table)[-1].encode().lower().decode()

    def columns(self, table: str, headers: Sequence[str], where: str | None) -> list[TableColumn]:
        # Any cell may have any type, whatever its column declares.
        counts = (f"group_concat(DISTINCT typeof({quoted(header)}))" for header in headers)
        found = self._fetch(f"SELECT {', '.join(counts)} {rows_of(table, where)}")
        columns = []
        for header, (listed,) in zip(headers, found.columns, strict=True):
            types = frozenset((listed.as_py() or "null").split(",")) - {"null"}
            columns.append(TableColumn(header, types, _expression(header, types)))
        return columns

    def update(
        self, table: str, key: TableColumn, column: TableColumn, changes: pa.Table
    ) -> pa.Table:
        self._cursor().adbc_ingest("scorepipe_changes", changes, temporary=True)
        # Where it may, the key is compared as it stands, so that its index is used.
        own_key = quoted(key.header) if len(key.types) == 1 and key.types != {"real"} else key.sql
        self._run("CREATE INDEX temp.scorepipe_keys ON scorepipe_changes (row_key)")
        # An exclusive lock is waited for now, and so the commit cannot fail for want of one.
        self._run("BEGIN EXCLUSIVE")
        return self._fetch(
            f"""UPDATE {quoted_table(table)} SET {quoted(column.header)} = changes.new_value
            FROM temp.scorepipe_changes AS changes
            WHERE {own_key} = changes.row_key AND {column.sql} IS changes.old_value
            RETURNING {key.sql}, {column.sql}"""
        )
