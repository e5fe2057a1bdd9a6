"""Reads side files: the small ones that a run needs whole before it starts, such as opening totals.

They go through the same readers as the main input. But a bad row stops the run, since no output
has a row in which to show its error. The caller chooses a table's columns: `wanted` names those
to read, and `parse` makes the frame that is returned.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.matching import ColumnSpec, FoundColumns
from pipeline.errors import ScorepipeError
from pipeline.option_names import Option
from pipeline.tables.batch import Batch
from pipeline.tables.frames import FrameInput
from pipeline.tables.locations import Location, failures, path_of
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.reading.streams import DECOMPRESSION_ERRORS, Bytes
from pipeline.tables.sources import find_sources
from pipeline.threads import in_order

# Gives a batch's rows in their final form, and refuses the bad ones.
Parser = Callable[[Batch, Checks], pd.DataFrame]
SideTable: TypeAlias = str | os.PathLike[str] | pd.DataFrame


@dataclass
class SideFiles:
    """Reads side tables. It keeps their notices, and their paths, which no output may then take."""

    notices: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    # From --null.
    nulls: tuple[str, ...] = ()

    def read(
        self, path: str, wanted: ColumnSpec, parse: Parser, options: ReadOptions | None = None
    ) -> pd.DataFrame:
        """Read and parse the whole table. Its first bad row stops the run."""
        return parsed(self._inputs(path, wanted, options).loads(), parse)

    def _inputs(self, path: str, wanted: ColumnSpec, options: ReadOptions | None = None) -> Inputs:
        self.paths.append(path)
        sources = find_sources([path], self.notices)
        return Inputs(sources, wanted, options or ReadOptions(nulls=self.nulls), self.notices)

    def text(self, path: str) -> str:
        """Read a file as plain text."""
        self.paths.append(path)
        return whole_text(Location.of(path), Encoding(), self.notices)

    def table(
        self,
        given: SideTable,
        name: str,
        wanted: ColumnSpec,
        parse: Parser,
        *,
        every_sheet: bool = False,
    ) -> pd.DataFrame:
        """Like `read`, but it also takes a DataFrame, which the API was given as `name`."""
        return parsed(self.opened(given, name, wanted, every_sheet=every_sheet)[1], parse)

    def opened(
        self, given: SideTable, name: str, wanted: ColumnSpec, *, every_sheet: bool = False
    ) -> tuple[FoundColumns, Iterator[Load]]:
        """Open a file or a DataFrame. Gives its columns, and a load for each of its batches."""
        table: Inputs | FrameInput
        if isinstance(given, str | os.PathLike):
            options = ReadOptions(nulls=self.nulls, every_sheet=every_sheet)
            table = self._inputs(path_of(given, Option(name)), wanted, options)
        else:
            table = FrameInput(given, wanted, name)
        return table.found, table.loads()


def whole_text(location: Location, encoding: Encoding, notices: list[str]) -> str:
    """Read, decompress and decode all of a small file."""
    with failures("read", location.name, *DECOMPRESSION_ERRORS), Bytes(location).opened() as stream:
        content = b"".join(iter(lambda: stream.read(1 << 20), b""))
    return encoding.decode(content, location.name, notices)


def needing(required: tuple[str, ...], optional: tuple[str, ...] = (), *, what: str) -> ColumnSpec:
    """Declare a side table's columns. `what` starts the advice for a missing one: "Byes need"."""
    names = f"{', '.join(required[:-1])} and {required[-1]}"
    return ColumnSpec(required, optional, hints=dict.fromkeys(required, f"{what} {names}."))


def parsed(loads: Iterable[Load], parse: Parser) -> pd.DataFrame:
    """Parse a side table's batches into one frame. Its first bad row stops the run."""
    frames = in_order(partial(_parsed_batch, load, parse) for load in loads)
    return pd.concat(frames, ignore_index=True)


def _parsed_batch(load: Load, parse: Parser) -> pd.DataFrame:
    batch = load()
    checks = Checks.after(batch.errors, len(batch))
    frame = parse(batch, checks)
    if checks.errors:
        first = min(checks.errors, key=lambda error: error.rows[0])
        file, line = (own[0].as_py() for own in batch.places(first.rows[:1]).values())
        place = file if line is None else f"{file}, line {line:,}"
        raise ScorepipeError(f"{place}: {first.messages[0].as_py()}.")
    return frame
