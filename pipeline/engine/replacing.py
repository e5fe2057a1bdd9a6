"""Keeps an output from replacing one of the user's own tables.

In `results --standings round*.csv`, the shell makes the first round's sheet the output. It is then
no input of the run, and only its columns show what it is.
"""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from pipeline.columns.names import ColumnSpec
from pipeline.errors import ScorepipeError
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.files import InputFile
from pipeline.tables.sources import Source
from pipeline.tables.writing.sinks import Sink
from pipeline.tables.writing.staging import Output

# An earlier run's table has this share of the two tables' headers, even under other options.
_LEAST_SHARED = 0.6


def input_headers(output: Output, wanted: ColumnSpec) -> set[str]:
    """The headers of the file that this would replace, if the job could read it as its input."""
    if output.is_stream:
        return set()
    options = ReadOptions(every_sheet=True, only_header=True)
    try:
        file = InputFile(Source(output.location), replace(wanted, decisive=()), options, [])
    except ScorepipeError:
        return set()
    return set() if file.is_results else set(file.schema.names)


def would_replace_input(output: Output) -> ScorepipeError:
    return ScorepipeError(
        f"{output.name} looks like an input, and this run would replace it. "
        "Name another file for the output, or delete that one first."
    )


@dataclass
class CautiousSink:
    """Writes over a table that the job could read, but only with a table of much the same columns.

    That is one of our own, such as a players file.
    """

    sink: Sink
    output: Output
    old_headers: set[str]

    def encode(self, table: pa.Table) -> Any:
        old, new = self.old_headers, set(table.column_names)
        if "error_code" in new or len(old & new) < _LEAST_SHARED * len(old | new):
            raise would_replace_input(self.output)
        return self.sink.encode(table)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.sink, name)
