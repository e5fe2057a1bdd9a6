"""A job is one kind of scoring that a game offers, such as its plays or its levels.

It declares the columns that it reads and adds, its error codes and its aggregates, and gives the
function that scores a batch. That function opens no files. It takes one frame and returns another,
each with a row for each row of the batch:

    inputs    those of the job's `reads` that the file has, under the job's names and not yet
              parsed; also `file` and `line`, if the job `reads_places`
    workings  the job's `adds`, and any other columns that its aggregates and extra outputs need;
              optionally `is_compared`, which marks the rows to compare with the `recorded` column

A bad row raises nothing. The function refuses it in the batch's `Checks`, and the row is then
written with its error and without results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import null_unless
from pipeline.columns.checks import ERROR_COLUMNS, Checks
from pipeline.columns.frames import as_column, frame_of
from pipeline.columns.keys import checked_keys
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.numbers import LARGEST, NumberFormat, read_numbers
from pipeline.columns.text import compact_text
from pipeline.columns.unread import Unread
from pipeline.columns.wordings import Wording
from pipeline.errors import ScorepipeError
from pipeline.report.aggregate import Aggregate
from pipeline.tables.batch import BATCH_ROWS, Batch, Scored
from pipeline.wording import listed

# Reads and scores one batch, in whichever thread calls it.
Task = Callable[[], Scored]


@dataclass(frozen=True)
class Settings:
    """The user's choices that change a result. A game adds its own in a subclass."""

    trim: bool = False
    number_format: NumberFormat = field(default_factory=NumberFormat)

    def for_batch(self, batch: Batch) -> Self:
        """Adapt the settings to the batch's file, whose separator decides how `2.500` is read."""
        number_format = replace(self.number_format, semicolon_file=batch.semicolon_file)
        return replace(self, number_format=number_format)

    def stand_ins(self) -> Mapping[str, str]:
        """The required columns that these settings make optional, each with its value."""
        return {}


GameSettings = TypeVar("GameSettings", bound=Settings)


@dataclass(frozen=True)
class Column:
    """A column that a job reads."""

    name: str
    meaning: str
    kind: Literal["text", "whole number"] = "text"
    # A "rule" column may be absent but changes the row's result. An "extra" one checks it, or bears
    # on what is concluded from the rows. A "label" only groups the summary.
    need: Literal["required", "rule", "extra", "label"] = "required"
    # What an empty cell of a "rule" column stands for.
    default: int | str = ""
    # Returns further advice for a file that lacks this required column.
    hint: Callable[[], str] | None = None
    # Other headers under which it is read.
    aliases: tuple[str, ...] = ()
    # More of them, which are known by their words.
    wordings: tuple[Wording, ...] = ()
    # Headers that are tried only where no alias fits.
    fallbacks: tuple[str, ...] = ()
    # True if its aliases are in order of preference, so that a table may have several of them.
    is_ranked: bool = False
    # True if a row of text that ends before this optional column was cut short.
    is_in_every_row: bool = False
    # A pattern for headers that might be meant for it. Without it, they stop the run.
    resembles: str = ""
    # Another column whose presence makes this one optional.
    excused_by: str = ""
    # For a header that may appear twice, as in `Player,Score,Opponent,Score`: the columns that name
    # this one's side, and those that name the other side. The side that comes first gets the first.
    belongs_to: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    # True for an id, such as the player. The job gets it in its plain spelling: `7.0` as `7`.
    is_key: bool = False
    # True if rows that agree in it count once, so that copies of a file are harmless.
    is_row_id: bool = False
    # True for times, positions, lists and choices. The job gets `٠:٢؛٣:٣` as `0:2;3:3`.
    is_notation: bool = False
    # True where a spreadsheet may have a row of totals under it.
    is_summed: bool = False
    # True where a cell may be a JSON object or a struct. Elsewhere that gets a notice.
    may_be_object: bool = False
    # True where it is too long for a table that people read.
    is_long: bool = False
    # True for a column that the rules never read. `verify` passes it to the other program only if
    # the cases have it.
    is_offered: bool = False
    # Formats the column as `verify` passes it to the other program.
    as_text: Callable[[Any], pa.Array] = compact_text


@dataclass(frozen=True)
class Result:
    """A column that a job adds."""

    name: str
    meaning: str
    # The optional input without which it is left out.
    needs: str | None = None
    # The number of decimal places, for a result that is not a whole number.
    decimals: int = 0


# Aliases that could well mean something else: a match's points, or the total of one session.
VAGUE_HEADERS = ("score", "points", "pts", "total", "النقاط", "المجموع", "مجموع النقاط")
# Aliases of the columns that several jobs read.
ROUND_HEADERS = ("rd", "rd.", "rnd", "round_number", "round_no", "round_id", "manche", "الجولة")
PLAYER = Column(
    "player",
    "Who played; the summary is grouped by it",
    need="label",
    is_key=True,
    aliases=(
        "player_name",
        "player_id",
        "user",
        "user_id",
        "username",
        "nickname",
        "joueur",
        "اللاعب",
        "لاعب",
    ),
)


@dataclass(frozen=True)
class ExtraOutput:
    """An output table that is built batch by batch, such as the results or --errors."""

    table: Callable[[Scored], pa.Table]
    # A column of row numbers within the batch, which must count on from the batches before.
    numbering: str | None = None

    def counted_on(self, table: pa.Table, rows_before: int) -> pa.Table:
        """Add `rows_before` to the table's `numbering` column, if the extra output has one."""
        if not self.numbering:
            return table
        place = table.column_names.index(self.numbering)
        return table.set_column(place, self.numbering, pc.add(table.column(place), rows_before))


def _no_aggregates(settings: Settings) -> Sequence[Aggregate[Any]]:
    return ()


def _no_extra_outputs(settings: Settings) -> Mapping[str, ExtraOutput]:
    return {}


@dataclass(frozen=True, kw_only=True)
class Job(ABC, Generic[GameSettings]):
    """What a job declares. A `RowJob` or a `GroupedJob` adds the functions that score."""

    name: str
    title: str
    # What one row is called in the summary, such as "play".
    noun: str
    reads: tuple[Column, ...]
    adds: tuple[Result, ...]
    # The name of the main result, which the summary totals.
    main: str
    # The job's own error codes and their meanings, in the order in which they are checked.
    codes: Mapping[str, str]
    aggregates: Callable[[GameSettings], Sequence[Aggregate[Any]]] = _no_aggregates
    # More tables to write batch by batch, by the name of the option that asks for each.
    extra_outputs: Callable[[GameSettings], Mapping[str, ExtraOutput]] = _no_extra_outputs
    # The input that holds someone's record of the main result. Where the workings have
    # `is_compared`, only those rows are compared with it.
    recorded: str | None = None
    # The error codes of rows that rightly do not count, and so need no fixing. Each has the noun
    # by which the summary counts them, such as "repeat".
    skipped: Mapping[str, str] = field(default_factory=dict)
    # True if its checks flag rows that are still scored. Those are then the mismatches.
    finds_mistakes: bool = False
    # About how many rows make a batch, unless the user says. More take more memory, but less time.
    batch_rows: int = BATCH_ROWS
    # True if it also reads each row's `file` and `line`.
    reads_places: bool = False
    # True if its summary looks at the input's other columns too, which must therefore be kept.
    looks_at_unread_columns: bool = False
    # False where adding up the main result for each player would mean nothing.
    totals_by_player: bool = True
    # Why the rows cannot be scored file by file, and so no run can be resumed.
    unsplittable: str | None = None
    # The keys of the figures that its reader wants, the most wanted first. Five at most are shown.
    key_figures: tuple[str, ...] = ("rows", "refused", "mismatches", "mean", "highest", "total")
    # Columns that it does not read, although they would change the results.
    unread: tuple[Unread, ...] = ()
    # Patterns for headers that show a layout which it cannot read, and what to do instead.
    unreadable_layouts: Mapping[str, str] = field(default_factory=dict)
    # As in `ColumnSpec`.
    words_of_lists: frozenset[str] = frozenset()

    @property
    def delta(self) -> str:
        """The name of the main result minus its recorded value."""
        return f"{self.main}_delta"

    @property
    def rule_columns(self) -> tuple[str, ...]:
        """The inputs on which the results depend."""
        return tuple(column.name for column in self.reads if column.need in ("required", "rule"))

    @property
    def shown_columns(self) -> tuple[str, ...]:
        """The `rule_columns` that are short enough for a table that people read."""
        return tuple(name for name in self.rule_columns if not self.column(name).is_long)

    @property
    def summed_columns(self) -> tuple[str, ...]:
        """The inputs under which a spreadsheet may have a row of totals."""
        return tuple(column.name for column in self.reads if column.is_summed)

    def column(self, name: str) -> Column:
        """The input of that name, for another job that reads it too."""
        return next(column for column in self.reads if column.name == name)

    def wanted(self, settings: Settings, headers: Mapping[str, str] | None = None) -> ColumnSpec:
        """Tell the readers which columns to look for. `headers` comes from --column."""
        headers = headers or {}
        names = [column.name for column in self.reads]
        unknown = [name for name in headers if name not in names]
        if unknown:
            raise ScorepipeError(
                f"{self.name} reads no column {listed(unknown)}. It reads {listed(names)}."
            )
        required = tuple(
            column.name
            for column in self.reads
            if column.need == "required" and column.name not in settings.stand_ins()
        )
        return ColumnSpec(
            required=required,
            optional=tuple(name for name in names if name not in required),
            decisive=tuple(column.name for column in self.reads if column.need == "rule"),
            headers=headers,
            option_names={name: name for name in names},
            row_id=next((column.name for column in self.reads if column.is_row_id), ""),
            labels=tuple(column.name for column in self.reads if column.need == "label"),
            unrelated=(*(result.name for result in self.adds), *ERROR_COLUMNS),
            unread=self.unread,
            wordings={column.name: column.wordings for column in self.reads if column.wordings},
            hints={column.name: column.hint() for column in self.reads if column.hint},
            aliases={column.name: column.aliases for column in self.reads},
            fallbacks={column.name: column.fallbacks for column in self.reads},
            ranked=tuple(column.name for column in self.reads if column.is_ranked),
            in_every_row=tuple(column.name for column in self.reads if column.is_in_every_row),
            vague=VAGUE_HEADERS,
            resembling={column.name: column.resembles for column in self.reads if column.resembles},
            yielding=tuple(column.name for column in self.reads if column.is_key),
            belongs_to={
                column.name: column.belongs_to for column in self.reads if column.belongs_to
            },
            unreadable=self.unreadable_layouts,
            words_of_lists=self.words_of_lists,
            may_be_objects=tuple(column.name for column in self.reads if column.may_be_object),
            notation=tuple(column.name for column in self.reads if column.is_notation),
            excused_by={
                column.name: column.excused_by for column in self.reads if column.excused_by
            },
        )

    def with_plain_keys(self, batch: Batch) -> tuple[Batch, Checks]:
        """Normalize the spelling of the batch's key columns, and start its checks.

        The checks begin with the reader's errors, and with the ids that have lost digits.
        """
        checks = Checks.after(batch.errors, len(batch))
        names = (column.name for column in self.reads if column.is_key)
        keys = {
            name: checked_keys(batch.columns[name], name, checks)
            for name in names
            if name in batch.columns
        }
        return replace(batch, columns=batch.columns | keys), checks

    def inputs(self, batch: Batch) -> pd.DataFrame:
        """Build the frame of inputs, as the module describes it."""
        if not self.reads_places:
            return frame_of(batch.columns)
        places = batch.files_and_lines(np.arange(len(batch)))
        return frame_of(
            {**batch.columns, "file": places["file"], "line": places["line"].to_numpy()}
        )

    @abstractmethod
    def run(self, batch: Batch, settings: GameSettings) -> Scored:
        """Check and score one batch."""

    def scored(
        self, batch: Batch, workings: pd.DataFrame, checks: Checks, settings: Settings
    ) -> Scored:
        """Join the batch to its workings, and compare the main result with any recorded one.

        The comparison adds the column `delta` to `workings`, in place.
        """
        adds = tuple(
            result.name
            for result in self.adds
            if result.needs is None or result.needs in batch.columns
        )
        scored = Scored(batch, workings, checks, adds)
        if self.finds_mistakes:
            scored.mismatched = checks.flagged
        if self.recorded is not None and self.recorded in batch.columns:
            number_format = settings.for_batch(batch).number_format
            self._add_comparison(scored, batch.columns[self.recorded], number_format)
        return scored

    def _add_comparison(
        self, scored: Scored, recorded: pa.Array, number_format: NumberFormat
    ) -> None:
        """Set `unreadable`, `mismatched` and the `delta` column of `scored`."""
        numbers = read_numbers(recorded, number_format)
        readable = numbers.within(LARGEST)
        scored.unreadable = ~readable & ~numbers.missing & scored.good
        if self.main not in scored.workings:
            # The run skips the per-row results, as with --no-rows.
            return
        ours = scored.workings[self.main]
        deltas = ours.to_numpy("int64", na_value=0) - np.where(readable, numbers.values, 0)
        compared = readable & ours.notna().to_numpy()
        if "is_compared" in scored.workings:
            compared &= scored.values("is_compared")
        scored.workings[self.delta] = as_column(null_unless(deltas, compared))
        scored.mismatched = compared & scored.good & (deltas != 0)

    def run_columns(self, columns: Mapping[str, pa.Array], settings: GameSettings) -> Scored:
        """Score columns that come from no file and already have the job's names."""
        table = pa.table(dict(columns))
        return self.run(Batch(table, dict(columns), lines=range(1, len(table) + 1)), settings)


@dataclass(frozen=True, kw_only=True)
class RowJob(Job[GameSettings]):
    """A job that scores any batch alone, so that its run can be split into parts and resumed."""

    # Takes a batch's inputs, refuses bad rows in the checks, and returns the workings.
    score: Callable[[pd.DataFrame, Checks, GameSettings], pd.DataFrame]

    def run(self, batch: Batch, settings: GameSettings) -> Scored:
        batch, checks = self.with_plain_keys(batch)
        workings = self.score(self.inputs(batch), checks, settings.for_batch(batch))
        return self.scored(batch, workings, checks, settings)
