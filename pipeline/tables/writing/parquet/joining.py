"""One Parquet file from row groups that were encoded apart.

Arrow's writer uses one thread, which would cap a machine with many cores. So each worker has Arrow
write its batch as a small file. Their pages are laid end to end, and one footer gives their
offsets.
"""

import io
from dataclasses import dataclass
from enum import IntEnum

import pyarrow as pa

from pipeline.tables.writing.parquet import thrift
from pipeline.tables.writing.staging import Output

_MAGIC = b"PAR1"
_LENGTH_BYTES = 4


# The structs and field ids are those of the format's parquet.thrift.
class _FileMetaData(IntEnum):
    num_rows = 3
    row_groups = 4


class _RowGroup(IntEnum):
    columns = 1
    num_rows = 3
    file_offset = 5
    ordinal = 7


class _ColumnChunk(IntEnum):
    meta_data = 3


class _ColumnMetaData(IntEnum):
    data_page_offset = 9
    dictionary_page_offset = 11


@dataclass(frozen=True)
class SmallFile:
    """A file that Arrow has just written, with neither page index nor bloom filter."""

    pages: pa.Buffer
    footer: thrift.Struct

    @classmethod
    def parse(cls, content: pa.Buffer) -> "SmallFile":
        """Cut a whole file into its pages and its footer."""
        footer_end = len(content) - _LENGTH_BYTES - len(_MAGIC)
        footer_start = footer_end - int.from_bytes(content[footer_end : -len(_MAGIC)], "little")
        footer = thrift.read(io.BytesIO(content[footer_start:footer_end]))
        return cls(content[len(_MAGIC) : footer_start], footer)


def _shift(struct: thrift.Struct, offset_field: int, distance: int) -> None:
    if offset_field in struct:
        struct[offset_field] = thrift.Field(thrift.I64, struct[offset_field].value + distance)


class JoinedFile:
    """Appends small files of one schema to an output. `empty` has that schema, and no rows."""

    def __init__(self, output: Output, empty: SmallFile) -> None:
        self._output = output
        self._footer = empty.footer
        self._groups: list[bytes] = []
        self._rows = 0
        output.write(_MAGIC)

    def append(self, file: SmallFile) -> None:
        """Write the file's pages, and remember where its row groups now lie."""
        distance = self._output.tell() - len(_MAGIC)
        self._output.write(file.pages)
        for group in file.footer[_FileMetaData.row_groups].value.items:
            group.pop(_RowGroup.ordinal, None)
            _shift(group, _RowGroup.file_offset, distance)
            for chunk in group[_RowGroup.columns].value.items:
                for offset_field in _ColumnMetaData:
                    _shift(chunk[_ColumnChunk.meta_data].value, offset_field, distance)
            self._groups.append(thrift.encoded(group))
            self._rows += group[_RowGroup.num_rows].value

    def close(self) -> None:
        """Write the footer."""
        groups = thrift.Items(thrift.STRUCT, self._groups)
        self._footer[_FileMetaData.num_rows] = thrift.Field(thrift.I64, self._rows)
        self._footer[_FileMetaData.row_groups] = thrift.Field(thrift.LIST, groups)
        footer = thrift.encoded(self._footer)
        self._output.write(footer + len(footer).to_bytes(_LENGTH_BYTES, "little") + _MAGIC)
