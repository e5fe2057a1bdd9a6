"""Replays game records for their final totals, against which a result sheet is then checked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from pipeline.columns.frames import records_by
from pipeline.engine.inputs import Input, TableInput
from pipeline.engine.plan import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.sources import find_sources, note_passed_over
from pipeline.threads import in_order
from pipeline.tournament.director import GameRecord, Tournament
from pipeline.tournament.game_records.gcg.files import holds_records
from pipeline.tournament.game_records.gcg.input import RecordInput
from pipeline.tournament.game_records.gcg.reader import gcg_job
from pipeline.tournament.game_records.job import moves_job
from pipeline.tournament.game_records.report import located_player_games
from pipeline.tournament.player_games import (
    decide_games,
    stated_rounds,
    with_every_column,
    without_repeats,
)
from pipeline.tournament.settings import TournamentSettings


def read_totals(
    paths: Sequence[str], settings: TournamentSettings, files: SideFiles, encoding: Encoding
) -> tuple[GameRecord, ...]:
    """Replay the GCG files and the tables of moves at these paths, and say how each game ended.

    The files that it reads, and any notices, are recorded in `files`.
    """
    settings = replace(settings, tournament=Tournament())
    notices = files.notices
    sources = find_sources(paths, notices)
    is_record = {source: holds_records(source.location) for source in sources}
    records = [source for source in sources if is_record[source]]
    tables = [source for source in sources if not is_record[source]]
    if any(source.is_found for source in records):
        # Beside records, a folder's tables are mostly the sheet itself, and our own outputs.
        beside = [source.location.name for source in tables if source.is_found]
        note_passed_over(beside, "game records", notices)
        tables = [source for source in tables if not source.is_found]

    runs: list[tuple[Plan, Input]] = []
    if records:
        names = [source.location.name for source in records]
        runs.append((Plan(gcg_job(settings), settings), RecordInput(names, encoding, notices)))
    if tables:
        plan = Plan(moves_job(settings), settings)
        options = ReadOptions(encoding, files.nulls, choose_sources=lambda *_: tables)
        runs.append((plan, TableInput(plan, [], options, notices)))
    files.paths += [location.name for _, source in runs for location in source.locations]
    player_games_by_batch = []
    for plan, source in runs:
        for scored in in_order(plan.tasks(source.loads)):
            player_games_by_batch.append(located_player_games(scored))

    player_games = pd.concat(player_games_by_batch, ignore_index=True)
    player_games = decide_games(with_every_column(player_games, Tournament()))
    player_games, repeats = without_repeats(player_games)
    notices.extend(repeats)
    player_games = player_games.assign(round_number=stated_rounds(player_games))
    return tuple(map(_game_record, records_by(player_games, ["game_id"])))


def _game_record(player_games: list[dict[str, Any]]) -> GameRecord:
    """Sum up one game from its rows in a frame of decided player-games."""
    first = player_games[0]
    named = [player_game for player_game in player_games if player_game["named"]]
    return GameRecord(
        game=first["game"],
        file=first["file"],
        line=first["line"],
        round_number=first["round_number"],
        is_complete=first["complete"],
        recorded={player_game["player"]: player_game["recorded"] for player_game in named},
        recomputed={player_game["player"]: player_game["total"] for player_game in named},
        best={player_game["player"]: player_game["best"] for player_game in named},
    )
