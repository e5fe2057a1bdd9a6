"""The jobs of levels and of replay, as they are when a history is read."""

from dataclasses import replace
from functools import partial
from typing import Any

from pipeline.columns.orders import INVALID_ORDER
from pipeline.engine.batches import View
from pipeline.engine.job import Column, Job
from pipeline.engine.passes import GroupedJob
from pipeline.games.wordz.accumulate import RUNNING_LEVELS
from pipeline.games.wordz.highest import FallenTotals
from pipeline.games.wordz.history.changes import Movers, changes_view, level_ups_view
from pipeline.games.wordz.history.ledger import HISTORY_COLUMNS
from pipeline.games.wordz.history.levels import HistoryOfLevels
from pipeline.games.wordz.history.options import History
from pipeline.games.wordz.history.replay import HistoryOfWords
from pipeline.games.wordz.levels import LEVELS, RECORDED_LEVEL
from pipeline.games.wordz.replay import REPLAY

HISTORY_CODES = {
    "invalid_order": INVALID_ORDER,
    "duplicate_session": (
        "The player has this session already, with the same points. It counts once."
    ),
    "conflicting_session": (
        "Likewise with other points. The first counts, and the player is incomplete."
    ),
    "already_counted": "The row is not after the player's `counted_through` in `--opening`.",
}
_COLUMNS = {
    "order": Column("order", "What `--order-by` names", hint="--order-by must name a column."),
    "session": Column("session", "What `--session` names", hint="--session must name a column."),
}


def _with_history(
    job: GroupedJob[Any], history: History, steps: HistoryOfLevels | HistoryOfWords
) -> GroupedJob[Any]:
    views = {"changes": View(changes_view), "level-ups": View(partial(level_ups_view, history))}
    return replace(
        job,
        reads=(*job.reads, *(_COLUMNS[name] for name in history.headers)),
        codes={**job.codes, **HISTORY_CODES},
        score=steps.read,
        sent=(*job.sent, *HISTORY_COLUMNS),
        combine=steps.combine,
        finish=steps.finish,
        tallies=lambda options: (Movers(), *job.tallies(options)),
        views=lambda options: {**job.views(options), **views},
        key_figures=("rows", "refused", "player_count", "players_up", "players_down"),
    )


def levels_job(history: History | None, *, accumulates: bool) -> Job[Any]:
    """The job of `wordz levels`."""
    if history is None:
        return RUNNING_LEVELS if accumulates else LEVELS
    job = RUNNING_LEVELS
    if not accumulates:
        job = replace(
            job,
            noun=LEVELS.noun,
            reads=(LEVELS.column("total_points"), job.column("player"), RECORDED_LEVEL),
            adds=LEVELS.adds,
            unsplittable="A player's history may be in any file",
            tallies=lambda options: (FallenTotals(), *RUNNING_LEVELS.tallies(options)),
        )
    return _with_history(job, history, HistoryOfLevels(history, accumulates))


def replay_job(history: History | None) -> Job[Any]:
    """The job of `wordz replay`."""
    if history is None:
        return REPLAY
    return _with_history(
        replace(REPLAY, reads=(*REPLAY.reads, RECORDED_LEVEL)), history, HistoryOfWords(history)
    )
