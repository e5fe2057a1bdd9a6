"""Opening totals: what each player had before the first row of a run."""

from functools import partial

import numpy as np
import pandas as pd

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.choices import TRUTH, UNKNOWN, read_choices
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import LARGEST, whole_numbers
from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles, needing, read_side_frame
from pipeline.errors import ScorepipeError
from pipeline.tables.writing.delimited import unguarded

_COLUMNS = needing(("player", "total_points"), ("complete",), what="Opening totals need")


def load_opening(
    source: str | pd.DataFrame | None, options: Options, files: SideFiles
) -> pd.DataFrame | None:
    """Each `player`'s `points` so far, and whether a row of theirs was `refused`."""
    parse = partial(_parse, options)
    if source is None:
        return None
    if isinstance(source, str):
        opening, name = files.read(source, _COLUMNS, parse), source
    else:
        opening, name = read_side_frame(source, "opening", _COLUMNS, parse), "opening"
    if not opening["player"].is_unique:
        twice = opening.loc[opening["player"].duplicated(), "player"].iloc[0]
        raise ScorepipeError(
            f'{name} lists the player "{twice}" twice; each needs one opening total.'
        )
    return opening if len(opening) else None


def _parse(options: Options, batch: Batch, checks: Checks) -> pd.DataFrame:
    columns, marks = batch.columns, options.for_batch(batch).marks
    players = read_keys(columns["player"], "player", checks)
    if batch.is_delimited:
        players = unguarded(players)
    complete = np.ones(len(batch), bool)
    if "complete" in columns:
        answers = read_choices(columns["complete"], {**TRUTH, "": 1})
        why = ('complete "', columns["complete"], '" must be true or false')
        checks.refuse(answers == UNKNOWN, "", "complete", *why)
        complete = answers == 1
    totals = whole_numbers(
        columns["total_points"], "total_points", checks, marks, 0, LARGEST, optional=True
    )
    # A players file leaves a total empty only where it also says that it is incomplete.
    why_empty = "total_points is empty; it must be a whole number"
    checks.refuse(totals.missing & complete, "", "total_points", why_empty)
    return frame_of({"player": players, "points": totals.values, "refused": ~complete})
