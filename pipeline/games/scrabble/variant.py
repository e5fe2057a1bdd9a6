"""What differs from one kind of Scrabble to another."""

import os
from dataclasses import dataclass

from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.layout import LAYOUTS, STANDARD, SUPER, Layout, parse_layout
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.wording import clipped

RACK_SIZE = 7
BINGO_BONUS = 50
LARGEST_BONUS = 10**6

# A built-in name, or the path of a grid.
Board = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Variant:
    layout: Layout = STANDARD
    tile_set: TileSet = ENGLISH
    bingo_bonus: int = BINGO_BONUS


class Unsupported(Exception):
    """A game declares a board or a tile set that we do not know."""


@dataclass(frozen=True)
class Choices:
    """What the user chose. It holds over whatever a game declares."""

    layout: Layout | None = None
    tile_set: TileSet | None = None
    bingo_bonus: int = BINGO_BONUS

    def variant(self, board: str = "", tiles: str = "") -> Variant:
        """The variant of a game that declares these names, or none."""
        layout = self.layout or LAYOUTS.get(board.lower() or "standard")
        if layout is None:
            raise Unsupported(
                f'the board "{clipped(board, 40)}" is unknown; give its squares with --board FILE'
            )
        tile_set = self.tile_set or TILE_SETS.get(tiles.lower() or ENGLISH.name)
        if tile_set is None:
            raise Unsupported(
                f'the tile set "{clipped(tiles, 40)}" is unknown; '
                "give its values with --tile-set FILE"
            )
        if layout == SUPER and tile_set == ENGLISH:
            tile_set = TILE_SETS["english_super"]
        return Variant(layout, tile_set, self.bingo_bonus)


def load_choices(
    files: SideFiles, tiles: Tiles = None, board: Board = None, bingo_bonus: int = BINGO_BONUS
) -> Choices:
    """Read and check the values of --tile-set, --board and --bingo-bonus."""
    if type(bingo_bonus) is not int or not 0 <= bingo_bonus <= LARGEST_BONUS:
        raise ScorepipeError(f"The bingo bonus must be a whole number from 0 to {LARGEST_BONUS:,}.")
    layout = _load_layout(os.fspath(board), files) if board else None
    return Choices(layout, load_tile_set(tiles, files), bingo_bonus)


def _load_layout(name: str, files: SideFiles) -> Layout:
    if name.lower() in LAYOUTS:
        return LAYOUTS[name.lower()]
    if "://" not in name and not os.path.exists(name):
        raise ScorepipeError(f'The board "{name}" is no file, and not standard or super.')
    return parse_layout(name, files.text(name))
