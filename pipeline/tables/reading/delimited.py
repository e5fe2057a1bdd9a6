"""CSV and its kin. Arrow parses the well-formed blocks; any other block takes the careful path."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pipeline.columns.arrays import text_bytes, to_arrow
from pipeline.columns.locating import locate
from pipeline.columns.matching import ColumnSpec
from pipeline.tables import limits
from pipeline.tables.batch import Batch
from pipeline.tables.reading.base import HEAD_ROWS, Load, ReadOptions
from pipeline.tables.reading.blocks import SPACE, Block, parse_carefully, split_blocks
from pipeline.tables.reading.encodings import Text
from pipeline.tables.reading.header_row import Dialect, find_dialect, headless_names
from pipeline.tables.reading.streams import Bytes

_HEAD_BYTES = 1 << 18
_SMALL_BYTES = 1 << 14


class DelimitedFile:
    def __init__(
        self, content: Bytes, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
    ) -> None:
        self._content, self._options = content, options
        self._text = Text(content, options.encoding, notices)
        # Set for a file so small that it may share a batch with others of the same separator.
        self.small_with: str | None = None
        # The places of the columns that may come as nulls.
        self.unneeded: set[int] = set()
        head = self._first_lines()
        if options.no_header:
            rows = ([line] for line in head.decode(errors="replace").splitlines()[:HEAD_ROWS])
            self._dialect = Dialect(headless_names(wanted), None, head=tuple(rows))
        else:
            self._dialect = find_dialect(content.name, head, wanted, notices)
            self.small_with = self._dialect.separator if len(head) <= _SMALL_BYTES else None
        self.schema = pa.schema([(name, pa.string()) for name in self._dialect.names])
        places = (
            {} if options.only_header else locate(wanted, self._dialect.names, content.name, [])
        )
        needed = (*wanted.required, *wanted.in_every_row)
        self._least_cells = 1 + max((places.get(name, 0) for name in needed), default=0)

    def _first_lines(self) -> bytes:
        head = b""
        with closing(self._text.chunks(_HEAD_BYTES)) as chunks:
            for chunk in chunks:
                head += chunk
                if len(head) >= _HEAD_BYTES and (
                    end := head.rfind(b"\n") + 1 or head.rfind(b"\r", 0, -1) + 1
                ):
                    return head[:end]
                if len(head) > limits.ROW_BYTES:
                    raise limits.row_too_long(self._content.name, 1)
        return head

    def head(self) -> Sequence[Sequence[str]]:
        return self._dialect.head

    def loads(self) -> Iterator[tuple[Load, float]]:
        chunks = self._text.chunks(self._options.block_bytes, last_time=True)
        for block in split_blocks(self._content.name, chunks, self._dialect):
            share = 1.0 if block.is_last else self._content.share_read
            for part in self._within_cell_limit(block):
                yield partial(self._parse, part), share

    def _within_cell_limit(self, block: Block) -> Iterator[Block]:
        """Short rows under a wide header are small as text, but every missing cell takes room."""
        parts = block.line_count * len(self._dialect.names) // limits.BATCH_CELLS
        if not parts:
            return iter([block])
        size = len(block.data) // parts + 1
        chunks = (
            block.data[start : start + size].tobytes() for start in range(0, len(block.data), size)
        )
        dialect = replace(self._dialect, skipped_bytes=0, first_line=block.first_line)
        return split_blocks(self._content.name, chunks, dialect)

    def _parse(self, block: Block) -> Batch:
        table = _parse_well_formed(block, self._dialect, self.unneeded)
        if table is None:
            batch = parse_carefully(block, self._dialect, self._least_cells)
        else:
            batch = Batch(table, lines=range(block.first_line, block.first_line + block.line_count))
        batch.is_delimited, batch.semicolon_file = True, self._dialect.separator == ";"
        return batch


def _parse_well_formed(block: Block, dialect: Dialect, unneeded: set[int]) -> pa.Table | None:
    """The block's rows, if each line is one row with all its cells."""
    # Arrow would drop a byte-order mark from the first cell.
    if dialect.padded or not block.quotes.regular or block.data[:3].tobytes() == codecs.BOM_UTF8:
        return None
    places = [str(place) for place in range(dialect.width)]
    is_ascii = bool(block.data.max() < 0x80)
    # Bad bytes refuse their row in any column.
    converted = [place for place in places if int(place) not in unneeded or not is_ascii]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(block.data)),
            pyarrow.csv.ReadOptions(
                column_names=places, use_threads=False, block_size=len(block.data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator or "\x1f",
                quote_char='"' if len(block.quotes.opens) else False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.string()),
                include_columns=converted,
                check_utf8=not is_ascii,
            ),
        )
    except pa.ArrowInvalid:
        return None
    by_place = dict(zip(table.column_names, map(to_arrow, table.columns), strict=True))
    columns = [by_place.get(place, pa.nulls(len(table))) for place in places]
    named = len(dialect.names)
    if len(table) != block.line_count or any(
        len(text_bytes(column)[0]) for column in columns[named:]
    ):
        return None
    if dialect.separator and _may_have_blank_row(list(by_place.values())):
        return None
    return pa.Table.from_arrays(columns[:named], names=list(dialect.names))


def _may_have_blank_row(columns: list[pa.Array]) -> bool:
    suspects = np.ones(len(columns[0]), bool)
    for column in columns:
        data, offsets = text_bytes(column)
        if len(data):
            suspects &= (offsets[1:] == offsets[:-1]) | (
                data.take(offsets[:-1], mode="clip") <= SPACE
            )
        if not suspects.any():
            return False
    return True
