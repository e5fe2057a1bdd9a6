"""A run in parts that can be done anywhere, in any order, and more than once."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline._version import __version__
from pipeline.engine.delivery import Delivery, Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.folder import Folder
from pipeline.engine.part import Part
from pipeline.engine.plans import Plan
from pipeline.engine.receipts import deserialize
from pipeline.errors import ScorepipeError
from pipeline.summary.model import Summary
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.inputs import InputFile, Inputs
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.threads import thread_count

_BATCHES_IN_PART = 4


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


def _fingerprint(location: Location) -> dict[str, Any]:
    with failures("read", location.name):
        info = location.filesystem.get_file_info(location.path)
    return {"file": location.name, "bytes": info.size, "modified": info.mtime_ns}


def run_in_parts(
    plan: Plan, inputs: Inputs, targets: Targets, execution: Execution, notices: list[str]
) -> Summary:
    """Write a results folder, here or on a cluster, and merge the parts' summaries."""
    locations = [file.source.location for file in inputs.files]
    if any(location.is_stream for location in locations):
        raise ScorepipeError(
            "A pipe cannot be split into parts. Save it as a file first, "
            "or write one file: -o results.parquet"
        )
    folder, views = Folder(targets.folder or "", locations), plan.views()
    sides = sorted(name for name in targets.tables if name in views and name != "output")
    least_rows = _BATCHES_IN_PART * inputs.options.batch_rows
    pieces = [
        (file.source, groups) for file in inputs.files for groups in _group_ranges(file, least_rows)
    ]
    parts = [
        Part(
            plan,
            source,
            inputs.options,
            inputs.shape,
            groups,
            {
                "output": folder.part(number),
                **{name: folder.side_table(number, name) for name in sides},
            },
            folder.receipt(number),
        )
        for number, (source, groups) in enumerate(pieces)
    ]
    options = [
        plan.job.name,
        [result.name for result in plan.job.adds],
        repr(plan.options),
        dict(plan.headers),
        plan.by,
    ]
    options += [[type(tally).__name__ for tally in plan.tallies()], repr(inputs.options), sides]
    described = {
        "scorepipe_version": __version__,
        "inputs": list(map(_fingerprint, locations)),
        "options": options,
        "parts": len(parts),
    }

    if len(parts) == 1 and execution.overwrite and not (execution.resume or execution.scheduler):
        # There is nothing to resume from, so the earlier run can stay until this one is whole.
        tasks = plan.tasks(inputs.loads())
        return run_tasks(
            plan,
            tasks,
            lambda: inputs.share_read,
            locations,
            targets,
            execution,
            notices,
            described,
        )

    fold, counts = Fold(plan.tallies()), list[int]()
    with _runner(execution) as run, folder, Delivery(targets, locations) as delivery:
        done = [False] * len(parts)
        if folder.resumes(described, resume=execution.resume):
            done = [part.is_done() for part in parts]
            if not all(done):
                folder.reopen()
        else:
            folder.start(described, overwrite=execution.overwrite)
        fresh = run([part for part, is_done in zip(parts, done, strict=True) if not is_done])
        for part, is_done in zip(parts, done, strict=True):
            receipt = deserialize(part.receipt.read() if is_done else next(fresh))
            for name in sides:
                for table in _side_tables(part.tables[name]):
                    sink = delivery.sinks[name]
                    sink.write(sink.encode(views[name].counted_on(table, sum(counts))))
            fold.add(receipt["states"])
            notices += receipt["notices"]
            counts.append(receipt["rows"])
            execution.progress(sum(counts), len(counts) / len(parts))
        summary = delivery.summarized(
            plan.findings(fold), views, partial(plan.summary, notices=notices)
        )
        folder.mark_complete(delivery, counts, summary)
        delivery.commit()
        folder.sweep()
    return summary


def _runner(execution: Execution) -> Any:
    """A context whose value turns a list of parts into their receipts, in order."""
    if execution.scheduler:
        from pipeline.engine.cluster import on_cluster

        return on_cluster(execution.scheduler, thread_count())
    return nullcontext(lambda parts: (part.run() for part in parts))


def _side_tables(location: Location) -> Iterator[pa.Table]:
    with failures("read", location.name), location.open() as stored:
        file = pq.ParquetFile(stored)
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)
