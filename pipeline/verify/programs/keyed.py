"""Joins a table of answers, from a file or a program, to the cases on a key.

The answers may come in any order, so all the cases are read first and wait in a spool (in memory,
then on disk). It is an outer join: a case with no answer is `missing`, one with several is
`duplicate`, and an answer with no case is `unexpected`.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import (
    Ints,
    Mask,
    labels_for_codes,
    null_unless,
    offsets_of,
    text_bytes,
    to_mask,
)
from pipeline.columns.checks import Checks
from pipeline.columns.keys import shared_ids
from pipeline.columns.matching import ColumnSpec
from pipeline.columns.text import as_text, join_texts, shortened, text_or_empty
from pipeline.engine.job import Job, Settings, Task
from pipeline.engine.spill import Spool
from pipeline.errors import ScorepipeError
from pipeline.tables.batch import Batch, Scored
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.sources import Source, find_sources
from pipeline.threads import in_order
from pipeline.verify.comparison import ANSWERED, NOT_COMPARED, Answers, Verdict
from pipeline.verify.programs.answerers import Answered, Answerer
from pipeline.verify.spec import CASE_ID
from pipeline.wording import listed

_CASE_BYTES_IN_MEMORY = 128 << 20
_KEY_HINT = "--key names the column that ties answers to cases."
_WHY_DUPLICATE = "more than one answer has this case's key"


@dataclass
class AnswerTable:
    """All the program's answers, in its own order."""

    # Each answer's key as text, in chunks.
    keys: list[pa.Array] = field(default_factory=list)
    # A column for each result that the program gave.
    columns: dict[str, pa.Array] = field(default_factory=dict)
    semicolon_file: bool = False
    # The verdict on a case that it leaves out, and why.
    absent: int = Verdict.missing
    why_absent: str = "no answer has this case's key"
    # What the program said of each answer, if it can say anything.
    details: pa.Array | None = None


def key_text(column: pa.Array) -> pa.Array:
    """Keys as text, so that 7, 7.0 and "7" are one key."""
    text = text_or_empty(column)
    # Spaces and the decimal point sort before "0". Skipping the regex saves a tenth of a run.
    if text_bytes(text)[0].min(initial=255) >= ord("0"):
        return text
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(-?\d+)\.0*$", r"\1")


def _answered_rows(batch: Batch) -> Batch:
    """Drop the rows whose `verdict` says that they got no answer, lest they pass for refusals."""
    unanswered = pa.array([verdict.name for verdict in NOT_COMPARED])
    kept = pc.invert(pc.is_in(text_or_empty(batch.columns["verdict"]), unanswered))
    columns = {name: column.filter(kept) for name, column in batch.columns.items()}
    return replace(batch, columns=columns)


def _concatenated(chunks: list[pa.Array]) -> pa.Array:
    """Join the chunks of a column, as text if their types differ."""
    if len({chunk.type for chunk in chunks}) != 1:
        chunks = [as_text(chunk) for chunk in chunks]
    return pa.concat_arrays(chunks)


def _spooled(cases: Iterable[Task]) -> tuple[Spool[Scored], list[pa.Array]]:
    """Score the batches into a spool, and return it with each batch's keys.

    Cases without a `case_id` are numbered from 1.
    """
    spool = Spool[Scored](_CASE_BYTES_IN_MEMORY)
    keys = []
    rows = 0
    for scored in in_order(cases):
        row_numbers = pa.array(np.arange(rows + 1, rows + len(scored) + 1))
        keys.append(key_text(scored.batch.columns.get(CASE_ID, row_numbers)))
        rows += len(scored)
        estimated_bytes = 2 * scored.batch.table.nbytes + 64 * len(scored)
        spool.add(scored, estimated_bytes)
    return spool, keys


class Keyed(Answerer):
    """Does the join. A subclass says in `fetch` where the table of answers comes from."""

    def __init__(self, job: Job[Any], settings: Settings, key: str = CASE_ID) -> None:
        super().__init__(job, settings)
        self.key = key
        # The keys of cases that were left out. An answer to one of them is not `unexpected`.
        self._left_out: list[pa.Array] = []

    def leave_out(self, scored: Scored, rows: Mask) -> None:
        if CASE_ID in scored.batch.columns:
            self._left_out.append(key_text(scored.batch.columns[CASE_ID]).filter(rows))

    @abstractmethod
    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        """The answers to the spooled cases, which have these keys."""

    def read(self, sources: list[Source], sample: Scored) -> AnswerTable:
        """Read the answers in these files. `sample` is any batch of cases, and names the results.

        The files need the key, and at least one result. In the output of an earlier `verify`, the
        answers are the `actual_<result>` columns.
        """
        theirs = tuple(f"actual_{name}" for name in sample.adds)
        expected = tuple(f"expected_{name}" for name in sample.adds)
        wanted = ColumnSpec((), (*sample.adds, *theirs, "verdict"), unrelated=expected)
        inputs = Inputs(
            sources, wanted.requiring({CASE_ID: self.key}, _KEY_HINT), ReadOptions(), self.notices
        )
        found = inputs.shape.found
        # In a file of verdicts, the results under their own names are ours.
        is_verdicts = "verdict" in found or any(name in found for name in theirs)
        prefix = "actual_" if is_verdicts else ""
        headers = {name: prefix + name for name in sample.adds}
        if not any(header in found for header in headers.values()):
            raise ScorepipeError(
                f"{sources[0].location.name} has none of the results {listed(headers.values())}. "
                f"Its columns are {listed(inputs.shape.schema.names)}. "
                "Rename the column of answers after the result that it holds."
            )
        batches = [replace(load(), table=pa.table({})) for load in inputs.loads()]
        if "verdict" in found:
            batches = list(map(_answered_rows, batches))
        columns = {}
        for name, header in headers.items():
            if header in found:
                columns[name] = _concatenated([batch.columns[header] for batch in batches])
        keys = [key_text(batch.columns[CASE_ID]) for batch in batches]
        return AnswerTable(keys, columns, batches[0].semicolon_file)

    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        """Each batch of cases with its answers, and then one batch of any unexpected answers."""
        spool, case_keys = _spooled(cases)
        first_batch = spool.get(0, again=True)
        table = self.fetch(spool, case_keys)

        # Keys are numbered in order of first appearance. So a case's id is its row number, and
        # an id past the last case belongs to no case.
        keys, ids = shared_ids([*case_keys, *table.keys])
        batch_sizes = [len(batch_keys) for batch_keys in case_keys]
        case_count = sum(batch_sizes)
        case_ids, answer_ids = ids[:case_count], ids[case_count:]
        repeats = np.flatnonzero(case_ids != np.arange(case_count))
        if len(repeats):
            raise ScorepipeError(
                f'More than one case has the {self.key} "{keys[case_ids[repeats[0]]]}", '
                "so answers cannot be told apart."
            )

        answer_counts = np.bincount(answer_ids, minlength=len(keys))
        # Assigned backwards, so that a key with several answers keeps the row of its first.
        answer_rows = np.zeros(len(keys), np.int64)
        answer_rows[answer_ids[::-1]] = np.arange(len(answer_ids))[::-1]
        starts = offsets_of(np.array(batch_sizes))
        for number in range(len(spool)):
            rows = slice(starts[number], starts[number + 1])
            yield partial(
                self._joined, spool, number, table, answer_counts[rows], answer_rows[rows]
            )

        left_out = pa.chunked_array(self._left_out, pa.string())
        was_left_out = to_mask(pc.is_in(keys[case_count:], left_out))
        is_unexpected_key = np.append(np.zeros(case_count, bool), ~was_left_out)
        unexpected = np.flatnonzero(is_unexpected_key[answer_ids])
        if len(unexpected):
            unexpected_keys = keys.take(answer_ids[unexpected])
            yield partial(self._unexpected, first_batch, table, unexpected, unexpected_keys)

    def _joined(
        self, spool: Spool[Scored], number: int, table: AnswerTable, counts: Ints, rows: Ints
    ) -> tuple[Scored, Answers]:
        """Join one batch. Each case has `counts` answers, the first at `rows` of `table`."""
        rows_or_null = null_unless(rows, counts > 0)
        columns = {name: column.take(rows_or_null) for name, column in table.columns.items()}
        is_duplicate = counts > 1
        statuses = np.full(len(counts), ANSWERED, np.int8)
        statuses[counts == 0] = table.absent
        statuses[is_duplicate] = Verdict.duplicate
        reasons = [table.why_absent, _WHY_DUPLICATE]
        codes = np.where(
            is_duplicate, reasons.index(_WHY_DUPLICATE), reasons.index(table.why_absent)
        )
        details = null_unless(labels_for_codes(codes, reasons), counts != 1)
        if table.details is not None:
            details = pc.coalesce(as_text(details), table.details.take(rows_or_null))
        number_format = self.number_format(table.semicolon_file)
        # One crash leaves every later case without an answer. The first is the likely cause.
        not_run = counts == 0
        if counts.any():
            not_run[not_run.argmax()] = False
        return spool.get(number), Answers(columns, statuses, details, number_format, not_run)

    def _unexpected(
        self, like: Scored, table: AnswerTable, rows: Ints, keys: pa.Array
    ) -> tuple[Scored, Answers]:
        """Make a batch for these `rows` of `table`, which answer no case.

        It has the columns of `like`, so that it fits the same output. All but the key are null.
        """
        size, schema = len(rows), like.batch.table.schema
        cells = [pa.nulls(size, kind) for kind in schema.types]
        if schema.names.count(self.key) == 1:
            with suppress(pa.ArrowException):
                cells[schema.names.index(self.key)] = keys.cast(schema.field(self.key).type)
        columns = {name: pa.nulls(size, pa.string()) for name in like.batch.columns}
        batch = Batch(
            pa.Table.from_arrays(cells, schema=schema), columns, lines=np.zeros(size, np.int64)
        )
        scored = self.job.run(batch, self.settings)
        # These rows get no results, and no errors for their empty cells.
        scored.checks = Checks(size)
        scored.checks.refused[:] = True
        answers = {name: column.take(rows) for name, column in table.columns.items()}
        details = join_texts(f'no case has the {self.key} "', shortened(keys), '"')
        if table.details is None:
            details = details.dictionary_encode()
        return scored, Answers(answers, np.full(size, Verdict.unexpected, np.int8), details)


class FromResults(Keyed):
    """The answers are in a second file."""

    def __init__(self, job: Job[Any], settings: Settings, path: str, key: str) -> None:
        super().__init__(job, settings, key)
        self._path = path

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        return wanted.requiring({CASE_ID: self.key}, _KEY_HINT)

    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        return self.read(find_sources([self._path], self.notices), spool.get(0, again=True))
