"""What differs from one kind of Scrabble to another."""

from dataclasses import dataclass

from pipeline.games.scrabble.layout import STANDARD, Layout
from pipeline.games.tiles.built_in import ENGLISH
from pipeline.games.tiles.tile_sets import TileSet

RACK_SIZE = 7
BINGO_BONUS = 50


@dataclass(frozen=True)
class Variant:
    layout: Layout = STANDARD
    tile_set: TileSet = ENGLISH
    bingo_bonus: int = BINGO_BONUS
