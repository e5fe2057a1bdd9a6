"""One run from start to end: read, score, write, summarize."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.engine.batches import Task, run_batches
from pipeline.engine.delivery import Delivery, Targets
from pipeline.engine.folder import Folder
from pipeline.engine.plans import Plan
from pipeline.errors import ScorepipeError
from pipeline.summary.model import Summary
from pipeline.summary.tally import Fold
from pipeline.tables.locations import Location


def _silent(rows: int, share: float) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Execution:
    """How to run. Nothing here changes a result."""

    scheduler: str | None = None
    resume: bool = False
    overwrite: bool = False
    # Told the rows done, and the share of the input that is behind them.
    progress: Callable[[int, float], None] = _silent


class ReaderLeft(Exception):
    """Nobody reads the output any more, so the run stopped early."""


def check_execution(plan: Plan, targets: Targets, execution: Execution) -> None:
    """Stop if --resume or --scheduler is given to a run that cannot have it."""
    why = plan.why_unsplittable()
    if why and execution.resume:
        raise ScorepipeError(f"{why}, so this run cannot be split and resumed. Leave out --resume.")
    if why and execution.scheduler and not plan.runs_on_cluster:
        raise ScorepipeError(
            f"{why}, so this run cannot be split. Leave out --scheduler to use the cores here."
        )
    for option, given in (("--resume", execution.resume), ("--scheduler", execution.scheduler)):
        if given and not targets.folder:
            raise ScorepipeError(
                f"{option} works on a folder of parts. Name one with a slash at the end: "
                "-o results/"
            )


def is_in_parts(plan: Plan, targets: Targets, execution: Execution) -> bool:
    """Whether the run writes a folder part by part."""
    return bool(targets.folder and (execution.scheduler or not plan.why_unsplittable()))


def run_tasks(
    plan: Plan,
    tasks: Iterable[Task],
    share_read: Callable[[], float],
    inputs: Sequence[Location],
    targets: Targets,
    execution: Execution,
    notices: list[str],
    folder_plan: dict[str, Any] | None = None,
) -> Summary:
    """Run on this machine, from first row to last. A `folder_plan` lets --resume check it later."""
    fold, views = Fold(plan.tallies()), plan.views()
    with ExitStack() as stack:
        folder = stack.enter_context(Folder(targets.folder, inputs)) if targets.folder else None
        delivery = stack.enter_context(Delivery(targets, inputs))
        if folder:
            delivery.sinks["output"] = folder.single_part(
                delivery, overwrite=execution.overwrite, plan=folder_plan
            )

        def go_on(rows: int) -> bool:
            execution.progress(rows, share_read())
            return not delivery.is_pointless

        rows = run_batches(tasks, fold, delivery.sinks_for(views), go_on)
        if delivery.is_pointless:
            raise ReaderLeft
        findings = plan.findings(fold)
        summary = delivery.summarized(findings, views, partial(plan.summary, notices=notices))
        if folder:
            folder.mark_complete(delivery, [rows], summary)
            delivery.seal()
            folder.make_way(delivery)
        delivery.commit()
    return summary
