"""What every format's reader takes and gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from pipeline.columns.text import as_text
from pipeline.tables.batch import BATCH_ROWS, Batch
from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.sources import Source

FILE_CODES = {
    "malformed_row": (
        "The row has too many cells, ends before a required one, has a stray quote, or is not JSON."
    ),
    "invalid_encoding": "The row holds bytes that are not text in the file's encoding.",
}
# The code of a row that was exported from a ledger, which had not counted it.
UNCOUNTED_ROW = "uncounted_row"

# The further column by which a reader marks the rows that a spreadsheet hides.
IS_HIDDEN = "is_hidden"
# So many first rows tell whether a file is a copy of another.
HEAD_ROWS = 100

# Reads one batch. The costly part of reading waits for this call, so that a worker thread can make
# it.
Load = Callable[[], Batch]


@dataclass(frozen=True)
class ReadOptions:
    encoding: Encoding = field(default_factory=Encoding)
    # Texts that stand for an empty cell.
    nulls: tuple[str, ...] = ()
    # The sheets of a workbook to read. Without any: the one that fits, or with `every_sheet` all.
    # None for a side file, whose sheet no option names.
    sheets: tuple[str, ...] | None = None
    every_sheet: bool = False
    no_header: bool = False
    with_source: bool = False
    # True once the user has named the decimal mark.
    decimal_known: bool = False
    batch_rows: int = BATCH_ROWS
    # True if no row will be loaded.
    only_header: bool = False
    # A job's own formats, by extension.
    own_formats: Mapping[str, "OwnFormat"] = field(default_factory=dict)
    # For formats in which one file names others, or repeats them.
    choose_sources: "ChooseSources | None" = field(default=None, repr=False)

    @property
    def block_bytes(self) -> int:
        """About how much text makes a batch."""
        return 16 * self.batch_rows


class TableFile(Protocol):
    schema: pa.Schema

    def head(self) -> Sequence[Sequence[str]]:
        """The cells of the first HEAD_ROWS rows, as text."""

    def loads(self) -> Iterator[tuple[Load, float]]:
        """The file's batches in order, each with the share of the file that is behind it."""


def head_of(table: pa.Table | pa.RecordBatch) -> list[tuple[str, ...]]:
    """`TableFile.head` for these first rows."""
    columns = (as_text(column[:HEAD_ROWS]).view(pa.binary()) for column in table.columns)
    texts = (
        [(cell or b"").decode(errors="replace") for cell in own.to_pylist()] for own in columns
    )
    return list(zip(*texts, strict=True))


# Opens a file as a table, and adds to the notices.
OwnFormat = Callable[[Location, ReadOptions, list[str]], TableFile]
# Gives the files to read in place of those that were found, and adds to the notices.
ChooseSources = Callable[[list[Source], list[str]], list[Source]]
