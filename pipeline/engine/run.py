"""Carries out one run from start to end: read, score, write, summarize.

There are two ways. `_run_whole` goes from the first row to the last, on this machine's threads.
`_run_in_parts` writes a results folder, whose parts can be done anywhere, in any order, and more
than once. That is what --resume and --scheduler need.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline._version import __version__
from pipeline.engine.batches import run_batches
from pipeline.engine.cluster import Cluster, on_cluster
from pipeline.engine.delivery import Delivery, Execution, Targets
from pipeline.engine.folder import Folder
from pipeline.engine.inputs import Input, InputPartitions
from pipeline.engine.job import ExtraOutput
from pipeline.engine.part import Part, deserialize
from pipeline.engine.plan import Plan
from pipeline.errors import ScorepipeError
from pipeline.report.aggregate import Fold
from pipeline.report.model import Summary
from pipeline.tables.locations import Location, failures
from pipeline.tables.writing.sinks import Sink
from pipeline.threads import thread_count


class ReaderLeft(Exception):
    """Nobody reads the output any more, so the run stopped early."""


def run(
    plan: Plan, source: Input, targets: Targets, execution: Execution, notices: list[str]
) -> Summary:
    """Read the source, score it, write the targets, and give the summary."""
    _check_nothing_else_in_folder(targets)
    _check_execution(plan, targets, execution)
    # A cluster can split even a grouped job, since its workers pass rows to each other.
    can_split = execution.scheduler or not plan.why_unsplittable()
    if not targets.folder or not can_split:
        return _run_whole(plan, source, targets, execution, notices)
    if any(location.is_stream for location in source.locations):
        raise ScorepipeError(
            "A pipe cannot be split into parts. Save it as a file first, "
            "or write one file: -o results.parquet"
        )
    if execution.scheduler:
        with on_cluster(execution.scheduler, thread_count()) as cluster:
            partitions = source.partitioned(cluster)
            return _run_in_parts(plan, source, partitions, targets, execution, notices, cluster)
    partitions = source.partitioned(None)
    if len(partitions.pieces) == 1 and execution.overwrite and not execution.resume:
        # There is nothing to resume from, so the earlier run can stay until this one is whole.
        description = _described(plan, source, partitions, targets)
        return _run_whole(plan, source, targets, execution, notices, description)
    return _run_in_parts(plan, source, partitions, targets, execution, notices)


def _check_nothing_else_in_folder(targets: Targets) -> None:
    """Raise if another output would go inside the results folder."""
    if not targets.folder:
        return
    tables = [path for name, path in targets.tables.items() if name != "output"]
    for path in (*tables, *targets.reports, *targets.documents.values()):
        location = Location.of(path)
        if location.is_inside(Location.of(targets.folder)):
            raise ScorepipeError(
                f"{location.name} is inside the results folder, where readers would take "
                "it for a part. Write it beside the folder."
            )


def _check_execution(plan: Plan, targets: Targets, execution: Execution) -> None:
    """Raise if --resume or --scheduler was given to a run that cannot use it."""
    why = plan.why_unsplittable()
    if why and execution.resume:
        raise ScorepipeError(f"{why}, so this run cannot be split and resumed. Leave out --resume.")
    for option, given in (("--resume", execution.resume), ("--scheduler", execution.scheduler)):
        if given and not targets.folder:
            raise ScorepipeError(
                f"{option} keeps its work in a folder. Name one with a slash at the end: "
                "-o results/"
            )


def _run_whole(
    plan: Plan,
    source: Input,
    targets: Targets,
    execution: Execution,
    notices: list[str],
    folder_plan: dict[str, Any] | None = None,
) -> Summary:
    """Run on this machine, from first row to last. A `folder_plan` lets --resume check it later."""
    fold, extra_outputs = Fold(plan.aggregates()), plan.extra_outputs()
    with ExitStack() as stack:
        folder = None
        if targets.folder:
            folder = stack.enter_context(_folder(plan, source, targets))
        delivery = stack.enter_context(Delivery(targets, source.locations, plan.wanted()))
        if folder:
            delivery.sinks |= folder.single_part(
                delivery, overwrite=execution.overwrite, plan=folder_plan
            )

        def go_on(rows: int) -> bool:
            execution.progress(rows, source.share_read())
            return not delivery.is_pointless

        rows = run_batches(plan.tasks(source.loads), fold, delivery.sinks_for(extra_outputs), go_on)
        if delivery.is_pointless:
            raise ReaderLeft
        findings = plan.findings(fold)
        summary = delivery.summarized(
            findings, extra_outputs, partial(plan.summary, notices=notices)
        )
        if folder:
            folder.mark_complete(delivery, [rows], delivery.as_stored(summary))
            delivery.seal()
            folder.make_way(delivery)
        delivery.deliver(plan.commit)
    return summary


def _folder(plan: Plan, source: Input, targets: Targets) -> Folder:
    return Folder(
        targets.folder or "",
        source.locations,
        can_resume=not plan.why_unsplittable(),
        has_rows=targets.has_rows,
    )


def _fingerprint(location: Location) -> dict[str, Any]:
    with failures("read", location.name):
        info = location.filesystem.get_file_info(location.path)
    return {"file": location.name, "bytes": info.size, "modified": info.mtime_ns}


def _side_names(plan: Plan, targets: Targets) -> list[str]:
    """Name the side tables: those besides the results that this run writes batch by batch."""
    extra_outputs = plan.extra_outputs()
    return sorted(name for name in targets.tables if name in extra_outputs and name != "output")


def _described(
    plan: Plan, source: Input, partitions: InputPartitions, targets: Targets
) -> dict[str, Any]:
    """Describe the run for `_plan.json`, by all that must be the same for it to be resumed."""
    options = [
        plan.job.name,
        [result.name for result in plan.job.adds],
        repr(plan.settings),
        dict(plan.headers),
        plan.by,
        [type(aggregate).__name__ for aggregate in plan.aggregates()],
        partitions.reading,
        _side_names(plan, targets),
        targets.has_rows,
    ]
    return {
        "scorepipe_version": __version__,
        "inputs": list(map(_fingerprint, source.locations)),
        "options": options,
        "parts": len(partitions.pieces),
    }


def _run_in_parts(
    plan: Plan,
    source: Input,
    partitions: InputPartitions,
    targets: Targets,
    execution: Execution,
    notices: list[str],
    cluster: Cluster | None = None,
) -> Summary:
    """Write a results folder, here or on the cluster, and merge the parts' summaries."""
    folder = _folder(plan, source, targets)
    extra_outputs = plan.extra_outputs()
    sides = _side_names(plan, targets)
    parts = [
        Part(piece, folder.tables(number, sides), folder.checkpoint(number))
        for number, piece in enumerate(partitions.pieces)
    ]
    description = _described(plan, source, partitions, targets)
    fold = Fold(plan.aggregates())
    rows_by_part: list[int] = []
    with folder, Delivery(targets, source.locations, plan.wanted()) as delivery:
        done = _start_or_resume(folder, description, parts, execution)
        to_do = [part for number, part in enumerate(parts) if number not in done]
        new_checkpoints = _run_parts(plan, to_do, cluster)
        for number, part in enumerate(parts):
            if number in done:
                checkpoint = deserialize(part.checkpoint.read())
            else:
                checkpoint = deserialize(next(new_checkpoints))
            rows_before = sum(rows_by_part)
            for name in sides:
                _append_side_table(
                    part.tables[name], extra_outputs[name], delivery.sinks[name], rows_before
                )
            fold.add(checkpoint["states"])
            notices += checkpoint["notices"]
            rows_by_part.append(checkpoint["rows"])
            execution.progress(sum(rows_by_part), len(rows_by_part) / len(parts))
        summary = delivery.summarized(
            plan.findings(fold), extra_outputs, partial(plan.summary, notices=notices)
        )
        folder.mark_complete(delivery, rows_by_part, delivery.as_stored(summary))
        delivery.deliver()
        folder.sweep()
    return summary


def _start_or_resume(
    folder: Folder, description: dict[str, Any], parts: Sequence[Part], execution: Execution
) -> set[int]:
    """Make the folder ready, and return the numbers of the parts that are already done."""
    if not folder.resumes(description, resume=execution.resume):
        folder.start(description, overwrite=execution.overwrite)
        return set()
    done = {number for number, part in enumerate(parts) if part.is_done()}
    if len(done) < len(parts):
        folder.reopen()
    return done


def _run_parts(plan: Plan, parts: Sequence[Part], cluster: Cluster | None) -> Iterator[bytes]:
    """Run the parts, here or on the cluster, and yield their checkpoints in order."""
    if cluster is None:
        return (part.run(plan) for part in parts)
    if plan.passes:
        # Imported here because it imports Dask, which is optional.
        from pipeline.engine.shuffle import shuffled

        return shuffled(plan, parts, cluster)
    return cluster.map(partial(part.run, plan) for part in parts)


def _append_side_table(
    location: Location, extra_output: ExtraOutput, sink: Sink, rows_before: int
) -> None:
    """Copy one part's rows of a side table to the file that the user asked for."""
    for table in _row_groups(location):
        sink.write(sink.encode(extra_output.counted_on(table, rows_before)))


def _row_groups(location: Location) -> Iterator[pa.Table]:
    with failures("read", location.name), location.open() as stored:
        file = pq.ParquetFile(stored)
        if not file.num_row_groups:
            # A table without rows still has its header.
            yield file.schema_arrow.empty_table()
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)
