"""The small files that a run reads whole before it starts: tile sets, opening totals and byes."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.batch import Batch
from pipeline.columns.checks import Checks
from pipeline.columns.keys import shared_ids
from pipeline.columns.names import Wanted
from pipeline.columns.numbers import Marks, whole_numbers
from pipeline.columns.text import filled
from pipeline.errors import ScorepipeError
from pipeline.games.byes import Byes, read_byes
from pipeline.games.job import Options
from pipeline.games.tile_sets import HIGHEST_VALUE, TILE_SETS, TileSet, custom_tile_set
from pipeline.games.wordz_accumulate import read_opening
from pipeline.games.wordz_players import Players
from pipeline.tables.reading.inputs import small_table, stop_at_fault
from pipeline.tables.writing.delimited import unguarded

OPENING = Wanted(
    ("player", "total_points"),
    ("complete",),
    hints=dict.fromkeys(("player", "total_points"), "Opening totals need player and total_points."),
)
_TILES = Wanted(("letter", "value"), hints=dict.fromkeys(("letter", "value"), "A tile set needs letter and value."))
_BYES = Wanted(
    ("player", "result", "spread"),
    hints=dict.fromkeys(("player", "result", "spread"), "Byes need player, result and spread."),
)


def load_tile_set(name: str, notices: list[str]) -> TileSet:
    if name.lower() in TILE_SETS:
        return TILE_SETS[name.lower()]
    if "://" not in name and not os.path.exists(name):
        raise ScorepipeError(f'The tile set "{name}" is no file, and not one of {", ".join(TILE_SETS)}.')
    rows: list[tuple[str, str, int]] = []
    for batch in small_table(name, _TILES, notices):
        checks = Checks(len(batch))
        values = whole_numbers(
            batch.columns["value"], "value", checks, Marks(None, batch.semicolon_file), 0, HIGHEST_VALUE
        ).values
        stop_at_fault(batch, checks.faults)
        places = [f"{batch.file}, line {line:,}" for line in batch.lines]
        rows += zip(places, filled(batch.columns["letter"]).to_pylist(), values.tolist(), strict=True)
    return custom_tile_set(name, rows)


def opening_from(batches: list[Batch], options: Options) -> Players:
    parts = []
    for batch in batches:
        players, checks = read_opening(batch, options)
        stop_at_fault(batch, checks.faults)
        parts.append(replace(players, names=unguarded(players.names)) if batch.is_delimited else players)
    names, ids = shared_ids([part.names for part in parts])
    if len(names) < len(ids):
        twice = names[ids[pd.Index(ids).duplicated()][0]].as_py()
        raise ScorepipeError(f'{batches[0].file} lists the player "{twice}" twice; each needs one opening total.')
    return Players(
        names, np.concatenate([part.totals for part in parts]), np.concatenate([part.complete for part in parts])
    )


def load_opening(path: str | None, options: Options, notices: list[str]) -> Players:
    return opening_from(list(small_table(path, OPENING, notices)), options) if path else Players()


def load_byes(path: str, options: Options, notices: list[str]) -> Byes:
    parts = []
    for batch in small_table(path, _BYES, notices):
        byes, checks = read_byes(batch, options)
        stop_at_fault(batch, checks.faults)
        parts.append(byes)
    return Byes(
        pa.concat_arrays([part.players for part in parts]),
        np.concatenate([part.results for part in parts]),
        np.concatenate([part.spreads for part in parts]),
    )
