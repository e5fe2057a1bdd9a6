"""Keeps an output from replacing one of the user's own tables.

In `results --standings round*.csv`, the shell makes the first round's sheet the output. It is then
no input of the run, and only its columns show what it is.
"""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pipeline.columns.checks import ERROR_COLUMNS
from pipeline.columns.locating import locate
from pipeline.columns.matching import ColumnSpec
from pipeline.errors import NoTable, ScorepipeError
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.opening import open_table
from pipeline.tables.sources import FORMATS, Source, suffixes
from pipeline.tables.writing.sinks import Sink, open_sink
from pipeline.tables.writing.staging import Output

# An earlier run's table has so many of the two tables' headers, even under other options.
_LEAST_SHARE, _FEWEST_SHARED = 0.5, 4


def input_headers(output: Output, wanted: ColumnSpec) -> set[str]:
    """The headers of the file that this would replace, if it has any of the job's columns."""
    if output.is_stream or suffixes(output.name)[0] not in FORMATS:
        return set()
    try:
        table = open_table(Source(output.location), wanted, ReadOptions(only_header=True), [])
    except ScorepipeError:
        return set()
    headers = table.schema.names
    try:
        locate(wanted, headers, output.name, [])
    except ScorepipeError as error:
        if isinstance(error, NoTable):
            return set()
    return set() if set(ERROR_COLUMNS) <= set(headers) else set(headers)


def would_replace_input(output: Output) -> ScorepipeError:
    return ScorepipeError(
        f"{output.name} looks like an input, and this run would replace it. "
        "If it is one, put a new name for the output before it. Delete it only if it is an old "
        "output."
    )


@dataclass
class _CautiousSink:
    """Writes over a table like the job's input, but only with a table of much the same columns.

    That is one of our own, such as a players file.
    """

    sink: Sink
    output: Output
    old_headers: set[str]

    def encode(self, table: pa.Table) -> Any:
        old, new = self.old_headers, set(table.column_names)
        is_alike = len(old & new) >= max(_LEAST_SHARE * len(old | new), _FEWEST_SHARED)
        if old != new and (not is_alike or "error_code" in new):
            raise would_replace_input(self.output)
        return self.sink.encode(table)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.sink, name)


def cautious_sink(output: Output, wanted: ColumnSpec, *, raw_text: bool = False) -> Sink:
    """The output's sink, which refuses to replace what looks like an input of the job."""
    sink = open_sink(output, raw_text=raw_text)
    headers = input_headers(output, wanted)
    return _CautiousSink(sink, output, headers) if headers else sink
