"""The run that audits game records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pipeline.engine.batches import View
from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.job import Column, Job
from pipeline.engine.plans import Plan
from pipeline.games.scrabble.board.gcg.files import record_locations
from pipeline.games.scrabble.board.gcg.reader import GCG_CODES
from pipeline.games.scrabble.board.gcg.records import Names, Record, read_records
from pipeline.games.scrabble.board.gcg.scoring import score_records
from pipeline.games.scrabble.board.results import BOARD_CODES, words_view
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tallies import AUDIT_FIGURES, audit_tallies
from pipeline.summary.model import Summary
from pipeline.tables.reading.encodings import Encoding

_GAMES_IN_BATCH = 1500
# A hundred characters count as one more line.
_LINES_IN_BATCH = 100_000

GCG = Job[AuditOptions](
    name="gcg",
    title="Scrabble games",
    noun="event",
    reads=(Column("word", "The word played"),),
    adds=(),
    main="score",
    codes=GCG_CODES | BOARD_CODES,
    score=lambda rows, checks, options: rows,
    tallies=audit_tallies,
    views=lambda options: {"words": View(words_view)},
    totals_by_player=False,
    key_figures=AUDIT_FIGURES,
)


class RecordPlan(Plan):
    def why_unsplittable(self) -> str:
        return "Players' names are matched across all the game records"


def _in_batches(records: Iterator[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    lines = 0
    for record in records:
        batch.append(record)
        lines += record.text.count("\n") + len(record.text) // 100
        if len(batch) == _GAMES_IN_BATCH or lines > _LINES_IN_BATCH:
            yield batch
            batch, lines = [], 0
    if batch:
        yield batch


def audit_files(
    paths: Sequence[str],
    options: AuditOptions,
    encoding: Encoding,
    targets: Targets,
    execution: Execution,
    notices: list[str],
) -> Summary:
    """Audit the records in these files, folders and globs, and write the targets."""
    locations = record_locations(paths, notices)
    names, done = Names(), 0

    def records() -> Iterator[Record]:
        nonlocal done
        for location in locations:
            yield from read_records(location, encoding, names, notices)
            done += 1

    tasks = (partial(score_records, batch, options) for batch in _in_batches(records()))
    plan = RecordPlan(GCG, replace(options, tournament=replace(options.tournament, respell=names)))
    return run_tasks(
        plan, tasks, lambda: done / len(locations), locations, targets, execution, notices
    )
