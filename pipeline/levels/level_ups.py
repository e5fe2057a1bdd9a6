"""The table of --level-ups: the rows at which a player's level rose."""

from functools import partial

import numpy as np
import pyarrow as pa

from pipeline.columns.numbers import LARGEST
from pipeline.columns.text import text_or_empty
from pipeline.engine.job import ExtraOutput
from pipeline.games.wordz.rules import level
from pipeline.levels.settings import LevelsSettings
from pipeline.tables.batch import Scored, append_columns


def _level_ups(settings: LevelsSettings, scored: Scored) -> pa.Table:
    """Build a batch's rows, from each row's `total_before` and `total_points`."""
    columns = scored.batch.columns
    totals = scored.workings["total_points"].to_numpy("int64", na_value=0)
    totals_before = scored.workings["total_before"].to_numpy("int64", na_value=0).clip(0, LARGEST)
    gaining_rows = np.flatnonzero(totals > totals_before)
    from_levels = level(totals_before[gaining_rows], settings.curve)
    to_levels = level(totals[gaining_rows], settings.curve)
    is_level_up = to_levels > from_levels
    rows = gaining_rows[is_level_up]
    table = pa.table(
        {
            "player": settings.known.as_stored(text_or_empty(columns["player"].take(rows))),
            "from_level": from_levels[is_level_up],
            "to_level": to_levels[is_level_up],
            "total_points": totals[rows],
        }
    )
    # The input's time, session and round follow, under the user's own headers.
    headers = {name: settings.headers.get(name) for name in ("time", "session")} | {
        "round": "round"
    }
    copied = {
        header: columns[name].take(rows)
        for name, header in headers.items()
        if header and name in columns and header not in table.column_names
    }
    return append_columns(table, copied)


def level_up_extra_outputs(settings: LevelsSettings) -> dict[str, ExtraOutput]:
    return {"level-ups": ExtraOutput(partial(_level_ups, settings))}
