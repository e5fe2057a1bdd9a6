"""A run in parts that can be done anywhere, in any order, and more than once."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline._version import __version__
from pipeline.engine.batches import Task, run_batches
from pipeline.engine.delivery import Delivery, Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.folder import Folder
from pipeline.engine.plans import Plan
from pipeline.engine.receipts import deserialize, serialize
from pipeline.errors import ScorepipeError
from pipeline.summary.model import Summary
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location, failures
from pipeline.tables.reading.base import Load, ReadOptions
from pipeline.tables.reading.inputs import InputFile, Inputs, Shape
from pipeline.tables.reading.parquet import ParquetFile
from pipeline.tables.sources import Source
from pipeline.tables.writing.parquet import ParquetSink
from pipeline.tables.writing.staging import Outputs, write_whole
from pipeline.threads import thread_count

_BATCHES_IN_PART = 4


@dataclass(frozen=True)
class Part:
    """All that a worker needs. It reads and writes the data itself."""

    plan: Plan
    source: Source
    reading: ReadOptions
    shape: Shape
    # Parquet row groups, or None for the whole file.
    groups: range | None
    tables: dict[str, Location]
    receipt: Location
    # The version that planned the run.
    version: str = field(default_factory=lambda: __version__)

    def is_done(self) -> bool:
        """Whether an earlier run left this part's receipt, and the very tables that it names."""
        try:
            return bool(deserialize(self.receipt.read())["checksums"] == self._checksums())
        except (ValueError, KeyError, zipfile.BadZipFile):
            return False

    def _checksums(self) -> dict[str, int]:
        return {name: _checksum(location) for name, location in self.tables.items()}

    def loads(self, notices: list[str]) -> Iterator[Load]:
        """The part's batches, and then an empty one, so that even no rows have their columns."""
        if self.version != __version__:
            raise ScorepipeError(
                f"A worker has scorepipe {__version__}, and this run {self.version}. "
                "Install the same version on every worker."
            )
        file = InputFile(self.source, self.plan.wanted(), self.reading, notices)
        if self.groups is not None and isinstance(file.table, ParquetFile):
            file.table.groups = self.groups
        yield from (load for load, _ in file.loads(self.shape))
        yield partial(self.shape.empty_batch, self.reading)

    def run(self) -> bytes:
        """Score the part, write its tables, and give its receipt."""
        notices: list[str] = []
        return self.write(self.plan.tasks(self.loads(notices)), notices)

    def write(self, tasks: Iterable[Task], notices: list[str]) -> bytes:
        """Write the tables of these scored batches, and give the receipt."""
        fold, views = Fold(self.plan.tallies()), self.plan.views()
        with Outputs() as files:
            outputs = [
                (views[name], ParquetSink(files.open(where))) for name, where in self.tables.items()
            ]
            rows = run_batches(tasks, fold, outputs, lambda rows: True)
            for _, sink in outputs:
                sink.close()
            files.commit()
        receipt = serialize(
            {
                "rows": rows,
                "states": fold.states,
                "notices": notices,
                "checksums": self._checksums(),
            }
        )
        write_whole(self.receipt, receipt)
        return receipt


def _checksum(location: Location) -> int:
    checksum = 0
    with failures("read", location.name), location.open() as file:
        while chunk := file.read(1 << 22):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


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
