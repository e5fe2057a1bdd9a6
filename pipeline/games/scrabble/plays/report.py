"""Plays as reports draw them: a row of tiles, or a whole board."""

from functools import partial
from typing import Any

from pipeline.columns.arrays import Ints
from pipeline.games.scrabble.rules import Plays, Variant, tiles_of
from pipeline.report.model import Drawing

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
            "bingo": variant.bingo_bonus if plays.bingos[row] else 0,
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
