"""What a run reads: the user's tables, or batches that something else makes.

An input offers its rows in two ways. `loads` has one call for each batch, for a run from first
row to last. `partitioned` cuts the input into pieces that can be read apart, for a run in parts.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from pipeline.columns.matching import ColumnSpec
from pipeline.engine.cluster import Cluster
from pipeline.engine.part import Piece
from pipeline.engine.plan import Plan
from pipeline.tables.batch import BATCH_ROWS
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.files import InputFile, Shape
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.sources import Source, find_sources

_BATCHES_IN_PART = 4


@dataclass(frozen=True)
class InputPartitions:
    """A run's input in pieces, one for each part."""

    pieces: Sequence[Piece]
    # How the input is read, for --resume to compare.
    reading: str


class Input:
    """Batches that come from no file. A reader of files overrides all of this."""

    locations: Sequence[Location] = ()

    def __init__(self, loads: Iterable[Load]) -> None:
        self.loads = loads

    def share_read(self) -> float:
        """How far the reading has come, from 0 to 1."""
        return 0.0

    def partitioned(self, cluster: Cluster | None) -> InputPartitions:
        """Cut the input into pieces that any worker can read."""
        raise NotImplementedError


class TableInput(Input):
    """The tables in some files, folders and globs, with the columns that a plan wants."""

    def __init__(
        self,
        plan: Plan,
        paths: Sequence[str],
        reading: ReadOptions,
        notices: list[str],
        own_files: Iterable[str] = (),
    ) -> None:
        """`own_files` are the run's outputs and side files, which may lie in a folder of inputs."""
        own = {Location.of(path).identity() for path in own_files}
        sources = find_sources(paths, notices)
        others = [it for it in sources if not (it.is_found and it.location.identity() in own)]
        sources = others or sources
        if reading.choose_sources:
            sources = reading.choose_sources(sources, notices)
        self._wanted = plan.wanted()
        self._tables = Inputs(sources, self._wanted, reading, notices)
        self.found = self._tables.shape.found
        self.locations = [file.source.location for file in self._tables.files]
        self.loads = plan.loads(self._tables.found, partial(self._read, plan))

    def _read(self, plan: Plan, names: Collection[str]) -> Iterator[Load]:
        self._tables.keep_only(names, keeps_rows=plan.copies_input)
        return self._tables.loads(joins=True)

    def share_read(self) -> float:
        return self._tables.share_read

    def partitioned(self, cluster: Cluster | None) -> InputPartitions:
        reading, shape = self._tables.options, self._tables.shape
        part_rows = _BATCHES_IN_PART * min(reading.batch_rows, BATCH_ROWS)
        pieces = [
            partial(_loads, file.source, groups, self._wanted, reading, shape)
            for file in self._tables.files
            for groups in _group_ranges(file, part_rows)
        ]
        return InputPartitions(pieces, repr(reading))


def _group_ranges(file: InputFile, least_rows: int) -> Sequence[range | None]:
    """Cut a Parquet file into ranges of row groups, each but the last of `least_rows` or more.

    Any other file is one piece, for which None stands.
    """
    if not isinstance(file.table, ParquetFile) or not file.table.group_rows:
        return [None]
    ranges = []
    start = rows = 0
    for stop, rows_in_group in enumerate(file.table.group_rows, 1):
        rows += rows_in_group
        is_last = stop == len(file.table.group_rows)
        if rows >= least_rows or is_last:
            ranges.append(range(start, stop))
            start, rows = stop, 0
    return ranges


def _loads(
    source: Source,
    groups: range | None,
    wanted: ColumnSpec,
    reading: ReadOptions,
    shape: Shape,
    notices: list[str],
) -> Iterator[Load]:
    """Open the file, and return a load for each of its batches, or of only those row `groups`.

    An empty batch comes last, so that a part without rows still has its columns.
    """
    file = InputFile(source, wanted, reading, notices)
    if groups is not None and isinstance(file.table, ParquetFile):
        file.table.groups = groups
    loads = (load for load, _ in file.loads(shape))
    return chain(loads, [partial(shape.empty_batch, reading)])
