"""A table or a view in a database, as batches."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa

from pipeline.columns.bad_bytes import with_bad_text_refused
from pipeline.columns.checks import Checks
from pipeline.columns.locating import locate
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.text import as_text, written_text
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Batch
from pipeline.tables.databases.base import Database, TableColumn, rows_of
from pipeline.tables.reading.base import Load
from pipeline.wording import listed


class DatabaseTable:
    """A table, and those of its rows that meet a condition. `option` gave its name."""

    def __init__(
        self, database: Database, name: str, option: str, where: str | None = None
    ) -> None:
        self.name, self._database, self._option, self._where = name, database, option, where
        with database.failures(f'read the table "{name}"'):
            self.may_read = database.headers(name)
            if not self.may_read:
                raise ScorepipeError(
                    f'The database has no table "{name}". Name yours with {option}. '
                    f"Its tables are {listed(database.tables()) or 'none'}."
                )
            self.id, self.foreign_keys = database.table_id(name), database.foreign_keys(name)

    def locate(self, wanted: ColumnSpec, notices: list[str]) -> None:
        """Set `headers`, which has the header of each wanted column that the table has."""
        headers = list(self.may_read)
        try:
            places = locate(wanted, headers, f'The table "{self.name}"', notices)
        except ScorepipeError as error:
            other = f"If it is the wrong table, name yours with {self._option}."
            raise ScorepipeError(f"{error} {other}") from error
        self._wanted = wanted
        self.headers = {own: headers[place] for own, place in places.items()}

    def columns(self, names: Collection[str]) -> dict[str, TableColumn]:
        """Give those of these columns that the table has, by the run's name for each."""
        headers = {name: header for name, header in self.headers.items() if name in names}
        with self._database.failures(f'read the table "{self.name}"'):
            columns = self._database.columns(self.name, list(headers.values()), self._where)
        return dict(zip(headers, columns, strict=True))

    def loads(
        self, columns: Mapping[str, TableColumn], ids: Sequence[str], rows: int
    ) -> Iterator[Load]:
        """Read these columns, about so many rows at a time. Those named in `ids` identify a row."""
        query = ", ".join(column.sql for column in columns.values())
        query = f"SELECT {query} {rows_of(self.name, self._where)}"
        denied = [column.header for column in columns.values() if not self.may_read[column.header]]
        advice = f"The role needs the right to read {listed(denied)}." if denied else ""
        with self._database.failures(f'read the table "{self.name}"', advice):
            for piece in self._database.batches(query, rows):
                yield partial(self._batch, dict(zip(columns, piece.columns, strict=True)), ids)

    def _batch(self, cells: dict[str, pa.Array], ids: Sequence[str]) -> Batch:
        """Make a batch whose `table` has the cells in the database's own types."""
        (length,) = set(map(len, cells.values()))
        checks, table, columns = Checks(length), {}, {}
        for name, column in cells.items():
            header = self.headers[name]
            if pa.types.is_string(column.type):
                # SQLite stores whatever bytes it is given.
                column = with_bad_text_refused(column, header, checks)
            table[header] = column
            if pa.types.is_binary(column.type):
                # Only an id may be spelt in hex, which could pass for a number.
                column = written_text(column) if name in ids else as_text(column)
            columns[name] = self._wanted.as_read(name, column)
        return Batch(
            pa.table(table),
            columns,
            self.name,
            range(length),
            checks.errors,
            ids={self.headers[name]: table[self.headers[name]] for name in ids if name in cells},
        )
