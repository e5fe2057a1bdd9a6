"""A run on the user's tables: from first row to last, or in parts."""

from collections.abc import Sequence

from pipeline.engine.delivery import Targets
from pipeline.engine.execute import Execution, run_tasks
from pipeline.engine.parts import run_in_parts
from pipeline.engine.plans import Plan
from pipeline.summary.model import Summary
from pipeline.tables.formats import FOLDER_KINDS
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.sources import find_sources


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
    is_shuffled = plan.shuffles and execution.scheduler and not execution.resume
    if targets.folder and (is_shuffled or not plan.why_unsplittable()):
        return run_in_parts(plan, inputs, targets, execution, notices)
    locations = [source.location for source in sources]
    tasks = plan.tasks(inputs.loads(joins=True))
    return run_tasks(plan, tasks, lambda: inputs.share_read, locations, targets, execution, notices)
