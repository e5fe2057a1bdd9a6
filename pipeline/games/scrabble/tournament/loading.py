"""The director's side files."""

from functools import partial

import pandas as pd

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.frames import frame_of
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import whole_numbers
from pipeline.engine.job import Options
from pipeline.engine.side_files import SideFiles, needing
from pipeline.games.scrabble.options import StandingsOptions
from pipeline.games.scrabble.tournament.settings import RESULTS, Bye, Tournament

LARGEST_SCORE = 10**9

_BYES = needing(("player", "result", "spread"), what="Byes need")


def load_tournament(given: StandingsOptions, options: Options, files: SideFiles) -> Tournament:
    """Read the files that the options name."""
    byes: tuple[Bye, ...] = ()
    if given.byes:
        rows = files.read(given.byes, _BYES, partial(_parse_byes, options))
        byes = tuple(map(Bye._make, rows.itertuples(index=False)))
    return Tournament(byes)


def _parse_byes(options: Options, batch: Batch, checks: Checks) -> pd.DataFrame:
    columns, marks = batch.columns, options.for_batch(batch).marks
    players = read_keys(columns["player"], "player", checks)
    results = read_choices(columns["result"], {result: n for n, result in enumerate(RESULTS)})
    why = ('result "', columns["result"], '" must be win, loss or tie')
    checks.refuse(results == UNKNOWN, "", "result", *why)
    spreads = whole_numbers(
        columns["spread"], "spread", checks, marks, -LARGEST_SCORE, LARGEST_SCORE
    )
    return frame_of({"player": players, "result": results, "spread": spreads.values})
