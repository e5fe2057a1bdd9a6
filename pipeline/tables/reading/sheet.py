"""The sheet of a workbook that holds a run's rows, with its cells as typed columns."""

import datetime
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CellError

from pipeline.columns.matching import ColumnSpec, name_key
from pipeline.columns.text import value_text
from pipeline.errors import NoTable, ScorepipeError
from pipeline.option_names import SHEET
from pipeline.tables.batch import Batch
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import IS_HIDDEN, Load, ReadOptions, head_of
from pipeline.tables.reading.header_row import (
    MOST_TITLE_LINES,
    header_row,
    headless_names,
    note_titles,
)
from pipeline.tables.reading.streams import Bytes
from pipeline.tables.reading.workbook import DAMAGE, Merge, Rows, Workbook
from pipeline.wording import counted, listed

# Spreadsheets keep 15 digits.
_EXACT_BELOW = 1e15


class Sheet:
    def __init__(
        self, content: Bytes, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
    ) -> None:
        self._options = options
        with content.seekable() as stored, failures("read the workbook", content.name, *DAMAGE):
            book = Workbook(content.name, stored.read())
            if options.sheets:
                named = list(dict.fromkeys(_named_sheet(book, name) for name in options.sheets))
                sheets = {name: book.rows(name) for name in named}
            else:
                sheets = _fitting_sheets(book, wanted, options, notices)
            # This object reads the first of them.
            self.sheets = list(sheets)
            sheet, rows = next(iter(sheets.items()))
            merges = book.merges(sheet) if rows else []
            hidden_lines = book.hidden_lines(sheet) if rows else []
        if not rows:
            raise NoTable(
                f"{content.name} is empty. "
                f"It needs at least a header with {', '.join(wanted.required)}."
            )
        if options.no_header:
            start, names = 0, [*headless_names(wanted), *[""] * (len(rows[0]) - 1)]
        else:
            place = _header_place(rows, wanted)[0]
            note_titles(content.name, [list(map(cell_text, row)) for row in rows[:place]], notices)
            start, names = place + 1, list(map(cell_text, rows[place]))
        if count := _fill_down(rows, [merge for merge in merges if merge.top >= start]):
            notices.append(
                f"{content.name}: {counted(count, 'merged cell')} gave its value to every "
                "row that it spans."
            )
        used = [
            place
            for place, name in enumerate(names)
            if name.strip() or any(str(row[place]).strip() for row in rows[start:])
        ]
        kept = [
            line
            for line in range(start, len(rows))
            if len(used) == 1 or any(cell != "" for cell in rows[line])
        ]
        columns = [typed_column([rows[line][place] for line in kept]) for place in used]
        self._table = pa.Table.from_arrays(columns, names=[names[place] for place in used])
        self._lines = np.array(kept, np.int64) + 1
        self._blank = max(0, len(rows) - start - len(kept))
        self._is_hidden = np.isin(self._lines, hidden_lines)
        if self._is_hidden.any():
            notices.append(f'{content.name}: the sheet "{sheet}" has hidden rows. They count.')
        self.schema = self._table.schema

    def head(self) -> list[tuple[str, ...]]:
        return head_of(self._table)

    def loads(self) -> Iterator[tuple[Load, float]]:
        for start in range(0, len(self._table), self._options.batch_rows):
            yield partial(self._batch, start), start / len(self._table)

    def _batch(self, start: int) -> Batch:
        rows = slice(start, start + self._options.batch_rows)
        further = {IS_HIDDEN: pa.array(self._is_hidden[rows])} if self._is_hidden.any() else {}
        blank = 0 if start else self._blank
        return Batch(self._table[rows], further, lines=self._lines[rows], blank_lines=blank)


def _header_place(rows: Rows, wanted: ColumnSpec) -> tuple[int, tuple[bool, int, int]]:
    return header_row([list(map(cell_text, row)) for row in rows[:MOST_TITLE_LINES]], wanted)


def _is_other_layout(rows: Rows, wanted: ColumnSpec) -> bool:
    """Whether a header shows the sheet to be another kind of table, with some of the columns."""
    if not wanted.of_other_tables:
        return False
    keys = [name_key(cell_text(cell)) for cell in rows[_header_place(rows, wanted)[0]]]
    return any(re.fullmatch(pattern, key) for pattern in wanted.of_other_tables for key in keys)


def _fill_down(rows: Rows, merges: list[Merge]) -> int:
    """Repeat each merged cell in the rows below it. Gives how many cells were repeated."""
    tall = [
        merge
        for merge in merges
        if merge.top < min(merge.bottom, len(rows)) and merge.column < len(rows[0])
    ]
    for top, bottom, column in tall:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]
    return len(tall)


def _named_sheet(book: Workbook, written: str) -> str:
    names = book.sheets
    named = [name for name in names if name == written]
    named += [name for name in names if name.casefold() == written.casefold()]
    named += [name for number, name in enumerate(names, 1) if str(number) == written]
    if not named:
        raise ScorepipeError(
            f'{book.name} has no sheet "{written}". Its sheets are {listed(names)}.'
        )
    return named[0]


def _fitting_sheets(
    book: Workbook, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
) -> dict[str, Rows]:
    """The sheets that have the wanted columns, or else the one that comes closest."""
    sheets = {name: rows for name in book.sheets if (rows := book.rows(name))}
    merits = {name: _header_place(rows, wanted)[1][:2] for name, rows in sheets.items()}
    fitting = [name for name, (has_all, _) in merits.items() if has_all]
    fitting = [name for name in fitting if not _is_other_layout(sheets[name], wanted)] or fitting
    way = f"Name each that counts with {SHEET}"
    if options.sheets is None:
        way = "Keep only the one that counts, and unhide it"
    if options.only_header:
        fitting = fitting[:1]
    elif hidden := [name for name in fitting if name in book.hidden]:
        raise ScorepipeError(
            f"{book.name}: the sheet {listed(hidden)} is hidden. "
            f"The columns are in {listed(fitting)}. {way}."
        )
    if len(fitting) > 1 and not options.every_sheet:
        raise ScorepipeError(
            f"{book.name}: the sheets {listed(fitting)} could each be meant. {way}."
        )
    chosen = fitting or [max(merits, key=merits.__getitem__, default="")]
    others = [name for name in sheets if name not in chosen]
    series = {re.sub(r"\d+", "", name) for name in chosen if len(chosen) > 1}
    if odd := [name for name in others if re.sub(r"\d+", "", name) in series]:
        raise ScorepipeError(
            f"{book.name}: the sheet {listed(odd)} lacks the others' header. {way}."
        )
    if len(sheets) > 1:
        left = f", and not {listed(others)}" if others else ""
        notices.append(
            f"{book.name}: read the {'sheets' if chosen[1:] else 'sheet'} {listed(chosen)}{left}."
        )
    return {name: sheets.get(name, []) for name in chosen}


def _is_whole(cell: Any) -> bool:
    return type(cell) in (int, float) and abs(cell) < _EXACT_BELOW and cell == int(cell)


def cell_text(cell: Any) -> str:
    """What the cell would be in a CSV file."""
    if _is_whole(cell):
        return str(int(cell))
    if isinstance(cell, CellError):
        return cell.value
    if type(cell) in (int, float):
        # With exactly three decimals it could be taken for thousands.
        if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.14E}"
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return value_text(cell) or ""


def typed_column(cells: list[Any]) -> pa.Array:
    """Typed where all the cells agree, and text otherwise."""
    values = [None if cell == "" else cell for cell in cells]
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds and kinds <= {int, float} and max(map(abs, present)) < _EXACT_BELOW:
        floats = pa.array(values, pa.float64())
        if all(map(_is_whole, present)):
            return floats.cast(pa.int64())
        return floats
    if kinds in ({bool}, {datetime.date}, {datetime.datetime}):
        return pa.array(values)
    if kinds == {datetime.date, datetime.datetime}:
        # A time of midnight is read as a date.
        moments = [value and datetime.datetime.fromisoformat(value.isoformat()) for value in values]
        return pa.array(moments)
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())
