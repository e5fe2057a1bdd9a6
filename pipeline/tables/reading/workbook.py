"""The cells of an .xlsx, .xls or .ods workbook."""

import html
import io
import posixpath
import re
import zipfile
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from pipeline.errors import ScorepipeError
from pipeline.tables import limits

Rows = list[list[Any]]
DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    KeyError,
    RuntimeError,
    ValueError,
    OverflowError,
)

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s(?=[^>]*[^/>]>)[^>]*?\br="([A-Z]+)(\d+)"')
_CELL = re.compile(
    rb'<c\s(?=[^>]*[^/>]>)(?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*)>'
    rb"(<f[^>]*?(?:/>|>([^<]*)</f>))?(?:<v>([^<]*))?"
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """The first and last row of a merged cell, and its first column, from 0."""

    top: int
    bottom: int
    column: int


class Workbook:
    def __init__(self, name: str, stored: bytes) -> None:
        self.name = name
        self._members: list[str] = []
        if stored.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(stored))
            self._members = self._archive.namelist()
            self._check_archive()
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(stored))
        except CalamineError as error:
            if self._members and not isinstance(error, PasswordError):
                raise
            raise ScorepipeError(
                f"{name} is a locked workbook, a damaged one, or another Office document. "
                "Open it, and save it as .xlsx or .csv without a password."
            ) from error
        self.sheets = self._book.sheet_names
        self.hidden = {
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.visible != SheetVisibleEnum.Visible
        }

    def _check_archive(self) -> None:
        if not {"xl/workbook.xml", "content.xml"} & set(self._members):
            raise ScorepipeError(
                f"{self.name} is a zip file but no xlsx workbook. Unpack it, "
                "or save it as .xlsx or .csv."
            )
        if sum(item.file_size for item in self._archive.infolist()) > limits.WORKBOOK_BYTES:
            limit = f"{limits.WORKBOOK_BYTES >> 20} MiB"
            raise ScorepipeError(
                f"{self.name} unpacks to more than the limit of {limit}. Save it as CSV."
            )
        # Python stops at the stated size, and so finds a member that lies about it.
        if damaged := self._archive.testzip():
            raise ScorepipeError(f"Cannot read the workbook {self.name}: {damaged} is damaged.")

    def rows(self, sheet: str) -> Rows:
        """Every cell from A1. An error, or a formula that was never calculated, is its text."""
        if "xl/workbook.xml" not in self._members:
            cells = self._book.get_sheet_by_name(sheet)
            self._check_size(sheet, *(last + 1 for last in cells.end or (0, 0)))
            return cells.to_python(skip_empty_area=False)
        xml = self._xml(sheet)
        letters, height = set(), 0
        for found in _FILLED_CELL.finditer(xml):
            letters.add(found[1])
            height = max(height, int(found[2]))
        # The reader fills the whole rectangle, however few cells are used.
        self._check_size(sheet, height, max(map(_column_number, letters), default=0))
        rows = self._book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
        if b't="e"' in xml or b"</f>" in xml:
            return self._with_unread_cells(rows, xml)
        return rows

    def _check_size(self, sheet: str, height: int, width: int) -> None:
        if height * width > limits.WORKBOOK_CELLS:
            limit = f"{limits.WORKBOOK_CELLS:,} cells"
            raise ScorepipeError(
                f'{self.name}: the sheet "{sheet}" spans more than the limit of {limit}.'
            )

    def _with_unread_cells(self, rows: Rows, xml: bytes) -> Rows:
        """The reader shows errors and uncalculated formulas as empty, or as 0."""
        # Programs that cannot calculate store 0, and ask the spreadsheet to do it on opening.
        asks = re.search(rb'fullCalcOnLoad="(1|true)"', self._archive.read("xl/workbook.xml"))
        for found in _CELL.finditer(xml):
            letters, line, attributes, has_formula, formula, value = found.groups()
            is_empty = not value and b't="str"' not in attributes
            if has_formula and (is_empty or (asks and value == b"0")):
                value = b"=" + (formula or b"")
            elif b't="e"' not in attributes:
                continue
            column = _column_number(letters)
            width = max(column, len(rows[0]) if rows else 0)
            if int(line) > len(rows) or width > len(rows[0]):
                rows += [[]] * (int(line) - len(rows))
                rows = [row + [""] * (width - len(row)) for row in rows]
            rows[int(line) - 1][column - 1] = html.unescape((value or b"#").decode())
        return rows

    def merges(self, sheet: str) -> list[Merge]:
        """The sheet's merged cells."""
        if "content.xml" in self._members:
            return self._ods_merges(sheet)
        ranges = self._book.get_sheet_by_name(sheet).merged_cell_ranges or ()
        return [Merge(top, bottom, column) for (top, column), (bottom, _) in ranges]

    def _ods_merges(self, sheet: str) -> list[Merge]:
        xml = self._archive.read("content.xml")
        if b"number-rows-spanned" not in xml:
            return []
        tables = ElementTree.fromstring(xml).iter(f"{_ODS}table")
        table = next(table for table in tables if table.get(f"{_ODS}name") == sheet)
        merges, top = [], 0
        for row in table.iter(f"{_ODS}table-row"):
            column = 0
            for cell in row:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    merges.append(Merge(top, top + height - 1, column))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
        return merges

    def _xml(self, sheet: str) -> bytes:
        book, links = (
            ElementTree.fromstring(self._archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = {item.get("name"): item for item in book.iterfind(".//{*}sheet")}[sheet]
        ids = [value for key, value in entry.items() if key.endswith("}id")]
        (target,) = (link.attrib["Target"] for link in links if link.get("Id") in ids)
        return self._archive.read(posixpath.normpath(posixpath.join("/xl", target))[1:])


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
