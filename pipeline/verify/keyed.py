"""Answers that come as a table in any order, from a file or a program, joined on a key."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.batch import Batch, Scored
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
from pipeline.columns.names import ColumnSpec
from pipeline.columns.text import as_text, join_texts, shortened, text_or_empty
from pipeline.engine.job import Job, Settings, Task
from pipeline.engine.spill import Spool
from pipeline.errors import ScorepipeError
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.sources import Source, find_sources
from pipeline.threads import in_order
from pipeline.verify.answerers import Answered, Answerer
from pipeline.verify.cases import CASE_ID
from pipeline.verify.comparison import ANSWERED, VERDICTS, Answers, Verdict
from pipeline.wording import listed

_CASE_BYTES_IN_MEMORY = 128 << 20
_KEY_HINT = "--key names the column that ties answers to cases."


@dataclass
class AnswerTable:
    keys: list[pa.Array] = field(default_factory=list)
    columns: dict[str, pa.Array] = field(default_factory=dict)
    semicolon_file: bool = False
    # The verdict on a case that it leaves out, and why.
    absent: int = Verdict.missing
    why_absent: str = "no answer has this case's key"


def _key_text(column: pa.Array) -> pa.Array:
    """Keys as text, so that 7, 7.0 and "7" are one key."""
    text = text_or_empty(column)
    if text_bytes(text)[0].min(initial=255) >= ord("0"):
        return text
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(-?\d+)\.0*$", r"\1")


def _answered_rows(verdicts: Batch) -> Batch:
    """Without the cases that got no answer, whose empty cells would pass for refusals."""
    unanswered = pa.array(VERDICTS[Verdict.missing :])
    kept = pc.invert(pc.is_in(text_or_empty(verdicts.columns["verdict"]), unanswered))
    return replace(
        verdicts, columns={name: own.filter(kept) for name, own in verdicts.columns.items()}
    )


class Keyed(Answerer):
    def __init__(self, job: Job[Any], settings: Settings, key: str = CASE_ID) -> None:
        super().__init__(job, settings)
        self.key = key
        # The keys of cases that were left out. An answer to one of them is no stray.
        self._left_out: list[pa.Array] = []

    def leave_out(self, scored: Scored, rows: Mask) -> None:
        if CASE_ID in scored.batch.columns:
            self._left_out.append(_key_text(scored.batch.columns[CASE_ID]).filter(rows))

    @abstractmethod
    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        """The answers to the spooled cases, which have these keys."""

    def read(self, sources: list[Source], sample: Scored) -> AnswerTable:
        """The answers in these files, for whichever of the `sample`'s results they have."""
        theirs = tuple(f"actual_{name}" for name in sample.adds)
        expected = tuple(f"expected_{name}" for name in sample.adds)
        wanted = ColumnSpec((), (*sample.adds, *theirs, "verdict"), unrelated=expected)
        inputs = Inputs(
            sources, wanted.requiring({CASE_ID: self.key}, _KEY_HINT), ReadOptions(), self.notices
        )
        found = inputs.shape.found
        # In a file of verdicts, the results under their own names are ours.
        is_verdicts = "verdict" in found or any(name in found for name in theirs)
        headers = dict(zip(sample.adds, theirs if is_verdicts else sample.adds, strict=True))
        if not any(header in found for header in headers.values()):
            raise ScorepipeError(
                f"{sources[0].location.name} has none of the results {listed(headers.values())}. "
                f"Its columns are {listed(inputs.shape.schema.names)}."
            )
        batches = [replace(load(), table=pa.table({})) for load in inputs.loads()]
        if "verdict" in found:
            batches = list(map(_answered_rows, batches))
        columns = {}
        for name in (name for name, header in headers.items() if header in found):
            chunks = [batch.columns[headers[name]] for batch in batches]
            columns[name] = pa.concat_arrays(
                chunks if len({chunk.type for chunk in chunks}) == 1 else list(map(as_text, chunks))
            )
        return AnswerTable(
            [_key_text(batch.columns[CASE_ID]) for batch in batches],
            columns,
            batches[0].semicolon_file,
        )

    def answered(self, cases: Iterable[Task]) -> Iterator[Answered]:
        spool, keys, rows = Spool[Scored](_CASE_BYTES_IN_MEMORY), [], 0
        for scored in in_order(cases):
            keys.append(
                _key_text(
                    scored.batch.columns.get(
                        CASE_ID, pa.array(np.arange(rows + 1, rows + len(scored) + 1))
                    )
                )
            )
            rows += len(scored)
            spool.add(scored, 2 * scored.batch.table.nbytes + 64 * len(scored))
        # A model for the rows of answers that belong to no case.
        first = spool.get(0, again=True)
        table = self.fetch(spool, keys)
        names, ids = shared_ids([*keys, *table.keys])
        case_ids, answer_ids = ids[:rows], ids[rows:]
        if len(repeats := np.flatnonzero(case_ids != np.arange(rows))):
            repeated = names[case_ids[repeats[0]]]
            raise ScorepipeError(
                f'More than one case has the {self.key} "{repeated}", '
                "so answers cannot be told apart."
            )
        counts = np.bincount(answer_ids, minlength=len(names))
        places = np.zeros(len(names), np.int64)
        places[answer_ids[::-1]] = np.arange(len(answer_ids))[::-1]
        starts = offsets_of(np.array(list(map(len, keys))))
        for number in range(len(spool)):
            own = slice(starts[number], starts[number + 1])
            yield partial(self._joined, spool, number, table, counts[own], places[own])
        excused = to_mask(pc.is_in(names[rows:], pa.chunked_array(self._left_out, pa.string())))
        if len(strays := np.flatnonzero(np.append(np.zeros(rows, bool), ~excused)[answer_ids])):
            yield partial(self._unexpected, first, table, strays, names.take(answer_ids[strays]))

    def _joined(
        self, spool: Spool[Scored], number: int, table: AnswerTable, counts: Ints, places: Ints
    ) -> tuple[Scored, Answers]:
        columns = {
            name: column.take(null_unless(places, counts > 0))
            for name, column in table.columns.items()
        }
        statuses = np.array([table.absent, ANSWERED, Verdict.duplicate], np.int8).take(
            counts, mode="clip"
        )
        details = labels_for_codes(
            counts > 1, [table.why_absent, "more than one answer has this case's key"]
        )
        return spool.get(number), Answers(
            columns,
            statuses,
            null_unless(details, counts != 1),
            self.number_format(table.semicolon_file),
        )

    def _unexpected(
        self, model: Scored, table: AnswerTable, rows: Ints, keys: pa.Array
    ) -> tuple[Scored, Answers]:
        size, schema = len(rows), model.batch.table.schema
        cells = [pa.nulls(size, kind) for kind in schema.types]
        if schema.names.count(self.key) == 1:
            with suppress(pa.ArrowException):
                cells[schema.names.index(self.key)] = keys.cast(schema.field(self.key).type)
        columns = {name: pa.nulls(size, pa.string()) for name in model.batch.columns}
        batch = Batch(
            pa.Table.from_arrays(cells, schema=schema), columns, lines=np.zeros(size, np.int64)
        )
        scored = self.job.run(batch, self.settings)
        scored.checks = Checks(size)
        scored.checks.refused[:] = True
        answers = {name: column.take(rows) for name, column in table.columns.items()}
        details = join_texts(
            f'no case has the {self.key} "', shortened(keys), '"'
        ).dictionary_encode()
        return scored, Answers(answers, np.full(size, Verdict.unexpected, np.int8), details)


class FromResults(Keyed):
    def __init__(self, job: Job[Any], settings: Settings, path: str, key: str) -> None:
        super().__init__(job, settings, key)
        self._path = path

    def wanted(self, wanted: ColumnSpec) -> ColumnSpec:
        return wanted.requiring({CASE_ID: self.key}, _KEY_HINT)

    def fetch(self, spool: Spool[Scored], keys: list[pa.Array]) -> AnswerTable:
        return self.read(find_sources([self._path], self.notices), spool.get(0, again=True))
