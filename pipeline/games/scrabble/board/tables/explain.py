"""One move of a table."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.frames import to_records
from pipeline.columns.splits import POSITION
from pipeline.commands.explaining import Working
from pipeline.engine.grouped import GroupedPlan
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.board.explain import explain_move, move_on_line
from pipeline.games.scrabble.board.settings import AuditOptions
from pipeline.games.scrabble.board.tables.games import as_games
from pipeline.games.scrabble.board.tables.job import moves_job
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.inputs import Inputs
from pipeline.tables.sources import find_sources


def explain_row(
    path: str,
    line: int | None,
    options: AuditOptions,
    headers: dict[str, str],
    reading: ReadOptions,
) -> Working:
    """The results for that line of the table, with its working and its board."""
    job = moves_job(options)
    plan = GroupedPlan(job, options, headers)
    batches = [
        load() for load in Inputs(find_sources([path], []), plan.wanted(), reading, []).loads()
    ]
    frames = []
    for batch in batches:
        checks = Checks.after(batch.faults, len(batch))
        frames.append(
            job.score(job.inputs(batch), checks, options.for_batch(batch)).assign(
                refused=checks.refused
            )
        )
    rows = pd.concat(frames, ignore_index=True)
    if rows.empty:
        raise ScorepipeError(f"{path} has no moves.")
    rows[POSITION] = rows.index
    row = move_on_line(rows, line, path)
    (move,) = to_records(
        rows.loc[[row], ["game_name", "line", "player", "position", "recorded_score"]]
    )
    moves, variants = as_games(rows[rows["game_name"] == move["game_name"]], options)
    # A duplicate is shown on the board of the row that it repeats.
    place = int(np.count_nonzero(~moves["duplicate"].iloc[: moves.index.get_loc(row) + 1])) - 1
    explained = explain_move(moves[~moves["duplicate"]], variants[0], options, place)

    starts = np.cumsum([0, *map(len, batches)])
    number = int(np.searchsorted(starts, row, side="right")) - 1
    scored = list(plan.tasks(partial(replace, batch) for batch in batches))[number]()
    results = {
        name: column[row - starts[number]].as_py() for name, column in scored.results.items()
    }
    refused = not scored.good[row - starts[number]]
    return {"game": move.pop("game_name"), **move, **results, **explained, "refused": refused}
