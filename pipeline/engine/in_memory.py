"""Runs a plan on a DataFrame, for the Python API.

The frame is scored in batches, as a file is, but nothing is written and the batches are all kept.
The columns that are read and added are those that the plan's job declares in `reads` and `adds`.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from pipeline.engine.plan import Plan
from pipeline.report.aggregate import Aggregate
from pipeline.report.model import Findings
from pipeline.tables.batch import Scored
from pipeline.tables.frames import FrameInput, as_frame, warn_of, with_results
from pipeline.threads import in_order

# The frame's own name for any of the job's columns.
Columns = Mapping[str, str] | None
DecimalMark = Literal[".", ","] | None


def score_batches(frame: pd.DataFrame, plan: Plan) -> list[Scored]:
    """Score the frame, and return its batches. Notices become warnings."""
    source = FrameInput(frame, plan.wanted())
    loads = plan.loads(source.found, source.loads)
    batches = list(in_order(plan.tasks(loads)))
    warn_of(dict.fromkeys(text for scored in batches for text in scored.checks.notices))
    return batches


def score_frame(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Score the frame. Returns a new one: its index and columns, the results, and the errors."""
    return with_results(frame, score_batches(frame, plan))


def output_frame(batches: Sequence[Scored], plan: Plan, name: str) -> pd.DataFrame:
    """Build the plan's extra output of that name, such as "tiles", from all the batches."""
    extra_output = plan.extra_outputs()[name]
    return as_frame(pa.concat_tables(map(extra_output.table, batches)))


def findings_of(batches: Sequence[Scored], aggregate: Aggregate[Any]) -> Findings:
    """Run one aggregate over the batches, and return its findings."""
    states = map(aggregate.measure, batches)
    return aggregate.report(reduce(aggregate.merge, states))
