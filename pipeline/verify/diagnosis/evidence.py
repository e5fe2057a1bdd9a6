"""Collects what a diagnosis works from: a sample of answers, and every row that differs.

Both are held as `Outcomes`, an Arrow table with one row for each case:

| Column               | Holds                                                                |
| -------------------- | -------------------------------------------------------------------- |
| each rule column     | The case as text, if the input has that column                       |
| `#code`              | Our error code, or null for a valid case                             |
| `#moved`             | Whether it is a difference that no baseline knows                    |
| `#seen`              | False if a baseline's run may not have had the case                  |
| `#differs`           | Whether its verdict is other than `match`                            |
| `#fails`             | Whether it is a difference that fails the run                        |
| `#detail`            | What the program said when it refused or failed, or null             |
| `#expected <result>` | Our result                                                           |
| `#actual <result>`   | The program's answer, as text                                        |
| `#agrees <result>`   | Whether the two are the same                                         |
| `#answer <result>`   | That answer as an integer, or else REFUSAL or NO_WHOLE_NUMBER        |
| `#before <result>`   | With a baseline, the earlier answer as text                          |
| `#earlier <result>`  | That answer as an integer, likewise                                  |

Those of a result are there if the program gave it, and `#answer` if a diagnosis looks at it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    factorize,
    to_arrow,
    to_integers,
    to_mask,
    without_dictionary,
)
from pipeline.columns.numbers import NumberFormat, read_numbers
from pipeline.columns.text import as_text, join_texts, text_or_empty
from pipeline.engine.job import Column
from pipeline.engine.spill import Spool
from pipeline.verify.comparison import (
    FAILURES,
    NO_WHOLE_NUMBER,
    REFUSAL,
    WRONG_ANSWERS,
    Compared,
    is_empty,
    whole_answers,
)
from pipeline.verify.programs.examples import Example
from pipeline.verify.spec import Case, VerifySpec

# How many right rows, and how many wrong ones, a theory is fitted to.
_SAMPLE = 1500
# Past this many, the batches' samples are merged into one.
_MOST_SAMPLES_HELD = 16
_BYTES_IN_MEMORY = 16 << 20


@dataclass(frozen=True)
class Outcomes:
    """Cases as text, each with our error code, our results and the program's."""

    table: pa.Table

    @classmethod
    def of(cls, compared: Compared, rows: Ints, spec: VerifySpec) -> "Outcomes":
        """Those rows of a comparison."""
        given = compared.batch.columns
        number_format = spec.settings.for_batch(compared.batch).number_format
        columns = {}
        for column in spec.job.reads:
            if column.name in spec.job.rule_columns and column.name in given:
                columns[column.name] = _plain_text(given[column.name], rows, column, number_format)
        columns["#code"] = as_text(compared.results["error_code"].take(rows))
        columns["#moved"] = (compared.is_new | compared.is_changed)[rows]
        columns["#seen"] = compared.is_seen[rows]
        columns["#differs"] = compared.differs[rows]
        columns["#fails"] = compared.mismatched[rows]
        details = compared.answers.details
        if details is None:
            columns["#detail"] = pa.nulls(len(rows), pa.string())
        else:
            columns["#detail"] = as_text(details.take(rows))
        failed = np.isin(compared.verdicts[rows], FAILURES)
        for name, actual in compared.actual.items():
            ours = without_dictionary(compared.results[name].take(rows))
            theirs = actual.take(rows)
            columns[f"#expected {name}"] = ours
            columns[f"#actual {name}"] = as_text(theirs)
            columns[f"#agrees {name}"] = compared.agreeing[name][rows]
            if name in spec.diagnosed_results:
                answers = whole_answers(theirs, ours.type, compared.answers.number_format)
                answers = np.where(compared.declined[rows], REFUSAL, answers)
                columns[f"#answer {name}"] = np.where(failed, NO_WHOLE_NUMBER, answers)
            if name in compared.before:
                columns[f"#before {name}"] = before = compared.before[name].take(rows)
                earlier = whole_answers(before, ours.type, compared.answers.number_format)
                columns[f"#earlier {name}"] = np.where(is_empty(before), REFUSAL, earlier)
        return cls(pa.table(columns))

    def __len__(self) -> int:
        return len(self.table)

    def __add__(self, later: "Outcomes") -> "Outcomes":
        return Outcomes(pa.concat_tables([self.table, later.table], promote_options="default"))

    def take(self, rows: Ints | Sequence[int]) -> "Outcomes":
        """Those rows alone."""
        return Outcomes(self.table.take(np.asarray(rows, np.intp)))

    def where(self, is_kept: Mask) -> "Outcomes":
        """The rows that are marked."""
        return Outcomes(self.table.filter(is_kept))

    def case(self, row: int) -> Case:
        """One row's rule columns."""
        return {name: self.table[name][int(row)].as_py() or "" for name in self.case_names}

    @property
    def case_names(self) -> list[str]:
        """The names of the rule columns."""
        return [name for name in self.table.column_names if not name.startswith("#")]

    @property
    def cases(self) -> dict[str, pa.Array]:
        """The rule columns."""
        return {name: to_arrow(self.table[name]) for name in self.case_names}

    @property
    def codes(self) -> pa.Array:
        """Our error code for each case, or null."""
        return to_arrow(self.table["#code"])

    @property
    def details(self) -> pa.Array:
        """What the program said when it refused or failed, or null."""
        return to_arrow(self.table["#detail"])

    @property
    def is_moved(self) -> Mask:
        """The differences that no baseline knows: cases that broke, or changed."""
        return to_mask(to_arrow(self.table["#moved"]))

    @property
    def is_seen(self) -> Mask:
        """The cases whose earlier answer is known, and not merely taken to be the right one."""
        return to_mask(to_arrow(self.table["#seen"]))

    @property
    def differs(self) -> Mask:
        """The cases whose verdict is other than `match`."""
        return to_mask(to_arrow(self.table["#differs"]))

    @property
    def fails(self) -> Mask:
        """The differences that fail the run."""
        return to_mask(to_arrow(self.table["#fails"]))

    def has(self, result: str) -> bool:
        """Whether the program gave this result."""
        return f"#answer {result}" in self.table.column_names

    def answers(self, result: str) -> Ints:
        """The program's answers, with stand-ins for refusals and for what is no whole number."""
        if not self.has(result):
            return np.full(len(self), NO_WHOLE_NUMBER)
        return to_integers(self.table[f"#answer {result}"], null=NO_WHOLE_NUMBER)

    def expected(self, result: str) -> Ints:
        """Our values."""
        return to_integers(self.table[f"#expected {result}"].cast(pa.int64()))

    def earlier(self, result: str) -> Ints:
        """The answers at the time of the baseline, or without one the right ones."""
        if f"#earlier {result}" not in self.table.column_names:
            return self.expected(result)
        return to_integers(self.table[f"#earlier {result}"])

    def was_right(self, result: str) -> Mask:
        """The cases whose earlier answer was the right one."""
        return self.earlier(result) == self.expected(result)

    def example(self, row: int, result: str) -> Example:
        """One row, with this result if it differs, and otherwise with the first that does."""
        values = self.table.slice(row, 1).to_pylist()[0]
        agrees = "#agrees "
        wrong = [
            name.removeprefix(agrees)
            for name, value in values.items()
            if name.startswith(agrees) and value is False
        ]
        if wrong and result not in wrong:
            result = wrong[0]
        expected = values.get(f"#expected {result}")
        actual = values.get(f"#actual {result}") or None
        answer = values.get(f"#answer {result}")
        is_valid = values["#code"] is None
        if is_valid and answer is not None and answer > NO_WHOLE_NUMBER:
            # Where our result is a boolean, 1 and 0 become true and false again.
            actual = type(expected)(answer)
        before = values.get(f"#before {result}") if values["#moved"] else None
        case = self.case(row)
        return Example(case, result, expected, actual, is_valid, answer == REFUSAL, before)

    def by_validity(self) -> tuple["Outcomes", "Outcomes"]:
        """The rows that the rules score, and those that they refuse."""
        valid = to_mask(self.codes.is_null())
        return self.where(valid), self.where(~valid)

    def thinned(self) -> "Outcomes":
        """A sample that is small enough to fit a theory to."""
        return self.take(_spread_over(np.arange(len(self))))

    def sizes(self) -> Ints:
        """How long each case is when written out."""
        written = join_texts(*map(text_or_empty, self.cases.values()))
        # Dots stand for nothing, as on a board.
        return to_integers(pc.utf8_length(pc.replace_substring(written, ".", "")))

    def smallest(self) -> int:
        """The row of the shortest case, and among equals the first in the order of the alphabet."""
        sizes = self.sizes()
        shortest = np.flatnonzero(sizes == sizes.min())
        texts = join_texts(*map(text_or_empty, self.take(shortest).cases.values()), separator=" ")
        return int(shortest[pc.index(texts, pc.min(texts)).as_py()])


def _plain_text(
    cells: pa.Array, rows: Ints, column: Column, number_format: NumberFormat
) -> pa.Array:
    """Some rows of a column as text, with numbers in their plain spelling."""
    if column.kind == "text":
        return as_text(column.as_text(cells.take(rows)))
    numbers = read_numbers(cells.take(rows), number_format)
    return pc.if_else(numbers.readable, as_text(numbers.values), as_text(cells.take(rows)))


def evenly_spaced(rows: Ints, most: int) -> Ints:
    """Choose at most so many of the rows, from the first to the last."""
    if len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def _spread_over(rows: Ints) -> Ints:
    """Choose at most _SAMPLE rows: the first, where the edge cases are, then evenly spaced ones."""
    if len(rows) <= _SAMPLE:
        return rows
    half = _SAMPLE // 2
    return np.concatenate([rows[:half], evenly_spaced(rows[half:], half)])


def _sample_of(parts: list[Outcomes]) -> Outcomes:
    """Merge samples into one, deduplicated so that a case that repeats counts as evidence once."""
    table = pa.concat_tables(part.table for part in parts).sort_by([("#moved", "descending")])
    row_texts = join_texts(*map(text_or_empty, table.columns), separator="\x1f")
    _, ids = factorize(row_texts)
    _, first_rows = np.unique(ids, return_index=True)
    return Outcomes(table.take(_spread_over(first_rows)))


@dataclass
class Evidence:
    """The state of the diagnosis aggregate, for one batch or for several merged."""

    # Samples of the valid cases that were answered rightly, and wrongly. Moved ones come first.
    right: list[Outcomes]
    wrong: list[Outcomes]
    # The answered rows that differ: the newest batch's, and a spool of the earlier ones.
    newest: Outcomes
    differences: int
    moved: int
    # How many valid cases agree and differ, and whether the program answered any case at all.
    agreeing: int
    valid_differences: int
    has_answers: bool
    # How many cases the rules refuse, by code.
    refusals: Counter[str]
    spool: Spool[Outcomes] = field(default_factory=lambda: Spool(_BYTES_IN_MEMORY))

    @classmethod
    def of(cls, compared: Compared, spec: VerifySpec) -> "Evidence":
        """The evidence of one batch."""
        is_right = compared.good & ~compared.differs
        is_wrong = np.isin(compared.verdicts, WRONG_ANSWERS)
        has_failed = compared.good & np.isin(compared.verdicts, FAILURES)
        if compared.answers.not_run is not None:
            has_failed &= ~compared.answers.not_run
        right_rows = _spread_over(np.flatnonzero(is_right))
        differing_rows = np.flatnonzero(is_wrong | has_failed)
        right = Outcomes.of(compared, right_rows, spec)
        differing = Outcomes.of(compared, differing_rows, spec)
        valid_differing, _ = differing.by_validity()
        is_moved = valid_differing.is_moved
        refusals = Counter[str]()
        for error in compared.checks.errors:
            refusals[error.code] += len(error.rows)
        return cls(
            right=[right],
            wrong=[valid_differing.where(own).thinned() for own in (is_moved, ~is_moved)],
            newest=differing,
            differences=int(compared.differs.sum()),
            moved=int((compared.is_new | compared.is_changed).sum()),
            agreeing=int(is_right.sum()),
            valid_differences=len(valid_differing),
            has_answers=compared.has_answers,
            refusals=refusals,
        )

    def add(self, later: "Evidence") -> None:
        """Take in the evidence of the next batch."""
        self.spool_newest()
        self.newest = later.newest
        self.differences += later.differences
        self.moved += later.moved
        self.agreeing += later.agreeing
        self.valid_differences += later.valid_differences
        self.has_answers |= later.has_answers
        self.refusals += later.refusals
        self.right += later.right
        self.wrong += later.wrong
        if len(self.right) > _MOST_SAMPLES_HELD:
            self.right, self.wrong = [_sample_of(self.right)], [_sample_of(self.wrong)]

    def spool_newest(self) -> None:
        """Move the newest batch's differing rows to the spool."""
        if len(self.newest):
            self.spool.add(self.newest, self.newest.table.nbytes)

    def sample(self) -> Outcomes:
        """Valid cases, answered wrongly and rightly. It is empty if none was answered wrongly."""
        wrong = _sample_of(self.wrong)
        if len(wrong):
            return wrong + _sample_of(self.right)
        return wrong
