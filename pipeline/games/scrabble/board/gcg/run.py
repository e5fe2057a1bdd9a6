"""The run that audits game records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pipeline.engine.batches import Task, View
from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.job import Column, Job
from pipeline.engine.plans import Plan
from pipeline.games.scrabble.board.gcg.reader import GCG_CODES
from pipeline.games.scrabble.board.gcg.records import Names, Record, read_record
from pipeline.games.scrabble.board.gcg.scoring import score_records
from pipeline.games.scrabble.board.results import BOARD_CODES, words_view
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tallies import audit_tallies
from pipeline.summary.model import Summary
from pipeline.tables.sources import find_sources

_GAMES_IN_BATCH = 1000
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
)


class RecordPlan(Plan):
    def why_unsplittable(self) -> str:
        return "Players' names are matched across all the game records"


def audit_files(
    paths: Sequence[str],
    options: AuditOptions,
    targets: Targets,
    execution: Execution,
    notices: list[str],
) -> Summary:
    """Audit the records in these files, folders and globs, and write the targets."""
    locations = [source.location for source in find_sources(paths, notices, [(".gcg",)], once=True)]
    names, done = Names(), 0

    def tasks() -> Iterator[Task]:
        nonlocal done
        records: list[Record] = []
        lines = 0
        for done, location in enumerate(locations, 1):
            records.append(read_record(location, options, names, notices))
            lines += records[-1].text.count("\n") + len(records[-1].text) // 100
            if len(records) == _GAMES_IN_BATCH or lines > _LINES_IN_BATCH or done == len(locations):
                yield partial(score_records, records, options)
                records, lines = [], 0

    plan = RecordPlan(GCG, replace(options, tournament=replace(options.tournament, respell=names)))
    return run_tasks(
        plan, tasks(), lambda: done / len(locations), locations, targets, execution, notices
    )
