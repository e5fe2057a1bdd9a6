"""A run in parts that can be done anywhere, in any order, and more than once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline._version import __version__
from pipeline.engine.cluster import Cluster
from pipeline.engine.delivery import Delivery, Targets
from pipeline.engine.execute import Execution
from pipeline.engine.folder import Folder
from pipeline.engine.grouped import GroupedPlan
from pipeline.engine.part import Part, Piece
from pipeline.engine.plans import Plan
from pipeline.engine.receipts import deserialize
from pipeline.errors import ScorepipeError
from pipeline.summary.model import Summary
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location, failures


@dataclass(frozen=True)
class Division:
    """A run's input in pieces, one for each part."""

    locations: Sequence[Location]
    pieces: Sequence[Piece]
    # How the input is read, for --resume to compare.
    reading: str


def _fingerprint(location: Location) -> dict[str, Any]:
    with failures("read", location.name):
        info = location.filesystem.get_file_info(location.path)
    return {"file": location.name, "bytes": info.size, "modified": info.mtime_ns}


def _side_names(plan: Plan, targets: Targets) -> list[str]:
    return sorted(targets.tables.keys() & plan.views().keys() - {"output"})


def described(plan: Plan, division: Division, targets: Targets) -> dict[str, Any]:
    """All that must be the same for a run to be resumed."""
    options = [
        plan.job.name,
        [result.name for result in plan.job.adds],
        repr(plan.options),
        dict(plan.headers),
        plan.by,
        [type(tally).__name__ for tally in plan.tallies()],
        division.reading,
        _side_names(plan, targets),
    ]
    return {
        "scorepipe_version": __version__,
        "inputs": list(map(_fingerprint, division.locations)),
        "options": options,
        "parts": len(division.pieces),
    }


def refuse_pipes(locations: Sequence[Location]) -> None:
    """Stop if any input can be read only once."""
    if any(location.is_stream for location in locations):
        raise ScorepipeError(
            "A pipe cannot be split into parts. Save it as a file first, "
            "or write one file: -o results.parquet"
        )


def run_in_parts(
    plan: Plan,
    division: Division,
    targets: Targets,
    execution: Execution,
    notices: list[str],
    cluster: Cluster | None = None,
) -> Summary:
    """Write a results folder, here or on the cluster, and merge the parts' summaries."""
    folder = Folder(targets.folder or "", division.locations)
    views = plan.views()
    sides = _side_names(plan, targets)
    parts = [
        Part(plan, piece, folder.tables(number, sides), folder.receipt(number))
        for number, piece in enumerate(division.pieces)
    ]
    description = described(plan, division, targets)
    fold, counts = Fold(plan.tallies()), list[int]()
    with folder, Delivery(targets, division.locations) as delivery:
        done = [False] * len(parts)
        if folder.resumes(description, resume=execution.resume):
            done = [part.is_done() for part in parts]
            if not all(done):
                folder.reopen()
        else:
            folder.start(description, overwrite=execution.overwrite)
        to_do = [part for part, is_done in zip(parts, done, strict=True) if not is_done]
        fresh = _receipts(plan, to_do, cluster)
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


def _receipts(plan: Plan, parts: Sequence[Part], cluster: Cluster | None) -> Iterator[bytes]:
    if cluster is None:
        return (part.run() for part in parts)
    if isinstance(plan, GroupedPlan):
        from pipeline.engine.shuffle import shuffled

        return shuffled(plan, parts, cluster)
    return cluster.map(part.run for part in parts)


def _side_tables(location: Location) -> Iterator[pa.Table]:
    with failures("read", location.name), location.open() as stored:
        file = pq.ParquetFile(stored)
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)
