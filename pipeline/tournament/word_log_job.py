"""The `scrabble` job: scores lone plays, and ranks the players if the plays are a log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from pipeline.columns.checks import Checks
from pipeline.columns.frames import to_frame
from pipeline.columns.numbers import LARGEST, read_numbers
from pipeline.columns.text import as_text
from pipeline.engine.job import Job, Settings
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.plays.job import SCORED_FROM, job_for, read_plays
from pipeline.games.scrabble.rules import (
    score_plays,
)
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.option_names import TILE_SET
from pipeline.report.aggregate import Aggregate
from pipeline.tables.batch import Scored
from pipeline.tournament.other_settings import (
    MOST_ROWS_TRIED,
    OTHER_TILE_SETS,
    Setting,
    Trial,
    TryingSettings,
    judge,
)
from pipeline.tournament.settings import TournamentSettings
from pipeline.tournament.word_log import play_standings


def _first_plays(scored: Scored) -> pa.Table | None:
    """A batch's first rows as text, in the columns that they are scored from."""
    cells = scored.batch.columns
    if "recorded_score" not in cells:
        return None
    rows = slice(MOST_ROWS_TRIED)
    return pa.table({name: as_text(cells[name][rows]) for name in SCORED_FROM if name in cells})


def _other_settings(settings: ScrabbleSettings) -> list[Setting]:
    base = 1 - settings.position_base
    others = [
        Setting(
            f"counting letters from {base}",
            options.POSITION_BASE.set_to(base),
            {"position_base": base},
        )
    ]
    if not settings.finds_bingos:
        name = f"{settings.bingo_bonus} for seven tiles"
        option = options.RULES.set_to("tournament")
        others.append(Setting(name, option, {"finds_bingos": True}))
    if not settings.tile_set:
        for name, tiles in OTHER_TILE_SETS.items():
            option = TILE_SET.set_to(name)
            others.append(Setting(f"the {name} tiles", option, {"tile_set": tiles}, True))
    return others


def _trial(settings: ScrabbleSettings, plays: pd.DataFrame) -> Trial:
    def scores_under(changes: Mapping[str, Any]) -> pd.Series:
        other, checks = replace(settings, **changes), Checks(len(plays))
        read = read_plays(plays, checks, other, tournament=settings.finds_bingos)
        return score_plays(read, other.variant)["score"].astype("Int64").mask(checks.refused)

    numbers = read_numbers(plays["recorded_score"], settings.number_format)
    recorded = pd.Series(pd.arrays.IntegerArray(numbers.values, ~numbers.within(LARGEST)))
    return Trial(recorded, _other_settings(settings), scores_under)


def other_settings_for(batches: Sequence[Scored], settings: Settings) -> list[str]:
    """The warning, if other settings fit these batches' recorded scores."""
    assert isinstance(settings, ScrabbleSettings)
    plays = _first_plays(batches[0])
    return [] if plays is None else judge(_trial(settings, to_frame(plays)))[0].warnings


def log_job(rules: str | None) -> Job[TournamentSettings]:
    """The job for these rules, with the standings in its summary."""
    job: Job[Any] = job_for(rules)

    def with_standings(settings: TournamentSettings) -> Sequence[Aggregate[Any]]:
        standings = partial(
            play_standings,
            settings.tournament,
            is_asked=settings.ranks_players,
            is_any_size=settings.finds_bingos,
        )
        ranking = TryingSettings(_first_plays, partial(_trial, settings), standings)
        mismatches, *others = job.aggregates(settings)
        return [mismatches, ranking, *others]

    return replace(job, aggregates=with_standings)
