"""Joining Parquet files of one schema into one, without decoding them.

Arrow's writer uses one thread, and encoding is most of a run. So each worker has Arrow write its batch as a
small file. Their row groups are laid end to end here, and one footer gives their new offsets.
"""

import io

import pyarrow as pa

from pipeline.tables.writing import thrift
from pipeline.tables.writing.staging import Output

_MAGIC = b"PAR1"
# Field ids from the format's parquet.thrift.
_FILE_ROWS, _FILE_GROUPS = 3, 4
_GROUP_CHUNKS, _GROUP_OFFSET, _GROUP_ORDINAL = 1, 5, 7
_CHUNK_OFFSET, _CHUNK_DETAILS = 2, 3
_PAGE_OFFSETS = (9, 10, 11)


def _shift(struct: thrift.Struct, fields: tuple[int, ...], distance: int) -> None:
    for field in fields:
        # Zero stands for none.
        if field in struct and struct[field][1]:
            struct[field] = (thrift.I64, struct[field][1] + distance)


class JoinedFile:
    """The pieces must have no page index and no bloom filter, since those hold offsets of their own."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._footer: thrift.Struct = {}
        self._groups: list[bytes] = []
        self._rows = 0

    def append(self, piece: pa.Buffer) -> None:
        if not self._footer:
            self._output.write(_MAGIC)
        footer_start = len(piece) - 8 - int.from_bytes(piece[-8:-4], "little")
        footer = thrift.read(io.BytesIO(piece[footer_start:-8]))
        distance = self._output.tell() - len(_MAGIC)
        for group in footer[_FILE_GROUPS][1][1]:
            group.pop(_GROUP_ORDINAL, None)
            _shift(group, (_GROUP_OFFSET,), distance)
            for chunk in group[_GROUP_CHUNKS][1][1]:
                _shift(chunk, (_CHUNK_OFFSET,), distance)
                _shift(chunk[_CHUNK_DETAILS][1], _PAGE_OFFSETS, distance)
            self._groups.append(thrift.encoded(group))
        self._output.write(piece[len(_MAGIC) : footer_start])
        self._rows += footer[_FILE_ROWS][1]
        self._footer = self._footer or footer

    def close(self) -> None:
        totals = {_FILE_ROWS: (thrift.I64, self._rows), _FILE_GROUPS: (thrift.LIST, (thrift.STRUCT, self._groups))}
        footer = thrift.encoded(self._footer | totals)
        self._output.write(footer + len(footer).to_bytes(4, "little") + _MAGIC)
