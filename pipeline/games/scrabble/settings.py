"""The user's choices for a Scrabble job."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from pipeline.engine.job import Settings
from pipeline.engine.setup import checked_whole_number
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.scrabble import option_names as options
from pipeline.games.scrabble.equipment.layout import LAYOUTS, SUPER, Layout, parse_layout
from pipeline.games.scrabble.equipment.word_list import WordList, load_word_list
from pipeline.games.scrabble.rules import BINGO_BONUS, Variant
from pipeline.games.tiles.built_in import ENGLISH, TILE_SETS
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet
from pipeline.option_names import TILE_SET
from pipeline.tables.locations import path_of
from pipeline.wording import clipped

LARGEST_BONUS = 10**6

# A built-in name, or the path of a grid.
Board = str | os.PathLike[str] | Literal[False] | None
# The path of a word list, or its words.
Words = str | os.PathLike[str] | Iterable[str] | None


class Unsupported(Exception):
    """A game declares a board or a tile set that we do not know."""


@dataclass(frozen=True)
class ScrabbleSettings(Settings):
    # These hold over whatever a game declares.
    layout: Layout | None = None
    tile_set: TileSet | None = None
    bingo_bonus: int = BINGO_BONUS
    # The position of a word's first letter.
    position_base: int = 0
    word_list: WordList | None = None
    # What a play that was challenged in vain may have had added to its score.
    challenge_bonus: int | None = None
    # Under tournament rules: whether a recorded score may show a bingo that no column marks.
    finds_bingos: bool = False

    @property
    def variant(self) -> Variant:
        """The variant of a game that declares none."""
        return self.variant_declared("", "")

    def variant_declared(self, board: str, tiles: str) -> Variant:
        """The variant of a game that declares these names."""
        layout = self.layout or LAYOUTS.get(board.lower() or "standard")
        if layout is None:
            raise Unsupported(
                f'the board "{clipped(board, 40)}" is unknown; '
                f"give its squares with {options.BOARD.with_placeholder()}"
            )
        tile_set = self.tile_set or TILE_SETS.get(tiles.lower() or ENGLISH.name)
        if tile_set is None:
            raise Unsupported(
                f'the tile set "{clipped(tiles, 40)}" is unknown; '
                f"give its values with {TILE_SET.with_placeholder()}"
            )
        if layout == SUPER and tile_set == ENGLISH:
            tile_set = TILE_SETS["english_super"]
        return Variant(layout, tile_set, self.bingo_bonus)


@dataclass(frozen=True, kw_only=True)
class RuleChoices:
    """The user's choices of rules, as they were given. `load_settings` checks them."""

    tile_set: Tiles = None
    board: Board = None
    bingo_bonus: int = BINGO_BONUS
    position_base: int = 0
    word_list: Words = None
    challenge_bonus: int | None = None


def load_settings(common: Settings, files: SideFiles, choices: RuleChoices) -> ScrabbleSettings:
    """Check the user's choices, and read the files that they name."""
    if choices.position_base not in (0, 1):
        raise ScorepipeError(
            f"{options.POSITION_BASE} must be 0 or 1, not {choices.position_base!r}."
        )
    settings = ScrabbleSettings(
        trim=common.trim,
        number_format=common.number_format,
        bingo_bonus=checked_whole_number(choices.bingo_bonus, options.BINGO_BONUS, LARGEST_BONUS),
        position_base=choices.position_base,
        layout=_load_layout(choices.board, files),
        tile_set=load_tile_set(choices.tile_set, files),
    )
    if choices.challenge_bonus is not None:
        bonus = checked_whole_number(
            choices.challenge_bonus, options.CHALLENGE_BONUS, LARGEST_BONUS
        )
        settings = replace(settings, challenge_bonus=bonus)
    word_list = _load_words(choices.word_list, settings.variant.tile_set, files)
    return replace(settings, word_list=word_list)


def _load_words(words: Words, tile_set: TileSet, files: SideFiles) -> WordList | None:
    if words is None:
        return None
    if isinstance(words, str | os.PathLike):
        return load_word_list(path_of(words, options.WORD_LIST), files)
    return WordList(list(words))


def _load_layout(board: Board, files: SideFiles) -> Layout | None:
    if board is None or board is False:
        return None
    name = path_of(board, options.BOARD)
    if name.lower() in LAYOUTS:
        return LAYOUTS[name.lower()]
    if "://" not in name and not os.path.exists(name):
        raise ScorepipeError(f'The board "{name}" is no file, and not standard or super.')
    return parse_layout(name, files.text(name))
