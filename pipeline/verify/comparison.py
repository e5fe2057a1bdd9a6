"""Compares the other program's answers with our results, and gives each case a verdict.

Throughout `verify`, a case is valid (or `good`) if our rules score it. A program refuses a case by
giving an empty answer, which is right for an invalid one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from operator import and_
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    labels_for_codes,
    to_arrow,
    to_integers,
    to_mask,
    without_dictionary,
)
from pipeline.columns.numbers import Flaw, NumberFormat, read_numbers
from pipeline.columns.text import UNKNOWN, matches, read_choices, text_or_empty
from pipeline.engine.job import Job
from pipeline.tables.batch import Scored


class Verdict(IntEnum):
    """The names are what the output shows. The values are codes for arrays of verdicts."""

    match = 0
    wrong_value = 1
    wrongly_accepted = 2
    wrongly_refused = 3
    # The answers have no row for the case, or several rows.
    missing = 4
    duplicate = 5
    # An answer that belongs to no case.
    unexpected = 6
    crashed = 7
    timed_out = 8


# The name of each code.
VERDICTS = [Verdict(code).name for code in range(len(Verdict))]
WRONG_ANSWERS = (Verdict.wrong_value, Verdict.wrongly_accepted, Verdict.wrongly_refused)
FAILURES = (Verdict.crashed, Verdict.timed_out)
# The rows that have no single answer to compare.
NOT_COMPARED = (Verdict.missing, Verdict.duplicate, Verdict.unexpected, *FAILURES)

# A case's status is ANSWERED, or else one of the verdicts in NOT_COMPARED.
ANSWERED = 0

# Sentinels in an array of whole-number answers. They are the two lowest integers.
REFUSAL = np.iinfo(np.int64).min
NO_WHOLE_NUMBER = REFUSAL + 1

_DECIMAL = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"


@dataclass
class Answers:
    """The program's answers to a batch, row for row. `columns` has each result that it gave."""

    columns: Mapping[str, pa.Array]
    # ANSWERED, or the verdict of a row that got no single answer.
    statuses: Ints | None = None
    # Why a row was refused or not answered, where that is known.
    details: pa.Array | None = None
    number_format: NumberFormat = field(default_factory=lambda: NumberFormat(decimal="."))
    # The cases that may only share in another's crash or timeout, and so say nothing of its cause.
    not_run: Mask | None = None


def are_numbers(answers: Ints) -> Mask:
    """Find the answers that are neither REFUSAL nor NO_WHOLE_NUMBER."""
    return answers > NO_WHOLE_NUMBER


def is_empty(column: pa.Array) -> Mask:
    """Mark the cells that hold no answer: null, blank or NaN."""
    column = without_dictionary(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return to_mask(column.is_null(nan_is_null=True))
    text = text_or_empty(column)
    # Most cells are digits, so only the others go through the regex.
    empty = ~to_mask(pc.ascii_is_decimal(text))
    empty[empty] = matches(text.filter(empty), r"(?i)^\s*(nan)?\s*$")
    return empty


def whole_answers(column: pa.Array, ours: pa.DataType, number_format: NumberFormat) -> Ints:
    """Read answers as 64-bit integers, with NO_WHOLE_NUMBER for any that is not one.

    True and false count as 1 and 0 only where `ours`, the type of our result, is boolean.
    """
    if pa.types.is_boolean(ours):
        choices = read_choices(column, {"false": 0, "true": 1}).astype(np.int64)
        return np.where(choices == UNKNOWN, NO_WHOLE_NUMBER, choices)
    numbers = read_numbers(column, number_format)
    is_whole = numbers.readable & are_numbers(numbers.values)
    answers = np.where(is_whole, numbers.values, NO_WHOLE_NUMBER)
    scientific = numbers.flaws == Flaw.EXPONENT.value
    if scientific.any():
        # Some languages print 1.0E7. As an answer it means what it says, while a float can hold it
        # exactly.
        floats = _floats(text_or_empty(column).filter(scientific), number_format)
        reread = read_numbers(floats, number_format)
        answers[scientific] = np.where(reread.readable, reread.values, NO_WHOLE_NUMBER)
    return answers


def _floats(column: pa.Array, number_format: NumberFormat) -> Ints:
    """Read answers as floats, with NaN for any that is not a number."""
    text = pc.utf8_trim_whitespace(text_or_empty(column))
    text = pc.replace_substring(text, number_format.decimal or ",", ".")
    return pc.if_else(matches(text, _DECIMAL), text, "nan").cast(pa.float64()).to_numpy()


def _agrees(ours: pa.Array, theirs: pa.Array, decimals: int, number_format: NumberFormat) -> Mask:
    if pa.types.is_floating(ours.type):
        our_floats = ours.to_numpy(zero_copy_only=False)
        their_floats = _floats(theirs, number_format)
        return np.round(their_floats, decimals) == np.round(our_floats, decimals)
    if pa.types.is_string(ours.type):
        return to_mask(pc.equal(ours, text_or_empty(theirs)))
    return whole_answers(theirs, ours.type, number_format) == to_integers(ours.cast(pa.int64()))


class Compared(Scored):
    """A scored batch with the program's answers.

    It adds to `results`: `actual_<result>` for each result that the program gave, `verdict`, and
    `detail` if the answers have details.
    """

    def __init__(self, job: Job[Any], scored: Scored, answers: Answers) -> None:
        super().__init__(scored.batch, scored.workings, scored.checks, scored.adds)
        self.answers = answers
        self.actual = {
            name: to_arrow(answers.columns[name]) for name in self.adds if name in answers.columns
        }
        empty = {name: is_empty(column) for name, column in self.actual.items()}
        # The cases that the program refused.
        self.declined: Mask
        if job.main in empty:
            self.declined = empty[job.main]
        else:
            self.declined = np.all(list(empty.values()), axis=0)
        # For each result that the program gave, the cases in which it is ours.
        self.agreeing = self._agreeing(job, empty)
        self.verdicts = self._verdicts(reduce(and_, self.agreeing.values(), self.good))
        self.differs: Mask = self.verdicts != Verdict.match

        # With a baseline, `Verify` replaces these five.
        # The differences that fail the run.
        self.mismatched: Mask = self.differs
        # The differences in cases that the baseline does not know as wrong.
        self.is_new: Mask = self.differs
        # The cases that the baseline knows as wrong, and that are now wrong in another way.
        self.is_changed: Mask = np.zeros(len(self), bool)
        # False where the earlier run may not have had the case.
        self.is_seen: Mask = np.ones(len(self), bool)
        # Each result's earlier answers, as text.
        self.before: dict[str, pa.Array] = {}

        self.results.update({f"actual_{name}": column for name, column in self.actual.items()})
        self.results["verdict"] = labels_for_codes(self.verdicts, VERDICTS)
        if answers.details is not None:
            self.results["detail"] = answers.details

    def _agreeing(self, job: Job[Any], empty: Mapping[str, Mask]) -> dict[str, Mask]:
        """Compare each result that the program gave. An empty answer agrees with our null."""
        same = {}
        for result in job.adds:
            if result.name in self.actual:
                ours = without_dictionary(self.results[result.name])
                theirs = self.actual[result.name]
                agrees = _agrees(ours, theirs, result.decimals, self.answers.number_format)
                same[result.name] = np.where(to_mask(ours.is_null()), empty[result.name], agrees)
        return same

    def _verdicts(self, agrees: Mask) -> Ints:
        verdicts = np.full(len(self), Verdict.match, np.int8)
        verdicts[self.good & ~agrees] = Verdict.wrong_value
        verdicts[self.good & self.declined] = Verdict.wrongly_refused
        verdicts[~self.good & ~self.declined] = Verdict.wrongly_accepted
        statuses = self.answers.statuses
        if statuses is None:
            return verdicts
        return np.where(statuses == ANSWERED, verdicts, statuses)

    @property
    def has_answers(self) -> bool:
        """Whether the program gave a result for any of these cases."""
        return not self.declined.all()
