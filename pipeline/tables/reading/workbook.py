"""The cells of an .xlsx, .xls or .ods workbook."""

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
from pipeline.tables.sources import READ_FORMATS, no_table, suffixes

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
_FORMULA = re.compile(rb"</(?:\w+:)?f>")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s(?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
# The row and column of each record of a number, a packed number, a text or a boolean.
_XLS_CELL = re.compile(rb"(?s)(?:\x03\x02\x0e|\x7e\x02\x0a|\xfd\x00\x0a|\x05\x02\x08)\x00(....)")
# The record of a row, with the flag 0x20 that hides it. calamine does not read it.
_XLS_HIDDEN_ROW = re.compile(
    rb"(?s)\x08\x02\x10\x00.{12}[\x20-\x3f\x60-\x7f\xa0-\xbf\xe0-\xff]\x01"
)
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
    hidden_lines: list[range] = field(default_factory=list)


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
            if sheet.height == below and element.get(f"{_ODS}visibility", "visible") != "visible":
                sheet.hidden_lines.append(range(top + 1, below + 1))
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
            raise no_table(name)(
                f"{name} is a locked workbook, a damaged one, or another Office document. "
                "Open it, and save it as .xlsx or .csv without a password."
            ) from error
        if not self._members and _XLS_HIDDEN_ROW.search(stored):
            raise ScorepipeError(
                f"{name} has hidden rows in one of its sheets. Unhide those that count and delete "
                "the others, or save it as .xlsx."
            )
        self.sheets = self._book.sheet_names
        self.hidden = {
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.visible != SheetVisibleEnum.Visible
        }

    def _check_archive(self) -> None:
        if not {"xl/workbook.xml", "content.xml"} & set(self._members):
            has_tables = any(suffixes(name)[0] in READ_FORMATS for name in self._members)
            raise (ScorepipeError if has_tables else no_table(self.name))(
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
        """Every cell from A1. A formula that was never calculated is its text."""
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
        if _FORMULA.search(xml):
            self._show_uncalculated(rows, xml)
        return rows

    def _values(self, sheet: str) -> Rows:
        cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
        return cells.to_python(skip_empty_area=False, preserve_errors=True)

    def _check_size(self, sheet: str, height: int, width: int) -> None:
        if height * width > limits.WORKBOOK_CELLS:
            limit = f"{limits.WORKBOOK_CELLS:,} cells"
            which = f'the sheet "{sheet}"' if sheet else "a sheet"
            raise ScorepipeError(f"{self.name}: {which} spans more than the limit of {limit}.")

    def _show_uncalculated(self, rows: Rows, xml: bytes) -> None:
        """Put in the text of each formula without a result, which would be empty or 0."""
        # Programs that cannot calculate store 0, and ask the spreadsheet to do it on opening.
        asks = re.search(rb'fullCalcOnLoad="(1|true)"', self._archive.read("xl/workbook.xml"))
        for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
            if cell.tag.endswith("}row"):
                cell.clear()
            elif cell.tag.endswith("}c") and (formula := cell.find("{*}f")) is not None:
                value = cell.findtext("{*}v")
                if (not value and cell.get("t") != "str") or (asks and value == "0"):
                    # An array formula is stored only in the first of its cells.
                    area = formula.get("ref") if formula.get("t") == "array" else cell.get("r")
                    self._fill(rows, area or "A1", f"={formula.text or ''}")

    def _fill(self, rows: Rows, area: str, text: str) -> None:
        """Put the text in each cell of an area such as `B2:B9`. The rows grow if they must."""
        corners = re.findall(rb"([A-Z]+)(\d+)", area.encode())
        left, right = (_column_number(corners[at][0]) for at in (0, -1))
        top, bottom = (int(corners[at][1]) for at in (0, -1))
        self._check_size("", max(bottom, len(rows)), right)
        if not rows or right > len(rows[0]):
            rows[:] = [row + [""] * (right - len(row)) for row in rows or [[]]]
        rows += ([""] * len(rows[0]) for _ in range(bottom - len(rows)))
        for row in rows[top - 1 : bottom]:
            row[left - 1 : right] = [text] * (right - left + 1)

    def merges(self, sheet: str) -> list[Merge]:
        """The sheet's merged cells."""
        if sheet in self._ods_sheets:
            return self._ods_sheets[sheet].merges
        ranges = self._book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
        return [Merge(top, bottom, column) for (top, column), (bottom, _) in ranges]

    def hidden_lines(self, sheet: str) -> list[int]:
        """The numbers of the rows that are hidden or filtered out."""
        if "xl/workbook.xml" in self._members:
            return list(map(int, _HIDDEN_ROW.findall(self._xml(sheet))))
        found = self._ods_sheets.get(sheet, _OdsSheet())
        return [line for lines in found.hidden_lines for line in lines]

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
