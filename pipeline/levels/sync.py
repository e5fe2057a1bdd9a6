"""The job of `wordz levels`, with a database as its source and its sink.

The users and the sessions are read in one snapshot, which ends with the last row. The update is
a second, short transaction. It commits last, once the files that record it are in place.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Mask, to_arrow, to_mask
from pipeline.columns.matching import ColumnSpec, FoundColumns
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import written_text
from pipeline.engine.inputs import Input
from pipeline.engine.job import ExtraOutput
from pipeline.errors import ScorepipeError
from pipeline.levels import option_names as options
from pipeline.levels.known import KnownPlayers
from pipeline.levels.marks import is_flag
from pipeline.levels.planning import LevelsPlan
from pipeline.levels.report import PlayerTables
from pipeline.levels.side_tables import SideTables, id_candidates, id_column
from pipeline.levels.sync_report import SyncTables
from pipeline.option_names import column_from
from pipeline.report.aggregate import Aggregate
from pipeline.tables.batch import Batch
from pipeline.tables.databases.base import Database, TableColumn
from pipeline.tables.databases.reading import DatabaseTable
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load

# The types in which an id has one spelling.
_EXACT_TYPES = [{"integer"}, {"text"}, {"uuid"}, {"blob"}]


@dataclass(frozen=True)
class SyncChoices:
    sessions: str
    users: str
    where: str | None
    applies: bool


@dataclass(frozen=True)
class StoredLevels:
    """The users' ids and levels, in the database's own types and in the order of `stored_row`."""

    database: Database
    table: str
    id_column: TableColumn
    level_column: TableColumn
    cells: pa.Table

    def update(self, changed: pd.DataFrame) -> Mask:
        """Set each of these players' `level`, if it is still as read. Tells where it was."""
        cells = self.cells.take(changed["stored_row"].to_numpy("int64"))
        changes = {
            "row_key": cells[self.id_column.header],
            "old_value": cells[self.level_column.header],
            "new_value": changed["level"].to_numpy(),
        }
        with self.database.failures(f'update the table "{self.table}"'):
            updated = self.database.update(
                self.table, self.id_column, self.level_column, pa.table(changes)
            )
        places = pc.index_in(written_text(changes["row_key"]), written_text(updated[0]))
        is_updated = to_mask(places.is_valid())
        if is_updated.sum() != len(updated):
            raise ScorepipeError(
                f'Several rows of the table "{self.table}" have one "{self.id_column.header}", as '
                "the database compares them. Nothing was changed."
            )
        levels = read_numbers(updated[1].take(places.drop_null()), NumberFormat("."))
        if (levels.values != changes["new_value"][is_updated]).any():
            raise ScorepipeError(
                f'A trigger of the table "{self.table}" put another level in place of ours. '
                "Nothing was changed."
            )
        return is_updated


@dataclass(kw_only=True)
class SyncPlan(LevelsPlan):
    """`open` gives it its database."""

    _database: Database = field(init=False)
    _sessions: DatabaseTable = field(init=False)
    _users: DatabaseTable = field(init=False)
    _columns: dict[str, TableColumn] = field(init=False)
    _stored: StoredLevels = field(init=False)
    _applies: bool = field(init=False)
    _has_update: bool = field(default=False, init=False)

    @classmethod
    def of(cls, plan: LevelsPlan) -> Self:
        """The same plan, for a database."""
        return cls(**{own.name: getattr(plan, own.name) for own in fields(plan) if own.init})

    def open(self, database: Database, choices: SyncChoices) -> Input:
        """Begin the snapshot, read the users, and give the sessions as the run's input."""
        assert self.side_tables
        self._database, self._applies = database, choices.applies
        # The users' table has the stored levels, so a session's `level` is something else.
        self.headers = {"recorded_level": "", **self.headers}
        notices = self.files.notices
        with database.failures("read the database"):
            database.begin_snapshot()
        self._sessions = DatabaseTable(database, choices.sessions, "--sessions", choices.where)
        self._sessions.locate(self.wanted(), notices)
        self._users = DatabaseTable(database, choices.users, "--users")
        self._users.locate(self._with_foreign_key(self.side_tables.stored_columns), notices)
        if self.settings.corrections and "time" not in self._sessions.headers:
            raise ScorepipeError(
                f"{options.CORRECTIONS} takes the latest total, and a table's rows have no order. "
                f"Name a column that gives one with {options.ORDER_BY.with_placeholder()}."
            )
        # This calls `_read` and `_known_players`, which fit the settings to the database.
        source = Input(self.loads(FoundColumns(self._sessions.headers, {}), self._read))
        source.locations = database.locations

        # A job respells its keys, as it must those of a file.
        as_they_are = {"player"} if self.settings.has_exact_ids else set()
        as_they_are |= {name for name, own in self._columns.items() if own.types == {"uuid"}}
        reads = [
            replace(column, is_key=False) if column.name in as_they_are else column
            for column in self.job.reads
        ]
        self.job = replace(self.job, reads=tuple(reads))
        return source

    def _with_foreign_key(self, wanted: ColumnSpec) -> ColumnSpec:
        """Take the users' column that the sessions refer to, or that refers to the same."""
        users = self._users
        target = self._sessions.foreign_keys.get(self._sessions.headers["player"])
        if not target or "player" in wanted.headers:
            return wanted
        headers = [header for header in users.may_read if (users.id, header) == target]
        headers = headers or [own for own, other in users.foreign_keys.items() if other == target]
        if len(headers) != 1:
            raise ScorepipeError(
                f'The sessions refer to "{target[1]}" in the table "{target[0]}". Name the column '
                f'of "{users.name}" that has those ids with {column_from("stored_player")}.'
            )
        return replace(wanted, headers={**wanted.headers, "player": headers[0]}, takes_others=False)

    def _read(self, names: Collection[str]) -> Iterator[Load]:
        """Choose which of the sessions' columns to read. The query waits for the first load."""
        settings, sessions = self.settings, self._sessions
        ids = ["player", "session", *settings.rounds, *settings.possible_sessions]
        columns = sessions.columns(names)
        # Only a flag or a text can call a row a refund.
        needless = [
            name
            for name in settings.marking
            if "text" not in columns[name].types and not is_flag(columns[name].header)
        ]
        marking = tuple(name for name in settings.marking if name not in needless)
        self.settings = replace(settings, marking=marking)
        self._columns = {
            name: column for name, column in columns.items() if name in ids or name not in needless
        }
        return self._then_end_snapshot(sessions.loads(self._columns, ids, self.job.batch_rows))

    def _then_end_snapshot(self, loads: Iterator[Load]) -> Iterator[Load]:
        yield from loads
        with self._database.failures("read the database"):
            self._database.end_snapshot()

    def _known_players(
        self, side_tables: SideTables, first_ids: Callable[[], pa.Array]
    ) -> KnownPlayers:
        users = self._users
        columns = users.columns([*id_candidates(users.headers), "level"])
        # A role may lack the right to read a name, which cannot be an id of another type.
        types = self._columns["player"].types
        if any(own.types == types for name, own in columns.items() if name != "level"):
            columns = {
                name: own
                for name, own in columns.items()
                if users.may_read[own.header] or own.types == types or name == "level"
            }
        candidates = [name for name in columns if name != "level"]
        batches = [load() for load in users.loads(columns, candidates, self.job.batch_rows)]
        # A header alone does not settle whose levels are overwritten.
        name = id_column(batches, users.headers, "", first_ids)
        batches = [_with_ids(batch, name, columns[name].header) for batch in batches]
        cells = pa.concat_tables(batch.table for batch in batches)
        self._stored = StoredLevels(
            self._database, users.name, columns[name], columns["level"], cells
        )
        has_exact_ids = columns[name].types == types and types in _EXACT_TYPES
        self.settings = replace(self.settings, has_exact_ids=has_exact_ids)
        if types == {"integer"}:
            self.integer_keys["player"] = pa.int64()
        return side_tables.joined(batches, name, has_exact_ids=has_exact_ids)

    def extra_outputs(self) -> dict[str, ExtraOutput]:
        # Here the level-ups are the rises from the stored levels, which only the end shows.
        return {
            name: extra_output
            for name, extra_output in super().extra_outputs().items()
            if name != "level-ups"
        }

    def aggregates(self) -> list[Aggregate[Any]]:
        stored = self._stored
        title = (
            f"Changes to {stored.table}.{stored.level_column.header}, by {stored.table}."
            f"{stored.id_column.header} = {self._sessions.name}.{self._sessions.headers['player']}"
        )
        ours = SyncTables(self.settings, title, self._update if self._applies else None)
        return [ours if isinstance(own, PlayerTables) else own for own in super().aggregates()]

    def _update(self, changed: pd.DataFrame) -> Mask:
        if changed.empty:
            return np.zeros(0, bool)
        self._has_update = True
        return self._stored.update(changed)

    def commit(self) -> None:
        if self._has_update:
            self._database.commit()


def refuse_pipes(records: Iterable[str | None]) -> None:
    """Stop if one of the outputs that are written within the transaction is a pipe."""
    for location in map(Location.of, filter(None, records)):
        if location.path != os.devnull and (location.is_stream or location.path == "/dev/stdout"):
            raise ScorepipeError(
                f"With --apply, name a file in place of {location.name}. A pipe cannot be taken "
                "back, and would keep the table locked."
            )


def refuse_replacing(records: Iterable[str | None]) -> None:
    """Stop if a list of changes would replace an earlier one, which no run can make again."""
    for location in map(Location.of, filter(None, records)):
        with suppress(OSError):
            if not location.is_stream and location.filesystem.get_file_info(location.path).size:
                raise ScorepipeError(
                    f"{location.name} already exists, and may be the only record of an earlier "
                    "run's changes. Name another file, or delete that one if it was only a preview."
                )


def _with_ids(users: Batch, name: str, header: str) -> Batch:
    """Leave out the rows whose id is empty or garbled, which cannot be updated."""
    ids = to_arrow(users.columns[name])
    has_id = to_mask(pc.not_equal(ids, "") if pa.types.is_string(ids.type) else ids.is_valid())
    for error in users.errors:
        has_id[error.rows] &= error.column != header
    users = replace(users, errors=[])
    return users if has_id.all() else users.take(np.flatnonzero(has_id))
