"""The user's choices for a Wordz job."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from pipeline.columns.arrays import Ints, Values
from pipeline.columns.text import UNKNOWN, read_choices
from pipeline.engine.job import Settings
from pipeline.engine.side_files import SideFiles
from pipeline.errors import ScorepipeError
from pipeline.games.tiles.built_in import FRENCH
from pipeline.games.tiles.loading import Tiles, load_tile_set
from pipeline.games.tiles.tile_sets import TileSet

_SPELLINGS = {
    **dict.fromkeys(["fr", "fra", "fre", "french", "français", "francais"], 0),
    **dict.fromkeys(["en", "eng", "english", "anglais"], 1),
}
_REGION = r"[-_]([a-z]{2}|\d{3})$"


@dataclass(frozen=True)
class WordzSettings(Settings):
    tile_set: TileSet | None = None
    # For the rows that name none.
    language: str | None = None
    # Whether rows hold points to add up, and not cumulative totals.
    accumulate: bool = False
    # The headers of the columns that order a player's rows, and that name a session.
    order_by: str | None = None
    session: str | None = None
    corrections: bool = False
    # Whether the run works out who moves, and at which rows.
    tracks_changes: bool = False
    lists_level_ups: bool = False

    @property
    def history_headers(self) -> dict[str, str]:
        """The user's headers for the job's columns `order` and `session`."""
        named = {"order": self.order_by, "session": self.session}
        return {name: header for name, header in named.items() if header is not None}

    def stand_ins(self) -> Mapping[str, str]:
        if self.language or self.tile_set:
            return {"language": self.language or ""}
        return {}

    def latin_encoding(self) -> str:
        return (self.tile_set or FRENCH).encoding


def load_settings(
    common: Settings, files: SideFiles, tile_set: Tiles = None, **given: Any
) -> WordzSettings:
    """Check the user's choices, and read the files that they name."""
    settings = WordzSettings(**vars(common), tile_set=load_tile_set(tile_set, files), **given)
    if settings.language and read_languages(pa.array([settings.language]))[0] == UNKNOWN:
        raise ScorepipeError(f'The language "{settings.language}" is unknown; it must be fr or en.')
    if "" in settings.history_headers.values():
        raise ScorepipeError("--order-by and --session each need the name of a column.")
    if settings.history_headers or settings.corrections or settings.lists_level_ups:
        return replace(settings, tracks_changes=True)
    return settings


def read_languages(column: Values, default: int = UNKNOWN) -> Ints:
    """Each row's place in LANGUAGES, with `default` for an empty cell."""
    return read_choices(column, {**_SPELLINGS, "": default}, drop=_REGION)
