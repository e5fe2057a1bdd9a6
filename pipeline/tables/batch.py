"""What flows through a run: a batch of rows as read, and the same batch once scored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    bitmap,
    offsets_of,
    to_arrow,
    with_validity,
    without_views,
)
from pipeline.columns.checks import Checks, RowError
from pipeline.columns.matching import rename_collisions
from pipeline.columns.text import as_text, join_texts, python_values, shortened, written_text

BATCH_ROWS = 1 << 18


@dataclass
class Batch:
    # Every input column, as it will be written.
    table: pa.Table
    # The columns that the run reads, under the run's names for them.
    columns: dict[str, pa.Array] = field(default_factory=dict)
    # One name, or a name for each row.
    file: str | pa.Array = ""
    # The line where each row starts; in files without lines, its number.
    lines: Ints | range = range(0)
    # Rows that the reader could not take as they stand.
    errors: list[RowError] = field(default_factory=list)
    is_delimited: bool = False
    semicolon_file: bool = False
    blank_lines: int = 0
    notices: Counter[str] = field(default_factory=Counter)
    # A database's rows have no lines. These columns name them instead, under their headers.
    ids: Mapping[str, pa.Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.table.num_rows

    def files(self) -> dict[str, slice]:
        """The rows of each file."""
        if isinstance(self.file, str):
            return {self.file: slice(0, len(self))}
        runs = pc.run_end_encode(self.file)
        bounds = pairwise([0, *runs.run_ends.to_pylist()])
        return {
            name: slice(*own) for name, own in zip(runs.values.to_pylist(), bounds, strict=True)
        }

    def places(self, rows: Ints) -> dict[str, pa.Array]:
        """The `file` and `line` that tell a user where these rows are."""
        if not self.ids:
            return self.files_and_lines(rows)
        ids = (
            join_texts(f"{header} ", shortened(written_text(cells.take(rows)).fill_null("NULL")))
            for header, cells in self.ids.items()
        )
        names = join_texts(self.file, ": ", join_texts(*ids, separator=", "))
        return {"file": names, "line": pa.nulls(len(rows), pa.int64())}

    def files_and_lines(self, rows: Ints) -> dict[str, pa.Array]:
        """The `file` and `line` of these rows, even where `ids` name them."""
        if isinstance(self.file, str):
            files = pa.repeat(self.file, len(rows))
        else:
            files = self.file.take(rows)
        if isinstance(self.lines, range):
            lines = rows + self.lines.start
        else:
            lines = self.lines[rows]
        return {"file": files, "line": pa.array(lines, pa.int64())}

    def take(self, rows: Ints) -> "Batch":
        """Those rows alone, each still with its file, its line and its faults."""
        columns = take_rows(pa.table(self.columns), rows)
        return replace(
            self,
            table=take_rows(self.table, rows),
            columns={name: to_arrow(columns[name]) for name in self.columns},
            file=self.file if isinstance(self.file, str) else self.file.take(rows),
            lines=np.asarray(self.lines)[rows],
            errors=Checks.after(self.errors, len(self)).only(rows).errors,
            ids={header: cells.take(rows) for header, cells in self.ids.items()},
        )


@dataclass
class Scored:
    batch: Batch
    # The results and any working behind them. Values in refused rows mean nothing. A run that
    # needs no row's results may leave them out.
    workings: pd.DataFrame
    checks: Checks
    # The columns of `workings` that are written out.
    adds: tuple[str, ...]
    # Rows whose recorded value differs from ours, or cannot be read. None where nothing is
    # recorded.
    mismatched: Mask | None = None
    unreadable: Mask | None = None
    # Tables with a row for each group, such as a player, that first appears in this batch.
    groups: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.batch)

    @cached_property
    def good(self) -> Mask:
        """The rows that were not refused."""
        return ~self.checks.refused

    @cached_property
    def results(self) -> dict[str, pa.Array]:
        """The added columns, empty in refused rows, and then the error columns."""
        validity = bitmap(self.good)
        results = {name: self._result(name, validity) for name in self.adds}
        return results | self.checks.error_columns()

    def _result(self, name: str, validity: pa.Buffer | None) -> pa.Array:
        if name not in self.workings:
            return pa.nulls(len(self), pa.int64())
        return with_validity(self.workings[name], validity)

    def values(self, name: str) -> Ints:
        """One column of the workings, as NumPy holds it."""
        return self.workings[name].to_numpy()

    def table(self) -> pa.Table:
        """The input's columns and the results, as they are written."""
        return append_columns(self.batch.table, self.results)

    def located(self, chosen: Mask) -> pa.Table:
        """The chosen rows of the results, each with its file and line."""
        rows = np.flatnonzero(chosen)
        return append_columns(take_rows(self.table(), rows), self.batch.places(rows))

    def records(
        self, rows: Ints, names: tuple[str, ...], *, whole: bool = False
    ) -> list[dict[str, Any]]:
        """A few rows for a summary: their place, then the named results and inputs that exist."""
        columns = self.batch.places(rows)
        for name in names:
            if name in self.results:
                columns[name] = self.results[name].take(rows)
            elif name in self.batch.columns:
                cells = self.batch.columns[name].take(rows)
                columns[name] = as_text(cells) if whole else shortened(cells)
        values = [python_values(column) for column in columns.values()]
        return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def joined(batches: Sequence[Batch]) -> Batch:
    """Batches of like files as one, in which each row knows its file and line."""
    first = batches[0]
    if len(batches) == 1:
        return first
    sizes = np.array([len(batch) for batch in batches])
    files = pa.concat_arrays([batch.places(np.arange(len(batch)))["file"] for batch in batches])
    return replace(
        first,
        table=pa.concat_tables(batch.table for batch in batches).combine_chunks(),
        columns={
            name: pa.concat_arrays([batch.columns[name] for batch in batches])
            for name in first.columns
        },
        file=files,
        lines=np.concatenate([np.asarray(batch.lines, np.int64) for batch in batches]),
        errors=[
            replace(error, rows=error.rows + start)
            for batch, start in zip(batches, offsets_of(sizes), strict=False)
            for error in batch.errors
        ],
        blank_lines=sum(batch.blank_lines for batch in batches),
        notices=sum((batch.notices for batch in batches), Counter()),
    )


def append_columns(table: pa.Table, added: Mapping[str, Values]) -> pa.Table:
    """The table with more columns.

    One that has an added column's name is kept as `<name>_input`.
    """
    names = rename_collisions(table.column_names, added)
    fields = [column.with_name(name) for column, name in zip(table.schema, names, strict=True)]
    fields += [pa.field(name, column.type) for name, column in added.items()]
    # pandas' metadata describes columns by name, and would mislead after a renaming.
    metadata = table.schema.metadata if names == table.column_names else None
    return pa.Table.from_arrays(
        [*table.columns, *added.values()], schema=pa.schema(fields, metadata)
    )


def take_rows(table: pa.Table, rows: Ints) -> pa.Table:
    """Those rows of the table, with every column in its own type."""
    columns = [without_views(column).take(rows).cast(column.type) for column in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)
