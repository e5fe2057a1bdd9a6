"""A run on a DataFrame, for the Python API."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.engine.plan import Plan
from pipeline.summary.model import Findings
from pipeline.summary.tally import Tally
from pipeline.tables.frames import as_frame, frame_loads, warn_of, with_results
from pipeline.threads import in_order

# The frame's own name for any of the job's columns.
Columns = Mapping[str, str] | None
DecimalMark = Literal[".", ","] | None


def score_batches(frame: pd.DataFrame, plan: Plan) -> list[Scored]:
    """The frame as scored batches. Notices become warnings."""
    loads, integers = frame_loads(frame, plan.wanted())
    plan.note_integers(integers)
    batches = list(in_order(plan.tasks(loads)))
    notices = plan.ignored_notices(list(map(str, frame.columns)))
    notices += dict.fromkeys(text for scored in batches for text in scored.checks.notices)
    warn_of(notices)
    return batches


def score_frame(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A new frame: the input's index and columns, then the results."""
    return with_results(frame, score_batches(frame, plan))


def view_frame(batches: Sequence[Scored], plan: Plan, name: str) -> pd.DataFrame:
    """One of the plan's other tables, whole."""
    view = plan.views()[name]
    return as_frame(pa.concat_tables(map(view.table, batches)))


def findings_of(batches: Sequence[Scored], tally: Tally[Any]) -> Findings:
    """What one tally has to say of these batches."""
    return tally.report(reduce(tally.merge, map(tally.measure, batches)))
