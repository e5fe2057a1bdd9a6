"""A tile set from its name, its file or its values."""

import os
from collections.abc import Mapping
from typing import Literal

import pandas as pd

from pipeline.columns.checks import Checks
from pipeline.columns.numbers import NumberFormat, whole_numbers
from pipeline.columns.text import text_or_empty
from pipeline.engine.side_files import SideFiles, needing
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.built_in import TILE_SETS
from pipeline.games.tiles.tile_sets import HIGHEST_VALUE, Tile, TileSet, make_tile_set
from pipeline.option_names import TILE_SET
from pipeline.tables.batch import Batch
from pipeline.tables.locations import path_of

# A built-in name, the path of a table, or each letter's value.
Tiles = str | os.PathLike[str] | Mapping[str, int] | Literal[False] | None

_MOST_COPIES = 1000
_COLUMNS = needing(("letter", "value"), ("count",), what="A tile set needs")


def load_tile_set(tiles: Tiles, files: SideFiles) -> TileSet | None:
    """The set that `tiles` stands for, or None if none was asked for."""
    if isinstance(tiles, Mapping):
        return make_tile_set("tile_set", (Tile("tile_set", *item) for item in tiles.items()))
    if tiles is None or tiles is False:
        return None
    name = path_of(tiles, TILE_SET)
    if name.lower() in TILE_SETS:
        return TILE_SETS[name.lower()]
    if "://" not in name and not os.path.exists(name):
        known = ", ".join(TILE_SETS)
        raise ScorepipeError(f'The tile set "{name}" is no file, and not one of {known}.')
    lines = files.read(name, _COLUMNS, _parse)
    return make_tile_set(name, map(Tile._make, lines.itertuples(index=False)))


def _parse(batch: Batch, checks: Checks) -> pd.DataFrame:
    number_format = NumberFormat(None, batch.semicolon_file)
    values = whole_numbers(batch.columns["value"], "value", checks, number_format, 0, HIGHEST_VALUE)
    counts = None
    if "count" in batch.columns:
        numbers = whole_numbers(
            batch.columns["count"], "count", checks, number_format, 0, _MOST_COPIES
        )
        counts = numbers.values.tolist()
    lines = {
        "place": [f"{batch.file}, line {line:,}" for line in batch.lines],
        "letters": text_or_empty(batch.columns["letter"]).to_pylist(),
        "value": values.values.tolist(),
        "number": counts,
    }
    return pd.DataFrame(lines, dtype=object)
