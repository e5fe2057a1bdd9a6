"""What the databases share: names in SQL, running a statement, and wording a driver's error."""

import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pipeline.errors import MayBeDone, ScorepipeError, reason
from pipeline.tables.locations import Location

SECONDS_TO_WAIT_FOR_A_LOCK = 10
# What a driver puts around the database's own words.
_BEFORE_CAUSE = r"^(.*?(ERROR|FATAL): +|[A-Z_]+: (\[\w+\] )?(Failed to .*?: )?)"
_AFTER_CAUSE = r"(?s)(\n|\. SQLSTATE).*"


@dataclass(frozen=True)
class TableColumn:
    header: str
    # Among "integer", "text", "blob", "uuid" and the database's other names. SQLite may mix them.
    types: frozenset[str]
    # The expression by which it is read.
    sql: str


def quoted(name: str) -> str:
    """A name as SQL takes it, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'


def name_parts(table: str) -> list[str]:
    """Split a table's name from its schema's. Double quotes keep a dot in a name.

    >>> name_parts('app."users.old"')
    ['app', 'users.old']
    """
    parts = re.findall(r'"((?:[^"]|"")*)"(?![^.])|([^.]+)', table)
    return [plain or in_quotes.replace('""', '"') for in_quotes, plain in parts] or [""]


def quoted_table(table: str) -> str:
    return ".".join(map(quoted, name_parts(table)))


def rows_of(table: str, where: str | None) -> str:
    """The end of a query. The condition has lines to itself, in case it ends in a comment."""
    condition = "" if where is None else f" WHERE (\n{where}\n)"
    return f"FROM {quoted_table(table)}{condition}"


def driver(package: str) -> Any:
    """Import a driver's DB-API module."""
    try:
        return importlib.import_module(f"{package.replace('-', '_')}.dbapi")
    except ImportError as error:
        raise ScorepipeError(
            'A database needs the extra "db". In a clone, run pip install ".[db]". '
            f"Elsewhere, run pip install {package}"
        ) from error


def cause_of(error: Exception) -> str:
    """The database's own words for a driver's error."""
    cause = re.sub(_AFTER_CAUSE, "", re.sub(_BEFORE_CAUSE, "", str(error)))
    return reason(Exception(cause)).rstrip(".")


class Database(ABC):
    """One connection. Closing it undoes whatever was not committed."""

    # Its file, which no output may replace.
    locations: Sequence[Location] = ()

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._errors = (connection.Error, pa.ArrowException, OSError, UnicodeError)
        self._cursors: list[Any] = []

    def close(self) -> None:
        for opened in (*self._cursors, self._connection):
            with suppress(*self._errors):
                opened.close()

    @contextmanager
    def failures(self, action: str, advice: str = "") -> Iterator[None]:
        """Turn a driver's error into a message."""
        try:
            yield
        except self._errors as error:
            said = f"Cannot {action}: {cause_of(error)}. Nothing was changed. {advice}"
            raise ScorepipeError(said.strip()) from error

    def _cursor(self, **options: Any) -> Any:
        # A cursor keeps its last parameters, so each statement gets a new one.
        self._cursors.append(self._connection.cursor(adbc_stmt_kwargs=options))
        return self._cursors[-1]

    def _run(self, *statements: str) -> None:
        for statement in statements:
            self._cursor().executescript(statement)

    def _fetch(self, query: str, parameters: Any = None) -> pa.Table:
        cursor = self._cursor()
        cursor.execute(query, parameters)
        return cursor.fetch_arrow_table()

    def end_snapshot(self) -> None:
        self._run("COMMIT")

    def commit(self) -> None:
        """Make the update last."""
        try:
            self._run("COMMIT")
        except self._errors as error:
            with suppress(*self._errors):
                # A database that still answers has refused the commit.
                self._run("SELECT 1")
                raise ScorepipeError(
                    f"Cannot commit: {cause_of(error)}. Nothing was changed."
                ) from error
            raise MayBeDone(
                f"The connection was lost during the commit: {cause_of(error)}. Either all the "
                "changes were made or none, and the outputs list them. Run it again."
            ) from error

    def batches(self, query: str, rows: int) -> Iterator[pa.RecordBatch]:
        """Run a query, and give at least one batch. Each has about so many rows."""
        cursor = self._cursor(**self._batch_options(rows))
        cursor.execute(query)
        reader = cursor.fetch_record_batch()
        batches = iter(reader)
        yield next(batches, pa.RecordBatch.from_pylist([], reader.schema))
        yield from batches

    @abstractmethod
    def _batch_options(self, rows: int) -> dict[str, str]: ...

    @abstractmethod
    def begin_snapshot(self) -> None:
        """Until `end_snapshot`, every query sees the same state, and none can write."""

    @abstractmethod
    def tables(self) -> list[str]:
        """The names of the tables and views."""

    @abstractmethod
    def headers(self, table: str) -> dict[str, bool]:
        """A table's columns, and whether each may be read. There are none if it does not exist."""

    @abstractmethod
    def foreign_keys(self, table: str) -> dict[str, tuple[str, str]]:
        """For each column that refers to another: its `table_id`, and that column's header."""

    @abstractmethod
    def table_id(self, table: str) -> str:
        """The same text for any two names of one table."""

    @abstractmethod
    def columns(self, table: str, headers: Sequence[str], where: str | None) -> list[TableColumn]:
        """Find the types of these columns, and a way to read each that loses nothing."""

    @abstractmethod
    def update(
        self, table: str, key: TableColumn, column: TableColumn, changes: pa.Table
    ) -> pa.Table:
        """Begin a transaction, and set the column in each row whose value is still the old one.

        `changes` has `row_key` and `old_value` as they were read, and `new_value`. Returns the key
        and the column of each row that was updated.
        """
