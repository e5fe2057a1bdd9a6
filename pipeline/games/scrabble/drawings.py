"""Plays as reports draw them: a row of tiles, or a whole board."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pipeline.batch import Scored
from pipeline.columns.arrays import Ints
from pipeline.columns.checks import Checks
from pipeline.columns.frames import TEXT
from pipeline.games.scrabble.plays import PlayOptions, Plays, read_plays, tiles_of
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.render.html import draw
from pipeline.summary.best import Best
from pipeline.summary.model import Drawing, Section

_DRAWN_FROM = ("word", "letter_multipliers", "word_multiplier", "blanks")
_MOST_TILES_DRAWN = 30
_MOST_BOARDS_IN_PLACE = 6

_draw = partial(draw, "pipeline.games.scrabble")
TILE_ROWS = Drawing(partial(_draw, "plays"))


def boards_drawing(count: int) -> Drawing:
    """For a section in which `count` rows have a `board`."""
    if count <= _MOST_BOARDS_IN_PLACE:
        return Drawing(partial(_draw, "boards"), "below")
    # So many would push the standings out of sight.
    return Drawing(partial(_draw, "boards"), "last", "The mis-scored plays on their boards")


def tile_rows(plays: Plays, rows: Ints, tile_set: TileSet) -> list[dict[str, Any]]:
    """The `word_factor` and the first `tiles` of each of a few plays."""
    drawings: dict[int, dict[str, Any]] = {
        row: {"word_factor": int(plays.word_factors[row]), "tiles": []} for row in rows.tolist()
    }
    tiles = tiles_of(plays, rows, tile_set)
    for tile in tiles.filter(tiles["position"].to_numpy() < _MOST_TILES_DRAWN).to_pylist():
        drawings[tile["row"]]["tiles"].append(
            {name: tile[name] for name in ("letter", "value", "multiplier")}
        )
    return list(drawings.values())


@dataclass(frozen=True, kw_only=True)
class BestPlays(Best):
    """The best lone plays, drawn once the run is over."""

    options: PlayOptions

    def measure(self, scored: Scored) -> list[dict[str, Any]]:
        names = tuple(dict.fromkeys(self.shown + _DRAWN_FROM))
        return scored.records(self.best_rows(scored), names, whole=True)

    def section(self, state: list[dict[str, Any]]) -> Section:
        section = super().section(state)
        if not state:
            return section
        frame = pd.DataFrame(state).filter(_DRAWN_FROM).astype(TEXT)
        plays = read_plays(frame, Checks(len(frame)), self.options, tournament=True)
        drawings = tile_rows(plays, np.arange(len(frame)), self.options.variant.tile_set)
        rows = [{**row, **drawing} for row, drawing in zip(section.rows, drawings, strict=True)]
        return replace(section, rows=rows, drawing=TILE_ROWS)
