"""The final totals of game records, for checking a result sheet against them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pipeline.columns.frames import to_records
from pipeline.engine.inputs import Input, TableInput
from pipeline.engine.plan import Plan
from pipeline.engine.side_files import SideFiles
from pipeline.games.scrabble.board.gcg.input import RecordInput
from pipeline.games.scrabble.board.gcg.reader import gcg_job
from pipeline.games.scrabble.board.job import moves_job
from pipeline.games.scrabble.board.report import located_seats
from pipeline.games.scrabble.director import GameRecord, Tournament
from pipeline.games.scrabble.settings import ScrabbleSettings
from pipeline.games.scrabble.tournament.seats import (
    decide_games,
    stated_rounds,
    with_every_column,
    without_repeats,
)
from pipeline.tables.reading.base import ReadOptions
from pipeline.tables.reading.encodings import Encoding
from pipeline.tables.sources import FOLDER_KINDS, find_sources
from pipeline.threads import in_order

_RECORD_ENDINGS = (".gcg", ".zip", ".tar", ".tgz", ".gcg.gz", ".tar.gz")


def read_totals(
    paths: Sequence[str], settings: ScrabbleSettings, files: SideFiles
) -> tuple[GameRecord, ...]:
    """Replay the GCG files and the tables of moves at these paths."""
    settings = replace(settings, tournament=Tournament())
    sources = find_sources(paths, files.notices, [_RECORD_ENDINGS, *FOLDER_KINDS], once=True)
    names = [source.location.name for source in sources]
    files.paths.extend(names)
    runs: list[tuple[Plan, Input]] = []
    if records := [name for name in names if name.lower().endswith(_RECORD_ENDINGS)]:
        runs.append((Plan(gcg_job(settings), settings), RecordInput(records, Encoding(), [])))
    if tables := [name for name in names if not name.lower().endswith(_RECORD_ENDINGS)]:
        plan = Plan(moves_job(settings), settings)
        runs.append((plan, TableInput(plan, tables, ReadOptions(), [])))
    batches = (scored for plan, source in runs for scored in in_order(plan.tasks(source.loads)))
    seats = pd.concat(map(located_seats, batches), ignore_index=True)
    seats, notices = without_repeats(decide_games(with_every_column(seats, Tournament())))
    files.notices += notices
    seats = seats.assign(round_number=stated_rounds(seats))

    games = defaultdict(list)
    for seat in to_records(seats):
        games[seat["game_id"]].append(seat)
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
        for own in games.values()
    )
