"""The options of an audit, whatever the format of the games."""

from dataclasses import dataclass, field

from pipeline.engine.job import Options
from pipeline.games.scrabble.tournament.settings import Tournament
from pipeline.games.tiles.built_in import ENGLISH
from pipeline.games.tiles.tile_sets import TileSet


@dataclass(frozen=True)
class AuditOptions(Options):
    # None leaves the choice to each game.
    tile_set: TileSet | None = None
    tournament: Tournament = field(default_factory=Tournament)
    # Whether --words is to be written.
    lists_words: bool = False

    def latin_encoding(self) -> str:
        return (self.tile_set or ENGLISH).encoding
