"""One run from start to end: read, score, write, summarize."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pipeline.errors import ScorepipeError
from pipeline.run.delivery import Delivery, Targets
from pipeline.run.engine import Work, available_cores, pump
from pipeline.run.plans import Plan
from pipeline.summary.model import Summary
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.sources import find_sources


def _silent(rows: int, share: float) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Execution:
    """How to run. Nothing here changes a result."""

    threads: int = field(default_factory=available_cores)
    scheduler: str | None = None
    resume: bool = False
    overwrite: bool = False
    # Told the rows done, and the share of the input that is behind them.
    progress: Callable[[int, float], None] = _silent


class ReaderLeft(Exception):
    """Nobody reads the output any more, so the run stopped early."""


def run_files(
    plan: Plan, paths: Sequence[str], reading: ReadOptions, targets: Targets, execution: Execution, notices: list[str]
) -> Summary:
    sources = find_sources(paths, notices)
    inputs = Inputs(sources, plan.wanted(), reading, notices)
    notices += plan.passed_over(inputs.shape.schema.names)
    locations = [source.location for source in sources]
    if targets.folder and not plan.unsplittable:
        from pipeline.run.dataset import run_in_parts

        return run_in_parts(plan, inputs, targets, execution, notices)
    works = plan.works(inputs.loads(), execution.threads)
    return run_works(plan, works, lambda: inputs.share_read, locations, targets, execution, notices)


def run_works(
    plan: Plan,
    works: Iterable[Work],
    share_read: Callable[[], float],
    inputs: Sequence[Location],
    targets: Targets,
    execution: Execution,
    notices: list[str],
) -> Summary:
    """Run on this machine, from first row to last."""
    for option, given in (("--scheduler", execution.scheduler), ("--resume", execution.resume)):
        if given and plan.unsplittable:
            raise ScorepipeError(
                f"{plan.unsplittable}, so this run cannot be split. Leave out {option} to use the cores here."
            )
        if given:
            raise ScorepipeError(f"{option} works on a folder of parts. Name one with a slash at the end: -o results/")
    fold, views = Fold(plan.tallies()), plan.views()
    with Delivery(targets, inputs) as delivery:
        folder = None
        if targets.folder:
            from pipeline.run.folder import Folder

            folder = Folder(targets.folder, inputs)
            delivery.sinks["output"] = folder.single_part(delivery, overwrite=execution.overwrite)

        def go_on(rows: int) -> bool:
            execution.progress(rows, share_read())
            return not delivery.is_pointless

        rows = pump(works, fold, delivery.taps(views), execution.threads, go_on)
        if delivery.is_pointless:
            raise ReaderLeft
        counts, *others = fold.report()
        findings = [counts, *others[:1], *plan.findings(), *others[1:]]
        summary = delivery.summarized(findings, views, partial(plan.summary, notices=notices))
        if folder:
            folder.mark_complete(delivery, [rows], summary)
        delivery.commit()
    return summary
