"""One sheet of an xlsx workbook."""

import datetime
import html
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from pipeline.batch import Batch
from pipeline.columns.names import Wanted
from pipeline.columns.text import value_text
from pipeline.errors import ScorepipeError
from pipeline.tables import limits
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.headers import (
    MOST_TITLE_LINES,
    header_row,
    headless_names,
    note_titles,
)
from pipeline.tables.reading.streams import Bytes
from pipeline.wording import listed

# Spreadsheets keep 15 digits.
_EXACT_BELOW = 1e15
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s(?=[^>]*[^/>]>)[^>]*?\br="([A-Z]+)(\d+)"')
# The reader shows an error, or a formula that was never calculated, as an empty cell.
_CELL = re.compile(
    rb'<c\s(?=[^>]*[^/>]>)(?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*)>(?:<f[^>]*?(?:/>|>([^<]*)</f>))?(?:<v>([^<]*))?'
)
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    KeyError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Sheet:
    def __init__(
        self, content: Bytes, wanted: Wanted, options: ReadOptions, notices: list[str]
    ) -> None:
        self._options = options
        with content.seekable() as stored, failures("read the workbook", content.name, *_DAMAGE):
            rows = _Workbook(content.name, stored.read()).chosen_rows(
                wanted, options.sheet, notices
            )
        if options.no_header:
            start, names = 0, [*headless_names(wanted), *[""] * (len(rows[0]) - 1 if rows else 0)]
        else:
            place = _header_place(rows, wanted)[0]
            note_titles(content.name, [list(map(_text, row)) for row in rows[:place]], notices)
            start, names = place + 1, list(map(_text, rows[place])) if rows else []
        used = [
            place
            for place, name in enumerate(names)
            if name or any(row[place] != "" for row in rows[start:])
        ]
        kept = [
            line
            for line in range(start, len(rows))
            if len(used) == 1 or any(cell != "" for cell in rows[line])
        ]
        columns = [_column([rows[line][place] for line in kept]) for place in used]
        self._table = pa.Table.from_arrays(columns, names=[names[place] for place in used])
        self._lines, self._blank = (
            np.array(kept, np.int64) + 1,
            max(0, len(rows) - start - len(kept)),
        )
        self.schema = self._table.schema

    def loads(self) -> Iterator[tuple[Load, float]]:
        step = self._options.batch_rows
        for start in range(0, len(self._table), step):
            lines, blank = self._lines[start : start + step], 0 if start else self._blank
            yield (
                partial(Batch, self._table.slice(start, step), lines=lines, blank_lines=blank),
                start / len(self._table),
            )


def _header_place(rows: list[list[Any]], wanted: Wanted) -> tuple[int, tuple[bool, int, int]]:
    return header_row([list(map(_text, row)) for row in rows[:MOST_TITLE_LINES]], wanted)


class _Workbook:
    def __init__(self, name: str, stored: bytes) -> None:
        self._name, self._archive = name, zipfile.ZipFile(io.BytesIO(stored))
        if "xl/workbook.xml" not in self._archive.namelist():
            raise ScorepipeError(
                f"{name} is a zip file but no xlsx workbook. Unpack it, "
                "or save it as .xlsx or .csv."
            )
        if sum(item.file_size for item in self._archive.infolist()) > limits.WORKBOOK_BYTES:
            raise ScorepipeError(
                f"{name} unpacks to more than the limit of {limits.WORKBOOK_BYTES >> 20} "
                "MiB. Save it as CSV."
            )
        # Python stops at the stated size, and so finds a member that lies about it.
        if damaged := self._archive.testzip():
            raise ScorepipeError(f"Cannot read the workbook {name}: {damaged} is damaged.")
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(stored))

    def chosen_rows(self, wanted: Wanted, sheet: str | None, notices: list[str]) -> list[list[Any]]:
        """The named sheet, or else the only one that has the wanted columns."""
        names = self._book.sheet_names
        if sheet is not None:
            named = [name for name in names if name == sheet] or [
                name for name in names if name.casefold() == sheet.casefold()
            ]
            named = named or [name for number, name in enumerate(names, 1) if str(number) == sheet]
            if not named:
                raise ScorepipeError(
                    f'{self._name} has no sheet "{sheet}". Its sheets are {listed(names)}.'
                )
            return self._rows(named[0])
        sheets = {name: rows for name in names if (rows := self._rows(name))}
        fitting = [name for name, rows in sheets.items() if _header_place(rows, wanted)[1][0]]
        if len(fitting) > 1:
            raise ScorepipeError(
                f"{self._name}: the sheets {listed(fitting)} could each be meant; "
                "choose with --sheet."
            )
        chosen = next(iter(fitting or sheets), None)
        if len(sheets) > 1:
            notices.append(f'{self._name}: read the sheet "{chosen}". --sheet picks another.')
        return sheets[chosen] if chosen else []

    def _xml(self, sheet: str) -> bytes:
        book, links = (
            ElementTree.fromstring(self._archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = {item.get("name"): item for item in book.iterfind(".//{*}sheet")}[sheet]
        ids = [value for key, value in entry.items() if key.endswith("}id")]
        (target,) = (link.attrib["Target"] for link in links if link.get("Id") in ids)
        return self._archive.read(posixpath.normpath(posixpath.join("/xl", target))[1:])

    def _rows(self, sheet: str) -> list[list[Any]]:
        xml = self._xml(sheet)
        letters, height = set(), 0
        for found in _FILLED_CELL.finditer(xml):
            letters.add(found[1])
            height = max(height, int(found[2]))
        # The reader fills the whole rectangle, however few cells are used.
        if height * max(map(_column_number, letters), default=0) > limits.WORKBOOK_CELLS:
            raise ScorepipeError(
                f'{self._name}: the sheet "{sheet}" spans more than the limit of '
                f"{limits.WORKBOOK_CELLS:,} cells."
            )
        rows: list[list[Any]] = self._book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
        for found in _CELL.finditer(xml) if b't="e"' in xml or b"</f>" in xml else ():
            column, line, attributes, formula, value = found.groups()
            if b't="e"' in attributes or (formula and not value and b't="str"' not in attributes):
                width = max(_column_number(column), len(rows[0]) if rows else 0)
                if int(line) > len(rows) or width > len(rows[0]):
                    rows = [
                        row + [""] * (width - len(row))
                        for row in rows + [[]] * (int(line) - len(rows))
                    ]
                rows[int(line) - 1][_column_number(column) - 1] = html.unescape(
                    (value or b"=" + (formula or b"")).decode()
                )
        return rows


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _is_whole(cell: Any) -> bool:
    return type(cell) in (int, float) and abs(cell) < _EXACT_BELOW and cell == int(cell)


def _text(cell: Any) -> str:
    if _is_whole(cell):
        return str(int(cell))
    if type(cell) in (int, float):
        # With exactly three decimals it could be taken for thousands.
        if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.14E}"
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return value_text(cell) or ""


def _column(cells: list[Any]) -> pa.Array:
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
    return pa.array([None if value is None else _text(value) for value in values], pa.string())
