"""Named checks over a batch of rows.

A row keeps its first error; only failing rows get a message.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.columns.arrays import (
    Ints,
    Mask,
    Values,
    bitmap,
    factorize,
    labels_for_codes,
    to_arrow,
    with_validity,
)
from pipeline.columns.text import join_texts, shortened

ERROR_COLUMNS = ("error_code", "error_column", "error_message")

# Fixed text, a column with a value for every row, or a function from the failing rows to their
# values.
MessagePart: TypeAlias = "str | Whole | Values | Callable[[Ints], Values]"


@dataclass(frozen=True)
class RowError:
    """The rows that failed one check, in order, and a message for each."""

    rows: Ints
    code: str
    column: str | None
    messages: pa.Array
    # True for malformed lines that may each hold a second row.
    may_hide_rows: bool = False


class Checks:
    def __init__(self, size: int) -> None:
        self.refused: Mask = np.zeros(size, bool)
        # Rows with a mistake, which are still scored.
        self.flagged: Mask = np.zeros(size, bool)
        self.errors: list[RowError] = []
        # What was read in a way that the user should hear of, and in how many rows.
        self.notices: Counter[str] = Counter()

    @classmethod
    def after(cls, errors: list[RowError], size: int) -> "Checks":
        """Checks on `size` rows that start with these errors."""
        checks = cls(size)
        for error in errors:
            checks.add(error)
        return checks

    def refuse(
        self,
        failing: Mask,
        code: str,
        column: str | None,
        *message: MessagePart,
        may_hide_rows: bool = False,
    ) -> None:
        """Refuse the failing rows that no earlier check refused."""
        if not failing.any():
            return
        rows = np.flatnonzero(failing & ~self.refused)
        if len(rows):
            self.add(RowError(rows, code, column, _messages(message, rows), may_hide_rows))

    def add(self, error: RowError, *, refuses: bool = True) -> None:
        """Record an error in rows that have none yet."""
        self.errors.append(error)
        if refuses:
            self.refused[error.rows] = True
        else:
            self.flagged[error.rows] = True

    def include(self, other: "Checks") -> None:
        """Take other checks' refusals of the same rows, where they are not refused here."""
        for error in other.errors:
            fresh = ~self.refused[error.rows]
            if fresh.any():
                self.add(
                    replace(error, rows=error.rows[fresh], messages=error.messages.filter(fresh))
                )

    def copy(self) -> "Checks":
        """Checks that can go on without changing these."""
        checks = Checks(0)
        checks.refused = self.refused.copy()
        checks.flagged = self.flagged.copy()
        checks.errors = self.errors.copy()
        checks.notices = self.notices.copy()
        return checks

    def only(self, rows: Ints) -> "Checks":
        """The refusals of these rows, which are numbered afresh."""
        checks = Checks(len(rows))
        for error in self.errors:
            if (kept := np.isin(error.rows, rows)).any():
                places = np.searchsorted(rows, error.rows[kept])
                checks.add(replace(error, rows=places, messages=error.messages.filter(kept)))
        return checks

    def adopt(self, errors: pd.DataFrame) -> None:
        """Take the errors in these rows' error columns; `refused` tells them from mistakes."""
        errors = errors.reset_index(drop=True)
        faulty = errors[errors["error_code"].notna() & ~self.refused]
        kinds = faulty.groupby(["error_code", "error_column", "refused"], dropna=False, sort=False)
        for (code, column, refuses), rows in kinds:
            column = None if pd.isna(column) else column
            messages = to_arrow(rows["error_message"])
            self.add(RowError(rows.index.to_numpy(), code, column, messages), refuses=refuses)

    def refuse_listed(self, rows: Ints, errors: pd.DataFrame) -> None:
        """Refuse these rows, which are in order and have no error yet, with these error columns."""
        codes, columns, messages = (to_arrow(errors[name]) for name in ERROR_COLUMNS)
        kinds = factorize(join_texts(codes, columns, separator=" "))[1]
        for kind in range(kinds.max(initial=-1) + 1):
            own = np.flatnonzero(kinds == kind)
            code, column = codes[own[0]].as_py(), columns[own[0]].as_py()
            self.add(RowError(rows.take(own), code, column, messages.take(own)))

    def flag(self, failing: Mask, code: str, column: str | None, *message: MessagePart) -> None:
        """Mark the failing rows that have no error yet, but let them keep their results."""
        rows = np.flatnonzero(failing & ~self.refused & ~self.flagged)
        if len(rows):
            self.add(RowError(rows, code, column, _messages(message, rows)), refuses=False)

    def count(self, code: str) -> int:
        """How many rows have an error with this code."""
        return sum(len(error.rows) for error in self.errors if error.code == code)

    def notice(self, text: str, rows: Mask) -> None:
        """Count the rows that the user should hear this of."""
        if count := int(np.count_nonzero(rows)):
            self.notices[text] += count

    def messages_of(self, rows: Ints) -> pa.Array:
        """The message of each of these few rows, or null."""
        with_errors = pd.Index(np.concatenate([rows[:0], *(error.rows for error in self.errors)]))
        messages = [pa.array([], pa.string()), *(error.messages for error in self.errors)]
        places = with_errors.get_indexer(rows)
        return pa.concat_arrays(messages).take(pa.array(places, mask=places < 0))

    def error_columns(self) -> dict[str, pa.Array]:
        """`error_code`, `error_column` and `error_message`, null in rows without one."""
        codes = list(dict.fromkeys(error.code for error in self.errors))
        columns = list(dict.fromkeys(error.column for error in self.errors if error.column))
        code, column, message = np.zeros((3, len(self.refused)), np.int32)
        has_fault, has_column = np.zeros((2, len(self.refused)), bool)
        written = 0
        for error in self.errors:
            has_fault[error.rows] = True
            code[error.rows] = codes.index(error.code)
            message[error.rows] = np.arange(written, written + len(error.rows))
            written += len(error.rows)
            if error.column:
                has_column[error.rows] = True
                column[error.rows] = columns.index(error.column)
        messages = pa.concat_arrays([error.messages for error in self.errors] + [pa.array([""])])
        validity = bitmap(has_fault)
        return {
            "error_code": with_validity(labels_for_codes(code, codes or [""]), validity),
            "error_column": with_validity(
                labels_for_codes(column, columns or [""]), bitmap(has_column)
            ),
            "error_message": messages.take(with_validity(message, validity)),
        }


@dataclass(frozen=True)
class Whole:
    """A message part of our own making, which is not cut short as users' values are."""

    texts: Callable[[Ints], pa.Array]


def _messages(message: tuple[MessagePart, ...], rows: Ints) -> pa.Array:
    parts = [_part_for(part, rows) for part in message]
    if all(isinstance(part, str) for part in parts):
        return pa.repeat("".join(parts), len(rows))
    return join_texts(*parts)


def _part_for(part: MessagePart, rows: Ints) -> str | pa.Array:
    if isinstance(part, str):
        return part
    if isinstance(part, Whole):
        return part.texts(rows)
    if callable(part):
        return shortened(part(rows))
    if isinstance(part, np.ndarray):
        return shortened(part[rows])
    return shortened(to_arrow(part).take(rows))
