"""A run on a DataFrame, for the Python API."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd
import pyarrow as pa

from pipeline.batch import Scored
from pipeline.columns.numbers import Marks
from pipeline.engine.plans import Plan
from pipeline.errors import ScorepipeError
from pipeline.summary.tally import Fold
from pipeline.tables.frames import as_frame, frame_loads, with_results
from pipeline.threads import in_order

# The frame's own name for any of the job's columns.
Columns = Mapping[str, str] | None
DecimalMark = Literal[".", ","] | None


def marks_for(decimal: DecimalMark) -> Marks:
    """How numbers are written, from the argument `decimal`."""
    if decimal not in (None, ".", ","):
        raise ScorepipeError(f'decimal must be "." or ",", not {decimal!r}.')
    return Marks(decimal)


def score_batches(frame: pd.DataFrame, plan: Plan) -> list[Scored]:
    """The frame as scored batches. Notices become warnings."""
    loads, integers = frame_loads(frame, plan.wanted())
    plan.note_integers(integers)
    batches = list(in_order(plan.tasks(loads)))
    notices = plan.passed_over(list(map(str, frame.columns)))
    notices += dict.fromkeys(text for scored in batches for text in scored.checks.notices)
    notices += plan.job.frame_notices(batches)
    for notice in notices:
        warnings.warn(notice, stacklevel=4)
    return batches


def score_frame(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A new frame: the input's index and columns, then the results."""
    return with_results(frame, score_batches(frame, plan))


def view_frame(batches: Sequence[Scored], plan: Plan, name: str) -> pd.DataFrame:
    """One of the plan's other tables, whole."""
    view = plan.views()[name]
    return as_frame(pa.concat_tables(map(view.table, batches)))


def summary_table(batches: Sequence[Scored], plan: Plan, name: str) -> pd.DataFrame:
    """One of the tables that are known only once every batch is counted, such as the standings."""
    fold = Fold(plan.tallies())
    for scored in batches:
        fold.add(fold.measure(scored))
    found = next(found for found in plan.findings(fold) if name in found.tables)
    for notice in found.notices:
        warnings.warn(notice, stacklevel=3)
    return as_frame(found.tables[name]())
