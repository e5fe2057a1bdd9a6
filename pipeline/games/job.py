"""A job is one declaration. Commands, the Python API, `verify` and the reference page all come from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch, Scored
from pipeline.columns.arrays import frame_of, nullable
from pipeline.columns.checks import ERROR_COLUMNS, Checks
from pipeline.columns.names import Wanted
from pipeline.columns.numbers import LARGEST, Marks, read_numbers
from pipeline.errors import ScorepipeError
from pipeline.games.tile_sets import TileSet
from pipeline.summary.tally import Tally
from pipeline.wording import listed


@dataclass(frozen=True)
class Options:
    """The user's choices that change a result."""

    trim: bool = False
    marks: Marks = field(default_factory=Marks)
    position_base: int = 0
    tile_set: TileSet | None = None
    language: str | None = None

    def for_batch(self, batch: Batch) -> "Options":
        return replace(self, marks=replace(self.marks, semicolon_file=batch.semicolon_file))


@dataclass(frozen=True)
class Column:
    """A column that a job reads."""

    name: str
    meaning: str
    kind: Literal["text", "whole number"] = "text"
    # A "rule" column may be absent but changes the result; an "extra" one only labels or checks it.
    need: Literal["required", "rule", "extra"] = "required"
    # What an empty cell of a "rule" column stands for.
    default: int | str = ""
    # Options that can stand in for a required column, and advice for when nothing does.
    replaced_by: tuple[str, ...] = ()
    hint: str = ""


@dataclass(frozen=True)
class Result:
    """A column that a job adds."""

    name: str
    meaning: str
    # The optional input without which it is left out.
    needs: str | None = None
    # For a result that is no whole number.
    decimals: int = 0


PLAYER = Column("player", "Who played; the summary is grouped by it", need="extra")


def _no_tallies(options: Options) -> Sequence[Tally]:
    return ()


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    # What one row is.
    noun: str
    reads: tuple[Column, ...]
    adds: tuple[Result, ...]
    main: str
    # The job's own error codes and their meanings, in the order in which `score` checks them.
    codes: Mapping[str, str]
    score: Callable[[pd.DataFrame, Checks, Options], pd.DataFrame]
    tallies: Callable[[Options], Sequence[Tally]] = _no_tallies
    # The input that holds someone's record of the main result.
    recorded: str | None = None
    # False where adding up the main result for each player would mean nothing.
    totals_by_player: bool = True
    # Columns that the job passes over although they would change the score, and the notice for each.
    passes_over: Mapping[str, str] = field(default_factory=dict)

    @property
    def delta(self) -> str:
        return f"{self.main}_delta"

    @property
    def rule_columns(self) -> tuple[str, ...]:
        """The inputs on which the results depend."""
        return tuple(column.name for column in self.reads if column.need != "extra")

    def wanted(self, options: Options, headers: Mapping[str, str] | None = None) -> Wanted:
        names = [column.name for column in self.reads]
        if unknown := [name for name in headers or () if name not in names]:
            raise ScorepipeError(f"{self.name} reads no column {listed(unknown)}. It reads {listed(names)}.")
        required = tuple(
            column.name
            for column in self.reads
            if column.need == "required" and not any(getattr(options, name) for name in column.replaced_by)
        )
        return Wanted(
            required=required,
            optional=tuple(name for name in names if name not in required),
            decisive=tuple(column.name for column in self.reads if column.need == "rule"),
            headers=headers or {},
            unrelated=(*(result.name for result in self.adds), *ERROR_COLUMNS, *self.passes_over),
            hints={column.name: column.hint for column in self.reads if column.hint},
        )

    def run(self, batch: Batch, options: Options) -> Scored:
        options, checks = options.for_batch(batch), Checks.after(batch.faults, len(batch))
        workings = self.score(frame_of(batch.columns), checks, options)
        adds = tuple(result.name for result in self.adds if result.needs in (None, *batch.columns))
        scored = Scored(batch, workings, checks, adds)
        if self.recorded is not None and self.recorded in batch.columns:
            self._compare(scored, batch.columns[self.recorded], options.marks)
        return scored

    def _compare(self, scored: Scored, recorded: pa.Array, marks: Marks) -> None:
        numbers = read_numbers(recorded, marks)
        readable = numbers.readable & ~numbers.outside(-LARGEST, LARGEST)
        deltas = scored.values(self.main) - np.where(readable, numbers.values, 0)
        scored.workings[self.delta] = pd.arrays.ArrowExtensionArray(nullable(deltas, readable))
        scored.mismatched = readable & scored.good & (deltas != 0)
        scored.unreadable = ~readable & ~numbers.missing & scored.good

    def run_columns(self, columns: Mapping[str, pa.Array], options: Options) -> Scored:
        """Score columns that come from no file and already have the job's names."""
        table = pa.table(dict(columns))
        return self.run(Batch(table, dict(columns), lines=range(1, len(table) + 1)), options)
