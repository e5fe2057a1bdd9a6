"""The cells of an .xlsx, .xls or .ods workbook."""

import html
import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple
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
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s[^>]*\bhidden="(?:1|true)"')
# The row and column of each record of a number, a packed number, a text or a boolean.
_XLS_CELL = re.compile(rb"(?s)(?:\x03\x02\x0e|\x7e\x02\x0a|\xfd\x00\x0a|\x05\x02\x08)\x00(....)")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """The first and last row of a merged cell, and its first column, from 0."""

    top: int
    bottom: int
    column: int


@dataclass
class _OdsSheet:
    # Of the rectangle from A1 to the last filled row and column.
    height: int = 0
    width: int = 0
    merges: list[Merge] = field(default_factory=list)
    hides_rows: bool = False


def _ods_sheets(content: IO[bytes]) -> Iterator[tuple[str, _OdsSheet]]:
    sheet, top = _OdsSheet(), 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_ODS}table":
            yield element.get(f"{_ODS}name", ""), sheet
            sheet, top = _OdsSheet(), 0
        elif element.tag == f"{_ODS}table-row":
            column, below = 0, top + int(element.get(f"{_ODS}number-rows-repeated", 1))
            for cell in element:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    sheet.merges.append(Merge(top, top + height - 1, column))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(name.endswith(("value", "formula")) for name in cell.attrib):
                    sheet.height, sheet.width = below, max(sheet.width, column)
                    sheet.hides_rows |= element.get(f"{_ODS}visibility", "visible") != "visible"
            top = below
            element.clear()


class Workbook:
    def __init__(self, name: str, stored: bytes) -> None:
        self.name = name
        self._members: list[str] = []
        if stored.startswith(b"PK"):
            self._archive = zipfile.ZipFile(io.BytesIO(stored))
            self._members = self._archive.namelist()
            self._check_archive()
        # The reader fills every sheet's rectangle on opening, unless the file is .xlsx.
        self._ods_sheets: dict[str, _OdsSheet] = {}
        if "content.xml" in self._members:
            self._ods_sheets = dict(_ods_sheets(self._archive.open("content.xml")))
            for sheet, found in self._ods_sheets.items():
                self._check_size(sheet, found.height, found.width)
        elif not self._members:
            places = [struct.unpack("<HH", found) for found in _XLS_CELL.findall(stored)]
            self._check_size("", *(max(own) + 1 for own in zip((0, 0), *places, strict=True)))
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
            return self._values(sheet)
        xml = self._xml(sheet)
        letters, height = set(), 0
        for found in _FILLED_CELL.finditer(xml):
            letters.add(found[1])
            height = max(height, int(found[2]))
        # The reader fills the whole rectangle, however few cells are used.
        self._check_size(sheet, height, max(map(_column_number, letters), default=0))
        rows = self._values(sheet)
        if b't="e"' in xml or b"</f>" in xml:
            return self._with_unread_cells(rows, xml)
        return rows

    def _values(self, sheet: str) -> Rows:
        cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
        return cells.to_python(skip_empty_area=False)

    def _check_size(self, sheet: str, height: int, width: int) -> None:
        if height * width > limits.WORKBOOK_CELLS:
            limit = f"{limits.WORKBOOK_CELLS:,} cells"
            which = f'the sheet "{sheet}"' if sheet else "a sheet"
            raise ScorepipeError(f"{self.name}: {which} spans more than the limit of {limit}.")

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
        if sheet in self._ods_sheets:
            return self._ods_sheets[sheet].merges
        ranges = self._book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
        return [Merge(top, bottom, column) for (top, column), (bottom, _) in ranges]

    def hides_rows(self, sheet: str) -> bool:
        """Whether any row is hidden or filtered out. An .xls file does not tell."""
        if "xl/workbook.xml" in self._members:
            return bool(_HIDDEN_ROW.search(self._xml(sheet)))
        return sheet in self._ods_sheets and self._ods_sheets[sheet].hides_rows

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
