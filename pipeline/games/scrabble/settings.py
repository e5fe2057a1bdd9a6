"""The user's choices for a Scrabble job."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble.equipment.layout import LAYOUTS, SUPER, Layout, parse_layout
from pipeline.games.scrabble.equipment.word_list import WordList, load_word_list
from pipeline.games.scrabble.rules import BINGO_BONUS, Variant
from pipeline.games.scrabble.tournament.settings import TournamentSettings
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.wording import clipped

LARGEST_BONUS = 10**6

# A built-in name, or the path of a grid.
Board = str | os.PathLike[str] | None


class Unsupported(Exception):
    """A game declares a board or a tile set that we do not know."""


@dataclass(frozen=True)
class ScrabbleSettings(TournamentSettings):
    # These hold over whatever a game declares.
    layout: Layout | None = None
    tile_set: TileSet | None = None
    bingo_bonus: int = BINGO_BONUS
    # The position of a word's first letter.
    position_base: int = 0
    word_list: WordList | None = None
    # What a play that was challenged in vain may have had added to its score.
    challenge_bonus: int | None = None
    # Whether lone plays are to give standings, and whether --words is to be written.
    ranks_players: bool = False
    lists_words: bool = False
    # Whether each move also gets the results that standings are made from.
    keeps_endings: bool = False

    @property
    def variant(self) -> Variant:
        """The variant of a game that declares none."""
        return self.variant_declared("", "")

    def latin_encoding(self) -> str:
        return self.variant.tile_set.encoding

    def variant_declared(self, board: str, tiles: str) -> Variant:
        """The variant of a game that declares these names."""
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


def load_settings(
    common: Settings,
    files: SideFiles,
    *,
    tile_set: Tiles = None,
    board: Board = None,
    word_list: str | os.PathLike[str] | Iterable[str] | None = None,
    **given: Any,
) -> ScrabbleSettings:
    """Check the user's choices, and read the files that they name."""
    settings = ScrabbleSettings(**vars(common), **given)
    if type(settings.bingo_bonus) is not int or not 0 <= settings.bingo_bonus <= LARGEST_BONUS:
        raise ScorepipeError(f"The bingo bonus must be a whole number from 0 to {LARGEST_BONUS:,}.")
    if settings.position_base not in (0, 1):
        raise ScorepipeError(f"position_base must be 0 or 1, not {settings.position_base!r}.")
    layout = _load_layout(os.fspath(board), files) if board else None
    settings = replace(settings, layout=layout, tile_set=load_tile_set(tile_set, files))
    if word_list is None or word_list == "":
        return settings
    if isinstance(word_list, str | os.PathLike):
        words = load_word_list(os.fspath(word_list), settings.variant.tile_set, files)
    else:
        words = WordList(list(word_list))
    return replace(settings, word_list=words)


def _load_layout(name: str, files: SideFiles) -> Layout:
    if name.lower() in LAYOUTS:
        return LAYOUTS[name.lower()]
    if "://" not in name and not os.path.exists(name):
        raise ScorepipeError(f'The board "{name}" is no file, and not standard or super.')
    return parse_layout(name, files.text(name))
