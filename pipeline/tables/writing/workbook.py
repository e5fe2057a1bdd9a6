"""xlsx output: a frozen header, refused rows marked, and text that stays text."""

import datetime
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import XlsxWriterException

from pipeline.columns.arrays import Values, to_arrow, without_dictionary
from pipeline.columns.text import as_text, python_values, written_text
from pipeline.errors import ScorepipeError
from pipeline.tables import limits
from pipeline.tables.locations import failures
from pipeline.tables.writing.staging import Output

# A spreadsheet keeps 15 digits, so longer whole numbers are stored as text.
_EXACT_BELOW = 10**15
_REFUSED = {"bg_color": "#FFE0DD", "font_color": "#8A1108"}
_INSTEAD = "Write .csv or .parquet instead."


def _values(column: Values) -> list[Any]:
    array = without_dictionary(to_arrow(column))
    is_native = (
        pa.types.is_integer(array.type)
        or pa.types.is_boolean(array.type)
        or array.type == pa.float64()
    )
    is_moment = pa.types.is_timestamp(array.type) and not array.type.tz
    if pa.types.is_date(array.type) or is_moment:
        return _dates(array)
    return (array if is_native else written_text(array)).to_pylist()


def _dates(array: pa.Array) -> list[Any]:
    """A sheet holds dates from March 1900, to the millisecond. Others are written as text."""
    values = zip(python_values(array), as_text(array).to_pylist(), strict=True)
    return [value if _fits_sheet(value) else text for value, text in values]


def _fits_sheet(value: Any) -> bool:
    if not isinstance(value, datetime.date):
        return False
    is_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    return (value.year, value.month) >= (1900, 3) and not is_fine


class WorkbookSink:
    """Holds the tables until the end, so that too many rows are refused before the slow part."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._tables: list[pa.Table] = []
        self._rows = 1

    def encode(self, table: pa.Table) -> pa.Table:
        return table

    def write(self, encoded: pa.Table) -> None:
        self._tables.append(encoded)
        self._rows += len(encoded)
        if self._rows > limits.SHEET_ROWS or encoded.num_columns > limits.COLUMNS:
            size = f"{limits.SHEET_ROWS - 1:,} rows and {limits.COLUMNS:,} columns"
            raise ScorepipeError(f"{self._output.name}: a sheet holds at most {size}. {_INSTEAD}")

    def close(self) -> None:
        with (
            failures("write", self._output.name, XlsxWriterException),
            tempfile.TemporaryDirectory() as folder,
        ):
            path = Path(folder, "results.xlsx")
            book = xlsxwriter.Workbook(
                path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
            )
            # Without a fixed date, the same input would not give the same bytes.
            book.set_properties({"created": datetime.datetime(2000, 1, 1)})
            self._fill(book)
            book.close()
            with path.open("rb") as saved:
                shutil.copyfileobj(saved, self._output)

    def _fill(self, book: Any) -> None:
        sheet = book.add_worksheet("results")
        names = self._tables[0].column_names
        refused = book.add_format(_REFUSED)
        self._date_styles = {
            (has_time, is_refused): book.add_format({"num_format": form, **colours})
            for has_time, form in ((False, "yyyy-mm-dd"), (True, "yyyy-mm-dd hh:mm:ss"))
            for is_refused, colours in ((False, {}), (True, _REFUSED))
        }
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, self._rows - 1, len(names) - 1)
        for place, field in enumerate(self._tables[0].schema):
            least = 20 if pa.types.is_timestamp(field.type) else 12
            if field.name == "error_message":
                width = 70
            else:
                width = max(least, min(len(field.name) + 4, 40))
            sheet.set_column(place, place, width)
        self._write_row(sheet, 0, names, book.add_format({"bold": True, "bottom": 1}))
        code, line = names.index("error_code") if "error_code" in names else None, 1
        for table in self._tables:
            for row in zip(*map(_values, table.columns), strict=True):
                self._write_row(
                    sheet, line, row, refused if code is not None and row[code] else None
                )
                line += 1

    def _write_row(self, sheet: Any, line: int, row: Any, style: Any) -> None:
        for place, value in enumerate(row):
            if value is None or value == "":
                sheet.write_blank(line, place, None, style)
            elif isinstance(value, datetime.date):
                has_time = isinstance(value, datetime.datetime)
                sheet.write_datetime(line, place, value, self._date_styles[has_time, bool(style)])
            elif isinstance(value, bool):
                sheet.write_boolean(line, place, value, style)
            elif (
                not isinstance(value, str)
                and math.isfinite(value)
                and abs(value) < _EXACT_BELOW
                and float(f"{value:.16G}") == value
            ):
                sheet.write_number(line, place, value, style)
            elif len(text := str(value)) > limits.SHEET_CELL_CHARACTERS:
                most = f"{limits.SHEET_CELL_CHARACTERS:,} characters"
                raise ScorepipeError(
                    f"{self._output.name}, row {line + 1:,}: a cell holds at most {most}. "
                    f"{_INSTEAD}"
                )
            elif text.startswith("<r>"):
                # XlsxWriter would take such a string for ready-made XML.
                sheet.write_rich_string(
                    line, place, text[:1], text[1:2], text[2:], *filter(None, [style])
                )
            else:
                sheet.write_string(line, place, text, style)
