"""One Parquet file from column chunks that were encoded apart.

Arrow's writer uses one thread, and encoding is most of a run. So each worker has Arrow write its batch as a
small file. Their chunks are laid end to end here, and one footer gives their new offsets.
"""

from collections.abc import Sequence

import pyarrow as pa

from pipeline.tables import thrift
from pipeline.tables.chunks import CHUNK_DETAILS, FILE_GROUPS, GROUP_CHUNKS, Chunk, footer_of
from pipeline.tables.writing.staging import Output

_MAGIC = b"PAR1"
# Field ids from the format's parquet.thrift.
_FILE_ROWS = 3
_GROUP_SIZE, _GROUP_ROWS, _GROUP_OFFSET, _GROUP_STORED_SIZE = 2, 3, 5, 6
_CHUNK_OFFSET = 2


class JoinedFile:
    def __init__(self, output: Output, empty_file: pa.Buffer) -> None:
        """`empty_file` has the schema, and no rows."""
        self._output, self._footer = output, footer_of(empty_file)
        self._groups: list[bytes] = []
        self._rows = 0
        output.write(_MAGIC)

    def append(self, rows: int, chunks: Sequence[Chunk]) -> None:
        """Add a row group. Its chunks are in the schema's order."""
        start, entries = self._output.tell(), []
        for chunk in chunks:
            details = chunk.details_at(self._output.tell())
            entries.append({_CHUNK_OFFSET: (thrift.I64, 0), CHUNK_DETAILS: (thrift.STRUCT, details)})
            self._output.write(chunk.pages)
        group: thrift.Struct = {
            GROUP_CHUNKS: (thrift.LIST, (thrift.STRUCT, entries)),
            _GROUP_SIZE: (thrift.I64, sum(chunk.unpacked_size for chunk in chunks)),
            _GROUP_ROWS: (thrift.I64, rows),
            _GROUP_OFFSET: (thrift.I64, start),
            _GROUP_STORED_SIZE: (thrift.I64, self._output.tell() - start),
        }
        self._groups.append(thrift.encoded(group))
        self._rows += rows

    def close(self) -> None:
        totals = {_FILE_ROWS: (thrift.I64, self._rows), FILE_GROUPS: (thrift.LIST, (thrift.STRUCT, self._groups))}
        footer = thrift.encoded(self._footer | totals)
        self._output.write(footer + len(footer).to_bytes(4, "little") + _MAGIC)
