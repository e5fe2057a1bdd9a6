"""Finds a file whose rows another file of the run has too, since they would count twice."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from pipeline.columns.names import ColumnSpec
from pipeline.errors import ScorepipeError
from pipeline.tables.reading.files import InputFile
from pipeline.tables.sources import READ_FORMATS, refuse_namesakes

# With fewer rows, a file too often starts as another does by chance.
_FEWEST_ROWS_IN_START = 3


def refuse_copies(files: Sequence[InputFile], wanted: ColumnSpec) -> None:
    """Stop at two files that start with the same rows, or that lie in a folder as a pair.

    Such a pair is one name under two endings, or a table beside results of ours.
    """
    if len(files) < 2 or all(wanted.row_id in file.places for file in files):
        return
    starts = sorted((_start(file, wanted), number) for number, file in enumerate(files))
    for (rows, number), (others, other) in pairwise(starts):
        is_start = len(rows) >= _FEWEST_ROWS_IN_START and rows == others[: len(rows)]
        if rows and (rows == others or is_start):
            first, second = files[min(number, other)], files[max(number, other)]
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
    refuse_namesakes([file.source for file in files], READ_FORMATS)


def _start(file: InputFile, wanted: ColumnSpec) -> list[tuple[str, ...]]:
    """A file's first rows with its partitions, and without any results of ours."""
    names = file.table.schema.names
    if file.is_results:
        ours = {*wanted.unrelated, "source_file", *dict(file.source.partitions)}
        names = list(takewhile(lambda name: name not in ours, names))
    partitions = str(file.source.partitions)
    return [(partitions, *row[: len(names)]) for row in file.head()]
