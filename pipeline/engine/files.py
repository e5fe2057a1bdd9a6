"""A run on the user's tables: from first row to last, or in parts."""

from collections.abc import Iterator, Sequence
from functools import partial

from pipeline.columns.names import Wanted
from pipeline.engine.cluster import on_cluster
from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, check_execution, is_in_parts, run_tasks
from pipeline.engine.parts import Division, described, refuse_pipes, run_in_parts
from pipeline.engine.plans import Plan
from pipeline.summary.model import Summary
from pipeline.tables.formats import FOLDER_KINDS
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.inputs import InputFile, Inputs, Shape
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.sources import Source, find_sources
from pipeline.threads import thread_count

_BATCHES_IN_PART = 4


def run_files(
    plan: Plan,
    paths: Sequence[str],
    reading: ReadOptions,
    targets: Targets,
    execution: Execution,
    notices: list[str],
) -> Summary:
    """Read the files, folders and globs in `paths`, score them, and write the targets."""
    usual, *others = FOLDER_KINDS
    sources = find_sources(paths, notices, [(*usual, *reading.own_formats), *others])
    inputs = Inputs(sources, plan.wanted(), reading, notices)
    plan.note_integers(inputs.shape.integers)
    notices += plan.passed_over(inputs.shape.schema.names)
    locations = [source.location for source in sources]
    in_one_go = partial(
        run_tasks,
        plan,
        plan.tasks(inputs.loads(joins=True)),
        lambda: inputs.share_read,
        locations,
        targets,
        execution,
        notices,
    )
    check_execution(plan, targets, execution)
    if not is_in_parts(plan, targets, execution):
        return in_one_go()

    refuse_pipes(locations)
    division = _divided(inputs, plan.wanted())
    if execution.scheduler:
        with on_cluster(execution.scheduler, thread_count()) as cluster:
            return run_in_parts(plan, division, targets, execution, notices, cluster)
    if len(division.pieces) == 1 and execution.overwrite and not execution.resume:
        # There is nothing to resume from, so the earlier run can stay until this one is whole.
        return in_one_go(described(plan, division, targets))
    return run_in_parts(plan, division, targets, execution, notices)


def _divided(inputs: Inputs, wanted: Wanted) -> Division:
    least_rows = _BATCHES_IN_PART * inputs.options.batch_rows
    pieces = [
        partial(_loads, file.source, groups, wanted, inputs.options, inputs.shape)
        for file in inputs.files
        for groups in _group_ranges(file, least_rows)
    ]
    return Division([file.source.location for file in inputs.files], pieces, repr(inputs.options))


def _group_ranges(file: InputFile, least_rows: int) -> Sequence[range | None]:
    if not isinstance(file.table, ParquetFile) or not file.table.group_rows:
        return [None]
    ranges, start, rows = [], 0, 0
    for group, count in enumerate(file.table.group_rows, 1):
        rows += count
        if rows >= least_rows or group == len(file.table.group_rows):
            ranges.append(range(start, group))
            start, rows = group, 0
    return ranges


def _loads(
    source: Source,
    groups: range | None,
    wanted: Wanted,
    reading: ReadOptions,
    shape: Shape,
    notices: list[str],
) -> Iterator[Load]:
    """The batches of a file, or of those row groups; then an empty one, so that even no rows have
    their columns.
    """
    file = InputFile(source, wanted, reading, notices)
    if groups is not None and isinstance(file.table, ParquetFile):
        file.table.groups = groups
    yield from (load for load, _ in file.loads(shape))
    yield partial(shape.empty_batch, reading)
