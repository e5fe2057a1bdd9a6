"""Byes and forfeits: results that come from no game."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.arrays import Ints
from pipeline.columns.checks import Checks
from pipeline.columns.choices import UNKNOWN, read_choices
from pipeline.columns.keys import read_keys
from pipeline.columns.numbers import whole_numbers
from pipeline.games.job import Options
from pipeline.games.scrabble import LARGEST_ADJUSTMENT

RESULTS = ("win", "loss", "tie")
WIN, LOSS, TIE = range(len(RESULTS))


@dataclass(frozen=True)
class Byes:
    players: pa.Array
    results: Ints
    spreads: Ints


NO_BYES = Byes(pa.array([], pa.string()), np.zeros(0, np.int8), np.zeros(0, np.int64))


def read_byes(batch: Batch, options: Options) -> tuple[Byes, Checks]:
    checks, columns = Checks(len(batch)), batch.columns
    names, ids = read_keys(columns["player"], "player", checks)
    results = read_choices(columns["result"], {result: place for place, result in enumerate(RESULTS)})
    checks.refuse(results == UNKNOWN, "", "result", 'result "', columns["result"], '" must be win, loss or tie')
    marks = options.for_batch(batch).marks
    spreads = whole_numbers(columns["spread"], "spread", checks, marks, -LARGEST_ADJUSTMENT, LARGEST_ADJUSTMENT)
    return Byes(names.take(ids), results, spreads.values), checks
