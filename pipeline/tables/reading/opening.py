"""The reader for a file, or what the file is if it has none."""

import re

from pipeline.columns.matching import ColumnSpec
from pipeline.errors import NoTable, ScorepipeError
from pipeline.tables.locations import failures
from pipeline.tables.reading.base import ReadOptions, TableFile
from pipeline.tables.reading.delimited import DelimitedFile
from pipeline.tables.reading.json import JsonFile
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS, Bytes
from pipeline.tables.sources import READ_FORMATS, Source, no_table, suffixes

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = rb"PAR1[ -~]?[^ -~\r\n]"
_HTML = rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|head|meta|body|div|style|!--)"
_SAVE_AS = "Open it in a spreadsheet, and save it as .xlsx or .csv."
# Tables that we cannot read, by their first bytes: what each is, and the way out.
_UNREADABLE = {
    rb"PARE[ -~]{0,3}[^ -~\r\n]": (
        "an encrypted Parquet file. Decrypt it with the program that wrote it."
    ),
    _PARQUET: "a compressed Parquet file. Decompress it first.",
    rb"PK\x03\x04": "a compressed workbook or zip file. Decompress it first.",
    rb"(?s).{257}ustar": "a tar archive. Unpack it first.",
    rb"ARROW1\0|FEA1[^ -~]": "an Arrow (Feather) file. Save it as Parquet.",
    rb"Obj\x01|ORC[^ -~\r\n]": "an Avro or ORC file. Save it as Parquet.",
}
# Likewise for files that are no table.
_NO_TABLES = {
    rb"SQLite format 3\0": (
        "an SQLite database. Export a table: sqlite3 -csv -header FILE 'select * from TABLE'"
    ),
    _HTML: f"a web page, not a table. {_SAVE_AS}",
    rb"(\xef\xbb\xbf)?\s*<\?xml": f"an XML file, not a table. {_SAVE_AS}",
    rb'\{\s*"format_version": \d+,\s*"job"': "a report of scorepipe's, not a table.",
    rb"%PDF-": "a PDF document. Export the table from the program that made it.",
    rb"PGDMP|PGCOPY\n": "a PostgreSQL dump. Export the table with: \\copy TABLE to FILE csv header",
    rb"(?s).{8}DUCK@": "a DuckDB database. Export a table: copy TABLE to 'FILE.parquet'",
}


def open_table(
    source: Source, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
) -> TableFile:
    """The reader for the format that the file's content shows."""
    name = source.location.name
    if source.is_found and suffixes(name)[0] == ".md":
        raise NoTable(f"{name} is a document, and any table in it may be a mere example.")
    with failures("read", name, *DECOMPRESSION_ERRORS):
        content = Bytes(source.location)
        if re.match(_PARQUET, content.magic):
            return ParquetFile(content, options)
        if content.magic.startswith(_WORKBOOKS):
            from pipeline.tables.reading.sheet import Sheet

            return Sheet(content, wanted, options, notices)
        with content.opened() as stream:
            start = stream.read(512)
        for signature, what in (_UNREADABLE | _NO_TABLES).items():
            if re.match(signature, start):
                error = no_table(name) if signature in _NO_TABLES else ScorepipeError
                raise error(f"{name} is {what}")
        if READ_FORMATS.get(suffixes(name)[0]) in ("json", "jsonl") or re.match(
            rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', start
        ):
            return JsonFile(content, wanted, options, notices)
        return DelimitedFile(content, wanted, options, notices)
