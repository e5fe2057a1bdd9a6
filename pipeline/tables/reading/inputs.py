"""Several files as one table."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from pipeline.columns.arrays import integer_type
from pipeline.columns.matching import ColumnSpec, FoundColumns, name_key
from pipeline.errors import ListOfPlayers, MissingColumns, NoTable, ScorepipeError
from pipeline.tables.batch import joined
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.copies import refuse_copies
from pipeline.tables.reading.delimited import DelimitedFile
from pipeline.tables.reading.files import InputFile, Shape
from pipeline.tables.reading.schemas import united
from pipeline.tables.sources import READ_FORMATS, Source, note_passed_over, suffixes

_FEWEST_FILES_JOINED = 32
_FILES_IN_BATCH = 256


def _opened(
    source: Source, wanted: ColumnSpec, options: ReadOptions, notices: list[str]
) -> list[InputFile]:
    """The file; or, where several sheets of a workbook are read, each as a file of its own."""
    file = InputFile(source, wanted, options, notices)
    sheets = getattr(file.table, "sheets", ())
    if len(sheets) < 2:
        return [file]
    return [InputFile(replace(source, sheet=name), wanted, options, notices) for name in sheets]


def _may_be_table(name: str) -> bool:
    return suffixes(name)[0] in ("", *READ_FORMATS)


def _tables(
    sources: Sequence[Source], wanted: ColumnSpec, options: ReadOptions, notices: list[str]
) -> list[InputFile]:
    """Open each source, but pass over a folder's files that are none of the job's tables."""
    files, passed_over = [], {}
    for source in sources:
        earlier_notices = len(notices)
        try:
            files += _opened(source, wanted, options, notices)
        except (NoTable, MissingColumns) as error:
            if not source.is_found:
                raise
            may_be_input = not isinstance(error, NoTable | ListOfPlayers)
            if may_be_input and _may_be_table(source.location.name):
                raise ScorepipeError(f"{error} If it is no input, move it away.") from error
            del notices[earlier_notices:]
            passed_over[source.location.name] = error
    if not files:
        raise passed_over[max(passed_over, key=_may_be_table)]
    note_passed_over(list(passed_over), "the job's columns", notices)
    return files


class Inputs:
    """Opens every file's header at once, so that a fault in any stops the run before it starts."""

    def __init__(
        self,
        sources: Sequence[Source],
        wanted: ColumnSpec,
        options: ReadOptions,
        notices: list[str],
    ) -> None:
        self.options = options
        self.files = _tables(sources, wanted, options, notices)
        refuse_copies(self.files, wanted, options.own_formats)
        first_headers = dict(ChainMap(*(file.headers for file in self.files)))
        names = dict.fromkeys([*wanted.names, *first_headers])
        found = tuple(name for name in names if name in first_headers)
        integers, headers = {}, {}
        for name in found:
            fields = [field for file in self.files if (field := file.field(name))]
            kind = integer_type({field.type for field in fields})
            if kind and len(fields) == len(self.files):
                integers[name] = kind
            if len({name_key(field.name) for field in fields}) > 1:
                headers[name] = fields[0].name
        schema = united([file.schema_under(headers) for file in self.files])
        self.shape = Shape(schema, found, headers)
        self.found = FoundColumns({name: first_headers[name] for name in found}, integers)
        self.share_read = 0.0

    def keep_only(self, names: Collection[str], *, keeps_rows: bool) -> None:
        """Leave the run's other columns out of every batch's `columns`."""
        found = tuple(name for name in self.shape.found if name in names)
        self.shape = replace(self.shape, found=found, keeps_rows=keeps_rows)

    def loads(self, *, joins: bool = False) -> Iterator[Load]:
        """At least one batch, so that even a run of no rows has its columns.

        With `joins`, many small text files share batches, since each batch has a fixed cost.
        """
        joins &= len(self.files) >= _FEWEST_FILES_JOINED
        empty = True
        runs = groupby(self._file_loads(), lambda found: joins and _small_with(found[0]))
        for separator, alike in runs:
            loads = (load for _, load in alike)
            for load in _in_shared_batches(loads) if separator else loads:
                empty = False
                yield load
        if empty:
            yield partial(self.shape.empty_batch, self.options)

    def _file_loads(self) -> Iterator[tuple[InputFile, Load]]:
        for number, file in enumerate(self.files):
            for load, share in file.loads(self.shape):
                self.share_read = (number + share) / len(self.files)
                yield file, load


def _small_with(file: InputFile) -> str | None:
    return file.table.small_with if isinstance(file.table, DelimitedFile) else None


def _in_shared_batches(loads: Iterator[Load]) -> Iterator[Load]:
    # Small files are read here, since threads would only take turns at the GIL.
    while batches := [load() for load in islice(loads, _FILES_IN_BATCH)]:
        yield partial(joined, batches)
