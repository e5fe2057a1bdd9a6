"""The final totals of game records, for checking a result sheet against them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import pandas as pd

from pipeline.columns.frames import records_by
from pipeline.engine.inputs import Input, TableInput
from pipeline.engine.plan import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.games.scrabble.board.gcg.files import RECORD_KINDS
from pipeline.games.scrabble.board.gcg.input import RecordInput
from pipeline.games.scrabble.board.gcg.reader import gcg_job
from pipeline.games.scrabble.board.job import moves_job
from pipeline.games.scrabble.board.report import located_seats
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.tournament.director import GameRecord, Tournament
from pipeline.games.scrabble.tournament.seats import (
    decide_games,
    stated_rounds,
    with_every_column,
    without_repeats,
)
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.sources import FOLDER_KINDS, find_sources, suffixes
from pipeline.threads import in_order

_RECORD_SUFFIXES = tuple(chain(*RECORD_KINDS))


def read_totals(
    paths: Sequence[str], settings: ScrabbleSettings, files: SideFiles, encoding: Encoding
) -> tuple[GameRecord, ...]:
    """Replay the GCG files and the tables of moves at these paths."""
    settings, notices = replace(settings, tournament=Tournament()), files.notices
    sources = find_sources(paths, notices, [_RECORD_SUFFIXES, *FOLDER_KINDS], once=True)
    names = [source.location.name for source in sources]
    files.paths.extend(names)
    runs: list[tuple[Plan, Input]] = []
    if records := [name for name in names if suffixes(name)[0] in _RECORD_SUFFIXES]:
        runs.append((Plan(gcg_job(settings), settings), RecordInput(records, encoding, notices)))
    if tables := [name for name in names if suffixes(name)[0] not in _RECORD_SUFFIXES]:
        plan = Plan(moves_job(settings), settings)
        options = ReadOptions(encoding=encoding, nulls=files.nulls)
        runs.append((plan, TableInput(plan, tables, options, notices)))
    batches = (scored for plan, source in runs for scored in in_order(plan.tasks(source.loads)))
    seats = pd.concat(map(located_seats, batches), ignore_index=True)
    seats, repeats = without_repeats(decide_games(with_every_column(seats, Tournament())))
    notices += repeats
    seats = seats.assign(round_number=stated_rounds(seats))
    return tuple(
        GameRecord(
            own[0]["game"],
            own[0]["file"],
            own[0]["line"],
            own[0]["round_number"],
            own[0]["complete"],
            {seat["player"]: seat["recorded"] for seat in own if seat["named"]},
            {seat["player"]: seat["total"] for seat in own if seat["named"]},
        )
        for own in records_by(seats, ["game_id"])
    )
