"""Another program's answers beside ours, and a verdict for each row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Scored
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

Verdict = IntEnum(
    "Verdict",
    (
        "match wrong_value wrongly_accepted wrongly_refused missing duplicate unexpected "
        "crashed timed_out"
    ),
    start=0,
)
VERDICTS = [verdict.name for verdict in Verdict]
ANSWERED = 0

# Stand-ins among whole-number answers, far from any real one.
REFUSAL = np.iinfo(np.int64).min
NO_WHOLE_NUMBER = REFUSAL + 1

_DECIMAL = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"


@dataclass
class Answers:
    """Row for row with a batch of cases."""

    columns: Mapping[str, pa.Array]
    # ANSWERED, or the verdict of a row that got no single answer.
    statuses: Ints | None = None
    details: pa.Array | None = None
    number_format: NumberFormat = field(default_factory=lambda: NumberFormat(decimal="."))


def _is_empty(column: pa.Array) -> Mask:
    column = without_dictionary(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return to_mask(column.is_null(nan_is_null=True))
    text = text_or_empty(column)
    empty = ~to_mask(pc.ascii_is_decimal(text))
    empty[empty] = matches(text.filter(empty), r"(?i)^\s*(nan)?\s*$")
    return empty


def whole_answers(column: pa.Array, ours: pa.DataType, number_format: NumberFormat) -> Ints:
    """Answers as 64-bit integers.

    True and false count as 1 and 0 only where ours are true and false.
    """
    if pa.types.is_boolean(ours):
        choices = read_choices(column, {"false": 0, "true": 1}).astype(np.int64)
        return np.where(choices == UNKNOWN, NO_WHOLE_NUMBER, choices)
    numbers = read_numbers(column, number_format)
    answers = np.where(
        numbers.readable & (numbers.values > NO_WHOLE_NUMBER), numbers.values, NO_WHOLE_NUMBER
    )
    if (scientific := numbers.flaws == Flaw.EXPONENT.value).any():
        # Some languages print 1.0E7. As an answer it means what it says, while a float can hold it
        # exactly.
        spelt = read_numbers(
            _floats(text_or_empty(column).filter(scientific), number_format), number_format
        )
        answers[scientific] = np.where(spelt.readable, spelt.values, NO_WHOLE_NUMBER)
    return answers


def _floats(column: pa.Array, number_format: NumberFormat) -> Ints:
    text = pc.replace_substring(
        pc.utf8_trim_whitespace(text_or_empty(column)), number_format.decimal or ",", "."
    )
    return pc.if_else(matches(text, _DECIMAL), text, "nan").cast(pa.float64()).to_numpy()


def _agrees(ours: pa.Array, theirs: pa.Array, decimals: int, number_format: NumberFormat) -> Mask:
    if pa.types.is_floating(ours.type):
        return np.round(_floats(theirs, number_format), decimals) == np.round(
            ours.to_numpy(zero_copy_only=False), decimals
        )
    if pa.types.is_string(ours.type):
        return to_mask(pc.equal(ours, text_or_empty(theirs)))
    return whole_answers(theirs, ours.type, number_format) == to_integers(ours.cast(pa.int64()))


class Compared(Scored):
    """Adds `actual_<result>` for each answer, `verdict`, and `detail`."""

    def __init__(self, job: Job[Any], scored: Scored, answers: Answers) -> None:
        super().__init__(scored.batch, scored.workings, scored.checks, scored.adds)
        self.answers = answers
        self.actual = {
            name: to_arrow(answers.columns[name]) for name in self.adds if name in answers.columns
        }
        empty = {name: _is_empty(column) for name, column in self.actual.items()}
        self.declined: Mask = (
            empty[job.main] if job.main in empty else np.all(list(empty.values()), axis=0)
        )
        same = np.ones(len(self), bool)
        for result in job.adds:
            if result.name in self.actual:
                ours = without_dictionary(self.results[result.name])
                agrees = _agrees(
                    ours, self.actual[result.name], result.decimals, answers.number_format
                )
                same &= np.where(to_mask(ours.is_null()), empty[result.name], agrees)
        cases = [self.good & self.declined, ~self.good & ~self.declined, self.good & ~same]
        verdicts = np.select(
            cases, [Verdict.wrongly_refused, Verdict.wrongly_accepted, Verdict.wrong_value]
        ).astype(np.int8)
        self.verdicts: Ints = (
            verdicts
            if answers.statuses is None
            else np.where(answers.statuses, answers.statuses, verdicts)
        )
        self.differs: Mask = self.verdicts != Verdict.match
        # The differences that fail the run, and those in cases that no baseline knows as wrong.
        self.mismatched: Mask = self.differs
        self.is_new: Mask = self.differs
        # Cases that a baseline knows as wrong, and that are now wrong in another way.
        self.is_changed: Mask = np.zeros(len(self), bool)
        self.results.update({f"actual_{name}": column for name, column in self.actual.items()})
        self.results["verdict"] = labels_for_codes(self.verdicts, VERDICTS)
        if answers.details is not None:
            self.results["detail"] = answers.details

    @property
    def has_answers(self) -> bool:
        """Whether the program gave a result for any of these cases."""
        return not self.declined.all()
