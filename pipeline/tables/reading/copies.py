"""Finds a file whose rows another file of the run has too, since they would count twice."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, takewhile
from operator import itemgetter

from pipeline.columns.matching import ColumnSpec
from pipeline.errors import ScorepipeError
from pipeline.tables.reading.files import InputFile
from pipeline.tables.sources import READ_FORMATS, refuse_namesakes

# With fewer rows, a file too often starts as another does by chance.
_FEWEST_ROWS_IN_START = 3


def refuse_copies(
    files: Sequence[InputFile], wanted: ColumnSpec, own_formats: Iterable[str]
) -> None:
    """Stop at two files that start with the same rows, or that lie in a folder as a pair.

    Such a pair is one name under two endings, or a table beside results of ours.
    """
    refuse_namesakes([file.source for file in files], [*READ_FORMATS, *own_formats])
    if len(files) < 2 or all(wanted.row_id in file.places for file in files):
        return
    starts = [(_start(file, wanted), repr(file.source.partitions), file) for file in files]
    in_any_order = [(sorted(rows), partitions, file) for rows, partitions, file in starts]
    neighbours = (pairwise(sorted(own, key=itemgetter(0, 1))) for own in (starts, in_any_order))
    for (rows, _, first), (others, _, second) in chain(*neighbours):
        own, theirs = dict(first.source.partitions), dict(second.source.partitions)
        are_apart = any(theirs.get(name, value) != value for name, value in own.items())
        is_start = len(rows) >= _FEWEST_ROWS_IN_START and rows == others[: len(rows)]
        if rows and (rows == others or is_start) and not are_apart:
            raise ScorepipeError(
                f"{first.name} and {second.name} start with the same rows, which would count "
                "twice. Leave one out or, if both count, join them in one table."
            )

    found = [file for file in files if file.source.is_found]
    results = [file for file in found if file.is_results]
    if 0 < len(results) < len(found):
        raise ScorepipeError(
            f"{results[0].name} holds results of scorepipe's, whose rows would count again beside "
            "its input. Move it out of the folder, or name the files to read."
        )


def _start(file: InputFile, wanted: ColumnSpec) -> list[list[str]]:
    """A file's first rows, whatever the order of its columns, and without any results of ours."""
    names = file.table.schema.names
    if file.is_results:
        ours = {*wanted.unrelated, "source_file"}
        names = list(takewhile(lambda name: name not in ours, names))
    return [sorted(row[: len(names)]) for row in file.head()]
