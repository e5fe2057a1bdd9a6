"""The run that audits game records."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pipeline.engine.batches import Task, View
from pipeline.engine.cluster import Cluster, on_cluster
from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, check_execution, is_in_parts, run_tasks
from pipeline.engine.job import Column, Job
from pipeline.engine.parts import Division, refuse_pipes, run_in_parts
from pipeline.engine.plans import Plan
from pipeline.games.scrabble.board.gcg.files import record_locations
from pipeline.games.scrabble.board.gcg.reader import GCG_CODES
from pipeline.games.scrabble.board.gcg.records import Names, Record, read_records
from pipeline.games.scrabble.board.gcg.scoring import score_records
from pipeline.games.scrabble.board.results import BOARD_CODES, words_view
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tallies import AUDIT_FIGURES, audit_tallies
from pipeline.summary.model import Summary
from pipeline.tables.locations import Location
from pipeline.tables.reading.encodings import Encoding
from pipeline.threads import thread_count

_GAMES_IN_BATCH = 1500
# A hundred characters count as one more line.
_LINES_IN_BATCH = 100_000
# On a cluster, where there are that many files.
_FEWEST_PARTS = 16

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


@dataclass
class RecordPlan(Plan):
    options: AuditOptions

    def why_unsplittable(self) -> str:
        return "Players' names are matched across all the game records"

    def tasks(self, loads: Iterable[Any]) -> Iterator[Task]:
        """Takes game records, and not batches of rows."""
        return (partial(score_records, batch, self.options) for batch in _in_batches(loads))


def _in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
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
    plan = RecordPlan(GCG, replace(options, tournament=replace(options.tournament, respell=names)))
    check_execution(plan, targets, execution)
    if is_in_parts(plan, targets, execution):
        refuse_pipes(locations)
        with on_cluster(execution.scheduler or "", thread_count()) as cluster:
            division = _divided(locations, encoding, names, cluster)
            return run_in_parts(plan, division, targets, execution, notices, cluster)

    def records() -> Iterator[Record]:
        nonlocal done
        for location in locations:
            yield from read_records(location, encoding, names, notices)
            done += 1

    return run_tasks(
        plan,
        plan.tasks(records()),
        lambda: done / len(locations),
        locations,
        targets,
        execution,
        notices,
    )


def _divided(
    locations: Sequence[Location], encoding: Encoding, names: Names, cluster: Cluster
) -> Division:
    """The files in pieces. The workers first read them for `names`, so that all spell alike."""
    size = min(_GAMES_IN_BATCH, math.ceil(len(locations) / _FEWEST_PARTS))
    shares = [locations[start : start + size] for start in range(0, len(locations), size)]
    for later in cluster.map(partial(_names_in, share, encoding) for share in shares):
        names.extend(later)
    pieces = [partial(_records_in, share, encoding, names) for share in shares]
    return Division(locations, pieces, repr(encoding))


def _records_in(
    locations: Sequence[Location], encoding: Encoding, names: Names, notices: list[str]
) -> Iterator[Record]:
    for location in locations:
        yield from read_records(location, encoding, names, notices)


def _names_in(locations: Sequence[Location], encoding: Encoding) -> Names:
    names = Names()
    # Reading a record is what teaches `names` its players.
    for _ in _records_in(locations, encoding, names, []):
        pass
    return names
