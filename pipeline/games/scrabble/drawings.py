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
from pipeline.games.scrabble.variant import Variant
from pipeline.summary.best import Best
from pipeline.summary.model import Drawing, Section

_DRAWN_FROM = ("word", "letter_multipliers", "word_multiplier", "blanks", "bingo", "adjustment")
_MOST_TILES_DRAWN = 30
_MOST_BOARDS_IN_PLACE = 6

_drawing = partial(Drawing, "pipeline.games.scrabble")
TILE_ROWS = _drawing("plays")
TOTALS_CHARTS = _drawing("totals_charts")


def boards_drawing(count: int) -> Drawing:
    """For a section in which `count` rows have a `board`."""
    if count <= _MOST_BOARDS_IN_PLACE:
        return _drawing("boards", "below")
    # So many would push the standings out of sight.
    return _drawing("boards", "last", "The mis-scored plays on their boards")


def tile_rows(plays: Plays, rows: Ints, variant: Variant) -> list[dict[str, Any]]:
    """The `word_factor`, first `tiles` and `extras` of each of a few plays."""
    drawings: dict[int, dict[str, Any]] = {}
    for row in rows.tolist():
        extras = {
            "bingo": variant.bingo_bonus * bool(plays.bingos[row]),
            "adjustment": int(plays.adjustments[row]),
        }
        drawings[row] = {
            "word_factor": int(plays.word_factors[row]),
            "tiles": [],
            "blanks_at": plays.blanks.positions[plays.blanks.rows == row].tolist(),
            "extras": [
                {"for": name, "points": points} for name, points in extras.items() if points
            ],
        }
    tiles = tiles_of(plays, rows, variant.tile_set)
    for tile in tiles.filter(tiles["position"].to_numpy() < _MOST_TILES_DRAWN).to_pylist():
        drawings[tile["row"]]["tiles"].append(
            {name: tile[name] for name in ("letter", "value", "multiplier")}
        )
    return list(drawings.values())


def with_cross_words(main_word: dict[str, Any], *cross_words: dict[str, Any]) -> dict[str, Any]:
    """One play's drawing, from those of its words."""
    extras = [
        {
            "for": "".join(tile["letter"] for tile in word["tiles"]),
            "points": word["word_factor"]
            * sum(tile["value"] * tile["multiplier"] for tile in word["tiles"]),
        }
        for word in cross_words
    ]
    return main_word | {"extras": extras + main_word["extras"]}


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
        drawings = tile_rows(plays, np.arange(len(frame)), self.options.variant)
        rows = [{**row, **drawing} for row, drawing in zip(section.rows, drawings, strict=True)]
        return replace(section, rows=rows, drawing=TILE_ROWS)
